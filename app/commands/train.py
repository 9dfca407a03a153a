"""`prepare` and `train`."""

import math
import sys
import time
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.commands import options as o

if TYPE_CHECKING:
    from training.data.corpus import Corpus

Out = Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")]
PresetName = Annotated[
    str,
    typer.Option(
        help="default, gdface, gdface-256 or capg; or a stage of those, such as capg-pretrain."
    ),
]
RecogniserChoice = Annotated[
    str, typer.Option(help="dlib, mobilefacenet:CHECKPOINT, or a .py file of your own.")
]
Setting = Annotated[
    int, typer.Option(min=1, max=2, help="Which of Multi-PIE's two splits to keep to.")
]
_REPORT_SECONDS = 20


def prepare(
    data: o.Data, out: Out, preset: PresetName = "default", multipie_setting: Setting = 2
) -> None:
    """Write shards to OUT/shards, from which `train` needs no photos, face models or network."""
    o.require_extra("train")
    o.require_extra("mesh", preset == "mesh")
    from inference.networks.hardware import pick_device
    from training.presets import find_preset
    from training.trainer import Run, make_objective, open_corpus

    run = Run(find_preset(preset), data, out, pick_device("cpu"), multipie_setting=multipie_setting)
    corpus = open_corpus(run)
    make_objective(run, corpus.folder)
    o.run_with_progress("Preparing", _grow(corpus))
    print(corpus.summary())


def _grow(corpus: "Corpus") -> Generator[float, None, None]:
    while corpus.pending:
        yield 1 - len(corpus.pending) / corpus.shard_count
        corpus.grow()


def train(
    data: o.Data,
    out: Out,
    preset: PresetName = "default",
    steps: Annotated[
        int | None, typer.Option(min=1, help="In all, with those already taken.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, callback=o.finite, help="Save and stop after this long.")
    ] = None,
    ablation: Annotated[
        str | None, typer.Option(help="A variant, such as plain, no-gating or no-identity.")
    ] = None,
    start: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="Begin a new run from this model.")
    ] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="For each process.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    recogniser: RecogniserChoice = "dlib",
    teacher: Annotated[
        str,
        typer.Option(metavar="NAME|FILE", help="Profiles single photos for the papers' models."),
    ] = "default",
    multipie_setting: Setting = 2,
    device: o.Device = "auto",
) -> None:
    """Train a model into OUT/model.safetensors. The same command resumes a stopped run."""
    o.require_extra("train", recogniser == "dlib")
    o.require_extra("mesh", preset == "mesh")
    from inference.networks.hardware import describe, pick_device
    from inference.networks.models import TRAINED_FILE
    from training.presets import find_preset
    from training.trainer import Run, Trainer

    recipe = find_preset(preset, ablation)
    recipe = replace(
        recipe, steps=steps or recipe.steps, batch_size=batch_size or recipe.batch_size
    )
    limit = math.inf if minutes is None else minutes
    run = Run(
        recipe,
        data,
        out,
        pick_device(device),
        seed,
        limit,
        start,
        recogniser,
        teacher,
        multipie_setting,
    )
    trainer = Trainer(run)
    leads, first = trainer.group.leads, trainer.learner.step
    if leads:
        print(
            f"Training {preset} on the {describe(run.device)}, from step {first}.", file=sys.stderr
        )
    began, reported = time.monotonic(), -math.inf

    def report(step: int, losses: dict[str, float]) -> None:
        nonlocal reported
        now = time.monotonic()
        if leads and (now - reported > _REPORT_SECONDS or step == recipe.steps):
            reported, left = now, (now - began) / (step - first) * (recipe.steps - step) / 60
            eta = f", {left:.0f} min left" if step > first + 1 else ""
            values = ", ".join(f"{name} {value:.3f}" for name, value in losses.items())
            print(f"step {step}/{recipe.steps}{eta}: {values}", file=sys.stderr, flush=True)

    trainer.train(report)
    if leads:
        print(trainer.corpus.summary())
        print(f"{out / TRAINED_FILE}: {trainer.learner.step} steps.")
