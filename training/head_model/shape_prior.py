"""A Gaussian prior over anny's shape targets, measured on GNM's scan statistics."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from inference.core.face import landmarks_of, mean_face
from inference.core.pose import fit_similarity
from inference.reconstruction.anny_data import AnnyHead, Part
from inference.reconstruction.head_model import CAMERA_DISTANCE, HeadPrior, Topology
from inference.reconstruction.meshes import (
    Vertices,
    build_selection,
    compute_normals,
    compute_vertex_areas,
)
from training.head_model.ambient_occlusion import bake_ambient_occlusion
from training.head_model.landmarks import read_landmarks

# Both meshes start near head space. Its unit, in metres, and its point between the eyes:
_FACE_HEIGHT, _EYE_CENTRE = 0.18, np.array([0, -0.23, 0.33])
_FLIP_Y = np.array([1, -1, 1])
_ICP_ITERATION_COUNT = 12
# Standard deviations, in face heights, of a vertex's error, a landmark's, and of a target's weight.
_SURFACE_NOISE, _LANDMARK_NOISE, _WEIGHT_DEVIATION = 0.12, 0.06, 0.5
_MAX_MATCH_DISTANCE = 0.06
_JAW_OPENING = 0.2


class _Reference:
    """GNM's mean head and identity modes."""

    def __init__(self, path: Path) -> None:
        arrays = np.load(path)
        groups = dict(zip(arrays["vertex_group_names"], arrays["vertex_groups"], strict=True))
        eye_centre = arrays["template_joint_positions"][2:].mean(0)
        scale = _FLIP_Y / _FACE_HEIGHT
        self.vertices = (arrays["template_vertex_positions"] - eye_centre) * scale + _EYE_CENTRE
        self.modes = arrays["vertex_identity_basis"] * scale
        triangles = arrays["triangles"][:, ::-1]
        self.normals = compute_normals(self.vertices, triangles)
        self.regions = {
            Part.SKIN: groups["skin_exterior"] & ~groups["ears"],
            Part.EAR: groups["ears"],
        }
        corners, weights = read_landmarks(
            self.vertices, triangles, groups["eyes"], self.regions[Part.SKIN]
        )
        self.landmarks = build_selection(corners, len(self.vertices), weights) @ self.vertices

    def match_vertices(
        self, vertices: Vertices, normals: Vertices, parts: NDArray[np.uint8]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Indices into `vertices`, and of the nearest by position and normal in the same part."""
        own, theirs = [], []
        for part, region in self.regions.items():
            (queried,), (candidates,) = np.nonzero(parts == part), np.nonzero(region)
            tree = KDTree(np.hstack([self.vertices, 0.02 * self.normals])[candidates])
            distances, nearest = tree.query(np.hstack([vertices, 0.02 * normals])[queried])
            own.append(queried[distances < _MAX_MATCH_DISTANCE])
            theirs.append(candidates[nearest[distances < _MAX_MATCH_DISTANCE]])
        return np.concatenate(own), np.concatenate(theirs)


def _solve_ridge(
    design: NDArray[np.floating], targets: NDArray[np.floating], free_count: int
) -> NDArray[np.float64]:
    """The last `free_count` unknowns have no prior."""
    precision = np.full(design.shape[1], _WEIGHT_DEVIATION**-2)
    precision[len(precision) - free_count :] = 1e-3
    return np.linalg.solve(design.T @ design + np.diag(precision), design.T @ targets)


def measure_prior(head: AnnyHead, reference_path: Path) -> tuple[HeadPrior, dict[str, float]]:
    """The prior, and how well the targets fit the reference."""
    topology, reference = Topology.from_anny(head), _Reference(reference_path)
    scale = _FLIP_Y * 0.1 / _FACE_HEIGHT
    base = topology.subdivision @ (head.vertices * scale + _EYE_CENTRE)
    targets = np.stack(
        [topology.subdivision @ (target * scale) for target in head.shape_targets], -1
    )
    # Then three translations, a rotation about x and a scaling, all linearised.
    motions = [
        *(np.broadcast_to(axis, base.shape) for axis in np.eye(3)),
        np.cross([1, 0, 0], base),
        base,
    ]
    basis, target_count = np.concatenate([targets, np.stack(motions, -1)], -1), targets.shape[-1]
    is_eyeball, is_skin = topology.parts == Part.EYEBALL, topology.parts == Part.SKIN
    areas = compute_vertex_areas(base, topology.triangles)
    vertex_weights = (areas / np.median(areas)).clip(0.3, 6) ** 0.5 / _SURFACE_NOISE

    vertices = base
    for iteration in range(_ICP_ITERATION_COUNT):
        if iteration % 4 == 0:
            corners, barycentrics = read_landmarks(
                vertices, topology.triangles, is_eyeball, is_skin
            )
            selection = build_selection(corners, len(base), barycentrics)
            landmark_basis = (selection @ basis.reshape(len(base), -1)).reshape(-1, basis.shape[-1])
        own, theirs = reference.match_vertices(
            vertices, compute_normals(vertices, topology.triangles), topology.parts
        )
        # Point-to-plane distances let the surfaces slide; the landmarks pin them.
        normals = reference.normals[theirs] * vertex_weights[own, None]
        solution = _solve_ridge(
            np.vstack(
                [np.einsum("vd,vdk->vk", normals, basis[own]), landmark_basis / _LANDMARK_NOISE]
            ),
            np.concatenate(
                [
                    (normals * (reference.vertices[theirs] - base[own])).sum(1),
                    (reference.landmarks - selection @ base).ravel() / _LANDMARK_NOISE,
                ]
            ),
            len(motions),
        )
        vertices = base + basis @ solution
    errors = (reference.normals[theirs] * (reference.vertices[theirs] - vertices[own])).sum(1)

    design = (basis[own] * vertex_weights[own, None, None]).reshape(-1, basis.shape[-1])
    modes = (
        (reference.modes[:, theirs] * vertex_weights[own, None]).reshape(len(reference.modes), -1).T
    )
    mode_weights = _solve_ridge(design, modes, len(motions))
    explained = 1 - np.sum((design @ mode_weights - modes) ** 2) / np.sum(modes**2)

    # With the lips parted, each inner lip point falls on its own lip.
    jaw_open = head.expression_targets[head.expression_names.tolist().index("jawOpen")]
    vertices = vertices + topology.subdivision @ (_JAW_OPENING * jaw_open * scale)
    corners, barycentrics = read_landmarks(vertices, topology.triangles, is_eyeball, is_skin)
    selection = build_selection(corners, len(base), barycentrics)
    mean = base + targets @ solution[:target_count]
    unprojected = mean_face() * (1 - mean_face()[:, 2:] * [1, 1, 0] / CAMERA_DISTANCE)
    factor, rotation, shift = fit_similarity(selection @ mean, unprojected)
    landmarks = factor * (selection @ mean) @ rotation.T + shift
    bias = unprojected - landmarks
    occlusion = bake_ambient_occlusion(
        factor * mean @ rotation.T + shift, topology.triangles
    ).astype(np.float16)
    figures = {
        "mean head's RMS error (mm)": 1000 * _FACE_HEIGHT * float(np.sqrt(np.mean(errors**2))),
        "identity variance explained": float(explained),
        "five landmarks' bias (face heights)": float(np.abs(landmarks_of(bias)).max()),
    }
    to_head_space = np.column_stack(
        [factor * rotation * scale, factor * rotation @ _EYE_CENTRE + shift]
    )
    covariance = mode_weights[:target_count] @ mode_weights[:target_count].T
    prior = HeadPrior(
        solution[:target_count].astype(np.float32),
        covariance.astype(np.float32),
        to_head_space.astype(np.float32),
        corners,
        barycentrics,
        bias.astype(np.float32),
        occlusion,
    )
    return prior, figures
