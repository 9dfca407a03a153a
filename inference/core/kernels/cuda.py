"""The same kernels for an NVIDIA GPU: their source is compiled again, over its own texels."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np
from numba_cuda_mlir import cuda, extending, types

from inference.core.kernels import sampling, texels
from inference.core.kernels.compiling import PerPixel, bound, in_float32
from inference.core.kernels.texels import FULL

_THREADS = 32, 4
# The compiler's own vectors cannot be multiplied, and fail to broadcast a number.
_TEXEL = types.UniTuple(types.float32, 4)


def launch(kernel: PerPixel, height: int, width: int, values: tuple[Any, ...]) -> None:
    blocks = -(-width // _THREADS[0]), -(-height // _THREADS[1])
    _compiled(kernel)[blocks, _THREADS](height, width, values)


def on_grid(kernel: PerPixel) -> Callable[..., None]:
    """Its source, with one thread to a pixel."""
    return bound(_on_grid, kernel.pixel.py_func, pixel=_for_gpu(kernel.pixel))


@cache
def _compiled(kernel: PerPixel) -> Any:
    return cuda.jit(on_grid(kernel), fastmath=True, cache=True)


pixel: Any


def _on_grid(height: int, width: int, values: tuple[Any, ...]) -> None:
    x, y = cuda.grid(2)
    if y < height and x < width:
        pixel(np.intp(y), np.intp(x), *values)  # noqa: F821


@cache
def _for_gpu(part: Any) -> Any:
    """An `inlined` function, and so all those that it calls."""
    function = part.py_func
    names = function.__globals__ | _ARITHMETIC
    for name in names.keys() & function.__code__.co_names:
        if callable(names[name]) and names[name] in _OWN:
            names[name] = _OWN[names[name]]
        if hasattr(names[name], "py_func"):
            names[name] = _for_gpu(names[name])
    tree = _AsCalls().visit(ast.parse(inspect.getsource(function)))
    ast.increment_lineno(ast.fix_missing_locations(tree), function.__code__.co_firstlineno - 1)
    codes = compile(tree, function.__code__.co_filename, "exec").co_consts
    code = next(one for one in codes if getattr(one, "co_name", "") == function.__name__)
    return cuda.jit(FunctionType(in_float32(code), names), device=True, inline="never")


class _AsCalls(ast.NodeTransformer):
    """This compiler lets a function be overloaded for texels, but not an operator."""

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        name = type(node.op).__name__
        if name not in _ARITHMETIC:
            return node
        return ast.Call(ast.Name(name, ast.Load()), [node.left, node.right], [])


def _by_types(choose: Callable[..., Any]) -> Any:
    """A function with the body that `choose` picks for its arguments' types."""
    extending.overload(choose, strict=False, typing_registry=extending.typing_registry)(choose)
    return choose


def _for_texels_too(on_numbers: Callable[[Any, Any], Any]) -> Any:
    one = cuda.jit(on_numbers, device=True, inline="never")

    def choose(a: Any, b: Any) -> Any:
        if a != _TEXEL:
            return on_numbers
        if a == b:
            return lambda a, b: (one(a[0], b[0]), one(a[1], b[1]), one(a[2], b[2]), one(a[3], b[3]))
        return lambda a, b: (one(a[0], b), one(a[1], b), one(a[2], b), one(a[3], b))

    return _by_types(choose)


_ARITHMETIC = {
    "Add": _for_texels_too(lambda a, b: a + b),
    "Sub": _for_texels_too(lambda a, b: a - b),
    "Mult": _for_texels_too(lambda a, b: a * b),
}


@_by_types
def _texel(r: Any, g: Any, b: Any, a: Any) -> Any:
    return lambda r, g, b, a: (np.float32(r), np.float32(g), np.float32(b), np.float32(a))


@_by_types
def _channel(value: Any, n: Any) -> Any:
    return lambda value, n: value[n]


@_by_types
def _load(image: Any, y: Any, x: Any) -> Any:
    gain = np.float32(1 if image.dtype == types.float32 else FULL / image.dtype.maxval)

    def load(image: Any, y: Any, x: Any) -> Any:
        red, green = np.float32(image[y, x, 0]), np.float32(image[y, x, 1])
        blue, alpha = np.float32(image[y, x, 2]), np.float32(image[y, x, 3])
        return red * gain, green * gain, blue * gain, alpha * gain

    return load


@_by_types
def _store(image: Any, y: Any, x: Any, value: Any) -> Any:
    def as_it_is(image: Any, y: Any, x: Any, value: Any) -> None:
        for c in range(4):
            image[y, x, c] = _channel(value, c)

    if image.dtype == types.float32:
        return as_it_is
    gain, half, none, most = map(
        np.float32, (image.dtype.maxval / FULL, 0.5, 0, image.dtype.maxval)
    )

    def rounded(image: Any, y: Any, x: Any, value: Any) -> None:
        for c in range(4):
            image[y, x, c] = np.int32(min(max(_channel(value, c) * gain + half, none), most))

    return rounded


@_by_types
def _raise_to(keys: Any, y: Any, x: Any, key: Any) -> Any:
    def raise_to(keys: Any, y: Any, x: Any, key: Any) -> None:
        cuda.atomic.max(keys, (y, x), key)

    return raise_to


extending.refresh_registries()
_OWN = {
    texels.texel: _texel,
    texels.channel: _channel,
    texels.load: _load,
    texels.store: _store,
    texels.weighted_block: sampling.held_block,
    sampling.raise_to: _raise_to,
}
