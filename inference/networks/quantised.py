"""The dearest layers in 8-bit integers: on x86, at least twice float32's rate.

Each filter has its own scale, and each frame gives each layer's input one. The pose branch stays
in float32, as its rounding errors would make a large photo wobble.
"""

import numba
import numpy as np
import torch
from torch import Tensor, nn

from inference.core.arrays import Floats, Pixels
from inference.core.kernels.caching import cached
from inference.networks.block import GatedDeformableBlock, Operator
from inference.networks.byte_product import BYTE_ZERO, ROWS, RUN, WEIGHT_PEAK, byte_kernel, packed
from inference.networks.fused_block import features_of, pixels_of, taps_of
from inference.networks.guided import GuidedGenerator

_ONEDNN = torch.ops.onednn


def quantise(generator: nn.Module) -> None:
    """For inference only: the layers keep the weights that they have now."""
    for block in generator.modules():
        if isinstance(block, GatedDeformableBlock) and block.deform.in_channels % RUN == 0:
            block.operator = quantised_operator(block.deform.weight)
    if isinstance(generator, GuidedGenerator):
        # Not `image_down`: with its stride, int8 is several times slower on some processors.
        for name in ("sketch_encoder.0", "decoder.0", "to_paint"):
            conv = generator.get_submodule(name)
            assert isinstance(conv, nn.Conv2d)
            _quantise_conv(conv, signed=name.startswith("sketch_encoder"))


def quantised_operator(weight: Tensor) -> Operator:
    """`deform_conv` for this one weight and one frame, whose width is a multiple of four."""
    filters = packed(weight.detach().permute(0, 2, 3, 1).flatten(1).numpy())
    deform = byte_kernel(weight.shape[1])

    def operator(features: Tensor, offsets: Tensor, _weight: Tensor, bias: Tensor) -> Tensor:
        levels, step = _as_bytes(features, BYTE_ZERO)
        assert levels.shape[1] % ROWS == 0
        deformed = np.empty(levels.shape, np.float32)
        deform(levels, taps_of(offsets)[0], np.float32(step), *filters, bias.numpy(), deformed)
        return features_of(deformed)

    return operator


def _quantise_conv(conv: nn.Conv2d, signed: bool) -> None:
    """Unless `signed`, its input must come from a ReLU."""
    weight = conv.weight.detach()
    steps = weight.abs().flatten(1).amax(1).clamp(min=1e-12) / WEIGHT_PEAK
    rounded = (weight / steps.view(-1, 1, 1, 1)).round().to(torch.int8).contiguous()
    zero, shape = BYTE_ZERO * signed, (conv.stride, conv.padding, conv.dilation, conv.groups)
    filters = _ONEDNN.qconv_prepack(rounded, steps, 1.0, zero, *shape)
    rest: tuple[object, ...] = filters, steps, torch.zeros(len(steps), dtype=torch.int64), conv.bias
    rest += *shape, 1.0, 0, torch.float32, "none", [], ""

    def forward(features: Tensor) -> Tensor:
        levels, step = _as_bytes(features, zero)
        return _ONEDNN.qconv_pointwise.default(features_of(levels), step, zero, *rest)

    conv.forward = forward  # type: ignore[method-assign, assignment]


def _as_bytes(features: Tensor, zero: int) -> tuple[Pixels, float]:
    """One frame as bytes (H, W, C) that hold `zero` for 0, and what 1 more stands for."""
    values = pixels_of(features)
    step = _peak(values) / (255 - zero)
    return _levels(values, np.float32(1 / step), np.float32(zero + 0.5))[0], step


@cached(parallel=True)
def _peak(values: Floats) -> float:
    # Without its sign, a float's bits order as its size does, and integers vectorise.
    rows = values.reshape(values.shape[0] * values.shape[1], -1).view(np.int32)
    peaks = np.empty(len(rows), np.int32)
    for y in numba.prange(len(rows)):
        largest = np.int32(0)
        for n in range(rows.shape[1]):
            largest = max(largest, np.int32(rows[y, n] & np.int32(0x7FFFFFFF)))
        peaks[y] = largest
    return max(float(np.int32(max(peaks)).view(np.float32)), 1e-12)


@cached(parallel=True, fastmath=True)
def _levels(values: Floats, gain: float, shift: float) -> Pixels:
    flat, levels = values.reshape(-1), np.empty(values.size, np.uint8)
    for n in numba.prange(len(flat)):
        levels[n] = np.int32(flat[n] * gain + shift)
    return levels.reshape(values.shape)
