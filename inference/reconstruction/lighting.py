"""Estimating the room's light from the shading of the face."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from inference.core.easing import smoothstep
from inference.reconstruction.meshes import Vertices, compute_vertex_areas, normalise
from inference.reconstruction.observation import Observation, sample_map
from inference.reconstruction.surface import Surface
from inference.rendering.lighting import LightMap, project_normals
from inference.segmentation.classes import PixelClass

# The exponents of (u, v) in each term of the light's polynomial, and its prior mean: a soft light
# from the front and above.
_TERMS = {(0, 0): 0, (1, 0): 0, (0, 1): -0.6, (2, 0): -0.7, (0, 2): -0.5, (1, 1): 0, (3, 0): 0}
# Ridge penalties for brightness and for hue. Those of terms in v are higher, as the face's own
# colour varies with height.
_BRIGHTNESS_PENALTY, _HUE_PENALTY, _VERTICAL_FACTOR = 1e-3, 0.1, 10
# The heights in head space between which the face is sampled: from the forehead to the mouth.
_TOP, _BOTTOM = -0.6, 0.25
_OUTLIER_SCALE, _ITERATION_COUNT = 0.3, 3
_MAP_SIZE, _MAX_LOG_GAIN = 17, 1.2
# Screening weights of the normals' diffusion: on the features, and elsewhere.
_FEATURE_STIFFNESS, _SIDE_STIFFNESS = 0.02, 1.0


def smooth_normals(head: Surface, is_ear: NDArray[np.bool_]) -> Vertices:
    """Broad ones on the features, whose fitted folds are not exactly where the photo's are."""
    areas = compute_vertex_areas(head.vertices, head.triangles)
    stiffness = _FEATURE_STIFFNESS + _SIDE_STIFFNESS * smoothstep(head.vertices[:, 2], 0.35, 0.1)
    is_outer = ~is_ear & (head.normals[:, 2] * head.vertices[:, 2].clip(0) > -0.1)
    smoothed = head.diffuse(head.normals, stiffness * is_outer * areas / areas.mean())
    return normalise(smoothed)


def estimate_light(
    head: Surface, normals: Vertices, pattern: NDArray[np.floating], observation: Observation
) -> LightMap:
    """A robust polynomial fit to the skin's colour. `pattern` (V, 3) is its expected variation."""
    points = observation.project(head.vertices)
    skin = sample_map(observation.get_probability(PixelClass.SKIN) * observation.valid_mask, points)
    is_used = (skin > 0.9) & (observation.measure_facing(head.vertices, head.normals) > 0.15)
    is_used &= (head.vertices[:, 1] > _TOP) & (head.vertices[:, 1] < _BOTTOM)
    is_used &= head.vertices[:, 2] > -0.1
    # Weighted by their area, the foreshortened sides count as much as the front.
    areas = compute_vertex_areas(head.vertices, head.triangles)[is_used]
    design = _evaluate_terms(project_normals(normals[is_used] @ observation.rotation.T))
    colours = sample_map(observation.image, points)[is_used] / 255
    means = np.array([*_TERMS.values()])
    targets = logit(0.02 + 0.94 * colours) - np.log(pattern[is_used]) - (design @ means)[:, None]
    ridge = np.diag([_VERTICAL_FACTOR if v else 1 if u else 1e-6 for u, v in _TERMS])

    brightness, weights = targets.mean(1), areas
    for _ in range(_ITERATION_COUNT):
        weighted = design.T * weights / (weights.sum() + 1e-12)
        grey = np.linalg.solve(
            weighted @ design + _BRIGHTNESS_PENALTY * ridge, weighted @ brightness
        )
        weights = areas / (1 + ((design @ grey - brightness) / _OUTLIER_SCALE) ** 2)
    hue = np.linalg.solve(
        weighted @ design + _HUE_PENALTY * ridge, weighted @ (targets - brightness[:, None])
    )
    line = np.linspace(-1, 1, _MAP_SIZE)
    grid = _evaluate_terms(np.dstack(np.meshgrid(line, line)))
    log_gains = grid[..., 1:] @ ((means + grey)[:, None] + hue * (not observation.is_grey))[1:]
    return LightMap((_MAX_LOG_GAIN * np.tanh(log_gains / _MAX_LOG_GAIN)).astype(np.float32))


def _evaluate_terms(coordinates: NDArray[np.floating]) -> NDArray[np.floating]:
    return (coordinates[..., None, :] ** np.array([*_TERMS])).prod(-1)
