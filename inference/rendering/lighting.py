"""Lighting by a sphere map: a gain for each view-space normal.

A gain multiplies a colour's odds, c / (1 - c). It therefore never clips, and can be undone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.rendering.runtime import wp
from inference.rendering.sampling import sample_bilinear

# The map's coordinates are clamped to this radius, 80° from the camera.
_MAX_RADIUS = 0.84


@wp.func
def _project_normal(normal: wp.vec3) -> wp.vec2:
    point = wp.vec2(normal[0], normal[1]) / (1.0001 + normal[2])
    return point * (_MAX_RADIUS / wp.max(wp.length(point), _MAX_RADIUS))


@wp.func
def sample_light(log_gains: wp.array2d[wp.vec3], normal: wp.vec3) -> wp.vec3:
    middle = 0.5 * float(log_gains.shape[0] - 1)
    return sample_bilinear(log_gains, (_project_normal(normal) + wp.vec2(1.0)) * middle)


@wp.func
def apply_gain(colour: wp.vec3, gain: wp.vec3) -> wp.vec3:
    lit = wp.cw_mul(colour, gain)
    return wp.cw_div(lit, wp.vec3(1.0) + lit - colour)


@wp.kernel
def _project_normals(normals: wp.array[wp.vec3], output: wp.array[wp.vec2]) -> None:
    output[wp.tid()] = _project_normal(normals[wp.tid()])


@wp.kernel
def _sample_lights(
    log_gains: wp.array2d[wp.vec3], normals: wp.array[wp.vec3], output: wp.array[wp.vec3]
) -> None:
    output[wp.tid()] = sample_light(log_gains, normals[wp.tid()])


def project_normals(normals: NDArray[np.floating]) -> NDArray[np.float32]:
    """(N, 2): the stereographic coordinates, from -1 to 1, of unit normals (N, 3) on the map."""
    output = np.empty((len(normals), 2), np.float32)
    wp.launch(_project_normals, len(output), [normals.astype(np.float32), output], device="cpu")
    return output


def remove_gain(colours: NDArray[np.floating], gains: NDArray[np.floating]) -> NDArray[np.float32]:
    """The inverse of `apply_gain`, for arrays."""
    return np.asarray(colours / (gains + colours * (1 - gains)), np.float32)


@dataclass(frozen=True, eq=False)
class LightMap:
    log_gains: NDArray[np.float32]
    """(S, S, 3). A surface that faces the camera has a gain of 1."""

    def sample(self, normals: NDArray[np.floating]) -> NDArray[np.float32]:
        """(N, 3): the log gains of view-space normals (N, 3)."""
        output = np.empty((len(normals), 3), np.float32)
        inputs = [self.log_gains, normals.astype(np.float32), output]
        wp.launch(_sample_lights, len(output), inputs, device="cpu")
        return output
