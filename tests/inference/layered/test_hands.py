"""A drawn hand, raised to the astronaut's cheek."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from inference.core.images import blur
from inference.detection.hands import find_hands
from inference.editing.strokes import Brush, Stroke
from tests import photos

# In face heights from the wrist: the root and the tip of the thumb, and of each finger.
FINGERS = np.array(
    [
        [[0.08, -0.1], [0.36, -0.4]],
        [[0.12, -0.4], [0.2, -0.8]],
        [[0.02, -0.43], [0.04, -0.88]],
        [[-0.07, -0.41], [-0.11, -0.82]],
        [[-0.15, -0.36], [-0.25, -0.68]],
    ]
)


@pytest.fixture(scope="module")
def raised(scene):
    """The scene, where its hand is, and the fingertips."""
    face, mask = scene.faces[0], np.zeros((400, 400), np.uint8)
    wrist = face.pivot + face.scale * np.array([-0.62, 0.95])
    fingers = (wrist + face.scale * FINGERS).astype(np.int32)
    cv2.polylines(mask, list(fingers), False, 1, int(0.085 * face.scale))
    cv2.fillConvexPoly(mask, np.vstack([fingers[:, 0], (wrist - [12, 0]).astype(np.int32)]), 1)
    cv2.line(mask, (wrist - [0, 25]).astype(int), (wrist + [0, 90]).astype(int), 1, 38)
    solid = mask.astype(np.float32)
    skin = np.array([235, 175, 145]) * (0.35 + 0.65 * blur(solid, 3.5))[..., None]
    pixels = photos.astronaut()
    pixels = (pixels + blur(solid, 0.7)[..., None] * (skin - pixels)).astype(np.uint8)
    return photos.scene_of(pixels), cv2.erode(mask, np.ones((5, 5))) > 0, fingers[:, 1]


def test_the_fingertips_are_found(raised):
    scene, _, tips = raised
    (joints,) = find_hands(scene.photo.rgb8, scene.faces[0])
    assert np.abs(joints[4::4] - tips).max() < 0.1 * scene.faces[0].scale


@pytest.mark.parametrize("pixels", [photos.astronaut(), photos.hopper()])
def test_no_hand_is_found_where_there_is_none(pixels):
    assert not find_hands(pixels, photos.face_in(pixels))


def test_the_hand_stays_as_it_is_unless_it_is_brushed_to_turn(raised, engine):
    scene, hand, tips = raised
    state = photos.turned(scene, yaw=30)
    assert photos.changed(scene.photo.pixels, scene.result(engine, [state]))[hand].mean() < 0.02
    told = replace(state, strokes=(Stroke(Brush.TURN, 60, tuple(map(tuple, tips.tolist()))),))
    assert photos.changed(scene.photo.pixels, scene.result(engine, [told]))[hand].mean() > 0.3


def test_nothing_pops_around_it_as_the_head_starts_to_turn(raised, engine):
    scene = raised[0]
    state = photos.turned(scene, yaw=scene.faces[0].pose.yaw + 0.02)
    assert np.abs(scene.result(engine, [state]).astype(int) - scene.photo.pixels).max() <= 8
