"""The hair shell: a closed surface around the skull, inflated to the outline of hair and headwear.

It is a radius over a grid. Columns go round the head's vertical axis, from the back to the back.
The upper rows radiate from a centre in the skull, and the lower ones from the axis below it.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from inference.core.easing import smoothstep
from inference.reconstruction.meshes import (
    Faces,
    Vertices,
    build_laplacian,
    build_selection,
    list_edges,
    normalise,
    solve_screened,
    triangulate,
)
from inference.reconstruction.observation import HEAD_COVERINGS, Observation, sample_map
from inference.reconstruction.surface import Surface
from inference.segmentation.classes import PixelClass

# Lengths are in face heights.
SKULL_CENTRE = np.array([0, -0.3, -0.05])
_DOME_RADIUS, _BOTTOM = 0.55, 1.3
_COLUMN_COUNT, _DOME_ROW_COUNT, _CYLINDER_ROW_COUNT = 96, 30, 40
_MAX_THICKNESS, _RAY_STEP = 0.9, 0.005
# The shell lies this far inside the hair's outline, and so under the skin where the hair is thin.
_INSET = 0.018
_MIN_BRIM_WIDTH, _BRIM_THICKNESS = 0.22, 0.16
# Below this height the skin flares into the shoulders, and the shell goes straight down.
_NECK_HEIGHT = 0.5
# Weights, against the Laplacian's 1, of the outline, of the bare face and of mirror symmetry.
_OUTLINE_WEIGHT, _BARE_WEIGHT, _SYMMETRY_WEIGHT = 8.0, 20.0, 0.02
_PLAIN_THICKNESSES, _PLAIN_WEIGHT = (0.03, 0.13), 0.15
_OVERHANG, _OCCIPUT_FACTOR, _SIDE_VIEW_YAW = 0.16, 1.2, 22
_MIN_BARE_FACING, _EAR_MARGIN, _MIN_LONG_THICKNESS = 0.22, 0.025, 0.06
# Hair's colour diffuses this many times more readily round the head than down it.
_RING_CONDUCTANCE = 8


class _Grid(NamedTuple):
    origins: Vertices
    directions: Vertices
    triangles: Faces
    uvs: NDArray[np.float64]
    uv_triangles: Faces
    mirror_indices: NDArray[np.intp]
    laplacian: sparse.csr_array
    ring_laplacian: sparse.csr_array
    """Anisotropic, for colours."""


class HairShell(NamedTuple):
    surface: Surface
    thickness: NDArray[np.float64]
    """(V,): the distance from the skin."""

    curtain: NDArray[np.floating]
    """(V,): 1 at the heights and on the sides where long hair hangs beside the face or the neck."""

    def sample(self, values: NDArray[np.floating], points: Vertices) -> NDArray[np.float64]:
        """Its vertices' `values` (V, C), on the rays through head-space `points`."""
        grid = _make_grid()
        tree = KDTree(grid.origins + _DOME_RADIUS * grid.directions)
        nearest = tree.query(_get_origins(points) + _DOME_RADIUS * get_radial_directions(points), 4)
        return values[nearest[1]].mean(1)


def get_shell_coordinates(points: Vertices) -> NDArray[np.float64]:
    """(N, 2): the azimuth from the front in radians, and the meridian's length from the crown."""
    x, y, z = (points - SKULL_CENTRE).T
    polar_angle = np.arctan2(np.hypot(x, z), np.maximum(-y, 0))
    return np.column_stack([np.arctan2(x, z), _DOME_RADIUS * polar_angle + np.maximum(y, 0)])


def get_shell_uvs(points: Vertices) -> NDArray[np.float64]:
    """(N, 2): the UVs on the shell's left half of the rays through `points`, or their mirrors."""
    azimuths, lengths = get_shell_coordinates(points).T
    bottom = get_shell_coordinates(np.array([[0, _BOTTOM, 1]]))[0, 1]
    return np.column_stack([0.5 - np.abs(azimuths) / (2 * np.pi), lengths / bottom])


def _get_origins(points: Vertices) -> Vertices:
    return SKULL_CENTRE + np.maximum(points - SKULL_CENTRE, 0) * [0, 1, 0]


def get_radial_directions(points: Vertices) -> Vertices:
    return normalise(points - _get_origins(points))


