"""A block's three steps, each fused into one float32 kernel for the CPU.

On 32 × 32 features, torch's dozen small operations take longer to start than to run.
"""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from inference.core.arrays import Floats
from inference.core.kernels.caching import cached
from inference.networks.gather import gather_row
from inference.networks.registers import LANES

ROWS, COLUMNS = 4, 3 * LANES
"""The tile of a product that fits sixteen vector registers."""
_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)
_FAST = {"contract", "reassoc", "nsz", "arcp"}
_kernel = cached(parallel=True, error_model="numpy", fastmath=_FAST)


def tiled(matrix: Floats) -> Floats:
    """(..., K, N) as (..., N / COLUMNS, K, COLUMNS), which a product reads straight through."""
    return np.ascontiguousarray(matrix.reshape(*matrix.shape[:-1], -1, COLUMNS).swapaxes(-2, -3))


@intrinsic
def _add_tile(
    _context: Any, sums: Any, rows: Any, step: Any, weights: Any, width: Any, depth: Any
) -> Any:
    """sums[r × width + c] += Σ rows[r × step + k] × weights[k × COLUMNS + c], for k below `depth`.

    The arrays are contiguous float32, and nothing is checked.
    """

    def emit(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, rows, weights = (
            target.make_array(signature.args[n])(target, builder, args[n]).data for n in (0, 1, 3)
        )
        step, width, depth = args[2], args[4], args[5]

        def vector_at(data: Any, row: Any, width: Any, column: int) -> Any:
            place = builder.gep(data, [builder.add(builder.mul(row, width), width.type(column))])
            return builder.bitcast(place, _VECTOR.as_pointer())

        def read(pointer: Any) -> Any:
            return builder.load(pointer, align=4, typ=_VECTOR)

        columns = range(0, COLUMNS, LANES)
        places = {
            (r, c): vector_at(sums, width.type(r), width, c) for r in range(ROWS) for c in columns
        }
        totals = {key: cgutils.alloca_once_value(builder, read(at)) for key, at in places.items()}
        with cgutils.for_range(builder, depth) as loop:
            factors = {
                c: read(vector_at(weights, loop.index, step.type(COLUMNS), c)) for c in columns
            }
            for r in range(ROWS):
                place = builder.add(builder.mul(step, step.type(r)), loop.index)
                one = builder.load(builder.gep(rows, [place]), typ=ir.FloatType())
                one = builder.insert_element(_VECTOR(ir.Undefined), one, _INDEX(0))
                broadcast = builder.shuffle_vector(one, one, ir.VectorType(_INDEX, LANES)(None))
                for c in columns:
                    term = builder.fmul(broadcast, factors[c], flags=["contract"])
                    total = builder.fadd(read(totals[r, c]), term, flags=["contract"])
                    builder.store(total, totals[r, c])
        for key, at in places.items():
            builder.store(read(totals[key]), at, align=4)

    return types.none(sums, rows, types.intp, weights, types.intp, types.intp), emit


@numba.njit(inline="always")
def _add_product(sums: Floats, rows: Floats, step: int, weights: Floats) -> None:
    """To `sums` (R, N): rows that start `step` apart in a flat array, times `tiled` weights."""
    width, flat = sums.shape[1], sums.reshape(-1)
    for n in range(len(weights)):
        for r in range(0, len(sums), ROWS):
            place = flat[r * width + n * COLUMNS :]
            _add_tile(place, rows[r * step :], step, weights[n], width, weights.shape[1])


@numba.njit(inline="always")
def _fill(sums: Floats, bias: Floats) -> None:
    for r in range(len(sums)):
        for c in range(len(bias)):
            sums[r, c] = bias[c]


@numba.njit(inline="always")
def _tanh(value: Any) -> Any:
    """By Lambert's continued fraction, which vectorises where a library call does not."""
    x = min(max(value, np.float32(-8)), np.float32(8))
    above, below = np.float32(1), np.float32(27)
    for odd in range(25, 0, -2):
        above, below = below, np.float32(odd) * below + x * x * above
    return x * above / below


@functools.cache
def steer_kernel(taps: int, hidden: int, channels: int) -> Callable[..., None]:
    """For a `from_pose` of these three parts."""

    @_kernel
    def steer(
        pose: Floats,
        weights: Floats,
        bias: Floats,
        to_gate: Floats,
        scales: Floats,
        learned: Floats,
        gate: Floats,
        stepped: Floats,
    ) -> None:
        """pose (H, W, P) into the last three. weights: `tiled`, for each row of taps.
        to_gate ends in its bias. scales: of the offsets and of the pose's step."""
        height, width = pose.shape[:2]
        for y in numba.prange(height):
            sums = np.empty((width, taps + hidden + channels), np.float32)
            _fill(sums, bias)
            padded = np.zeros((width + 2, channels), np.float32)
            for dy in range(3):
                row = np.int64(y) + dy - 1
                if 0 <= row < height:
                    for x in range(width):
                        for c in range(channels):
                            padded[x + 1, c] = pose[row, x, c]
                    _add_product(sums, padded.reshape(-1), channels, weights[dy])
            steps = padded.reshape(-1)
            for x in range(width):
                logit = to_gate[hidden]
                for c in range(hidden):
                    logit += to_gate[c] * max(sums[x, taps + c], np.float32(0))
                gate[y, x] = np.float32(1) / (np.float32(1) + np.exp(-logit))
                for c in range(taps):
                    learned[y, x, c] = scales[0] * sums[x, c]
                for c in range(channels):
                    steps[x * channels + c] = sums[x, taps + hidden + c]
            before, after, share = pose[y].reshape(-1), stepped[y].reshape(-1), scales[1]
            for n in range(len(after)):
                after[n] = before[n] + share * _tanh(steps[n])

    return steer


@functools.cache
def deform_kernel(channels: int) -> Callable[..., None]:
    @_kernel
    def deform(
        features: Floats, offsets: Floats, weights: Floats, bias: Floats, out: Floats
    ) -> None:
        """features (H, W, C), offsets (H, W, 9, 2), weights `tiled`. The samples stay in cache."""
        height, width = features.shape[:2]
        for y in numba.prange(height):
            columns = np.empty((width, 9, channels), np.float32)
            gather_row(features, offsets[y], np.int64(y), channels, columns)
            _fill(out[y], bias)
            _add_product(out[y], columns.reshape(-1), 9 * channels, weights)

    return deform


@functools.cache
def merge_kernel(channels: int) -> Callable[..., None]:
    @_kernel
    def merge(
        image: Floats, deformed: Floats, own: float, gate: Floats, weights: Floats, bias: Floats
    ) -> None:
        """Overwrites `deformed` (H, W, C), which first takes the share `own` of the image."""
        height, width = image.shape[:2]
        for y in numba.prange(height):
            sums = np.empty((width, channels), np.float32)
            for x in range(width):
                for c in range(channels):
                    deformed[y, x, c] = max(deformed[y, x, c] + own * image[y, x, c], np.float32(0))
            _fill(sums, bias)
            _add_product(sums, deformed[y].reshape(-1), channels, weights)
            for x in range(width):
                share = gate[y, x]
                for c in range(channels):
                    deformed[y, x, c] = image[y, x, c] + share * sums[x, c]

    return merge
