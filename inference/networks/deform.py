"""Deformable 3 × 3 convolution (GDFace Eq. 2 to 4): sample nine places, then multiply."""

import shutil
from functools import cache
from importlib.util import find_spec
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from inference.core.arrays import Floats
from inference.networks.gather import kernels
from inference.networks.recording import is_fast_cuda

TAPS = 9


def deform_conv(features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Convolve with each of the nine taps moved by its offset. Outside the image is zero.

    features: (N, C, H, W).
    offsets: (N, 9, 2, H, W), float32, feature pixels, (x, y); taps in reading order.
    weight: (O, C, 3, 3). bias: (O,).
    """
    has_kernels = features.is_cpu or (is_fast_cuda(features.device) and _has_triton())
    if has_kernels and features.dtype in (torch.float32, torch.bfloat16):
        columns = _Gather.apply(features.permute(0, 2, 3, 1), offsets.permute(0, 3, 4, 1, 2))
    else:
        columns = sample_columns(features, offsets)
    matrix = weight.permute(0, 2, 3, 1).flatten(1)
    return F.linear(columns.flatten(3), matrix, bias).permute(0, 3, 1, 2)


def sample_columns(features: Tensor, offsets: Tensor) -> Tensor:
    """(N, H, W, 9, C), in plain torch operations that run on any device."""
    height, width = features.shape[2:]
    device = features.device
    y, x = torch.meshgrid(
        torch.arange(height, device=device), torch.arange(width, device=device), indexing="ij"
    )
    tap = torch.arange(TAPS, device=device)
    dx, dy = offsets.permute(2, 0, 3, 4, 1)
    at_x = (2 * (x[..., None] + tap % 3 + dx) - 1) / width - 1
    at_y = (2 * (y[..., None] + tap // 3 + dy) - 1) / height - 1
    grid = torch.stack([at_x, at_y], dim=-1).flatten(2, 3)
    # Half precision cannot hold a position to a fraction of a pixel.
    sampled = F.grid_sample(features.to(grid.dtype), grid, align_corners=False)
    return sampled.unflatten(3, (width, TAPS)).permute(0, 2, 3, 4, 1).to(features.dtype)


@cache
def _has_triton() -> bool:
    """It comes with torch on Linux, and builds its launchers with the system's C compiler."""
    return bool(find_spec("triton") and (shutil.which("gcc") or shutil.which("clang")))


def _array(tensor: Tensor) -> Floats:
    tensor = tensor.detach()
    return (tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, features: Tensor, offsets: Tensor) -> Tensor:
        features, offsets = features.contiguous(), offsets.contiguous()
        ctx.save_for_backward(features, offsets)
        columns = features.new_empty((*offsets.shape[:4], features.shape[3]))
        if features.is_cuda:
            from inference.networks import triton_gather

            triton_gather.gather(features, offsets, columns)
        else:
            gather, _ = kernels(features.shape[3])
            gather(_array(features), _array(offsets), _array(columns))
        return columns

    @staticmethod
    def backward(ctx: Any, d_columns: Tensor) -> tuple[Tensor, Tensor]:
        features, offsets = ctx.saved_tensors
        d_features = torch.zeros_like(features, dtype=torch.float32)
        d_offsets = torch.empty_like(offsets)
        arguments = features, offsets, d_columns.contiguous(), d_features, d_offsets
        if features.is_cuda:
            from inference.networks import triton_gather

            triton_gather.scatter(*arguments)
        else:
            _, scatter = kernels(features.shape[3])
            scatter(*map(_array, arguments))
        return d_features.to(features.dtype), d_offsets
