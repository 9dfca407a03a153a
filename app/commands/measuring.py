"""`evaluate` and `bench`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.commands import options as o
from app.commands.train import RecogniserChoice
from inference.core.errors import FaceturnError

ProtocolName = Literal["quality", "london", "multipie-1", "multipie-2", "lfw", "cfp", "ijba"]


def evaluate(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The benchmark's folder.")],
    protocol: Annotated[ProtocolName, typer.Argument()] = "quality",
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|FILE",
            help="Repeatable; `geometry` is the guide alone, and `mesh` the 3D head.",
        ),
    ] = None,
    recogniser: RecogniserChoice = "dlib",
    outputs: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Another method's frontalised photos, named as the originals."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For summary.json, images.csv and the gate plots."),
    ] = None,
    portraits: Annotated[
        int, typer.Option(min=0, help="For quality: at most this many single portraits.")
    ] = 100,
    side_of_head: Annotated[
        bool, typer.Option("--side-of-head", help="For quality: judge it too, by DINOv2.")
    ] = False,
    groups: Annotated[
        bool, typer.Option("--groups", help="For quality: by model-labelled skin, age and hair.")
    ] = False,
    overwrite: o.Overwrite = False,
    device: o.Device = "auto",
) -> None:
    """Score models by one of the papers' protocols, or by our quality figures."""
    if out:
        o.check_new(out / "summary.json", overwrite)
    if outputs and protocol == "quality":
        raise FaceturnError(
            f"{outputs}: outputs are scored by a recognition protocol, such as london."
        )
    o.require_extra("train", recogniser == "dlib")
    o.require_extra("mesh", any(name.partition(":")[0] == "mesh" for name in model or ()))
    o.require_extra("evaluate", side_of_head or groups)
    from inference.networks.hardware import pick_device
    from training.evaluation.judges import Groups, SideOfHead
    from training.evaluation.methods import GEOMETRY, Method
    from training.evaluation.quality import Quality
    from training.evaluation.readers import read_protocol
    from training.evaluation.recognition import plot_gates, run_protocol
    from training.evaluation.report import Report
    from training.recognisers.choice import TRAINING_RECOGNISER, load_recogniser

    usual = [GEOMETRY, "default"] if protocol == "quality" else [] if outputs else ["default"]
    methods = [Method(name, device) for name in model or usual]
    if len({method.name for method in methods}) < len(methods):
        raise FaceturnError(
            f"{', '.join(model or ())}: two of these models have one name; rename one."
        )
    judge = load_recogniser(recogniser).to(pick_device(device))
    seen_in_training = " (the one that trained the shipped models, so it flatters them)"
    report = Report(
        {
            "protocol": protocol,
            "recogniser": judge.name + seen_in_training * (judge.name == TRAINING_RECOGNISER),
        }
    )
    if protocol == "quality":
        others = SideOfHead() if side_of_head else None, Groups() if groups else None
        quality = Quality(methods, judge, report, *others)
        o.run_with_progress("Evaluating", quality.run(data, portraits))
    else:
        seen = o.run_with_progress(
            "Evaluating",
            run_protocol(read_protocol(protocol, data), methods, judge, outputs, report),
        )
    print(report.table())
    if out:
        report.write(out)
        if protocol != "quality":
            plot_gates(seen, out, report)


def bench(
    photo: Annotated[
        Path, typer.Argument(metavar="PHOTO", readable=False, help="A photo, or a shard.")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    turns: Annotated[
        int, typer.Option(min=1, max=1000, help="Each contender runs five times a turn.")
    ] = 8,
    training: Annotated[
        bool, typer.Option("--training", help="Time a training step too; a minute on a CPU.")
    ] = False,
    model: o.Model = "default",
    device: o.Device = "auto",
) -> None:
    """Time the default network beside itself on torchvision's operator and on ONNX Runtime."""
    o.require_extra("bench")
    from inference.benchmark.timing import benchmark
    from inference.pipeline.scene import Scene
    from training.data.shards import SHARD_SUFFIX, frontal_head

    if photo.suffix == SHARD_SUFFIX:
        head = frontal_head(photo)
    else:
        scene = Scene.open(photo)
        head = scene.head(scene.with_the_rest()[0])
    results = benchmark(head, model, device, turns, training)
    if as_json:
        print(json.dumps(results))
        return
    print(f"{results['device']}, {results['threads']} threads, {results['precision']}")
    for name, median in results["frame_ms"].items():
        if median is None:
            print(f"{name:18} not installed; it comes with faceturn's `bench` extra")
            continue
        slow, ratio = results["frame_ms_p95"][name], median / results["frame_ms"]["faceturn"]
        error = f"  error {results['max_error'][name]:.1e}" if name in results["max_error"] else ""
        print(f"{name:18} {median:7.1f} ms  (95%: {slow:6.1f})  {ratio:5.2f}x{error}")
    for name, median in results.get("training_step_ms", {}).items():
        print(f"training step, {name}: {median:.0f} ms")
