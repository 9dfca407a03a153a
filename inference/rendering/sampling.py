"""Texture filtering for kernels. Positions are in pixels, and are clamped to the image's edge."""

from typing import Any

from inference.rendering.runtime import wp


@wp.func
def _find_cell(position: float, size: int) -> tuple[int, float]:
    """The index of the first of two neighbours, and the second one's weight."""
    clamped = wp.clamp(position, 0.0, float(size - 1))
    # A last maximum tells the compiler that an index never counts from the end.
    index = wp.max(wp.min(int(clamped), size - 2), 0)
    return index, clamped - float(index)


@wp.func
def sample_bilinear_rgba(images: wp.array3d[wp.vec4ub], layer: int, position: wp.vec2) -> wp.vec4:
    x, right = _find_cell(position[0], images.shape[2])
    y, down = _find_cell(position[1], images.shape[1])
    top = wp.lerp(wp.vec4(images[layer, y, x]), wp.vec4(images[layer, y, x + 1]), right)
    bottom = wp.lerp(wp.vec4(images[layer, y + 1, x]), wp.vec4(images[layer, y + 1, x + 1]), right)
    return wp.lerp(top, bottom, down) * (1.0 / 255.0)


@wp.func
def sample_bilinear_grey(images: wp.array3d[wp.uint8], layer: int, position: wp.vec2) -> float:
    x, right = _find_cell(position[0], images.shape[2])
    y, down = _find_cell(position[1], images.shape[1])
    top = wp.lerp(float(images[layer, y, x]), float(images[layer, y, x + 1]), right)
    bottom = wp.lerp(float(images[layer, y + 1, x]), float(images[layer, y + 1, x + 1]), right)
    return wp.lerp(top, bottom, down) * (1.0 / 255.0)


@wp.func
def sample_bilinear(image: wp.array2d[Any], position: wp.vec2) -> Any:
    """For an image of floats, or of vectors of them."""
    x, right = _find_cell(position[0], image.shape[1])
    y, down = _find_cell(position[1], image.shape[0])
    top = wp.lerp(image[y, x], image[y, x + 1], right)
    return wp.lerp(top, wp.lerp(image[y + 1, x], image[y + 1, x + 1], right), down)


@wp.func
def transform_point(matrix: wp.mat33, point: wp.vec2) -> wp.vec2:
    """By an affine matrix."""
    return (matrix @ wp.vec3(point[0], point[1], 1.0))[:2]


@wp.func
def _get_catmull_rom_weights(t: float) -> wp.vec4:
    return 0.5 * wp.vec4(
        t * (t * (2.0 - t) - 1.0),
        t * t * (3.0 * t - 5.0) + 2.0,
        t * (t * (4.0 - 3.0 * t) + 1.0),
        t * t * (t - 1.0),
    )


@wp.func
def sample_bicubic(image: wp.array2d[wp.vec4us], position: wp.vec2) -> wp.vec4:
    """Catmull-Rom, which keeps the grain that bilinear filtering would blur."""
    left, top = wp.floor(position[0]), wp.floor(position[1])
    across = _get_catmull_rom_weights(position[0] - left)
    down = _get_catmull_rom_weights(position[1] - top)
    x, y, last = int(left), int(top), image.shape[1] - 1
    columns = wp.max(wp.min(wp.vec4i(x - 1, x, x + 1, x + 2), wp.vec4i(last)), wp.vec4i())
    total = wp.vec4()
    for i in range(4):
        row = image[wp.max(wp.min(y + i - 1, image.shape[0] - 1), 0)]
        near = wp.vec4(row[columns[1]]) * across[1] + wp.vec4(row[columns[2]]) * across[2]
        far = wp.vec4(row[columns[0]]) * across[0] + wp.vec4(row[columns[3]]) * across[3]
        total += (near + far) * down[i]
    return total * (1.0 / 65535.0)
