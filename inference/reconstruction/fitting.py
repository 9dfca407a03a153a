"""Fitting the head model to a photo: its parameters first, then a smooth displacement."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from inference.reconstruction.anny_data import Part
from inference.reconstruction.corrections import close_mouth, confine_to_person
from inference.reconstruction.head_model import CAMERA_DISTANCE, HeadModel
from inference.reconstruction.meshes import Vertices, compute_normals, solve_symmetric
from inference.reconstruction.observation import Observation
from inference.reconstruction.silhouettes import Constraints, find_beard_offsets, find_constraints
from inference.reconstruction.view_prior import ViewPrior

# Standard deviations, in face heights: of a landmark's position and depth, and of a contour point.
_POSITION_NOISE, _DEPTH_NOISE, _CONTOUR_NOISE = 0.02, 0.05, 0.025
# Prior standard deviations: of an expression's weight, a translation and the relative scale.
_EXPRESSION_DEVIATION, _TRANSLATION_DEVIATION, _SCALE_DEVIATION = 0.3, 0.1, 0.05
# Landmarks cannot tell these expressions from the identity or from a closed mouth.
_EXCLUDED_EXPRESSIONS = (
    "eyeLook",
    "tongue",
    "mouthClose",
    "cheekPuff",
    "jawForward",
    "mouthRoll",
    "mouthShrug",
)
_PARAMETER_ITERATION_COUNT, _DISPLACEMENT_ITERATION_COUNT = 4, 3
# The displacement's weights for bending, stretching and size, against a landmark's weight of 1.
_BENDING, _STRETCHING, _SIZE_PENALTY = 3.0, 0.3, 3e-4
_CONTOUR_WEIGHT, _OUTLINE_WEIGHT, _EAR_BENDING = 3.0, 0.6, 300.0
# Between these yaws the face mesh's reading gives way to the silhouette.
_PROFILE_YAWS = 55, 80
_FRONTAL_YAWS = 15, 45


class LinearSystem(NamedTuple):
    """Rows of `design · parameters ≈ targets`, each divided by its standard deviation."""

    design: NDArray[np.floating]
    targets: NDArray[np.floating]


class ParameterFit:
    """One photo's terms. The parameters are the identity's, expressions, translation and scale."""

    def __init__(
        self, model: HeadModel, observation: Observation, rotation_deviation: float = 0
    ) -> None:
        """`rotation_deviation`, in radians, frees the pose from the face's own."""
        self.model, self.observation = model, observation
        is_used = [not name.startswith(_EXCLUDED_EXPRESSIONS) for name in model.expression_names]
        self.basis = (
            np.concatenate(
                [
                    model.identity_modes,
                    _EXPRESSION_DEVIATION * model.expressions[is_used],
                    _TRANSLATION_DEVIATION * np.eye(3)[:, None].repeat(len(model.mean), 1),
                    _SCALE_DEVIATION * model.mean[None],
                    rotation_deviation * np.cross(np.eye(3)[:, None], model.mean),
                ],
                dtype=np.float32,
            )
            .transpose(1, 2, 0)
            .copy()
        )
        """(V, 3, P), for standard normal parameters."""
        self.is_expression = np.zeros(self.basis.shape[-1], bool)
        self.is_expression[len(model.identity_modes) :][: sum(is_used)] = True
        normals = model.landmark_matrix @ compute_normals(
            model.mean, model.topology.control_triangles
        )
        facing = observation.measure_facing(model.landmark_matrix @ model.mean, normals)
        # The face mesh slides its outline points along the silhouette, and guesses the far side.
        is_inner = np.interp(normals[:, 2], [0.2, 0.6], [0.25, 1])
        yaw_weight = np.interp(abs(observation.face.pose.yaw), _PROFILE_YAWS, [1, 0.3])
        self.landmark_weights = np.interp(facing, [-0.2, 0.3], [0.15, 1]) * is_inner * yaw_weight

    def get_vertices(self, parameters: NDArray[np.floating]) -> Vertices:
        return self.model.mean + self.basis @ parameters.astype(np.float32)

    def measure_landmark_errors(self, control_vertices: Vertices) -> NDArray[np.float64]:
        """(468, 3) in view space: from the model's landmarks to those that were read."""
        rotation = self.observation.rotation.T
        modelled = (
            self.model.landmark_matrix @ control_vertices + self.model.landmark_bias
        ) @ rotation
        observed = self.observation.face.shape @ rotation
        observed[:, :2] *= 1 - modelled[:, 2:] / CAMERA_DISTANCE
        return observed - modelled

    def linearise(self, parameters: NDArray[np.floating], with_silhouette: bool) -> LinearSystem:
        model, control_vertices = self.model, self.get_vertices(parameters)
        noise = np.array([_POSITION_NOISE, _POSITION_NOISE, _DEPTH_NOISE])
        weights = self.landmark_weights[:, None] / noise
        design = (self._select(model.landmark_matrix) * weights[..., None]).reshape(
            -1, len(parameters)
        )
        errors = (self.measure_landmark_errors(control_vertices) * weights).ravel()
        if with_silhouette:
            indices, directions, offsets = self.find_constraints(control_vertices)
            rows = np.einsum(
                "nd,ndp->np", directions, self._select(model.topology.subdivision[indices])[:, :2]
            )
            # Cauchy weights discount the parser's mistakes.
            robust = 1 / np.hypot(_CONTOUR_NOISE, offsets / 2)
            design, errors = (
                np.vstack([design, rows * robust[:, None]]),
                np.append(errors, offsets * robust),
            )
        return LinearSystem(design, errors + design @ parameters)

    def find_constraints(self, control_vertices: Vertices) -> Constraints:
        topology = self.model.topology
        return find_constraints(topology.subdivision @ control_vertices, topology, self.observation)

    def _select(self, matrix: sparse.csr_array) -> NDArray[np.floating]:
        """(N, 3, P): the basis at some surface points, in view space."""
        selected = matrix.astype(np.float32) @ self.basis.reshape(len(self.basis), -1)
        return self.observation.rotation @ selected.reshape(-1, *self.basis.shape[1:])


