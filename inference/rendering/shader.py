"""The fragment stage: shading the visibility buffer's layers, and resolving its samples."""

from typing import Any

from inference.rendering.lighting import apply_gain
from inference.rendering.rasterizer import (
    DEPTH_STEPS_PER_UNIT,
    get_barycentrics,
    get_depth_step,
    get_triangle_index,
)
from inference.rendering.runtime import wp
from inference.rendering.sampling import sample_bicubic, sample_bilinear_grey, sample_bilinear_rgba
from inference.rendering.skinning import Varyings

# A pixel whose samples differ in depth by more than this lies on an occluding edge.
_EDGE_DEPTH_STEPS = round(0.03 * DEPTH_STEPS_PER_UNIT)
_MIN_WEIGHT = 0.002


@wp.struct
class ShaderInputs:
    """See `Model`, `Images` and `project_vertices`."""

    keys: wp.array3d[wp.uint32]
    first_row: int
    """The row of pixels at which `keys` starts."""
    triangles: wp.array[wp.vec3i]
    samples_per_side: int
    """1 or 2."""
    varyings: wp.array[Varyings]
    source: wp.array2d[wp.vec4us]
    colours: wp.array3d[wp.vec4ub]
    visibilities: wp.array3d[wp.uint8]


@wp.func
def interpolate_varying(values: wp.array[Any], corners: wp.vec3i, weights: wp.vec3) -> Any:
    return (
        values[corners[0]] * weights[0]
        + values[corners[1]] * weights[1]
        + values[corners[2]] * weights[2]
    )


@wp.func
def _get_weights(inputs: ShaderInputs, corners: wp.vec3i, x: float, y: float) -> wp.vec3:
    """(x, y), in `keys`, may lie just outside the triangle, which is then extrapolated."""
    a, b, c = inputs.varyings[corners[0]], inputs.varyings[corners[1]], inputs.varyings[corners[2]]
    weights = get_barycentrics(
        a[:3], b[:3], c[:3], x, y + float(inputs.first_row * inputs.samples_per_side)
    )
    return wp.where(wp.min(weights) < -1.0, wp.vec3(1.0 / 3.0), weights)


@wp.func
def _shade_fragment(
    inputs: ShaderInputs, layer: int, key: wp.uint32, x: float, y: float
) -> tuple[wp.vec4, float]:
    """Premultiplied colour, and the fraction of it that is the texture's."""
    corners = inputs.triangles[get_triangle_index(key)]
    values = interpolate_varying(inputs.varyings, corners, _get_weights(inputs, corners, x, y))
    colour = sample_bilinear_rgba(inputs.colours, layer, values[4:6])
    alpha = colour[3] * wp.clamp(values[3], 0.0, 1.0)
    if alpha < _MIN_WEIGHT:
        return wp.vec4(), 0.0
    visibility = sample_bilinear_grey(inputs.visibilities, layer, values[4:6])
    source_weight, lit = wp.clamp(values[7], 0.0, 1.0) * visibility, wp.vec3()
    if source_weight < 1.0 - _MIN_WEIGHT:
        lit = apply_gain(colour[:3], values[12:15])
    else:
        source_weight = 1.0
    if source_weight > _MIN_WEIGHT:
        source = sample_bicubic(inputs.source, wp.vec2(values[11], values[15]))
        lit = wp.lerp(lit, apply_gain(source[:3], values[8:11]), source_weight)
        alpha *= wp.clamp(wp.lerp(1.0, source[3], values[6]), 0.0, 1.0)
    return wp.vec4(lit[0], lit[1], lit[2], 1.0) * alpha, 1.0 - source_weight


@wp.func
def _find_nearest(
    keys: wp.array3d[wp.uint32], row: int, column: int, limit: wp.uint32
) -> tuple[wp.uint32, int]:
    """A sample's largest key under `limit`, and its layer."""
    nearest, nearest_layer = wp.uint32(0), wp.int32(0)
    for layer in range(keys.shape[0]):
        key = keys[layer, row, column]
        if key > nearest and key < limit:
            nearest, nearest_layer = key, layer
    return nearest, nearest_layer


