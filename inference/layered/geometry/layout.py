"""Where the face and the person lie on the grid of vertices. Lengths are in face heights."""

import functools
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import Delaunay

from inference.core.arrays import Floats, Mask
from inference.core.crop import get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK, Face, mean_face
from inference.core.images import blur, resize_square, sample_at, signed_distance
from inference.core.pose import Pose
from inference.editing.strokes import Brush
from inference.layered.geometry.beard import beard_of
from inference.layered.geometry.raster import CHART, rasterise
from inference.segmentation.head_crop import HeadCrop

# A key names a vertex by its place on the chart.
GRID = CHART
# The outline of a mean ear, from the mesh's cheek point: outwards, down and forwards.
_EAR = np.array(
    [
        [0, -0.1, 0.02],
        [0.1, -0.16, -0.1],
        [0.155, -0.07, -0.17],
        [0.11, 0.11, -0.145],
        [-0.03, 0.22, -0.04],
        [-0.03, 0.18, 0.05],
    ]
)
_EAR_YAW = 15
SIDE_VIEW = 24
"""From this yaw on, the outline says little about the near ear."""
CHEEK = {-1: [117, 50, 123], 1: [346, 280, 352]}
"""Mesh points on the image's left, and on its right."""


class Layout(NamedTuple):
    """Maps are (GRID, GRID, ...)."""

    face: Face
    cell: float
    """The distance between two vertices."""
    x: Floats
    y: Floats
    """Across and down from the pivot, with the head upright."""
    outward: Floats
    person: Mask
    distance: Floats
    core: Mask
    """The face, and in a side view its near ear."""
    known: Floats
    """The core's depth."""
    from_face: Floats
    nearest_face: tuple[Floats, ...]
    side_view: Floats
    inside_face: Floats
    """Negative outside the mesh and any long beard."""
    veiled: bool
    """A side view, with hair or a scarf hanging over its near ear."""

    @property
    def from_spine(self) -> Floats:
        """Like `x`, but from the top of the neck."""
        return self.x - (self.face.spine[0] - self.face.pivot[0]) / self.face.scale


def lay_out(portrait: HeadCrop, colours: Floats) -> Layout:
    """`colours` are the portrait's, on the grid."""
    face = portrait.face
    cell = 1 / (face.scale * GRID)
    xy = get_pixel_centres(GRID)
    unroll = Pose(roll=face.pose.roll).rotation[:2, :2]
    x, y = np.moveaxis((xy - face.pivot) / face.scale @ unroll, -1, 0)
    side_view = smoothstep(abs(face.pose.yaw), 10, 45)
    outward = xy - face.project(np.array([0, -0.1, 0.1]), face.pose)[:2]
    outward /= np.linalg.norm(outward, axis=-1, keepdims=True) + 1e-6
    known = face_depth(face, GRID) / face.scale
    on_face = surely_face(face, GRID) > 0
    person = ndimage.binary_fill_holes((resize_square(portrait.matte, GRID) > 127) | on_face)
    person &= (portrait.brushed(Brush.STAY, GRID) < 0.5) | on_face
    distance = signed_distance(person) * cell
    person[[0, -1]] = person[:, [0, -1]] = False
    ear = np.where(distance > 0, _near_ear_depth(face) / face.scale, -np.inf)
    if (beard := beard_of(face, colours, person)) is not None:
        beyond, jaw = nearest(np.isfinite(known))
        hanging = blur(known[jaw], 2.0) - 0.2 * cell * beyond
        known = np.where(beard & (beyond > 0), hanging, known).astype(np.float32)
    inside_face = signed_distance(np.isfinite(known)) * cell
    behind_jaw = person & (np.abs(y - 0.22) < 0.08) & (x * face.pose.yaw < 0)
    veiled = bool((inside_face[behind_jaw] < -0.38).any())
    veiled &= _is_no_ear(face, colours, np.isfinite(ear) & (inside_face < -0.02))
    known = known if veiled else np.where(np.isfinite(known), known, ear)
    core = np.isfinite(known) & person
    from_face, nearest_face = nearest(core)
    from_face = blur((from_face * cell).astype(np.float32), 1.0)
    return Layout(
        face,
        cell,
        x,
        y,
        outward,
        person,
        distance,
        core,
        known,
        from_face,
        nearest_face,
        side_view,
        inside_face,
        veiled,
    )


def _is_no_ear(face: Face, colours: Floats, place: Mask) -> bool:
    """Whether a side view has little of the cheek's colour in its near ear's `place`."""
    if abs(face.pose.yaw) < SIDE_VIEW or not place.any():
        return False
    logs = np.log(blur(colours, 0.7) + np.float32(0.06))
    cheek = np.median(sample_at(logs, face.mesh[CHEEK[-1 if face.pose.yaw > 0 else 1]]), axis=0)
    red, green, blue = (logs[place] - cheek).T
    # An ear may be redder.
    unlike = np.abs(red + green + blue) / 3 + 1.5 * (
        np.maximum(green - red, 0) + np.abs(blue - green)
    )
    return bool(np.quantile(unlike, 0.3) > 0.42)


@functools.cache
def face_triangles() -> Floats:
    return Delaunay(mean_face()[:, :2]).simplices


def face_depth(face: Face, size: int) -> Floats:
    """(size, size): the depth of a face placed in crop space; minus infinity beside it."""
    return _depth_of(face.mesh, face_triangles(), size)


def _depth_of(points: Floats, triangles: Floats, size: int) -> Floats:
    pixels = points * size - np.array([0.5, 0.5, 0])
    return rasterise(pixels, triangles, points[:, 2:], (size, size), -np.inf)[..., 0]


def _near_ear_depth(face: Face) -> Floats:
    """(GRID, GRID). A side view has the ear well in front of the outline just behind it."""
    if abs(face.pose.yaw) < _EAR_YAW:
        return np.full((GRID, GRID), -np.inf, np.float32)
    cheek = face.shape[LEFT_CHEEK if face.pose.yaw > 0 else RIGHT_CHEEK]
    points = face.project(cheek + _EAR * [np.sign(cheek[0]), 1, 1], face.pose)
    return _depth_of(points, np.array([[0, n, n + 1] for n in range(1, len(_EAR) - 1)]), GRID)


def face_mask(face: Face, size: int) -> Mask:
    return np.isfinite(face_depth(face, size))


def surely_face(face: Face, size: int) -> Floats:
    """Face heights inside the mesh, less the margin by which a profile's may overshoot."""
    inside = signed_distance(face_mask(face, size)) / (face.scale * size)
    return inside - 0.07 * smoothstep(abs(face.pose.yaw), 55, 70)


def nearest(mask: Mask) -> tuple[Floats, tuple[Floats, ...]]:
    """For each pixel: the distance to the mask, and the index of the mask's nearest pixel."""
    distance, index = ndimage.distance_transform_edt(~mask, return_indices=True)
    return distance, tuple(index)
