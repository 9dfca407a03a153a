"""A side view turned to the front. The side views are made by turning a known front."""

import cv2
import numpy as np
import pytest

from inference.core.face import Face, mean_face
from inference.core.pose import Pose
from inference.detection.finding import find_irises
from inference.detection.profiles import fit_profile
from inference.editing.edit import Edit
from inference.layered.geometry.light import Light
from inference.layered.head import Head
from tests import photos

BACKDROP = np.array([40, 90, 220])


@pytest.fixture(scope="module")
def studio(scene):
    head = scene.head(photos.turned(scene))
    matte = head.crop.paste(head.portrait.matte, (400, 400))[..., None] / 255
    return photos.scene_of((BACKDROP + matte * (photos.astronaut() - BACKDROP)).astype(np.uint8))


def there_and_back(engine, studio, yaw, keeps_gaze=False):
    state = photos.turned(studio, yaw=yaw).keeping_gaze(keeps_gaze)
    side = photos.scene_of(studio.result(engine, [state]))
    return side.result(engine, [photos.turned(side, yaw=0)])


@pytest.mark.parametrize("yaw", [-80, -45, 45, 80])
def test_it_becomes_a_whole_frontal_face(engine, studio, yaw):
    result = there_and_back(engine, studio, yaw)
    face = photos.face_in(result)
    assert abs(face.pose.yaw) < 12
    inner = cv2.convexHull(face.project(0.85 * face.shape, face.pose)[:, :2].astype(np.int32))
    inside = cv2.fillConvexPoly(np.zeros((400, 400), np.uint8), inner, 1) > 0
    red, _, blue = result[inside].astype(int).T
    assert (blue - red > 60).mean() < 0.005


def test_a_mirrored_eye_looks_the_way_its_twin_does(engine, studio):
    def apart(pixels):
        face = photos.face_in(pixels)
        left, right = find_irises(pixels, face) - face.landmarks[:2]
        return (right - left)[0] / face.scale

    # She looks at the camera from the side, so a plain mirror would be wall-eyed.
    results = [there_and_back(engine, studio, yaw, keeps_gaze=True) for yaw in (-45, 45)]
    assert np.mean([apart(result) for result in results]) == pytest.approx(
        apart(studio.photo.pixels), abs=0.02
    )


def test_a_shards_side_view_turns_without_the_face_models(engine, studio, monkeypatch):
    side = photos.scene_of(studio.result(engine, [photos.turned(studio, yaw=45)]))
    head = Head.of_portrait(side.head(photos.turned(side)).portrait)
    monkeypatch.delattr("inference.detection.vision._models")
    assert engine.render(head, head.plate(), Edit(Pose())).patch.state.any()


def test_a_flat_nose_fits_a_profile(engine, studio):
    """Its owner must be found as surely as one with the mean face's nose."""
    state = photos.turned(studio, yaw=85)
    side = studio.result(engine, [state])
    near = Face(mean_face(), Pose(85), state.face.pivot, state.face.scale)
    tip = np.flatnonzero(photos.changed(side[:250] // 64, BACKDROP // 64).any(0))[-1]
    side[:, tip - int(0.07 * near.scale) : tip + 20][:250] = BACKDROP
    fitted = fit_profile(side, near, [85], tolerance=0.014)
    assert fitted.shape[4, 2] < mean_face()[4, 2] - 0.05


def test_the_light_stays_with_the_room():
    y, x = np.mgrid[-1:1:96j, -1:1:96j].astype(np.float32)
    depth = np.sqrt((1 - x**2 - y**2).clip(0))
    from_the_left = np.repeat(0.4 * np.exp(-0.6 * x)[..., None], 3, axis=2)
    light = Light.on(from_the_left, 48 * depth, 0.8 - np.hypot(x, y), depth > 0, 96)
    towards, away = (light.gain(Pose(yaw).rotation)[48, 48] for yaw in (-30, 30))
    assert 1.15 < towards < np.exp(0.3) and np.exp(-0.3) < away < 0.87
    assert light.gain(np.eye(3)) == pytest.approx(1)
