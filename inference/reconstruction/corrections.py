"""Corrections to a fitted mesh that no parameter of the head model can make."""

import cv2
import numpy as np

from inference.core.easing import smoothstep
from inference.core.images import blur, signed_distance
from inference.reconstruction.anny_data import Part
from inference.reconstruction.head_model import HeadModel
from inference.reconstruction.meshes import Vertices, solve_screened
from inference.reconstruction.observation import CAMERA, SIZE, Observation, sample_map
from inference.segmentation.classes import PixelClass

_INNER_LIPS = [
    78,
    191,
    80,
    81,
    82,
    13,
    312,
    311,
    310,
    415,
    308,
    324,
    318,
    402,
    317,
    14,
    87,
    178,
    88,
    95,
]
"""Face mesh indices, in order round the mouth's opening."""
# In face heights: the teeth's depth behind the lips, and how far from them a vertex is a lip's.
_LIP_THICKNESS, _LIP_WIDTH, _LIP_DEPTH = 0.012, 0.025, 0.1


def close_mouth(model: HeadModel, control_vertices: Vertices, observation: Observation) -> Vertices:
    """The subdivided mesh, with the mouth's opening on the dental arch: a parabola behind the lips.

    The cavity collapses to a membrane there. Teeth that were projected onto it, or onto a lip that
    rolls inwards, would bend as the head turns.
    """
    topology = model.topology
    is_cavity = topology.control_parts == Part.MOUTH_CAVITY
    closed = solve_screened(topology.laplacian, 1e4 * ~is_cavity, control_vertices)
    lips = (model.landmark_matrix @ control_vertices)[_INNER_LIPS]
    arch = np.polynomial.Polynomial.fit(lips[:, 0], lips[:, 2], 2) - _LIP_THICKNESS
    closed[is_cavity, 2] = arch(closed[is_cavity, 0]) - _LIP_THICKNESS
    vertices = topology.subdivision @ closed

    outline = observation.crop.from_photo(observation.face.mesh[_INNER_LIPS, :2]) * SIZE - 0.5
    opening = cv2.fillPoly(np.zeros((SIZE, SIZE), np.uint8), [outline.round().astype(np.int32)], 1)
    distance = (
        sample_map(signed_distance(opening > 0), observation.project(vertices)) / CAMERA.scale
    )
    offsets = arch(vertices[:, 0]) - vertices[:, 2]
    is_open = smoothstep(
        float(np.linalg.norm(observation.face.shape[13] - observation.face.shape[14])), 0.01, 0.03
    )
    weights = (
        is_open
        * smoothstep(distance, -_LIP_WIDTH, 0)
        * (np.abs(offsets) < _LIP_DEPTH)
        * (topology.parts == Part.SKIN)
    )
    return vertices + (weights * offsets)[:, None] * [0, 0, 1]


def confine_to_person(vertices: Vertices, observation: Observation) -> Vertices:
    """Move each vertex that still lies over the background onto the person's outline."""
    background = observation.get_probability(PixelClass.BACKGROUND)
    distance = blur(-signed_distance(background < 0.5), 1.0)
    field = np.dstack([*np.gradient(distance)[::-1], distance])
    for _ in range(2):
        points = observation.project(vertices)
        samples = sample_map(field, points)
        offsets = -samples[:, :2] * samples[:, 2:].clip(0) / CAMERA.get_magnification(points[:, 2:])
        vertices = vertices + offsets @ observation.rotation[:2]
    return vertices
