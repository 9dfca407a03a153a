"""Keeping a flat disc's outline on the silhouette of a mesh. See `Billboard`.

The disc first moves as a whole. Each sector then grows by as much as the mesh's silhouette lies
beyond where that motion took its old one.
"""

from inference.rendering.runtime import wp
from inference.rendering.skinning import (
    PosedVertices,
    PoseUniforms,
    RestVertices,
    move_smoothly,
    project_point,
    rotate_point,
)

# A point counts for the sectors within this many of its own, less by a parabola in the angle.
# Unlike a plain maximum within each sector, that is continuous.
_SECTOR_REACH = 4
_MAX_GROWTH, _MAX_COMPRESSION = 0.35, 0.6


@wp.struct
class BillboardInputs:
    centre: wp.vec3
    roll: float
    """The rotation's part about the camera's axis, in radians."""
    first_index: int
    tracked_indices: wp.array[int]
    sector_weights: wp.array[float]
    sector_retractions: wp.array[float]
    radii: wp.array2d[float]
    """(2, sectors), zeroed beforehand: of the old silhouette as the disc moves it, and the new."""


@wp.func
def _move_with_disc(
    index: int, inputs: BillboardInputs, uniforms: PoseUniforms, rest: RestVertices
) -> wp.vec2:
    """Relative to the disc's moved centre."""
    point, start = (
        rest.plane_points[index],
        project_point(inputs.centre, uniforms),
    )
    end = project_point(rotate_point(inputs.centre, uniforms), uniforms)
    cosine, sine = wp.cos(inputs.roll), wp.sin(inputs.roll)
    rigid = end + wp.mat22(cosine, -sine, sine, cosine) @ (point - start)
    flat = wp.lerp(point, rigid, rest.skinning_weights[index])
    smooth = move_smoothly(point, rest.smooth_motions[index], uniforms)
    return wp.lerp(smooth, flat, uniforms.parallax) - end


@wp.func
def _get_sector(offset: wp.vec2, count: int) -> float:
    """Continuous, and positive."""
    return (wp.atan2(offset[1], offset[0]) / wp.tau + 2.0) * float(count) - 0.5


@wp.kernel
def measure_silhouettes(
    inputs: BillboardInputs, uniforms: PoseUniforms, rest: RestVertices, posed: PosedVertices
) -> None:
    kind, tracked = wp.tid()
    index, count = inputs.tracked_indices[tracked], inputs.radii.shape[1]
    offset = _move_with_disc(index, inputs, uniforms, rest)
    if kind == 1:
        centre = project_point(rotate_point(inputs.centre, uniforms), uniforms)
        offset = posed.points[index][:2] - centre
    own, length = _get_sector(offset, count), wp.length(offset)
    for sector in range(int(own) - _SECTOR_REACH + 1, int(own) + _SECTOR_REACH + 1):
        angle = (float(sector) - own) * wp.tau / float(count)
        falloff = wp.max(1.0 - 4.0 * angle * angle, 0.0)
        wp.atomic_max(inputs.radii, kind, sector % count, length * falloff)


@wp.kernel
def place_billboard(
    inputs: BillboardInputs, uniforms: PoseUniforms, rest: RestVertices, out: PosedVertices
) -> None:
    sector, index = wp.tid(), wp.tid() + inputs.first_index
    count = inputs.radii.shape[1]
    offset = _move_with_disc(index, inputs, uniforms, rest)
    own, total, weights = _get_sector(offset, count), wp.float32(0.0), wp.float32(0.0)
    for neighbour in range(int(own) - 1, int(own) + 3):
        weight = wp.max(2.0 - wp.abs(float(neighbour) - own), 0.0)
        total += weight * (inputs.radii[1, neighbour % count] - inputs.radii[0, neighbour % count])
        weights += weight
    growth = wp.clamp(total / weights, -_MAX_GROWTH, _MAX_GROWTH)
    growth -= uniforms.parallax * inputs.sector_retractions[sector % count]
    growth *= inputs.sector_weights[sector % count]
    # Near the centre it fades out, so that the disc does not fold over.
    length = wp.length(offset)
    offset *= 1.0 + wp.clamp(growth / length, -_MAX_COMPRESSION, _MAX_COMPRESSION)
    point = project_point(rotate_point(inputs.centre, uniforms), uniforms) + offset
    out.points[index] = wp.vec3(point[0], point[1], rest.positions[index][2])
    out.source_weights[index] = 1.0
