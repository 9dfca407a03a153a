"""The default network on each operator and runtime that the benchmark compares."""

import copy
import io
import warnings
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.ops import deform_conv2d

from inference.networks.block import Operator
from inference.networks.guided import GuidedGenerator
from inference.networks.hardware import has_bfloat16

Baseline = Callable[[], Any]
_BATCH = 8


def torchvision_operator(features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`deform_conv` on torchvision's operator, which wants (y, x) and, on the CPU, float32."""
    dtype = features.dtype if features.is_cuda else torch.float32
    arguments = (features, offsets.flip(2).flatten(1, 2), weight, bias)
    return deform_conv2d(*(argument.to(dtype) for argument in arguments), padding=1).to(
        features.dtype
    )


def plain_operator(features: Tensor, _offsets: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.conv2d(features, weight, bias, padding=1)


class _OnnxDeform(torch.autograd.Function):
    @staticmethod
    def forward(
        _ctx: Any, features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        return deform_conv2d(features, offsets, weight, bias, padding=1)

    @staticmethod
    def symbolic(graph: Any, features: Any, offsets: Any, weight: Any, bias: Any) -> Any:
        node = graph.op(
            "DeformConv", features, weight, offsets, bias, kernel_shape_i=[3, 3], pads_i=[1] * 4
        )
        return node.setType(features.type())


def _onnx_operator(features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return _OnnxDeform.apply(features, offsets[:, :, [1, 0]].flatten(1, 2), weight, bias)


class Picture(nn.Module):
    """One frame of the network, with the source's features already computed."""

    def __init__(self, generator: GuidedGenerator, operator: Operator | None = None) -> None:
        super().__init__()
        self.generator = copy.deepcopy(generator) if operator else generator
        for block in self.generator.blocks if operator else ():
            block.operator = operator  # type: ignore[assignment]

    def forward(self, *inputs: Any) -> tuple[Tensor, ...]:
        output = self.generator.paint(*inputs)
        return output.paint, output.alpha_logit, output.correction


def make_onnx_baselines(generator: GuidedGenerator, inputs: tuple[Tensor, ...]) -> list[Baseline]:
    """One for each optimisation level and spin setting that may be ONNX Runtime's best."""
    try:
        import onnxruntime
    except ImportError:
        return []
    inputs = tuple(tensor.cpu().contiguous().clone() for tensor in inputs)
    model, names = io.BytesIO(), [f"input{n}" for n in range(len(inputs))]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        network = Picture(generator, _onnx_operator).cpu()
        torch.onnx.export(network, inputs, model, input_names=names, opset_version=19, dynamo=False)  # type: ignore[arg-type]
    feed = {name: tensor.numpy() for name, tensor in zip(names, inputs, strict=True)}
    sessions = []
    for level in ("ORT_ENABLE_EXTENDED", "ORT_ENABLE_ALL"):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
        options.intra_op_num_threads = torch.get_num_threads()
        # It may spin while it runs, but not on into another contender's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        sessions.append(
            onnxruntime.InferenceSession(model.getvalue(), options, ["CPUExecutionProvider"])
        )
    return [lambda session=session: session.run(None, feed) for session in sessions]  # type: ignore[misc]


def training_step(
    generator: GuidedGenerator, inputs: tuple[Tensor, ...], operator: Operator
) -> Baseline:
    """Forward, backward and Adam on a batch, without the losses' own networks."""
    network = Picture(generator, operator).requires_grad_()
    optimiser = torch.optim.Adam(network.parameters(), 0)
    batch = [
        torch.cat([tensor] * _BATCH).contiguous(memory_format=torch.channels_last)
        for tensor in inputs
    ]
    device = batch[0].device

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            torch.stack([output.square().mean() for output in network(*batch)]).sum().backward()
        optimiser.step()

    return step
