"""The vertex stage: skinning about one joint, lighting, and projection onto a frame's samples."""

from inference.rendering.lighting import sample_light
from inference.rendering.runtime import wp
from inference.rendering.sampling import sample_bilinear, transform_point

# The fraction of the way to its stretch limit at which the source image starts to fade.
_FADE_START = 0.25
# The fraction that a vertex takes of a fall in light. A photo's dark sides are partly occlusion.
_DARKENING = 0.25

Varyings = wp.types.vector(16, float)
"""What a fragment interpolates, packed for one vector operation. In order: sample x and y, depth
and opacity; texel x and y, the matte's weight and the source image's; the source's gain and its
pixel x; the texture's gain and the source's pixel y."""


@wp.struct
class PoseUniforms:
    joint: wp.vec3
    axis: wp.vec3
    angle: float
    """The rotation about `joint`, in radians."""
    rotation: wp.mat33
    parallax: float
    """From 0, where vertices move by their smooth motions, to 1, where they move as solids."""
    camera_distance: float
    light: wp.array2d[wp.vec3]
    """A `LightMap`'s log gains."""


@wp.struct
class RestVertices:
    """See `Geometry`."""

    positions: wp.array[wp.vec3]
    normals: wp.array[wp.vec3]
    shading_normals: wp.array[wp.vec3]
    skinning_weights: wp.array[float]
    smooth_motions: wp.array[wp.vec2]
    stretch_limits: wp.array[float]
    edge_softnesses: wp.array[float]
    plane_points: wp.array[wp.vec2]
    facings: wp.array[float]
    log_gains: wp.array[wp.vec3]
    """These three are as the source image shows the vertex."""
    texture_samples: wp.array[wp.vec3]
    """Texel x and y, and the matte's weight."""


@wp.struct
class PosedVertices:
    points: wp.array[wp.vec3]
    """In plane space, with their depth."""
    source_weights: wp.array[float]
    opacities: wp.array[float]
    source_gains: wp.array[wp.vec3]
    texture_gains: wp.array[wp.vec3]
    """The gains that relight the source image, and that light the texture."""


@wp.func
def project_point(point: wp.vec3, uniforms: PoseUniforms) -> wp.vec2:
    return point[:2] / (1.0 - point[2] / uniforms.camera_distance)


@wp.func
def rotate_point(point: wp.vec3, uniforms: PoseUniforms) -> wp.vec3:
    return uniforms.joint + uniforms.rotation @ (point - uniforms.joint)


@wp.func
def move_smoothly(point: wp.vec2, motion: wp.vec2, uniforms: PoseUniforms) -> wp.vec2:
    """Orthographic linear blend skinning in plane space. See `Geometry.smooth_motions`."""
    offset = (point - uniforms.joint[:2]) * motion[0]
    arm = wp.vec3(offset[0], offset[1], motion[1])
    return point + (uniforms.rotation @ arm - arm)[:2]


@wp.func
def _exponentiate(values: wp.vec3) -> wp.vec3:
    """A Padé approximant, within 1% up to ±1.5."""
    even = wp.vec3(12.0) + wp.cw_mul(values, values)
    return wp.cw_div(even + 6.0 * values, even - 6.0 * values)


@wp.kernel
def skin_vertices(
    uniforms: PoseUniforms, rest: RestVertices, displacements: wp.array[wp.vec3], out: PosedVertices
) -> None:
    index = wp.tid()
    rotation, weight = wp.mat33(uniforms.rotation), rest.skinning_weights[index]
    if weight < 0.999:
        # The weight scales the angle. Blending positions instead would pinch a twisted mesh.
        rotation = wp.quat_to_matrix(
            wp.quat_from_axis_angle(uniforms.axis, uniforms.angle * weight)
        )
    shift = rotation @ displacements[index]
    posed = uniforms.joint + rotation @ (rest.positions[index] - uniforms.joint) + shift
    smooth = move_smoothly(rest.plane_points[index], rest.smooth_motions[index], uniforms)
    point = wp.lerp(smooth + shift[:2], project_point(posed, uniforms), uniforms.parallax)
    out.points[index] = wp.vec3(point[0], point[1], posed[2])

    to_camera = wp.vec3(0.0, 0.0, uniforms.camera_distance) - posed
    facing = wp.dot(rotation @ rest.normals[index], to_camera) / to_camera[2]
    stretch = facing / wp.max(rest.facings[index], 0.02)
    excess = (stretch - 1.0) * uniforms.parallax / (rest.stretch_limits[index] - 1.0)
    out.source_weights[index] = 1.0 - wp.smoothstep(_FADE_START, 1.0, excess)
    softness = rest.edge_softnesses[index]
    out.opacities[index] = wp.where(softness > 0.0, wp.min(facing / softness, 1.0), 1.0)

    strength, before = wp.length(rest.shading_normals[index]), rest.log_gains[index]
    direction = rotation @ rest.shading_normals[index] / (strength + 1e-9)
    after = sample_light(uniforms.light, direction) * strength
    after = wp.max(after, wp.lerp(before, after, _DARKENING))
    out.source_gains[index] = _exponentiate(after - before)
    out.texture_gains[index] = _exponentiate(after)


@wp.kernel
def correct_vertices(
    uniforms: PoseUniforms,
    rest: RestVertices,
    correction: wp.array2d[wp.vec3],
    to_map: wp.mat33,
    out: PosedVertices,
) -> None:
    """In place. `correction` holds a displacement in plane space and a log gain."""
    index = wp.tid()
    position = transform_point(to_map, out.points[index][:2])
    change = sample_bilinear(correction, position) * rest.skinning_weights[index]
    # A small turn must stay one warp of the source image.
    out.points[index] = out.points[index] + wp.vec3(change[0], change[1], 0.0) * uniforms.parallax
    gain = wp.exp(change[2])
    out.source_gains[index] = out.source_gains[index] * gain
    out.texture_gains[index] = out.texture_gains[index] * gain


@wp.kernel
def project_vertices(
    rest: RestVertices,
    posed: PosedVertices,
    to_pixels: wp.mat33,
    samples_per_side: float,
    screen_vertices: wp.array[wp.vec3],
    varyings: wp.array[Varyings],
) -> None:
    """screen_vertices: sample x and y, and depth."""
    index = wp.tid()
    point = posed.points[index]
    sample = (transform_point(to_pixels, point[:2]) + wp.vec2(0.5)) * samples_per_side - wp.vec2(
        0.5
    )
    screen_vertices[index] = wp.vec3(sample[0], sample[1], point[2])
    source = transform_point(to_pixels, rest.plane_points[index])
    texel, lit, unlit = (
        rest.texture_samples[index],
        posed.source_gains[index],
        posed.texture_gains[index],
    )
    weight, opacity = posed.source_weights[index], posed.opacities[index]
    # fmt: off
    varyings[index] = Varyings(
        sample[0], sample[1], point[2], opacity,
        texel[0], texel[1], texel[2], weight,
        lit[0], lit[1], lit[2], source[0],
        unlit[0], unlit[1], unlit[2], source[1],
    )
    # fmt: on
