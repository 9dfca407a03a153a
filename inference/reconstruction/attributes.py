"""The vertex attributes that a head puts into the G-buffer."""

import numpy as np
from numpy.typing import NDArray

from inference.reconstruction.head_model import CAMERA_DISTANCE
from inference.reconstruction.meshes import Vertices

SOURCE_POINT = slice(0, 2)
"""Where the photo shows it, in plane space."""
HEAD_POINT = slice(2, 5)
MIRRORED = 5
"""How far its texture is its mirror image's."""


def pack_attributes(
    view_points: Vertices, head_points: Vertices, mirrored: NDArray[np.floating]
) -> NDArray[np.float64]:
    source_points = view_points[:, :2] / (1 - view_points[:, 2:] / CAMERA_DISTANCE)
    return np.column_stack([source_points, head_points, mirrored])
