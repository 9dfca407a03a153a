"""The last stage: the shaded layers over the backdrop.

A small turn is one continuous warp of the original, which no fault in a matte or a mesh can tear.
Where vertices may be displaced too, the layers draw it, and what they get wrong when unmoved is
added back.
"""

from inference.rendering.runtime import wp
from inference.rendering.sampling import sample_bicubic, sample_bilinear, transform_point
from inference.rendering.shader import ShaderInputs, shade_pixel
from inference.rendering.skinning import PoseUniforms, move_smoothly

FULL = 65535.0
RESIDUAL_SCALE = 2.0
"""The residual is stored divided by this, about half of `FULL`."""
# The backdrop moves no further than this, in plane space.
_MAX_SHIFT = 0.04
# In levels of `FULL`. A pixel that is this near to the original is the original.
_TOLERANCE = 4.0
_ITERATION_COUNT, _RELAXATION = 6, 0.7


@wp.struct
class CompositorInputs:
    """See `Images`. Each matrix maps a frame's pixels to those of a map."""

    original: wp.array2d[wp.vec4us]
    backdrop: wp.array2d[wp.vec4us]
    residual: wp.array2d[wp.vec4us]
    residual_weight: float
    opacity: float
    shifts: wp.array2d[wp.vec4]
    """The backdrop's and the warp's, in pixels."""
    warp_weights: wp.array2d[float]
    to_shifts: wp.mat33
    overlay: wp.array2d[wp.vec4]
    """Premultiplied. It is drawn over the layers, and only on them."""
    to_overlay: wp.mat33


@wp.kernel
def compute_shifts(
    uniforms: PoseUniforms,
    motions: wp.array2d[wp.vec2],
    to_plane: wp.mat33,
    to_pixels: wp.mat33,
    weight: float,
    shifts: wp.array2d[wp.vec4],
) -> None:
    """From where each point of a map came, by fixed-point iteration."""
    row, column = wp.tid()
    node, shift = wp.vec2(float(column), float(row)), wp.vec2()
    for _iteration in range(_ITERATION_COUNT):
        origin = node - shift / to_plane[0, 0]
        point = transform_point(to_plane, origin)
        shift = wp.lerp(
            shift,
            move_smoothly(point, sample_bilinear(motions, origin), uniforms) - point,
            _RELAXATION,
        )
    excess = wp.length_sq(shift) / (_MAX_SHIFT * _MAX_SHIFT)
    full = (to_pixels @ wp.vec3(shift[0], shift[1], 0.0))[:2]
    limited = full * (weight / wp.sqrt(wp.sqrt(1.0 + excess * excess)))
    shifts[row, column] = wp.vec4(limited[0], limited[1], full[0], full[1])


@wp.func
def _sample_shifted(image: wp.array2d[wp.vec4us], row: int, column: int, shift: wp.vec2) -> wp.vec4:
    if wp.length_sq(shift) < 1e-4:
        return wp.vec4(image[row, column]) * (1.0 / FULL)
    return sample_bicubic(image, wp.vec2(float(column), float(row)) - shift)


@wp.func
def _draw_layers(
    shader: ShaderInputs, inputs: CompositorInputs, band_row: int, column: int, shift: wp.vec4
) -> wp.vec4:
    colour, _hidden = shade_pixel(shader, band_row, column)
    row = band_row + shader.first_row
    pixel, alpha = wp.vec2(float(column), float(row)), colour[3]
    if alpha > 0.0:
        overlay = sample_bilinear(inputs.overlay, transform_point(inputs.to_overlay, pixel))
        colour = (colour * (1.0 - overlay[3]) + overlay * alpha) * inputs.opacity
    if alpha < 0.998:
        colour += _sample_shifted(inputs.backdrop, row, column, shift[:2]) * (1.0 - alpha)
    if inputs.residual_weight > 0.0:
        residual = _sample_shifted(inputs.residual, row, column, shift[2:])
        colour += (residual - wp.vec4(0.5)) * (RESIDUAL_SCALE * inputs.residual_weight)
    return colour


@wp.kernel
def composite_pixels(
    shader: ShaderInputs,
    inputs: CompositorInputs,
    output: wp.array2d[wp.vec4us],
    changed: wp.array2d[wp.uint8],
) -> None:
    band_row, column = wp.tid()
    row = band_row + shader.first_row
    shift, weight, colour = wp.vec4(), wp.float32(0.0), wp.vec4()
    if inputs.residual_weight > 0.0:
        node = transform_point(inputs.to_shifts, wp.vec2(float(column), float(row)))
        shift = sample_bilinear(inputs.shifts, node)
        origin = node - (inputs.to_shifts @ wp.vec3(shift[2], shift[3], 0.0))[:2]
        weight = sample_bilinear(inputs.warp_weights, origin) * inputs.residual_weight
        if weight > 0.0:
            colour = _sample_shifted(inputs.original, row, column, shift[2:]) * weight
    if weight < 1.0:
        colour += _draw_layers(shader, inputs, band_row, column, shift) * (1.0 - weight)

    levels, original = colour * FULL, inputs.original[row, column]
    levels = wp.min(wp.max(levels + wp.vec4(0.5), wp.vec4()), wp.vec4(FULL))
    is_changed = wp.max(wp.abs(levels - wp.vec4(original))) > _TOLERANCE
    output[row, column] = wp.where(is_changed, wp.vec4us(levels), original)
    changed[row, column] = wp.uint8(is_changed)
