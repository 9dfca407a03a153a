"""Turning a function of one pixel into a loop over an image, on all cores."""

from collections.abc import Callable
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.extending import intrinsic

from inference.core.kernels.caching import cached, digest
from inference.core.kernels.placing import Resident

# Rows are dealt out in this many sets, so that every core has some of the head.
_STRIPES = 32
_CALLBACK = ir.FunctionType(ir.VoidType(), [cgutils.intp_t] * 5)
_OPTIONS = {"fastmath": True, "error_model": "numpy"}
_INNER = {**_OPTIONS, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
serial = cached(**_OPTIONS)
"""For a whole loop that stays on one core of the CPU."""


def inlined(function: Callable[..., Any]) -> Any:
    """For a part of a kernel. Its literals with a point are float32, as its maps are.

    To numba they would be float64, and so is a float32 times an integer: write 1.0, not 1.
    """
    function.__code__ = in_float32(function.__code__)
    return numba.njit(function, forceinline=True, **_INNER)


def in_float32(code: CodeType) -> CodeType:
    constants = (np.float32(one) if type(one) is float else one for one in code.co_consts)
    return code.replace(co_consts=tuple(constants))


class PerPixel:
    """Calls `function(y, x, *arguments)` for each pixel of the first argument, in any order.

    If that is a tuple of maps, its first counts. It runs where that map is: see `placing`. A float
    comes as a float32, and a float64 array as tuples of those. No array that it writes may overlap
    another argument.
    """

    def __init__(self, function: Callable[..., None]) -> None:
        self.pixel = inlined(function)

    @cached_property
    def on_cores(self) -> Any:
        function = self.pixel.py_func
        loop = bound(_rows, function, pixel=self.pixel)
        rows = numba.njit(loop, pipeline_class=_Unaliased, **_INNER)
        return serial(bound(_on_cores, function, rows=rows))

    def __call__(self, *arguments: Any, over: tuple[int, int] | None = None) -> None:
        """`over` gives other rows and columns than the first argument's."""
        first = arguments[0][0] if isinstance(arguments[0], tuple) else arguments[0]
        height, width = over or first.shape[:2]
        values = tuple(map(single, arguments))
        if isinstance(first, Resident):
            first.device.launch(self, height, width, values)
        else:
            self.on_cores(height, width, values)


per_pixel = PerPixel


def bound(template: Callable[..., None], like: Callable[..., Any], **names: Any) -> Any:
    """A copy of `template` that sees these `names`, and stands in the source where `like` does.

    numba cannot cache a closure over a function, and it dates a cache by the function's file.
    """
    place, name = like.__code__, f"{like.__name__}{template.__name__}_{digest(like)}"
    code = template.__code__.replace(
        co_filename=place.co_filename,
        co_firstlineno=place.co_firstlineno,
        co_name=name,
        co_qualname=name,
    )
    return FunctionType(code, {**template.__globals__, "__name__": like.__module__, **names})


def single(value: Any) -> Any:
    """An argument as a kernel gets it. Those inside a tuple must be given so."""
    if isinstance(value, float):
        return np.float32(value)
    if isinstance(value, np.ndarray) and value.dtype == np.float64:
        numbers = value.astype(np.float32)
        return tuple(numbers) if value.ndim == 1 else tuple(map(tuple, numbers))
    return value


# What `bound` supplies to the two templates below.
pixel: Any
rows: Any


def _rows(first: int, stride: int, height: int, width: int, arguments: tuple[Any, ...]) -> None:
    for y in range(first, height, stride):
        for x in range(width):
            pixel(max(y, 0), x, *arguments)  # noqa: F821


def _on_cores(height: int, width: int, arguments: tuple[Any, ...]) -> None:
    function, address = _as_callback(rows, arguments)  # noqa: F821
    _deal(function, address, height, width)


@numba.njit(parallel=True)
def _deal(function: int, address: int, height: int, width: int) -> None:
    """One parallel loop serves every kernel, as each takes a second to compile.

    It is cached as a part of them. From a cache of its own, they would not start numba's threads.
    """
    stripes = min(height, _STRIPES)
    for stripe in numba.prange(stripes):
        _call_back(function, address, stripe, stripes, height, width)


class _Unaliased(compiler.Compiler):
    """Promises that arrays do not overlap. With many of them, a loop vectorises only so."""

    def define_pipelines(self) -> Any:
        self.state.flags.noalias = True
        return super().define_pipelines()


@intrinsic
def _as_callback(context: Any, rows: Any, arguments: Any) -> Any:
    """Two addresses: of a `_CALLBACK` that runs `rows`, and of the `arguments` that it needs."""
    signature = context.resolve_function_type(rows, (*[types.intp] * 4, arguments), {})

    def emit(target: Any, builder: Any, returns: Any, args: Any) -> Any:
        kept = cgutils.alloca_once_value(builder, args[1])
        callback = ir.Function(builder.module, _CALLBACK, builder.module.get_unique_name("rows"))
        callback.linkage = "internal"
        inner, (address, *bounds) = ir.IRBuilder(callback.append_basic_block()), callback.args
        compiled = rows.dispatcher.overloads[signature.args]
        target.add_linking_libs([compiled.library])
        values = *bounds, inner.load(inner.inttoptr(address, kept.type))
        target.call_internal_no_propagate(inner, compiled.fndesc, signature, values)
        inner.ret_void()
        addresses = [builder.ptrtoint(one, cgutils.intp_t) for one in (callback, kept)]
        return target.make_tuple(builder, returns.return_type, addresses)

    return types.UniTuple(types.intp, 2)(rows, arguments), emit


@intrinsic
def _call_back(
    _context: Any, function: Any, address: Any, first: Any, stride: Any, height: Any, width: Any
) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.call(builder.inttoptr(args[0], _CALLBACK.as_pointer()), args[1:])

    return types.none(*[types.intp] * 6), emit
