"""The per-texel work of projective texturing."""

from inference.rendering.lighting import apply_gain
from inference.rendering.rasterizer import get_barycentrics, get_depth_step, get_triangle_index
from inference.rendering.runtime import wp
from inference.rendering.sampling import sample_bicubic, sample_bilinear
from inference.rendering.shader import interpolate_varying

# The range of cosines, from a layer's `min_facings`, over which the photo becomes trustworthy.
_FACING_RANGE = 0.34
# In face heights: how far behind the nearest surface a point still counts as seen.
_DEPTH_TOLERANCE = 0.04
_MIN_FACING = -0.15


@wp.func
def _measure_visibility(maps: wp.array2d[wp.vec4], projection: wp.vec4) -> wp.vec3:
    """See `Visibility`, less its first field. `maps` hold the occluder's depth, the valid mask,
    the layer's own mask and that mask's interior. `projection` is crop pixels, depth and facing."""
    sample, facing = sample_bilinear(maps, projection[:2]), projection[3]
    # Depth changes quickly within a pixel of a grazing surface.
    excess = (sample[0] - projection[2]) * wp.clamp(facing, 0.3, 1.0)
    unoccluded = 1.0 - wp.smoothstep(0.5 * _DEPTH_TOLERANCE, _DEPTH_TOLERANCE, excess)
    unoccluded *= sample[1] * wp.smoothstep(_MIN_FACING, 0.0, facing)
    return wp.vec3(1.0, sample[2], sample[2] * sample[3]) * unoccluded


@wp.kernel
def measure_visibilities(
    maps: wp.array2d[wp.vec4], projections: wp.array[wp.vec4], output: wp.array[wp.vec3]
) -> None:
    output[wp.tid()] = _measure_visibility(maps, projections[wp.tid()])


@wp.kernel
def blend_photo(
    first_row: int,
    keys: wp.array2d[wp.uint32],
    uv_vertices: wp.array[wp.vec3],
    triangles: wp.array[wp.vec3i],
    projections: wp.array[wp.vec4],
    inverse_gains: wp.array[wp.vec3],
    weights: wp.array[wp.vec3],
    maps: wp.array2d[wp.vec4],
    opacities: wp.array2d[float],
    photo: wp.array2d[wp.vec4us],
    detail: wp.array2d[wp.vec3],
    texture: wp.array2d[wp.vec4],
    visibilities: wp.array2d[float],
) -> None:
    """In place. `weights` hold the photo's weight in the texture, the least facing at which it has
    any, and its weight in `visibilities`."""
    band_row, column = wp.tid()
    row = first_row + band_row
    if get_depth_step(keys[row, column]) == 0:
        return
    corners = triangles[get_triangle_index(keys[row, column])]
    a, b, c = uv_vertices[corners[0]], uv_vertices[corners[1]], uv_vertices[corners[2]]
    barycentrics = get_barycentrics(a, b, c, float(column), float(row))
    projection = interpolate_varying(projections, corners, barycentrics)
    facing = projection[3]
    if facing <= _MIN_FACING:
        return
    weight, seen = (
        interpolate_varying(weights, corners, barycentrics),
        _measure_visibility(maps, projection),
    )
    visibilities[row, column] = seen[1] * weight[2]
    texel = texture[row, column]
    colour = texel[:3]
    trust = weight[0] * seen[2] * wp.smoothstep(0.0, _FACING_RANGE, facing - weight[1])
    if trust > 0.002:
        pixel = (projection[:2] + wp.vec2(0.5)) * (float(photo.shape[0]) / float(maps.shape[0]))
        lit = wp.min(
            wp.max(sample_bicubic(photo, pixel - wp.vec2(0.5))[:3], wp.vec3(0.001)), wp.vec3(0.999)
        )
        unlit = apply_gain(lit, interpolate_varying(inverse_gains, corners, barycentrics))
        # Foreshortened pixels are stretched on the surface, and lack its finest detail.
        factor = wp.lerp(detail[row, column], wp.vec3(1.0), wp.smoothstep(0.3, 0.8, facing))
        colour = wp.lerp(colour, wp.cw_mul(unlit, factor), trust)
    opacity_weight = weight[0] * seen[0] * wp.smoothstep(0.1, 0.3, facing)
    alpha = wp.lerp(texel[3], sample_bilinear(opacities, projection[:2]), opacity_weight)
    texture[row, column] = wp.vec4(colour[0], colour[1], colour[2], alpha)
