"""The operator's nine bilinear samples and their gradients, as Triton kernels for CUDA."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

_ROWS, _CHANNELS = 32, 32


@triton.jit
def places(
    offsets: tl.tensor, row: tl.tensor, live: tl.tensor, height: tl.constexpr, width: tl.constexpr
) -> tuple[tl.tensor, ...]:
    """For rows, one for each tap of each pixel: the first pixel of their image, and x and y."""
    tap, pixel = row % 9, row // 9
    x = pixel % width + tap % 3 - 1 + tl.load(offsets + 2 * row, live, 0)
    y = pixel // width % height + tap // 3 - 1 + tl.load(offsets + 2 * row + 1, live, 0)
    # Written so that NaN, too, lands outside the image.
    x = tl.where(live & (x > -2) & (x < width), x, -2)
    y = tl.where((y > -2) & (y < height), y, -2)
    return pixel // (height * width) * (height * width), x, y


@triton.jit
def _corner(
    first: tl.tensor,
    x: tl.tensor,
    y: tl.tensor,
    corner: tl.constexpr,
    height: tl.constexpr,
    width: tl.constexpr,
) -> tuple[tl.tensor, ...]:
    """One of the four pixels around each place, if it is there, and Eq. 4's two factors."""
    at_x, at_y = tl.floor(x) + corner % 2, tl.floor(y) + corner // 2
    inside = (at_x >= 0) & (at_x < width) & (at_y >= 0) & (at_y < height)
    pixel = first + at_y.to(tl.int32) * width + at_x.to(tl.int32)
    return pixel, inside, 1 - tl.abs(x - at_x), 1 - tl.abs(y - at_y)


@triton.jit
def sampled(
    features: tl.tensor,
    first: tl.tensor,
    x: tl.tensor,
    y: tl.tensor,
    channel: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    channels: tl.constexpr,
) -> tl.tensor:
    """(rows, block), for `channel` (1, block)."""
    total = tl.full((x.shape[0], channel.shape[1]), 0, tl.float32)
    for corner in tl.static_range(4):
        pixel, inside, across, down = _corner(first, x, y, corner, height, width)
        mask = inside[:, None] & (channel < channels)
        value = tl.load(features + pixel[:, None] * channels + channel, mask, 0)
        total += (across * down)[:, None] * value.to(tl.float32)
    return total


@triton.jit
def _gather(
    features: tl.tensor,
    offsets: tl.tensor,
    columns: tl.tensor,
    count: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    channels: tl.constexpr,
    rows: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64) * rows + tl.arange(0, rows)
    live = row < count
    first, x, y = places(offsets, row, live, height, width)
    for start in tl.static_range(0, channels, block):
        channel = start + tl.arange(0, block)[None, :]
        total = sampled(features, first, x, y, channel, height, width, channels)
        mask = live[:, None] & (channel < channels)
        tl.store(columns + row[:, None] * channels + channel, total, mask)


@triton.jit
def _scatter(
    features: tl.tensor,
    offsets: tl.tensor,
    d_columns: tl.tensor,
    d_features: tl.tensor,
    d_offsets: tl.tensor,
    count: tl.tensor,
    height: tl.constexpr,
    width: tl.constexpr,
    channels: tl.constexpr,
    rows: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64) * rows + tl.arange(0, rows)
    live = row < count
    first, x, y = places(offsets, row, live, height, width)
    d_x, d_y = tl.full((rows, block), 0, tl.float32), tl.full((rows, block), 0, tl.float32)
    for start in tl.static_range(0, channels, block):
        channel = start + tl.arange(0, block)[None, :]
        mask = live[:, None] & (channel < channels)
        push = tl.load(d_columns + row[:, None] * channels + channel, mask, 0).to(tl.float32)
        for corner in tl.static_range(4):
            pixel, inside, across, down = _corner(first, x, y, corner, height, width)
            place = pixel[:, None] * channels + channel
            mask = inside[:, None] & (channel < channels)
            tl.atomic_add(d_features + place, (across * down)[:, None] * push, mask, sem="relaxed")
            pull = push * tl.load(features + place, mask, 0).to(tl.float32)
            d_x += (2 * (corner % 2) - 1) * down[:, None] * pull
            d_y += (2 * (corner // 2) - 1) * across[:, None] * pull
    tl.store(d_offsets + 2 * row, tl.sum(d_x, 1), live)
    tl.store(d_offsets + 2 * row + 1, tl.sum(d_y, 1), live)


def _launch(kernel: Any, features: Tensor, offsets: Tensor, *others: Tensor) -> None:
    count = offsets.numel() // 2
    with torch.cuda.device_of(features):
        kernel[(triton.cdiv(count, _ROWS),)](
            features, offsets, *others, count, *features.shape[1:], _ROWS, _CHANNELS
        )


def gather(features: Tensor, offsets: Tensor, columns: Tensor) -> None:
    _launch(_gather, features, offsets, columns)


def scatter(features: Tensor, offsets: Tensor, *gradients: Tensor) -> None:
    _launch(_scatter, features, offsets, *gradients)
