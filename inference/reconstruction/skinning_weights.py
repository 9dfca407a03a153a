"""How far each vertex turns with the head."""

import numpy as np
from numpy.typing import NDArray

from inference.core.easing import smoothstep
from inference.reconstruction.meshes import Vertices
from inference.reconstruction.observation import Observation, sample_map
from inference.reconstruction.surface import Surface
from inference.segmentation.classes import PixelClass

# The plane under the jaw and the occiput, as y = height + slope · z in head space.
_JAW_HEIGHT, _JAW_SLOPE = 0.29, 0.5
# Face heights below that plane at which the neck, and hanging hair, stop turning.
_NECK_LENGTH, _HAIR_LENGTH = 0.45, 0.75


def measure_neck_depth(points: Vertices) -> NDArray[np.float64]:
    """Face heights below the plane under the jaw."""
    return points[:, 1] - _JAW_HEIGHT - _JAW_SLOPE * points[:, 2].clip(-0.4, 0.45)


def compute_neck_weights(
    head: Surface, mean: Vertices, observation: Observation
) -> NDArray[np.float64]:
    """Harmonic, from 1 on the skull and jaw to 0 under the collar and at the neck's base.

    The jaw is found on the `mean` head, as a beard or an open mouth moves it.
    """
    depth = measure_neck_depth(mean)
    clothing = sample_map(
        observation.get_probability(PixelClass.CLOTHING), observation.project(head.vertices)
    )
    is_rigid = depth < 0
    is_still = (depth > _NECK_LENGTH) | ((depth > 0.12) & (clothing > 0.5))
    return head.diffuse(is_rigid * 1.0, 100.0 * (is_rigid | is_still)).clip(0, 1)


def compute_hair_weights(points: Vertices) -> NDArray[np.float64]:
    """Hanging hair's weight falls with height alone, so that it shears without folding."""
    return np.asarray(smoothstep(points[..., 1], 0.1 + _HAIR_LENGTH, 0.1), np.float64)
