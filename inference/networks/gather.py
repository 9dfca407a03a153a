"""The CPU kernels behind deformable convolution: bilinear sampling into columns, and its adjoint.

numba has no bfloat16, so such tensors arrive as int16 views and are converted bit by bit.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from inference.core.arrays import Floats
from inference.core.kernels.caching import cached

Kernel = Callable[..., None]
_kernel = cached(parallel=True, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
_INT16, _INT32 = ir.IntType(16), ir.IntType(32)


@intrinsic
def _widen(_context: Any, stored: Any) -> Any:
    """A stored value as float32."""

    def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if stored == types.float32:
            return args[0]
        bits = builder.shl(builder.zext(args[0], _INT32), _INT32(16))
        return builder.bitcast(bits, ir.FloatType())

    return types.float32(stored), emit


@intrinsic
def _narrow(_context: Any, value: Any, like: Any) -> Any:
    """A float32, rounded to what the array `like` stores."""

    def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if like.dtype == types.float32:
            return args[0]
        bits = builder.add(builder.bitcast(args[0], _INT32), _INT32(0x8000))
        return builder.trunc(builder.lshr(bits, _INT32(16)), _INT16)

    return like.dtype(types.float32, like), emit


@numba.njit(inline="always")
def _axis(position: Any, size: int) -> tuple[Any, ...]:
    """Eq. 4 along one axis: both neighbours, whether each is in the image, and the fraction."""
    # Written so that NaN, too, lands outside the image and never becomes an index.
    position = position if position > np.float32(-2) else np.float32(-2)
    position, last = min(position, np.float32(size + 1)), np.float32(size - 1)
    low, zero, one = np.floor(position), np.float32(0), np.float32(1)
    # In float32 until the last, so that a loop over places vectorises.
    first, second = min(max(low, zero), last), min(max(low + one, zero), last)
    return (
        np.uint32(np.int32(first)),
        np.uint32(np.int32(second)),
        one if first == low else zero,
        one if second == low + one else zero,
        position - low,
    )


@numba.njit(inline="always")
def corners(x: Any, y: Any, height: int, width: int) -> tuple[Any, ...]:
    """The two rows and the two columns around a place, then the shares of the top, the bottom, the
    left and the right one."""
    x0, x1, in_x0, in_x1, fx = _axis(x, width)
    y0, y1, in_y0, in_y1, fy = _axis(y, height)
    one = np.float32(1)
    return y0, y1, x0, x1, in_y0 * (one - fy), in_y1 * fy, in_x0 * (one - fx), in_x1 * fx


@numba.njit(inline="always")
def gather_row(features: Floats, offsets: Floats, y: int, channels: int, columns: Floats) -> None:
    """Row `y` of features (H, W, C), at offsets (W, 9, 2), into columns (W, 9, C)."""
    height, width = features.shape[0], features.shape[1]
    for x in range(width):
        for k in range(9):
            at_x = np.float32(x + k % 3 - 1) + offsets[x, k, 0]
            at_y = np.float32(y + k // 3 - 1) + offsets[x, k, 1]
            y0, y1, x0, x1, top, bottom, left, right = corners(at_x, at_y, height, width)
            for c in range(channels):
                columns[x, k, c] = _narrow(
                    (top * left) * _widen(features[y0, x0, c])
                    + (top * right) * _widen(features[y0, x1, c])
                    + (bottom * left) * _widen(features[y1, x0, c])
                    + (bottom * right) * _widen(features[y1, x1, c]),
                    columns,
                )


@functools.cache
def kernels(channels: int) -> tuple[Kernel, Kernel]:
    """(gather, scatter). A fixed channel count lets the compiler unroll the inner loops."""
    one = np.float32(1)

    @_kernel
    def gather(features: Floats, offsets: Floats, columns: Floats) -> None:
        """Features (N, H, W, C) at offsets (N, H, W, 9, 2) into columns (N, H, W, 9, C)."""
        count, height = features.shape[:2]
        for row in numba.prange(count * height):
            n, y = np.int64(row) // height, np.int64(row) % height
            gather_row(features[n], offsets[n, y], y, channels, columns[n, y])

    @_kernel
    def scatter(
        features: Floats, offsets: Floats, d_columns: Floats, d_features: Floats, d_offsets: Floats
    ) -> None:
        """The gradients of `gather`, added to float32 `d_features` and written to `d_offsets`."""
        count, height, width = features.shape[:3]
        for n in numba.prange(count):
            for y in range(height):
                for x in range(width):
                    for k in range(9):
                        at_x = np.float32(x + k % 3 - 1) + offsets[n, y, x, k, 0]
                        at_y = np.float32(y + k // 3 - 1) + offsets[n, y, x, k, 1]
                        x0, x1, in_x0, in_x1, fx = _axis(at_x, width)
                        y0, y1, in_y0, in_y1, fy = _axis(at_y, height)
                        left, right = in_x0 * (one - fx), in_x1 * fx
                        top, bottom = in_y0 * (one - fy), in_y1 * fy
                        along_x = along_y = np.float32(0)
                        for c in range(channels):
                            d = _widen(d_columns[n, y, x, k, c])
                            a = in_y0 * in_x0 * _widen(features[n, y0, x0, c])
                            b = in_y0 * in_x1 * _widen(features[n, y0, x1, c])
                            e = in_y1 * in_x0 * _widen(features[n, y1, x0, c])
                            f = in_y1 * in_x1 * _widen(features[n, y1, x1, c])
                            along_x += d * ((one - fy) * (b - a) + fy * (f - e))
                            along_y += d * ((one - fx) * (e - a) + fx * (f - b))
                        d_offsets[n, y, x, k, 0] = along_x
                        d_offsets[n, y, x, k, 1] = along_y
                        for corner in range(4):
                            yi, wy = (y0, top) if corner < 2 else (y1, bottom)
                            xi, wx = (x0, left) if corner % 2 == 0 else (x1, right)
                            for c in range(channels):
                                d_features[n, yi, xi, c] += (
                                    wy * wx * _widen(d_columns[n, y, x, k, c])
                                )

    return gather, scatter
