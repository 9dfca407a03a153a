"""The front that is guessed for a profile."""

from dataclasses import replace

import numpy as np
import pytest

from inference.core.face import mean_face
from inference.core.images import resize_square, sample_at
from inference.core.pixels import convert_to_float32
from inference.layered.engine import render_geometry
from inference.layered.geometry.layout import GRID
from inference.layered.geometry.likeness import likeness_of, places_on_front
from tests import photos


@pytest.fixture(scope="module")
def side(scene):
    state = photos.turned(scene, yaw=86)
    patch = render_geometry(scene.head(state), scene.plate(state), state.edit)
    return patch.over(scene.photo.pixels)


@pytest.fixture(scope="module")
def profile(side):
    """Its colours and its face."""
    scene = photos.scene_of(side)
    portrait = scene.head(photos.turned(scene)).portrait
    assert portrait.face.pose.yaw == 85
    return convert_to_float32(resize_square(portrait.image, GRID)), portrait.face


def test_a_profile_has_one_size_whichever_way_it_faces(side):
    right, left = photos.face_in(side), photos.face_in(side[:, ::-1].copy())
    assert left.scale == pytest.approx(right.scale, rel=0.03)


def test_its_mirror_image_has_the_same_front(profile):
    colours, face = profile
    other = likeness_of(colours[:, ::-1], face.mirrored())
    assert np.abs(other.picture - likeness_of(colours, face).picture).max() < 0.01


def test_a_dark_jaw_gives_a_beard(profile):
    colours, face = profile
    bearded = colours.copy()
    bearded[int(GRID * face.mesh[2, 1]) :] *= np.float32([0.45, 0.52, 0.55])
    shaved, unshaved = (
        sample_at(likeness_of(one, face).picture, places_on_front()[[175, 170, 395]]).mean()
        for one in (colours, bearded)
    )
    assert unshaved < 0.9 * shaved


def test_noise_still_gives_a_face(profile):
    _, face = profile
    noise = resize_square(np.random.default_rng(0).random((12, 12, 3), np.float32) ** 4, GRID)
    wild = replace(face, shape=face.shape * [1, 1.3, 1.5])
    assert np.abs(likeness_of(noise, wild).shape - mean_face()).max() < 0.12
