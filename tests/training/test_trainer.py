import json
import shutil
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from inference.core.errors import FaceturnError
from inference.networks.weights import load_generator
from tests import photos
from training.data import preparation
from training.presets import PRESETS, ablations_of, find_preset
from training.trainer import Run, Trainer

CPU = torch.device("cpu")


def small(name, steps, ablation=None):
    preset = find_preset(name, ablation)
    widths = {"widths": (8,) * 5} if name.startswith("capg") else {"width": 8}
    return replace(preset, network=replace(preset.network, **widths), steps=steps, batch_size=2)


def trained(run, stop_at=None):
    trainer, log = Trainer(run), []

    def on_step(step, losses):
        log.append(losses)
        if step == stop_at:
            raise KeyboardInterrupt

    trainer.train(on_step)
    return trainer, log


def test_a_run_from_photos_makes_a_model_that_turns_heads(
    faceturn, london, shards, portrait, tmp_path, monkeypatch
):
    data, out = shutil.copytree(london, tmp_path / "data"), tmp_path / "run"
    photos.written(data / "more" / "cup.png", photos.faceless())
    (out / "shards").mkdir(parents=True)
    shutil.copy(shards / "resnet18-features.safetensors", out / "shards")
    command = "train", "--data", data, "--out", out, "--batch-size", 1, "--steps"
    assert "3 photos for training, 6 for validation, 1 unusable" in faceturn(*command, 2)
    assert "more/cup.png: no face was found" in (out / "unusable.txt").read_text()
    assert (out / "losses.png").exists() and (out / "sheets" / "000002.jpg").exists()

    monkeypatch.delattr(preparation, "find_faces")
    assert "3 steps" in faceturn(*command, 3)
    result = tmp_path / "turned.png"
    faceturn("rotate", portrait, "--model", out / "model.safetensors", "--yaw", 20, "-o", result)
    assert photos.face_in(photos.read(result)).pose.yaw == pytest.approx(20, abs=7)


@pytest.mark.parametrize(
    "name",
    ["default", "default-likeness", "default-gpu", "mesh", "gdface", "capg", "gdface-pretrain"],
)
def test_a_preset_uses_all_its_losses_and_moves_its_weights(shards, tmp_path, name):
    run = Run(small(name, 2), shards, tmp_path, CPU)
    before = Trainer(run).learner.generator.state_dict()
    trainer, log = trained(run)
    assert set(log[-1]) - {"discriminator"} == set(PRESETS[name].losses)
    assert ("discriminator" in log[-1]) == (name not in ("gdface-pretrain", "mesh"))
    after = trainer.learner.generator.state_dict()
    still = [key for key in before if torch.equal(before[key], after[key])]
    assert len(still) < 0.05 * len(before)


def test_a_checkpoint_from_before_the_light_layer_resumes(shards, tmp_path):
    learner = trained(Run(small("default", 1), shards, tmp_path, CPU))[0].learner
    path, count = tmp_path / "checkpoint.state", len(list(learner.generator.parameters()))
    newer = ("to_light", f"optimiser.0.{count - 2}.", f"optimiser.0.{count - 1}.")
    with safe_open(path, "pt") as file:
        about = file.metadata()
    older = {k: v.clone() for k, v in load_file(path).items() if not any(n in k for n in newer)}
    save_file(older, path, about)
    trainer = Trainer(Run(small("default", 2), shards, tmp_path, CPU))
    assert torch.equal(trainer.learner.generator.up.weight, older["generator.up.weight"])
    trainer.train(lambda *_: None)
    assert trainer.learner.step == 2 and trainer.learner.generator.to_light.weight.any()


def test_a_checkpoint_with_only_the_pixel_discriminator_resumes(shards, tmp_path):
    learner = trained(Run(small("default", 2), shards, tmp_path, CPU))[0].learner
    path, count = (
        tmp_path / "checkpoint.state",
        len([*learner.discriminator.on_pixels.parameters()]),
    )
    newer = ("on_features", *(f"optimiser.1.{n}." for n in range(count, 3 * count)))
    with safe_open(path, "pt") as file:
        about = file.metadata()
    older = {
        name.replace("on_pixels.", ""): tensor.clone()
        for name, tensor in load_file(path).items()
        if not any(part in name for part in newer)
    }
    save_file(older, path, about)
    trainer = Trainer(Run(small("default", 3), shards, tmp_path, CPU))
    assert torch.equal(
        trainer.learner.discriminator.on_pixels[8].bias, older["discriminator.8.bias"]
    )
    trainer.train(lambda *_: None)
    assert trainer.learner.step == 3


