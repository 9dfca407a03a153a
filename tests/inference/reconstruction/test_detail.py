import cv2
import numpy as np
import pytest

from inference.reconstruction.detail import build_exemplar
from inference.reconstruction.materials import HAIR, SKIN
from inference.reconstruction.observation import CAMERA, SIZE

NOISE = np.random.default_rng(0).standard_normal((SIZE, SIZE)).astype(np.float32)
MASK = np.pad(np.ones((SIZE - 100,) * 2, np.float32), 50)


def synthesize_detail(image, material):
    """Relative deviations, at the image's scale, on the part of the chart below the dome."""
    x, y = np.indices((SIZE, SIZE))[::-1] / CAMERA.scale
    chart = np.dstack([x - 1.3, y, np.ones_like(x)]).astype(np.float32)
    exemplar = build_exemplar(np.float32(image), MASK, chart, 0 * MASK, material.style)
    detail = np.zeros((SIZE, SIZE, 3), np.float32)
    exemplar.synthesize(chart, np.ones_like(MASK), detail)
    return detail[250:450, 50:450]


def test_grain_keeps_its_contrast_and_takes_nothing_from_outside_the_mask():
    image = np.where(MASK, 0.5 + 0.02 * NOISE, NOISE > 0).astype(np.float32)[..., None].repeat(3, 2)
    tile = synthesize_detail(image, SKIN)
    assert abs(tile.mean()) < 0.003
    assert tile.std() == pytest.approx(0.02 / 0.53, rel=0.25)


@pytest.mark.parametrize("degrees", [0, 30, -60, 90])
def test_strands_of_any_direction_become_vertical(degrees):
    strands = cv2.GaussianBlur(NOISE, (0, 0), sigmaX=1, sigmaY=20)
    turned = cv2.warpAffine(
        strands,
        cv2.getRotationMatrix2D((SIZE / 2,) * 2, degrees, 1),
        (SIZE, SIZE),
        borderMode=cv2.BORDER_WRAP,
    )
    tile = synthesize_detail(0.4 + 0.5 * turned[..., None].repeat(3, 2), HAIR)
    along, across = (np.diff(tile, axis=axis).std() for axis in (0, 1))
    assert across > 4 * along
