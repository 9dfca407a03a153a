"""The square that holds a head at any pose."""

import numpy as np

from inference.core.crop import Crop, get_pixel_centres
from inference.reconstruction.observation import HEAD_COVERINGS, SIZE, WINDOW, Observation
from inference.segmentation.classes import PixelClass

# In face heights: the least side, which holds a bare head at any yaw; how far the square reaches
# below the pivot; and the room that it leaves above and beside the head.
_MIN_SIDE, _MAX_SIDE, _BOTTOM, _TOP_MARGIN, _SIDE_MARGIN = 2.0, 3.2, 1.0, 0.15, 0.15
# What lies lower than this hardly moves sideways.
_MAX_MOVING_HEIGHT = 0.6


def fit_window(observation: Observation) -> Crop:
    """In plane space."""
    points = WINDOW.to_photo(get_pixel_centres(SIZE))
    is_head = observation.get_probability(*HEAD_COVERINGS, PixelClass.EAR) > 0.3
    is_head |= (observation.get_probability(PixelClass.SKIN) > 0.5) & (points[..., 1] < 0)
    x, y = points[is_head & (points[..., 1] < _MAX_MOVING_HEIGHT)].T
    top, width = (
        y.min(initial=0) - _TOP_MARGIN,
        2 * (1.15 * np.abs(x).max(initial=0) + _SIDE_MARGIN),
    )
    side = float(np.clip(max(width, _BOTTOM - top), _MIN_SIDE, _MAX_SIDE))
    return Crop((0, float(top + _BOTTOM) / 2), side)
