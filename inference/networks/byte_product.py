"""Deformable convolution in bytes, on AVX2 or AVX-512.

A general int8 product widens every pair of products to 32 bits. Here each filter is scaled so that
sixteen of them are sure to fit in 16 bits, and only their sum is widened.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from inference.core.arrays import Floats
from inference.core.kernels.caching import cached
from inference.networks.gather import corners
from inference.networks.registers import LANES

BYTE_ZERO = 128
"""What a byte holds for 0."""
ROWS, COLUMNS = 4, 2 * LANES
# Each lane of a register holds four weights of a filter. So many registers make one 16-bit sum.
_STEPS = 8
RUN = 4 * _STEPS
# An instruction adds two products of a byte and a weight, and must not saturate.
WEIGHT_PEAK = 63
_I32 = ir.IntType(32)
_BYTES, _SHORTS, _INTS = (
    ir.VectorType(ir.IntType(bits), 32 * LANES // bits) for bits in (8, 16, 32)
)
_BYTE_PAIRS, _SHORT_PAIRS = {
    8: ("avx2.pmadd.ub.sw", "avx2.pmadd.wd"),
    16: ("avx512.pmaddubs.w.512", "avx512.pmaddw.d.512"),
}[LANES]


class Packed(NamedTuple):
    weights: Floats
    """(tiles, runs, 8, COLUMNS, 4), int8."""
    starts: Floats
    """(tiles, runs, COLUMNS, 2), int16: each sum's start, which takes the bytes' zero off it."""
    steps: Floats
    """For each filter, what 1 stands for."""


def packed(matrix: Floats) -> Packed:
    """From filters (N, K), where N is a multiple of `COLUMNS` and K of `RUN`."""
    sums = matrix.reshape(len(matrix), -1, _STEPS, 2, 2)
    # Rounding can add a half to each of the sixteen.
    room = np.iinfo(np.int16).max // BYTE_ZERO - _STEPS
    heaviest, peak = np.einsum("nrsqp->nrq", np.abs(sums)).max((1, 2)), np.abs(matrix).max(1)
    steps = np.maximum(np.maximum(heaviest / room, peak / WEIGHT_PEAK), 1e-12).astype(np.float32)
    rounded = np.rint(sums / steps.reshape(-1, 1, 1, 1, 1)).astype(np.int8)
    tiles = rounded.reshape(-1, COLUMNS, *sums.shape[1:]).transpose(0, 2, 3, 1, 4, 5)
    starts = (-BYTE_ZERO * np.einsum("trscqp->trcq", tiles, dtype=np.int32)).astype(np.int16)
    return Packed(tiles.reshape(*tiles.shape[:4], 4).copy(), np.ascontiguousarray(starts), steps)


@intrinsic
def _tile(_context: Any, sums: Any, rows: Any, weights: Any, starts: Any, runs: Any) -> Any:
    """Four consecutive `rows` of bytes times one tile, into int32 `sums`. Unchecked."""

    def emit(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums, rows, weights, starts = (
            target.make_array(signature.args[n])(target, builder, args[n]).data for n in range(4)
        )
        runs = args[4]
        # `_STEPS`, but not as a constant: unrolled, the loop's sums no longer fit the registers.
        shape = target.make_array(signature.args[2])(target, builder, args[2]).shape
        steps = builder.extract_value(shape, 1)

        def at(data: Any, kind: Any, index: Any, times: int, plus: int) -> Any:
            place = builder.add(builder.mul(index, runs.type(times)), runs.type(plus))
            return builder.gep(builder.bitcast(data, kind.as_pointer()), [place], source_etype=kind)

        def read(data: Any, kind: Any, index: Any, times: int, plus: int) -> Any:
            return builder.load(at(data, kind, index, times, plus), align=1, typ=kind)

        def paired(name: str, result: Any, a: Any, b: Any) -> Any:
            kind = ir.FunctionType(result, [a.type, b.type])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
            return builder.call(function, [a, b])

        keys = [(r, half) for r in range(ROWS) for half in range(2)]
        totals = {key: cgutils.alloca_once_value(builder, _INTS(None)) for key in keys}
        with cgutils.for_range(builder, runs) as run:
            # These may wrap on the way, and are right at the end.
            short = {(r, half): read(starts, _SHORTS, run.index, 2, half) for r, half in keys}
            short = {key: cgutils.alloca_once_value(builder, one) for key, one in short.items()}
            with cgutils.for_range(builder, steps) as step:
                index = builder.add(builder.mul(run.index, runs.type(_STEPS)), step.index)
                factors = [read(weights, _BYTES, index, 2, half) for half in range(2)]
                for r in range(ROWS):
                    place = builder.add(index, builder.mul(runs, runs.type(r * _STEPS)))
                    four = read(rows, _I32, place, 1, 0)
                    four = builder.insert_element(_INTS(ir.Undefined), four, _I32(0))
                    four = builder.bitcast(builder.shuffle_vector(four, four, _INTS(None)), _BYTES)
                    for half in range(2):
                        term = paired(_BYTE_PAIRS, _SHORTS, four, factors[half])
                        before = builder.load(short[r, half], typ=_SHORTS)
                        builder.store(builder.add(before, term), short[r, half])
            for key in keys:
                wide = paired(
                    _SHORT_PAIRS, _INTS, builder.load(short[key]), _SHORTS([1] * 2 * LANES)
                )
                builder.store(builder.add(builder.load(totals[key]), wide), totals[key])
        for n, key in enumerate(keys):
            builder.store(builder.load(totals[key]), at(sums, _INTS, runs, 0, n), align=1)

    return types.none(sums, rows, weights, starts, types.intp), emit


@intrinsic(prefer_literal=True)
def _blend(
    _context: Any, out: Any, row: Any, levels: Any, pixels: Any, shares: Any, count: Any
) -> Any:
    """Row `row` of `out` (.., C) from four `pixels` of `levels`, by `shares` that add up to
    256 at most. The rest is `BYTE_ZERO`'s. C is `count`, a constant. Unchecked."""
    channels = count.literal_value
    kind, wide = (ir.VectorType(ir.IntType(bits), channels) for bits in (8, 16))

    def emit(target: Any, builder: Any, signature: Any, args: Any) -> Any:
        def at(n: int, index: Any) -> Any:
            data = target.make_array(signature.args[n])(target, builder, args[n]).data
            place = builder.gep(data, [builder.mul(index, index.type(channels))])
            return builder.bitcast(place, kind.as_pointer())

        def inpaint_push_pull(value: Any) -> Any:
            one = builder.insert_element(wide(ir.Undefined), value, _I32(0))
            return builder.shuffle_vector(one, one, ir.VectorType(_I32, channels)(None))

        terms, rest = [], wide.element(257)
        for n in range(4):
            index, share = (builder.extract_value(args[k], n) for k in (3, 4))
            pixel = builder.load(at(2, index), align=1, typ=kind)
            terms.append(builder.mul(builder.zext(pixel, wide), inpaint_push_pull(share)))
            rest = builder.sub(rest, share)
        rest = builder.mul(rest, rest.type(BYTE_ZERO))
        blended = builder.lshr(
            functools.reduce(builder.add, terms, inpaint_push_pull(rest)), wide([8] * channels)
        )
        builder.store(builder.trunc(blended, kind), at(0, args[1]), align=1)

    return types.none(out, types.intp, levels, pixels, shares, count), emit


