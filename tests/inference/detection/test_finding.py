from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import data

from inference.core.errors import FaceturnError
from inference.core.face import NOSE
from inference.detection.finding import Search, find_faces, place_face
from inference.editing.edit import target_landmarks
from inference.io.photo import Photo
from inference.layered.engine import render_geometry
from tests import photos


def test_the_landmarks_are_on_the_features():
    (face,) = find_faces(photos.hopper())
    wanted = [[222, 191], [305, 187], [268, 238], [232, 277], [300, 274]]
    assert np.abs(face.landmarks - wanted).max() < 12
    assert abs(face.pose.yaw) < 10


def test_a_100_px_face_in_12_megapixels_is_found(scene):
    factor = 100 / scene.faces[0].scale
    small = photos.scaled(photos.astronaut(), factor)
    image = cv2.resize(photos.faceless(), (4000, 3000))
    image[2100 : 2100 + len(small), 700 : 700 + len(small)] = small
    (face,) = find_faces(image)
    assert np.abs(face.landmarks - scene.faces[0].landmarks * factor - [700, 2100]).max() < 4


@pytest.mark.parametrize("degrees", [50, 90, -90, 180])
def test_a_tilted_head_is_found_with_its_roll(scene, degrees):
    matrix = cv2.getRotationMatrix2D((200, 200), -degrees, 1)
    (face,) = find_faces(cv2.warpAffine(photos.astronaut(), matrix, (400, 400)))
    own = scene.faces[0]
    assert np.abs(face.landmarks - cv2.transform(own.landmarks[None], matrix)[0]).max() < 5
    assert abs((face.pose.roll - own.pose.roll - degrees + 180) % 360 - 180) < 4


def test_a_backlit_face_is_found(scene):
    image = (255 * (photos.astronaut() / 255) ** 1.3 * 0.09).astype(np.uint8)
    image[:, :60] = image[:, -60:] = 255
    assert np.abs(photos.face_in(image).landmarks - scene.faces[0].landmarks).max() < 6


@pytest.mark.parametrize("yaw", [-80, 80])
def test_a_profile_is_found_with_its_nose(scene, yaw):
    state = photos.turned(scene, yaw=yaw)
    # By geometry alone, so that the finder's test does not change with the weights.
    patch = render_geometry(scene.head(state), scene.plate(state), state.edit)
    face = photos.face_in(patch.over(scene.photo.pixels))
    assert face.pose.yaw * np.sign(yaw) > 55
    miss = face.landmarks[NOSE] - target_landmarks(state.face, state.edit)[NOSE]
    assert np.linalg.norm(miss) < 0.15 * state.face.scale


def test_a_group_is_listed_largest_first():
    first, second = find_faces(photos.group())
    assert first.scale > second.scale
    assert sorted(face.pivot[0] > 341 for face in (first, second)) == [False, True]


@pytest.mark.parametrize("shape", [(1, 1), (3, 2000), (400, 600)])
def test_no_face_is_made_up(shape):
    assert find_faces(cv2.resize(photos.faceless(), shape[::-1])) == []


@pytest.mark.parametrize("picture", [data.hubble_deep_field, data.rocket])
def test_stars_and_machines_are_not_faces(picture):
    assert find_faces(picture()) == []


def test_corrected_points_become_the_landmarks(scene):
    points = scene.faces[0].landmarks + [[0, 0], [0, 0], [0, 0], [-5, 3], [0, 0]]
    assert scene.place(points).landmarks == pytest.approx(points, abs=0.01)


@pytest.mark.parametrize("points", [np.full((5, 2), 50.0), np.arange(10.0).reshape(5, 2) * 1e4])
def test_points_that_make_no_face_are_refused(points):
    with pytest.raises(FaceturnError, match=r"p\.png: the source points"):
        place_face(Photo(photos.faceless(), Path("p.png")), points)


def test_a_large_face_is_known_before_the_finest_tiles_are_searched():
    search = Search(photos.with_a_bystander())
    (large,) = search.faces
    first, small = search.finish()
    assert first is large and np.abs(small.pivot - [2245, 185]).max() < 20


@pytest.mark.parametrize("position", [0, 0.37, 1])
@pytest.mark.parametrize(("height", "width"), [(500, 24000), (12000, 700)])
def test_a_face_is_found_anywhere_in_a_panorama(scene, height, width, position):
    face_image = photos.scaled(photos.astronaut(), 0.6)
    image = np.full((height, width, 3), 120, np.uint8)
    top, left = (round(position * (length - len(face_image))) for length in (height, width))
    image[top : top + len(face_image), left : left + len(face_image)] = face_image
    (face,) = find_faces(image)
    assert np.abs(face.landmarks - scene.faces[0].landmarks * 0.6 - [left, top]).max() < 4