def solve_parameters(
    system: LinearSystem, is_non_negative: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Ridge regression. An active-set loop holds negative expressions at 0."""
    normal_matrix = system.design.T @ system.design + np.eye(len(is_non_negative))
    right_side, is_free = system.design.T @ system.targets, np.ones_like(is_non_negative)
    while True:
        parameters = np.zeros(len(is_free))
        parameters[is_free] = np.linalg.solve(
            normal_matrix[is_free][:, is_free], right_side[is_free]
        )
        if not (is_violated := is_non_negative & (parameters < 0)).any():
            return parameters
        is_free &= ~is_violated


def fit_parameters(fit: ParameterFit) -> NDArray[np.float64]:
    parameters = np.zeros(len(fit.is_expression))
    for iteration in range(_PARAMETER_ITERATION_COUNT):
        parameters = solve_parameters(fit.linearise(parameters, iteration > 0), fit.is_expression)
    return parameters


def correct_identity(
    identity: NDArray[np.floating], prior: ViewPrior, yaw: float
) -> NDArray[np.float64]:
    """Add the depth that a frontal view misses."""
    weight = np.interp(abs(yaw), _FRONTAL_YAWS, [1, 0])
    return identity + weight * np.append(identity, 1) @ prior.identity_correction


def fit_head(model: HeadModel, prior: ViewPrior, observation: Observation) -> Vertices:
    """The subdivided mesh's vertices, in head space."""
    fit = ParameterFit(model, observation)
    parameters, mode_count = fit_parameters(fit), len(model.identity_modes)
    parameters[:mode_count] = correct_identity(
        parameters[:mode_count], prior, observation.face.pose.yaw
    )
    return finish_fit(fit, parameters)


def finish_fit(fit: ParameterFit, parameters: NDArray[np.floating]) -> Vertices:
    model, observation = fit.model, fit.observation
    control_vertices = _fit_displacement(fit, fit.get_vertices(parameters))
    vertices = close_mouth(model, control_vertices, observation)
    # Pressed onto a mask's outline, an ear would have corners.
    is_ear = model.topology.parts[:, None] == Part.EAR
    return np.where(is_ear, vertices, confine_to_person(vertices, observation))


def _fit_displacement(fit: ParameterFit, start: Vertices) -> Vertices:
    """Laplacian deformation in the image plane, for what the parameters leave unexplained."""
    model, rotation = fit.model, fit.observation.rotation
    laplacian = model.topology.laplacian
    is_ear = model.topology.control_parts == Part.EAR
    bending = sparse.diags_array(np.where(is_ear, _EAR_BENDING, _BENDING))
    stiffness = laplacian @ bending @ laplacian + _STRETCHING * laplacian
    stiffness += _SIZE_PENALTY * sparse.eye_array(len(start))
    displacement = np.zeros((len(start), 2))
    beard = find_beard_offsets(fit.observation.face.shape, fit.observation)
    # From the front, the outline's landmarks hold the cheeks where hair hides their silhouette.
    least = np.interp(abs(fit.observation.face.pose.yaw), _FRONTAL_YAWS, [_OUTLINE_WEIGHT, 0])
    landmark_weights = np.where(beard[:, 1] > 0.01, 2, np.maximum(fit.landmark_weights**4, least))
    for _ in range(_DISPLACEMENT_ITERATION_COUNT):
        current = start + displacement @ rotation[:2]
        indices, directions, offsets = fit.find_constraints(current)
        rows = sparse.vstack([model.landmark_matrix, model.topology.subdivision[indices]])
        errors = np.vstack(
            [fit.measure_landmark_errors(current)[:, :2] + beard, directions * offsets[:, None]]
        )
        weights = np.append(landmark_weights, np.full(len(indices), _CONTOUR_WEIGHT))
        weighted = rows.T @ sparse.diags_array(weights)
        displacement = solve_symmetric(
            stiffness + weighted @ rows, weighted @ (errors + rows @ displacement)
        )
    return start + displacement @ rotation[:2]
