import numpy as np

from inference.core.crop import Crop
from inference.segmentation.matting import estimate_alpha, estimate_foreground

FRONT, BACK = np.float32([0.3, 0.15, 0.1]), np.float32([0.6, 0.8, 0.9])


def test_strands_finer_than_the_mask_are_matted():
    y, x = np.indices((1024, 1024)) - 511.5
    radius = np.hypot(x, y)
    strands = 0.7 * (np.sin(150 * np.arctan2(y, x)) > 0.6) * (radius < 320)
    expected = np.maximum(radius < 300, strands).astype(np.float32)
    image = BACK + expected[..., None] * (FRONT - BACK)
    mask = (radius[2::4, 2::4] < 306).astype(np.float32)
    alpha = estimate_alpha(image, Crop((511.5, 511.5), 1024), mask, np.ones_like(mask), 100)
    assert np.abs(alpha - expected)[(radius > 290) & (radius < 330)].mean() < 0.03
    foreground = estimate_foreground(image, BACK, alpha, 8)
    assert np.abs(foreground - FRONT)[expected > 0].max() < 0.15