def test_the_papers_models_learn(shards, tmp_path):
    preset = replace(small("capg-pretrain", 40), learning_rate=0.02)
    _, log = trained(Run(replace(preset, real_share=1), shards, tmp_path, CPU))
    assert sum(entry["pixel"] for entry in log[-5:]) < 0.8 * sum(e["pixel"] for e in log[:5])


def test_each_ablation_leaves_out_its_part(shards, tmp_path):
    assert len(ablations_of(PRESETS["gdface"])) == 9 and len(ablations_of(PRESETS["capg"])) == 6
    preset = small("gdface", 1, "no-pose-discriminator")
    _, (losses,) = trained(Run(preset, shards, tmp_path / "a", CPU))
    assert "adversarial_identity" in losses and "adversarial_pose" not in losses
    for ablation, moves in (("plain", False), ("no-gating", True)):
        trained(Run(small("gdface", 1, ablation), shards, tmp_path / ablation, CPU))
        network = load_generator(tmp_path / ablation / "model.safetensors")
        trace = network(torch.rand(1, 3, 128, 128), torch.rand(1, 10, 128, 128)).traces[5]
        assert trace.gate.min() == 1 and trace.learned_offsets.any() == moves


def test_a_killed_run_resumes_from_its_checkpoint(shards, tmp_path, monkeypatch):
    monkeypatch.setattr("training.trainer._SAVE_SECONDS", 0)
    run = Run(small("capg", 5), shards, tmp_path, CPU)
    with pytest.raises(KeyboardInterrupt):
        trained(run, stop_at=4)
    saved = load_file(tmp_path / "checkpoint.state")
    learner = Trainer(run).learner
    learner.save(tmp_path / "again.state")
    torch.testing.assert_close(load_file(tmp_path / "again.state"), saved, atol=0, rtol=0)
    assert learner.step == 3 and len(trained(run)[1]) == 2
    log = map(json.loads, (tmp_path / "log.jsonl").read_text().splitlines())
    assert [entry["step"] for entry in log] == [1, 2, 3, 4, 5]
    with pytest.raises(FaceturnError, match="belongs to another preset"):
        Trainer(replace(run, preset=small("gdface", 5)))


def test_a_seed_repeats_a_run(shards, tmp_path):
    first, again, other = (
        trained(Run(small("capg", 2), shards, tmp_path / str(n), CPU, seed))[1]
        for n, seed in enumerate((1, 1, 2))
    )
    assert first == again != other


def test_a_diverging_run_stops_and_keeps_its_last_good_weights(shards, tmp_path):
    run = Run(small("capg", 1), shards, tmp_path, CPU)
    trained(run)
    good = (tmp_path / "model.safetensors").read_bytes()
    with pytest.raises(FaceturnError, match="diverged at step"):
        trained(replace(run, preset=replace(small("capg", 9), learning_rate=1e12)))
    assert (tmp_path / "model.safetensors").read_bytes() == good


_RANK = """
import os, sys, torch
from pathlib import Path
sys.modules.update(dict.fromkeys("ai_edge_litert PySide6 pillow_heif huggingface_hub".split()))
sys.modules["imagecodecs"] = None
from tests.training.test_trainer import CPU, Run, small, trained
trainer, log = trained(Run(small("default", 3), Path(sys.argv[1]), Path(sys.argv[2]), CPU))
torch.save((trainer.learner.generator.state_dict(), log), f"{sys.argv[2]}/{os.environ['RANK']}.pt")
"""


def test_two_processes_on_a_bare_host_learn_as_one(shards, tmp_path, request):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = "-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --no-python"
    program = sys.executable, "-c", _RANK, shards, tmp_path
    command = [sys.executable, *torchrun.split(), f"--master-port={port}", *program]
    subprocess.run(command, check=True, cwd=request.config.rootpath, timeout=300)
    (weights, losses), (other_weights, other_losses) = (
        torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1)
    )
    assert losses != other_losses
    torch.testing.assert_close(weights, other_weights, atol=0, rtol=0)
