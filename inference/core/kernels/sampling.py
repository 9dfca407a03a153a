"""The parts that kernels are made of: curves, and reading an image between its pixels."""

from typing import Any

import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import eased
from inference.core.kernels.compiling import inlined
from inference.core.kernels.texels import channel, load, texel, weighted_block

type Texel = Any
type Spot = Any
"""The rows and columns around a place, and how far it lies between them."""
type Matrix = Any
"""A float64 array as a kernel gets it: `matrix[row][column]`."""


@inlined
def ramp(value: float, start: float, end: float) -> Any:
    """0 at `start`, rising evenly to 1 at `end`."""
    return min(max((value - start) / (end - start), 0.0), 1.0)


@inlined
def step(value: float, start: float, end: float) -> Any:
    """`smoothstep`."""
    return eased((value - start) / (end - start))


@inlined
def mix(first: Any, second: Any, share: float) -> Any:
    return first + (second - first) * share


@inlined
def parts(value: Texel) -> tuple[Any, Any, Any, Any]:
    return channel(value, 0), channel(value, 1), channel(value, 2), channel(value, 3)


@inlined
def colour(values: Any) -> Texel:
    """From a tuple of four."""
    return texel(values[0], values[1], values[2], values[3])


@inlined
def brightened(value: Texel, gain: float) -> Texel:
    return value * texel(gain, gain, gain, 1.0)


@inlined
def with_alpha(value: Texel, alpha: float) -> Texel:
    return texel(channel(value, 0), channel(value, 1), channel(value, 2), alpha)


@inlined
def mapped(matrix: Matrix, x: float, y: float) -> tuple[Any, Any]:
    """A point through a (2, 3) affine map."""
    return (
        matrix[0][0] * x + matrix[0][1] * y + matrix[0][2],
        matrix[1][0] * x + matrix[1][1] * y + matrix[1][2],
    )


@inlined
def centre(pixel: int, size: int) -> Any:
    """A row or column in crop space."""
    return (np.float32(pixel) + 0.5) / np.float32(size)


@inlined
def _cell(position: Any, size: int) -> tuple[Any, Any, Any]:
    """The two pixels around a position that is held to the image, and the fraction between."""
    held = min(max(position, 0.0), np.float32(size - 1))
    # Unsigned, so that even NaN is held.
    index = np.intp(min(np.uint32(np.int32(held)), np.uint32(size - 1)))
    return index, min(index + 1, size - 1), held - np.float32(np.int32(held))


@inlined
def spot(image: Floats, x: float, y: float) -> Spot:
    """For a place in pixels. It serves every image of this size."""
    left, right, across = _cell(x, image.shape[1])
    top, bottom, down = _cell(y, image.shape[0])
    return top, bottom, left, right, across, down


@inlined
def crop_spot(image: Floats, x: float, y: float) -> Spot:
    """For a place in crop space."""
    size = np.float32(image.shape[0])
    return spot(image, x * size - 0.5, y * size - 0.5)


@inlined
def same_spot(image: Floats, y: int, x: int, size: int) -> Spot:
    """For a pixel of the same square at another `size`."""
    return crop_spot(image, centre(x, size), centre(y, size))


@inlined
def linear(image: Floats, at: Spot) -> Texel:
    top, bottom, left, right, across, down = at
    upper = mix(load(image, top, left), load(image, top, right), across)
    return mix(upper, mix(load(image, bottom, left), load(image, bottom, right), across), down)


@inlined
def grey(image: Floats, at: Spot) -> Any:
    """`linear` for an (H, W) array."""
    top, bottom = np.uint64(at[0]), np.uint64(at[1])
    left, right = np.uint64(at[2]), np.uint64(at[3])
    upper = mix(np.float32(image[top, left]), np.float32(image[top, right]), at[4])
    lower = mix(np.float32(image[bottom, left]), np.float32(image[bottom, right]), at[4])
    return mix(upper, lower, at[5])


@inlined
def nearest(image: Floats, x: float, y: float) -> Any:
    return image[_cell(y + 0.5, image.shape[0])[0], _cell(x + 0.5, image.shape[1])[0]]


@inlined
def _cubic_weights(t: float) -> Texel:
    """Keys' kernel at a = -0.75, which keeps more of a photo's grain than Catmull-Rom does."""
    weights = texel(-0.75, 1.25, -1.25, 0.75) * t + texel(1.5, -2.25, 1.5, -0.75)
    return (weights * t + texel(-0.75, 0.0, 0.75, 0.0)) * t + texel(0.0, 1.0, 0.0, 0.0)


@inlined
def held_block(image: Floats, top: int, left: int, down: Texel, across: Texel) -> Texel:
    """`weighted_block`, for one that may reach past the image's edge."""
    total = texel(0.0, 0.0, 0.0, 0.0)
    for n in range(16):
        y = min(max(top + (n >> 2), 0), image.shape[0] - 1)
        x = min(max(left + (n & 3), 0), image.shape[1] - 1)
        total = total + load(image, y, x) * (channel(down, n >> 2) * channel(across, n & 3))
    return total


@inlined
def cubic(image: Floats, at: Spot) -> Texel:
    y, x, across, down = at[0], at[2], _cubic_weights(at[4]), _cubic_weights(at[5])
    if 0 < y < image.shape[0] - 2 and 0 < x < image.shape[1] - 2:
        return weighted_block(image, y - 1, x - 1, down, across)
    return held_block(image, y - 1, x - 1, down, across)


@inlined
def raise_to(keys: Floats, y: int, x: int, key: int) -> None:
    """On a GPU it is atomic."""
    keys[y, x] = max(keys[y, x], key)
