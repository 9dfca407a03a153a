"""The expected numbers are MediaPipe 0.10.14's own answers for the same pixels."""

import numpy as np
import pytest
from skimage.data import astronaut

from inference.detection import vision

FACE = astronaut()[20:212, 130:322]


def test_the_detector_answers_as_mediapipe_does():
    (found,) = vision.detect(FACE)
    got = [*found.centre, found.side, found.score, *found.key_points[2]]
    assert got == pytest.approx([95.19, 98.65, 118.3, 0.838, 94.2, 111.65], abs=0.02)


def test_the_mesh_and_irises_are_mediapipes():
    nose_lip_and_lids = [
        [94.37, 110.73, 23.05],
        [93.72, 123.57, 5.32],
        [72.81, 77.76, 2.14],
        [118.72, 80.58, 2.34],
    ]
    mesh, irises = 192 * vision.read_mesh(FACE), 192 * vision.read_irises(FACE)
    np.testing.assert_allclose(mesh[[1, 13, 159, 386]], nose_lip_and_lids, atol=0.02)
    np.testing.assert_allclose(irises, [[73.28, 80.95], [116.78, 83.76]], atol=0.02)
    assert vision.read_mesh(np.zeros_like(FACE)) is None


def test_the_segmenter_answers_as_mediapipe_does():
    assert vision.segment(astronaut()[::2, ::2]).mean() == pytest.approx(0.5418, abs=0.001)
