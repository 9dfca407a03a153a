"""A pinhole camera that looks at a point."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop


@dataclass(frozen=True)
class Camera:
    """View space has its origin at the point looked at: x right, y down, z towards the camera.

    Plane space is its projection onto z = 0, and so is the same at every resolution.
    """

    centre: tuple[float, float]
    """The origin's position in pixels, where the top-left pixel's centre is (0, 0)."""
    scale: float
    """Pixels for each unit of length at z = 0."""
    distance: float
    """From the origin to the camera."""

    def project(self, points: NDArray[np.floating]) -> NDArray[np.float64]:
        """View-space points (..., 3) as pixel x and y, with z unchanged."""
        xy = points[..., :2] * self.get_magnification(points[..., 2:]) + self.centre
        return np.concatenate([xy, points[..., 2:]], -1, dtype=np.float64)

    def get_magnification(self, z: NDArray[np.floating]) -> NDArray[np.floating]:
        """Pixels for each unit of length at that depth."""
        return self.scale / (1 - z / self.distance)

    def get_view_directions(self, points: NDArray[np.floating]) -> NDArray[np.floating]:
        """Unit vectors from view-space points (..., 3) to the camera."""
        directions = np.array([0, 0, self.distance]) - points
        return directions / np.linalg.norm(directions, axis=-1, keepdims=True)


def map_plane_to_pixels(window: Crop, size: int) -> NDArray[np.float64]:
    """(2, 3): onto the pixels of a `size` px map that covers `window`, a square in plane space."""
    return np.linalg.inv(np.vstack([window.matrix(size), [0, 0, 1]]))[:2]