@numba.njit(nogil=True, error_model="numpy", fastmath={"contract", "nsz"})
def _locate(
    offsets: Floats, usual: Floats, y: Any, height: int, width: int, pixels: Floats, shares: Floats
) -> None:
    """For `_blend`: the four pixels and shares of each tap of row `y`, from its `usual` place."""
    whole, half = np.float32(256), np.float32(0.5)
    for n in range(np.uint64(pixels.shape[1])):
        at_x, at_y = offsets[np.uint64(2) * n], offsets[np.uint64(2) * n + np.uint64(1)]
        y0, y1, x0, x1, top, bottom, left, right = corners(
            usual[0, n] + at_x, y + usual[1, n] + at_y, height, width
        )
        pixels[0, n], pixels[1, n] = y0 * width + x0, y0 * width + x1
        pixels[2, n], pixels[3, n] = y1 * width + x0, y1 * width + x1
        # Their running sums are rounded, so that no more than the whole is given out.
        upper = half + whole * top * (left + right)
        first, second = np.int32(half + whole * top * left), np.int32(upper)
        third = np.int32(upper + whole * bottom * left)
        fourth = np.int32(upper + whole * bottom * (left + right))
        shares[0, n], shares[1, n] = first, second - first
        shares[2, n], shares[3, n] = third - second, fourth - third


@functools.cache
def byte_kernel(channels: int) -> Callable[..., None]:
    @cached(parallel=True, error_model="numpy", fastmath=True)
    def deform(
        features: Floats,
        offsets: Floats,
        step: float,
        weights: Floats,
        starts: Floats,
        steps: Floats,
        bias: Floats,
        out: Floats,
    ) -> None:
        """features (H, W, C): bytes, in `step`s. offsets (H, W, 9, 2). Then a `Packed`."""
        height, width = features.shape[:2]
        usual = np.empty((2, 9 * width), np.float32)
        for n in range(9 * width):
            usual[0, n], usual[1, n] = n // 9 + n % 3 - 1, n % 9 // 3 - 1
        for y in numba.prange(height):
            columns = np.empty((width, 9, channels), np.uint8)
            sums = np.empty((ROWS, COLUMNS), np.int32)
            pixels, shares = np.empty((4, 9 * width), np.int32), np.empty((4, 9 * width), np.uint16)
            _locate(offsets[y].reshape(-1), usual, np.float32(y), height, width, pixels, shares)
            for n in range(9 * width):
                at = pixels[0, n], pixels[1, n], pixels[2, n], pixels[3, n]
                by = shares[0, n], shares[1, n], shares[2, n], shares[3, n]
                _blend(columns, n, features, at, by, channels)
            for n in range(len(weights)):
                tile, start, first = weights[n], starts[n], np.uint64(n * COLUMNS)
                for x in range(0, width, ROWS):
                    _tile(sums, columns[x:], tile, start, len(tile))
                    for r in range(np.uint64(ROWS)):
                        for c in range(np.uint64(COLUMNS)):
                            value = np.float32(sums[r, c]) * (step * steps[first + c])
                            out[y, np.uint64(x) + r, first + c] = value + bias[first + c]

    return deform
