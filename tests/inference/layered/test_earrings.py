"""A ruby drop, drawn under Hopper's ear."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from inference.detection.earrings import SIZE, locate_lobe, with_stones
from inference.editing.strokes import Brush, Stroke
from inference.io.photo import convert_depth
from tests import photos
from tests.earrings import HOOK, draw_earring, find_ruby


@pytest.fixture(scope="module")
def worn():
    return photos.scene_of(draw_earring())


def test_an_earring_keeps_its_shape_and_hangs_from_the_turned_ear(worn, engine):
    state = photos.turned(worn, yaw=-45)
    before, after = find_ruby(worn.photo.pixels), find_ruby(worn.result(engine, [state]))
    assert len(after) == pytest.approx(len(before), rel=0.15)
    assert np.ptp(after, axis=0) == pytest.approx(np.ptp(before, axis=0), abs=2)
    wanted = locate_lobe(state.face, state.edit.pose, 1) + before.mean(0) - HOOK
    assert np.abs(after.mean(0) - wanted).max() < 0.08 * state.face.scale


def test_the_far_earring_goes_behind_the_head(worn, engine):
    assert len(find_ruby(worn.result(engine, [photos.turned(worn, yaw=45)]))) < 5


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_it_is_put_back_exactly_when_nothing_moves(worn, engine, depth):
    scene = photos.scene_of(convert_depth(worn.photo.pixels, depth))
    state = photos.turned(scene)
    assert scene.head(state).portrait.earrings
    gap = scene.render(engine, state).patch.over(scene.photo.pixels) - scene.photo.pixels.astype(
        int
    )
    assert np.abs(gap).max() <= 1


def test_the_stays_brush_leaves_it_in_the_photo(worn):
    stroke = Stroke(Brush.STAY, 10, (tuple((HOOK + [0, 30]).tolist()),))
    assert not worn.head(replace(photos.turned(worn), strokes=(stroke,))).portrait.earrings


def test_a_bare_ear_has_none():
    scene = photos.scene_of(photos.hopper())
    assert not scene.head(photos.turned(scene)).portrait.earrings


def test_an_opaque_photo_stays_opaque_around_it(worn, engine):
    scene = photos.scene_of(cv2.cvtColor(worn.photo.pixels, cv2.COLOR_RGB2RGBA))
    assert scene.result(engine, [photos.turned(scene, yaw=-30)])[230:350, 260:, 3].min() == 255


def test_a_half_found_blue_stone_is_taken_whole_and_a_blue_backdrop_is_not():
    cut, matte = np.full((SIZE, SIZE, 3), 90, np.uint8), np.zeros((SIZE, SIZE), np.float32)
    cut[40:70, 44:52] = cut[:, 70:] = 20, 60, 220
    matte[25:55, 44:52] = matte[30:34, 68:74] = 1
    grown = with_stones(matte, cut)
    assert grown[40:70, 44:52].min() > 0.8 and not grown[:, 80:].any()
