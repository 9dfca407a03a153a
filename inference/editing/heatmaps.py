"""Landmarks as Gaussian heatmaps: the pose that both papers give their generators."""

import numpy as np

from inference.core.arrays import Floats

# CAPG-GAN's standard deviation, 2 px of 128, in crop space.
SIGMA = 2 / 128


def heatmaps(points: Floats, size: int, sigma: float = SIGMA) -> Floats:
    """(K, size, size), each peaking at 1 on one of the crop-space `points` (K, 2)."""
    line = (np.arange(size) + 0.5) / size
    x, y = np.exp(-0.5 * ((line - points.T[..., None]) / sigma) ** 2).clip(1e-12).astype(np.float32)
    return y[:, :, None] * x[:, None, :]
