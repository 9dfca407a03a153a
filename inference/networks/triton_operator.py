"""Deformable convolution as one Triton kernel, which never writes its columns to memory.

Forward only. `faceturn bench --device cuda` checks and times it; nothing else uses it until that
has been run on a real GPU.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from inference.networks.triton_gather import places, sampled

_PIXELS, _CHANNELS = 16, 32


@triton.jit
def _kernel(
    features: tl.tensor,
    offsets: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    output: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    inputs: tl.constexpr,
    outputs: tl.constexpr,
    padded_outputs: tl.constexpr,
    pixel_block: tl.constexpr,
    channel_block: tl.constexpr,
) -> None:
    """All channels last. Each program makes every output of a few pixels of one image."""
    pixel = tl.program_id(0) * pixel_block + tl.arange(0, pixel_block)
    first = tl.program_id(1) * height * width
    out, live = tl.arange(0, padded_outputs), pixel < height * width
    total = tl.full((pixel_block, padded_outputs), 0, tl.float32)
    for tap in range(9):
        image, x, y = places(offsets, (first + pixel) * 9 + tap, live, height, width)
        for start in range(0, inputs, channel_block):
            channel = start + tl.arange(0, channel_block)
            column = sampled(features, image, x, y, channel[None, :], height, width, inputs)
            mask = (channel < inputs)[:, None] & (out < outputs)[None, :]
            filters = tl.load(
                weight + (out[None, :] * 9 + tap) * inputs + channel[:, None], mask, 0
            )
            total += tl.dot(column.to(filters.dtype), filters, input_precision="ieee")
    total += tl.load(bias + out, out < outputs, 0).to(tl.float32)[None, :]
    mask = live[:, None] & (out < outputs)[None, :]
    tl.store(output + (first + pixel)[:, None] * outputs + out[None, :], total, mask)


def fused_deform_conv(features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`deform_conv`, with no gradient."""
    (count, inputs, height, width), outputs = features.shape, len(weight)
    output = torch.empty(
        (count, height, width, outputs), dtype=features.dtype, device=features.device
    )
    _kernel[triton.cdiv(height * width, _PIXELS), count](
        features.permute(0, 2, 3, 1).contiguous(),
        offsets.permute(0, 3, 4, 1, 2).contiguous(),
        weight.permute(0, 2, 3, 1).contiguous(),
        bias,
        output,
        height,
        width,
        inputs,
        outputs,
        max(16, triton.next_power_of_2(outputs)),
        _PIXELS,
        _CHANNELS,
    )
    return output.permute(0, 3, 1, 2)
