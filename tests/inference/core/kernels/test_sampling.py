"""Reading between pixels, and drawing triangles."""

import cv2
import numpy as np
import pytest

from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.sampling import cubic, linear, spot
from inference.core.kernels.texels import FULL, store
from inference.layered.geometry.raster import rasterise


@per_pixel
def _read(y, x, smooth, sharp, image, places):
    at = spot(image, places[y, x, 0], places[y, x, 1])
    store(smooth, y, x, linear(image, at))
    store(sharp, y, x, cubic(image, at))


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (12, 7)])
def test_samples_are_opencvs_and_are_held_to_the_image(shape):
    random = np.random.default_rng(0)
    image = random.integers(0, 256, (*shape, 4), np.uint8)
    places = (random.integers(-64, 32 * 13, (20, 20, 2)) / 32).astype(np.float32)
    held = places.clip(0, np.float32(shape[::-1]) - 1)
    results = [np.empty((20, 20, 4), np.float32) for _ in range(2)]
    _read(*results, image, places)
    for got, method in zip(results, (cv2.INTER_LINEAR, cv2.INTER_CUBIC), strict=True):
        wanted = cv2.remap(np.float32(image), held, None, method, borderMode=cv2.BORDER_REPLICATE)
        assert got * (255 / FULL) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_of_two_crossing_planes_shows_whichever_is_drawn_first(order):
    corners = np.array([[-1.0, -1], [40, -1], [-1, 40]])
    planes = [np.column_stack([corners, slope * (corners[:, 0] - 9.5)]) for slope in (1, -1)]
    points = np.vstack(planes)
    drawn = rasterise(points, np.arange(6).reshape(2, 3)[::order], points, (30, 30), beside=-7)
    y, x = np.mgrid[:30, :30]
    inside = x + y <= 39
    assert drawn[inside] == pytest.approx(np.dstack([x, y, abs(x - 9.5)])[inside], abs=0.01)
    assert (drawn[~inside] == -7).all()
