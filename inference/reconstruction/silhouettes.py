"""Correspondences between a head mesh's silhouette and the parser's masks."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from inference.core.face import JAW_LINE
from inference.core.images import blur
from inference.reconstruction.anny_data import Part
from inference.reconstruction.head_model import Topology
from inference.reconstruction.meshes import Vertices, normalise
from inference.reconstruction.observation import (
    CAMERA,
    HEAD_COVERINGS,
    SIZE,
    Observation,
    sample_map,
)
from inference.rendering.rasterizer import Fragments, rasterize
from inference.segmentation.classes import PixelClass

_CONTOUR_STEP = 3
# In face heights: how far along its normal a contour point looks for the mask's edge, and the
# height below which skin may be a shoulder's.
_SEARCH_LENGTH, _NECK_BOTTOM = 0.16, 0.55
_MIN_EAR_AREA, _MAX_BEARD_LENGTH, _MAX_CHEEK_SHORTFALL = 0.0015, 0.4, 0.045
_EAR_DIRECTION_COUNT, _HIDDEN_EAR_YAW = 24, 25


class Constraints(NamedTuple):
    """Each vertex should move by its offset along its direction, in the crop's view space."""

    vertex_indices: NDArray[np.intp]
    directions: NDArray[np.float64]
    """(N, 2), unit vectors."""
    offsets: NDArray[np.float64]
    """In face heights."""


def find_constraints(
    vertices: Vertices, topology: Topology, observation: Observation
) -> Constraints:
    """`vertices` are the subdivided mesh's."""
    fragments = rasterize(observation.project(vertices), topology.triangles, (SIZE, SIZE))
    found = [_match_contour(vertices, topology, observation, fragments)]
    found += [_match_ear(vertices, topology, observation, fragments, side) for side in (-1, 1)]
    return Constraints(*map(np.concatenate, zip(*found, strict=True)))


def _measure_run(is_inside: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The number of leading True values in each row."""
    return is_inside.cumprod(1).sum(1)


def _match_contour(
    vertices: Vertices, topology: Topology, observation: Observation, fragments: Fragments
) -> Constraints:
    """The mesh must lie within the person, and must cover the skin. Hair may lie beyond it."""
    coverage = fragments.coverage.view(np.uint8)
    contours, _ = cv2.findContours(coverage, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    columns, rows = np.vstack(contours)[::_CONTOUR_STEP, 0].T
    gradients = np.dstack([*np.gradient(blur(coverage.astype(np.float32), 2.5))][::-1])
    normals = -normalise(gradients[rows, columns].astype(np.float64))
    indices = topology.triangles[fragments.triangle_indices[rows, columns], 0]
    steps = np.arange(round(_SEARCH_LENGTH * CAMERA.scale)) + 0.5
    points = np.column_stack([columns, rows])[:, None] + 0.5 * normals[:, None]
    outwards, inwards = (points + sign * steps[:, None] * normals[:, None] for sign in (1, -1))

    background = observation.get_probability(PixelClass.BACKGROUND) * observation.valid_mask
    skin = observation.get_probability(PixelClass.SKIN, PixelClass.FACIAL_HAIR)
    overshoot = _measure_run(sample_map(background, inwards) > 0.5)
    shortfall = _measure_run(sample_map(skin * observation.valid_mask, outwards) > 0.5)
    # Skin that lies well beside a frontal face's landmarks is an ear, or pale hair.
    is_cheek = (np.abs(vertices[indices, 1] - 0.1) < 0.3) & (
        abs(observation.face.pose.yaw) < _HIDDEN_EAR_YAW
    )
    shortfall[is_cheek & (shortfall > _MAX_CHEEK_SHORTFALL * CAMERA.scale)] = 0
    is_ear = topology.parts[indices] == Part.EAR
    is_matched = (overshoot == 0) & (sample_map(background, outwards)[:, 1] > 0.5) & ~is_ear
    is_short = (
        (shortfall > 0) & (shortfall < len(steps)) & (vertices[indices, 1] < _NECK_BOTTOM) & ~is_ear
    )
    is_long = (overshoot > 0) & ((overshoot < len(steps)) | (vertices[indices, 1] < _NECK_BOTTOM))
    kept = (is_matched | is_short | is_long) & (vertices[indices, 1] < _NECK_BOTTOM + 0.15)
    offsets = (shortfall * is_short - overshoot) / CAMERA.scale
    return Constraints(indices[kept], normals[kept], offsets[kept])


def find_beard_offsets(landmarks: Vertices, observation: Observation) -> NDArray[np.float64]:
    """(468, 2) in view space: how far a beard hangs beyond each of the jaw's `landmarks`."""
    jaw, offsets = observation.project(landmarks[JAW_LINE])[:, :2], np.zeros((len(landmarks), 2))
    steps = np.arange(round(_MAX_BEARD_LENGTH * CAMERA.scale)) + 0.5
    beard = observation.get_probability(PixelClass.FACIAL_HAIR)
    runs = _measure_run(sample_map(beard, jaw[:, None] + steps[:, None] * [0, 1]) > 0.5)
    # Towards the jaw's angle, a beard below it grows on the neck.
    offsets[JAW_LINE, 1] = gaussian_filter1d(runs * np.hanning(len(jaw)) ** 0.5, 1) / CAMERA.scale
    return offsets


def _match_ear(
    vertices: Vertices,
    topology: Topology,
    observation: Observation,
    fragments: Fragments,
    side: int,
) -> Constraints:
    """Match the support functions of the mesh's visible ear and of the ear's mask."""
    projected = fragments.vertices
    is_visible = sample_map(fragments.depth, projected) < projected[:, 2] + 0.05
    is_ear = (topology.parts == Part.EAR) & (side * vertices[:, 0] > 0)
    # An ear that the mesh hides, and the photo shows, must come out.
    (indices,) = np.nonzero(is_ear & (is_visible | (is_visible[is_ear].mean() < 0.15)))
    pixels = np.argwhere(
        observation.get_probability(PixelClass.EAR) * observation.valid_mask > 0.5
    )[:, ::-1]
    centre = projected[is_ear, :2].mean(0)
    pixels = pixels[np.linalg.norm(pixels - centre, axis=1) < 0.3 * CAMERA.scale]
    if (
        len(pixels) < _MIN_EAR_AREA * CAMERA.scale**2
        or side * observation.face.pose.yaw > _HIDDEN_EAR_YAW
    ):
        return Constraints(indices[:0], np.empty((0, 2)), np.empty(0))
    angles = np.linspace(0, 2 * np.pi, _EAR_DIRECTION_COUNT, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    extreme_indices = indices[(projected[indices, :2] @ directions.T).argmax(0)]
    extreme_pixels = pixels[(pixels @ directions.T).argmax(0)]
    offsets = ((extreme_pixels - projected[extreme_indices, :2]) * directions).sum(1) / CAMERA.scale
    # Hair may hide an ear's top, and the edge towards the face is no silhouette.
    is_covered = (
        sample_map(observation.get_probability(*HEAD_COVERINGS), extreme_pixels + 3 * directions)
        > 0.5
    )
    to_face = normalise(observation.project(np.array([0, 0, 0.5]))[:2] - centre)
    kept = ~(is_covered & (offsets < 0) & (directions[:, 1] < -0.4)) & (directions @ to_face < 0.3)
    return Constraints(extreme_indices[kept], directions[kept], offsets[kept])