@functools.cache
def _make_grid() -> _Grid:
    polar_angles = np.append(
        np.linspace(0.01, np.pi / 2, _DOME_ROW_COUNT), [np.pi / 2] * _CYLINDER_ROW_COUNT
    )
    drops = np.append(
        [0] * (_DOME_ROW_COUNT - 1),
        np.linspace(0, _BOTTOM - SKULL_CENTRE[1], _CYLINDER_ROW_COUNT + 1),
    )
    azimuths = np.linspace(-np.pi, np.pi, _COLUMN_COUNT + 1)
    polar, azimuth = np.meshgrid(polar_angles, azimuths[:-1], indexing="ij")
    directions = np.dstack(
        [np.sin(polar) * np.sin(azimuth), -np.cos(polar), np.sin(polar) * np.cos(azimuth)]
    ).reshape(-1, 3)
    origins = SKULL_CENTRE + drops.repeat(_COLUMN_COUNT)[:, None] * [0, 1, 0]
    lengths = _DOME_RADIUS * polar_angles + drops
    uvs = np.dstack(np.meshgrid(np.linspace(0, 1, len(azimuths)), lengths / lengths[-1])).reshape(
        -1, 2
    )

    def connect(indices: NDArray[np.integer]) -> Faces:
        corners = indices[:-1, :-1], indices[:-1, 1:], indices[1:, 1:], indices[1:, :-1]
        return np.dstack(corners).reshape(-1, 4).astype(np.int32)

    indices = np.arange(len(origins)).reshape(-1, _COLUMN_COUNT)
    closed = np.column_stack([indices, indices[:, 0]])
    quads, uv_quads = connect(closed), connect(np.arange(len(uvs)).reshape(closed.shape))
    points, rings = origins + _DOME_RADIUS * directions, quads[:, :2]
    laplacian = build_laplacian(points, list_edges(quads)[0])
    return _Grid(
        origins,
        directions,
        triangulate(quads),
        uvs,
        triangulate(uv_quads),
        closed[:, :0:-1].ravel(),
        laplacian,
        laplacian + _RING_CONDUCTANCE * build_laplacian(points, rings),
    )


def _interpolate_along_rays(points: Vertices, grid: _Grid) -> sparse.csr_array:
    """From values at `points` to values at the grid's rays, by inverse distance weighting."""
    tree = KDTree(_get_origins(points) + _DOME_RADIUS * get_radial_directions(points))
    origins = np.minimum(grid.origins, [np.inf, _NECK_HEIGHT, np.inf])
    distances, nearest = tree.query(origins + _DOME_RADIUS * grid.directions, 6)
    weights = 1 / (distances + 0.01) ** 2
    return build_selection(nearest, len(points), weights / weights.sum(1, keepdims=True))


class _Rays(NamedTuple):
    """What the photo shows along each of the grid's rays, from its root on the skin."""

    extents: NDArray[np.floating]
    """The length of hair along it."""
    limits: NDArray[np.floating]
    """The length to the person's outline."""
    is_cut: NDArray[np.bool_]
    """It leaves the photo within hair, so its extent is only a lower bound."""
    starts_on_skin: NDArray[np.bool_]
    starts_on_hair: NDArray[np.bool_]


def _march_rays(roots: Vertices, directions: Vertices, observation: Observation) -> _Rays:
    steps = np.arange(0, _MAX_THICKNESS, _RAY_STEP)
    points = observation.project(roots[:, None] + steps[:, None] * directions[:, None])
    groups = (
        HEAD_COVERINGS,
        [PixelClass.HEADWEAR],
        [PixelClass.BACKGROUND],
        [PixelClass.SKIN, PixelClass.FACIAL_HAIR, PixelClass.GLASSES],
    )
    maps = np.dstack([observation.get_probability(*classes) for classes in groups])
    is_hair, is_headwear, is_background, is_skin = np.moveaxis(sample_map(maps, points) > 0.5, 2, 0)
    is_valid = sample_map(observation.valid_mask, points) > 0.5
    is_inside = (~(is_background & is_valid)).cumprod(1) > 0
    extents = ((is_hair & is_inside & is_valid) * steps).max(1)
    # A brim looks the same from every side, so the fringe carries it and the shell stops short.
    is_brim = (is_headwear & is_inside & (steps > _MIN_BRIM_WIDTH)).any(1)
    extents[is_brim] = extents[is_brim].clip(0, _BRIM_THICKNESS)
    return _Rays(
        extents,
        is_inside.sum(1) * _RAY_STEP,
        (is_hair & is_inside & ~is_valid).any(1),
        is_skin[:, 0] & is_valid[:, 0],
        is_hair[:, 0],
    )


