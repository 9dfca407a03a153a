"""Four-channel values in one vector register of the CPU, for numba. `cuda` has the GPU's.

numba does not vectorise across a pixel's channels by itself, which costs it a factor of three.
Images are C-ordered (H, W, 4 or more), and indices are not checked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

FULL = np.float32(65535)
_VECTOR, _INDEX = ir.VectorType(ir.FloatType(), 4), ir.IntType(32)


class _TexelType(types.Type):
    def __init__(self) -> None:
        super().__init__("Texel")


_TEXEL = _TexelType()


@register_model(_TexelType)
class _TexelModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _address(target: Any, builder: Any, image: Any, args: Any) -> tuple[Any, Any]:
    array = target.make_array(image)(target, builder, args[0])
    pointer = cgutils.get_item_pointer(target, builder, image, array, [*args[1:3], args[1].type(0)])
    stored = ir.VectorType(target.get_data_type(image.dtype), 4)
    return builder.bitcast(pointer, stored.as_pointer()), stored


@intrinsic
def store(_context: Any, image: Any, y: Any, x: Any, value: Any) -> Any:
    """The reverse of `load`. For integers it rounds, and holds to their range."""

    def emit(target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        pointer, stored = _address(target, builder, image, args)
        if image.dtype == types.float32:
            builder.store(args[3], pointer, align=1)
            return
        held = builder.fmul(args[3], _VECTOR([float(image.dtype.maxval / FULL)] * 4))
        held = builder.fadd(held, _VECTOR([0.5] * 4))
        for keeps, limit in ((">", 0.0), ("<", float(image.dtype.maxval))):
            bound = _VECTOR([limit] * 4)
            held = builder.select(builder.fcmp_ordered(keeps, held, bound), held, bound)
        builder.store(builder.fptoui(held, stored), pointer, align=1)

    return (
        (types.none(image, types.intp, types.intp, _TEXEL), emit) if image.layout == "C" else None
    )


@intrinsic
def load(_context: Any, image: Any, y: Any, x: Any) -> Any:
    """`image[y, x]`. Floats come as they are, and unsigned integers from 0 to `FULL`."""

    def emit(target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        pointer, stored = _address(target, builder, image, args)
        value = builder.load(pointer, align=1, typ=stored)
        if image.dtype == types.float32:
            return value
        gain = _VECTOR([float(FULL / image.dtype.maxval)] * 4)
        return builder.fmul(builder.uitofp(value, _VECTOR), gain, flags=["fast"])

    known = image.layout == "C" and image.dtype in (types.float32, types.uint8, types.uint16)
    return (_TEXEL(image, types.intp, types.intp), emit) if known else None


@intrinsic
def weighted_block(_context: Any, image: Any, y: Any, x: Any, down: Any, across: Any) -> Any:
    """The sum of the 4 × 4 texels from (x, y) of an (H, W, 4) image, with weights for each axis."""

    def emit(target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        def lanes(vector: Any, *picked: int) -> Any:
            return builder.shuffle_vector(
                vector, vector, ir.VectorType(_INDEX, len(picked))(list(picked))
            )

        row = ir.VectorType(target.get_data_type(image.dtype), 16)
        wide = ir.VectorType(ir.FloatType(), 16)
        total, fast = wide([0.0] * 16), {"flags": ["fast"]}
        for n in range(4):
            at = args[0], builder.add(args[1], args[1].type(n)), args[2]
            values = builder.load(_address(target, builder, image, at)[0], align=1, typ=row)
            values = values if image.dtype == types.float32 else builder.uitofp(values, wide)
            weighted = builder.fmul(values, lanes(args[3], *[n] * 16), **fast)
            total = builder.fadd(total, weighted, **fast)
        total = builder.fmul(total, lanes(args[4], *(n // 4 for n in range(16))), **fast)
        for half in (8, 4):
            low, high = lanes(total, *range(half)), lanes(total, *range(half, 2 * half))
            total = builder.fadd(low, high, **fast)
        gain = 1.0 if image.dtype == types.float32 else float(FULL / image.dtype.maxval)
        return builder.fmul(total, _VECTOR([gain] * 4), **fast)

    return _TEXEL(image, types.intp, types.intp, _TEXEL, _TEXEL), emit


@intrinsic
def texel(_context: Any, r: Any, g: Any, b: Any, a: Any) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
        value = _VECTOR(ir.Undefined)
        for n, part in enumerate(args):
            value = builder.insert_element(value, part, _INDEX(n))
        return value

    return _TEXEL(*[types.float32] * 4), emit


@intrinsic
def channel(_context: Any, value: Any, n: Any) -> Any:
    return types.float32(_TEXEL, types.intp), lambda _t, builder, _s, args: builder.extract_element(
        *args
    )


def _arithmetic(symbol: Any, instruction: str) -> None:
    @intrinsic
    def apply(_context: Any, a: Any, b: Any) -> Any:
        def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return getattr(builder, instruction)(*args, flags=["fast"])

        return _TEXEL(_TEXEL, _TEXEL), emit

    def with_texel(a: Any, b: Any) -> Any:
        return apply(a, b)

    def with_number(a: Any, b: Any) -> Any:
        return apply(a, texel(b, b, b, b))

    @overload(symbol, jit_options={"forceinline": True})
    def choose(a: Any, b: Any) -> Any:
        if a != _TEXEL:
            return None
        return with_texel if b == _TEXEL else with_number


_arithmetic(operator.add, "fadd")
_arithmetic(operator.sub, "fsub")
_arithmetic(operator.mul, "fmul")
