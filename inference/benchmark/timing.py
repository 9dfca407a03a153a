"""The default network against itself on other operators, side by side in one run."""

import copy
import platform
import time
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch

from inference.benchmark.baselines import (
    Baseline,
    Picture,
    make_onnx_baselines,
    plain_operator,
    torchvision_operator,
    training_step,
)
from inference.core.arrays import Floats
from inference.core.errors import FaceturnError
from inference.core.pixels import convert_to_float32
from inference.editing.edit import Edit
from inference.layered.engine import Engine
from inference.layered.head import Head
from inference.layered.painters import GuidedPainter
from inference.networks.block import Operator
from inference.networks.deform import deform_conv
from inference.networks.hardware import has_bfloat16
from inference.networks.recording import Recorded
from inference.networks.weights import load_generator

_YAW, _PREVIEW_FACE_PIXELS = 30.0, 300
# Each contender runs this many times in a turn, so that none pays for another's cold caches.
_RUNS_A_TURN = 5


def benchmark(
    head: Head, model: str, device: str, turns: int, training: bool = False
) -> dict[str, Any]:
    """Medians and 95th percentiles in ms, and each contender's largest error in the paint."""
    engine, exact = Engine(model, device), Engine(model, device, exact=True)
    fast, full = engine.painter, exact.painter
    if not (isinstance(fast, GuidedPainter) and isinstance(full, GuidedPainter)):
        raise FaceturnError(f"{model}: the benchmark is of the default network.")
    edit = Edit(replace(head.face.pose, yaw=_YAW))
    guide = head.guide(edit, fast.size)
    with torch.no_grad():
        inputs = full.inputs(head, guide)

    # The other operators get the layers as they were trained, which suits them best.
    plain: Any = load_generator(model).to(engine.device)
    halved = [copy.deepcopy(plain).bfloat16()] if has_bfloat16(engine.device) else []

    def network(generator: Any, operator: Operator | None = None) -> Baseline:
        picture = Picture(generator, operator)
        source = inputs[0].to(next(generator.parameters()).dtype)
        return lambda: picture(source, *inputs[1:])

    def limit() -> Baseline:
        generator: Any = Engine(model, device, exact=engine.device.type == "cpu").painter.generator
        for block in generator.blocks:
            block.operator = plain_operator
        return network(generator)

    def frame(engine: Engine) -> Baseline:
        return lambda: engine.render(head, plate, edit).patch.for_screen()

    plate = head.plate(_PREVIEW_FACE_PIXELS / head.face.scale)
    baselines = {
        "faceturn": [network(fast.generator)],
        "faceturn_float32": [network(full.generator)],
        "torchvision": [network(one, torchvision_operator) for one in (plain, *halved)],
        "onnxruntime": make_onnx_baselines(plain, inputs),
        "plain_convolution": [limit()],
        "whole_frame": [frame(engine)],
    }
    if engine.kernels:
        on_cpu = Engine(model, device)
        on_cpu.kernels = None
        baselines["whole_frame_composited_on_cpu"] = [frame(on_cpu)]
    if engine.device.type == "cuda":
        baselines["faceturn_graph"] = [Recorded(network(fast.generator))]
        if find_spec("triton"):
            from inference.networks.triton_operator import fused_deform_conv

            baselines["triton"] = [network(fast.generator, fused_deform_conv)]
            baselines["triton_graph"] = [Recorded(baselines["triton"][0])]
    with torch.inference_mode():
        timed = _time(
            {name: runs for name, runs in baselines.items() if runs}, engine.device, turns
        )
        compared = [name for name in timed if name.startswith(("faceturn", "triton", "onnx"))]
        reference = _paint(baselines["torchvision"][0])
        errors = {name: _paint(baselines[name][0]) - reference for name in compared}
        if engine.kernels:
            ours, theirs = (
                convert_to_float32(one.render(head, plate, edit).patch.region())
                for one in (engine, on_cpu)
            )
            errors["whole_frame"] = ours - theirs
    results = {
        "device": engine.device_name,
        "processor": platform.machine(),
        "threads": torch.get_num_threads(),
        "precision": engine.precision,
        "frame_ms": {
            name: round(float(np.median(timed[name])), 2) if name in timed else None
            for name in baselines
        },
        "frame_ms_p95": {
            name: round(float(np.percentile(times, 95)), 2) for name, times in timed.items()
        },
        "max_error": {name: float(np.abs(error).max()) for name, error in errors.items()},
        "psnr_db": round(float(-10 * np.log10(np.mean(errors["faceturn"] ** 2) + 1e-20)), 1),
    }
    if training:
        operators = {"faceturn": deform_conv, "torchvision": torchvision_operator}
        steps = {name: [training_step(plain, inputs, one)] for name, one in operators.items()}
        timed = _time(steps, engine.device, turns=2, runs_a_turn=1)
        results["training_step_ms"] = {name: round(np.median(timed[name]), 1) for name in steps}
    return results


def _paint(baseline: Baseline) -> Floats:
    return torch.as_tensor(baseline()[0]).float().cpu().numpy()


def _time(
    baselines: dict[str, list[Baseline]],
    device: torch.device,
    turns: int,
    runs_a_turn: int = _RUNS_A_TURN,
) -> dict[str, list[float]]:
    """For each name, the times of its fastest variant."""
    times: dict[Baseline, list[float]] = {run: [] for runs in baselines.values() for run in runs}
    for _ in range(turns):
        for run, record in times.items():
            for n in range(runs_a_turn + 1):
                began = time.perf_counter()
                run()
                if device.type != "cpu":
                    torch.accelerator.synchronize()
                if n:
                    record.append(1000 * (time.perf_counter() - began))
    return {
        name: min((times[run] for run in runs), key=np.median) for name, runs in baselines.items()
    }