def build_hair_shell(
    skin: Vertices, scalp: NDArray[np.floating], bare_ears: Vertices, observation: Observation
) -> HairShell:
    """`skin` holds the head's outer vertices without its ears, and `scalp` marks where on them
    hair usually grows. `bare_ears` holds the vertices that the shell must not cover.
    """
    grid = _make_grid()
    interpolation, mirror = _interpolate_along_rays(skin, grid), grid.mirror_indices
    radii = interpolation @ np.linalg.norm(skin - _get_origins(skin), axis=1)
    roots = grid.origins + radii[:, None] * grid.directions
    rays = _march_rays(roots, grid.directions, observation)
    facing = observation.measure_facing(roots, grid.directions)

    # The shell meets the skin wherever that is bare, so a turn opens no gap between the two.
    is_seen = facing > _MIN_BARE_FACING
    is_bare = rays.starts_on_skin & is_seen
    is_bare |= is_bare[mirror] & (facing < 0.1)
    is_under_ear = np.zeros(len(roots), bool)
    if len(bare_ears):
        tree = KDTree(get_shell_coordinates(bare_ears) * [_DOME_RADIUS, 1])
        distances = tree.query(get_shell_coordinates(roots) * [_DOME_RADIUS, 1])[0]
        is_under_ear = distances < _EAR_MARGIN
    is_bare |= is_under_ear
    # Beside and below a bare ear, the outline is that of the hair behind it.
    shape = -1, 2, _COLUMN_COUNT // 2
    has_ear = np.maximum.accumulate(is_under_ear.reshape(shape).any(2, keepdims=True))
    has_ear = has_ear.repeat(shape[2], 2).ravel()
    outline_weights = np.where(
        has_ear & (facing < 0),
        0.2 * smoothstep(facing, -0.7, -0.5),
        smoothstep(np.abs(facing), 0.12, 0.03),
    )
    outline_weights *= _OUTLINE_WEIGHT * np.where(rays.is_cut, 0.02, 1)
    # The photo says nothing of the thickness of hair that faces the camera.
    plain_weights = _PLAIN_WEIGHT * smoothstep(np.maximum(facing, facing[mirror]), 0.3, 0.7)
    on_crown = (outline_weights > 1) & (grid.directions[:, 1] < -0.6)
    plain = np.clip(np.median(rays.extents[on_crown]) if on_crown.any() else 0, *_PLAIN_THICKNESSES)
    targets = np.where(outline_weights > 0, rays.extents, plain * rays.starts_on_hair)
    on_occiput = (
        smoothstep(facing, -0.4, -0.7) * smoothstep(roots[:, 2], -0.25, -0.4) * (roots[:, 1] < 0.1)
    )
    targets = np.where(on_occiput > 0, np.maximum(targets, _OCCIPUT_FACTOR * plain), targets)
    plain_weights += _PLAIN_WEIGHT * on_occiput * (plain > _PLAIN_THICKNESSES[0])
    identity = sparse.eye_array(len(roots), format="csr")
    stiffness = grid.laplacian + _SYMMETRY_WEIGHT * (identity - identity[mirror])

    # Short hair that the photo does not show ends at the usual hairline.
    lengths = np.average(
        rays.extents.reshape(shape), 2, outline_weights.reshape(shape) + 1e-9, keepdims=True
    )
    if abs(observation.face.pose.yaw) > _SIDE_VIEW_YAW:
        # The far side's outline is the face's.
        lengths = lengths.max(1, keepdims=True).repeat(2, 1)
    is_short = (lengths < _MIN_LONG_THICKNESS).repeat(shape[2], 2).ravel()
    is_bare |= (
        (is_short | has_ear)
        & (interpolation @ scalp < 0.7)
        & (facing < 0.4)
        & (is_short | (roots[:, 2] > -0.1))
    )
    weights = np.where(is_bare, _BARE_WEIGHT, outline_weights + plain_weights)
    thickness = np.minimum(solve_screened(stiffness, weights, targets * ~is_bare), rays.limits)
    thickness = solve_screened(grid.laplacian, np.full(len(roots), 4.0), thickness)
    vertices = roots + (thickness - _INSET)[:, None] * grid.directions
    # Long hair hangs beside the cheek, not behind it. A shift along the view keeps its outline.
    is_curtain = ~(is_short | has_ear) * smoothstep(roots[:, 1], -0.55, -0.2)
    overhang = (
        is_curtain * smoothstep(thickness, 0.01, 0.08) * smoothstep(np.abs(facing - 0.1), 0.7, 0.2)
    )
    overhang = solve_screened(grid.laplacian, np.full(len(roots), 0.7), overhang) * smoothstep(
        thickness, 0.005, 0.04
    )
    frontal = smoothstep(abs(observation.face.pose.yaw), 40, 15)
    vertices += (_OVERHANG * frontal * overhang)[:, None] * observation.rotation[2]
    surface = Surface(
        vertices, grid.triangles, grid.uvs, grid.uv_triangles, mirror, grid.ring_laplacian, identity
    )
    return HairShell(surface, thickness, is_curtain)
