import numpy as np
import pytest

from inference.core.face import CHIN, FOREHEAD
from inference.reconstruction.observation import SIZE
from inference.reconstruction.observing import observe_photo
from inference.segmentation.classes import PixelClass
from tests import photos


def classify_points(pixels, get_points):
    face = photos.face_in(pixels)
    observation = observe_photo(pixels, face)
    columns, rows = (observation.crop.from_photo(np.array(get_points(face))) * SIZE).astype(int).T
    return [PixelClass(index) for index in observation.probabilities[rows, columns].argmax(-1)]


@pytest.mark.parametrize("step", [1, -1])
def test_the_astronauts_parts_are_named(step):
    def get_points(face):
        mesh, up = face.mesh[:, :2], np.array([0, -face.scale])
        return [
            mesh[50],
            mesh[FOREHEAD] + 0.22 * up,
            mesh[CHIN] - 0.75 * up,
            mesh[10] + [face.scale, 0],
        ]

    classes = classify_points(np.ascontiguousarray(photos.astronaut()[:, ::step]), get_points)
    assert classes == [PixelClass.SKIN, PixelClass.HAIR, PixelClass.CLOTHING, PixelClass.BACKGROUND]


def test_a_cap_and_glasses_are_named():
    classes = classify_points(photos.hopper(), lambda face: [(260, 70), face.landmarks[0]])
    assert classes == [PixelClass.HEADWEAR, PixelClass.GLASSES]