@wp.func
def _composite_layers(
    inputs: ShaderInputs, row: int, column: int, x: float, y: float
) -> tuple[wp.vec4, float]:
    """Front to back, over the fragments of one sample, shaded at (x, y)."""
    total, hidden, limit = wp.vec4(), wp.float32(0.0), ~wp.uint32(0)
    while total[3] < 1.0 - _MIN_WEIGHT:
        key, layer = _find_nearest(inputs.keys, row, column, limit)
        if get_depth_step(key) == 0:
            break
        colour, fraction = _shade_fragment(inputs, layer, key, x, y)
        hidden += fraction * colour[3] * (1.0 - total[3])
        total += colour * (1.0 - total[3])
        limit = key
    return total, hidden


@wp.func
def _is_edge(keys: wp.array3d[wp.uint32], top: int, left: int) -> bool:
    """Whether a pixel's four samples lie across a silhouette of the first or the nearest layer."""
    low, high, nearest = wp.int32(0), wp.int32(0), wp.vec4ui()
    for index in range(keys.shape[0]):
        layer = keys[keys.shape[0] - 1 - index]
        samples = wp.vec4ui(
            layer[top, left], layer[top, left + 1], layer[top + 1, left], layer[top + 1, left + 1]
        )
        nearest = wp.max(nearest, samples)
        low, high = get_depth_step(wp.min(samples)), get_depth_step(wp.max(samples))
    extent = get_depth_step(wp.max(nearest)) - get_depth_step(wp.min(nearest))
    return wp.max(extent, high - low) > _EDGE_DEPTH_STEPS


@wp.func
def shade_pixel(inputs: ShaderInputs, row: int, column: int) -> tuple[wp.vec4, float]:
    """Premultiplied colour, and the opacity of the textures in it. `row` counts from `first_row`.

    Multisample antialiasing: only a pixel on an edge is shaded once for each sample.
    """
    top, left = row * inputs.samples_per_side, column * inputs.samples_per_side
    count, middle = wp.int32(1), 0.5 * float(inputs.samples_per_side - 1)
    if inputs.samples_per_side == 2 and _is_edge(inputs.keys, top, left):
        count, middle = 2, 0.0
    total, total_hidden = wp.vec4(), wp.float32(0.0)
    for y in range(top, top + count):
        for x in range(left, left + count):
            colour, hidden = _composite_layers(inputs, y, x, float(x) + middle, float(y) + middle)
            total += colour
            total_hidden += hidden
    weight = wp.where(count == 2, 0.25, 1.0)
    return total * weight, total_hidden * weight


@wp.kernel
def fill_gbuffer(
    inputs: ShaderInputs, attributes: wp.array2d[float], output: wp.array3d[float]
) -> None:
    """output: (H, W, 6 + C), zeroed beforehand. See `GBuffer`."""
    row, column = wp.tid()
    colour, hidden = shade_pixel(inputs, row, column)
    if colour[3] < _MIN_WEIGHT:
        return
    pixel = output[row + inputs.first_row, column]
    for channel in range(4):
        pixel[channel] = colour[channel]
    pixel[4] = hidden
    top, left = row * inputs.samples_per_side, column * inputs.samples_per_side
    key, _layer = _find_nearest(inputs.keys, top, left, ~wp.uint32(0))
    if get_depth_step(key) > 0:
        corners = inputs.triangles[get_triangle_index(key)]
        weights = _get_weights(inputs, corners, float(left), float(top))
        pixel[5] = interpolate_varying(inputs.varyings, corners, weights)[2]
        for index in range(attributes.shape[1]):
            a, b, c = corners[0], corners[1], corners[2]
            values = wp.vec3(attributes[a, index], attributes[b, index], attributes[c, index])
            pixel[6 + index] = wp.dot(weights, values)
