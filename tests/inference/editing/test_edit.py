from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.core.crop import Crop
from inference.core.face import NOSE, Face, mean_face
from inference.core.pose import Pose
from inference.editing.edit import Edit, drag, fit_edit, hidden_landmarks, target_landmarks
from inference.editing.heatmaps import heatmaps

FACE = Face(mean_face(), Pose(), np.array([300.0, 200.0]), 200.0)
poses = st.builds(Pose, st.floats(-55, 55), st.floats(-30, 30), st.floats(-30, 30))


def test_the_angles_have_the_documented_signs():
    rest, right, up, clockwise = (
        target_landmarks(FACE, Edit(pose))
        for pose in (Pose(), Pose(yaw=20), Pose(pitch=20), Pose(roll=20))
    )
    assert right[NOSE, 0] > rest[NOSE, 0] + 20
    assert up[NOSE, 1] < rest[NOSE, 1] - 20
    assert clockwise[1, 1] > clockwise[0, 1] + 20


@given(poses)
def test_a_pose_survives_its_rotation(pose):
    assert astuple(Pose.of(pose.rotation)) == pytest.approx(astuple(pose), abs=1e-6)


@given(poses)
def test_five_points_give_back_their_pose(pose):
    fitted = fit_edit(FACE, target_landmarks(FACE, Edit(pose)))
    assert fitted.pose.angle_to(pose) < 0.1
    assert np.abs(fitted.displacements).max() < 1e-3


@given(poses)
def test_dragging_the_nose_turns_the_head_to_it(pose):
    point = target_landmarks(FACE, Edit(pose))[NOSE]
    assert drag(FACE, Edit(Pose(roll=pose.roll)), NOSE, point).pose.angle_to(pose) < 0.1


def test_a_smile_moves_one_corner_and_survives_a_turn():
    smile = drag(FACE, Edit(Pose()), 3, FACE.landmarks[3] - [0, 8])
    wanted = np.zeros((5, 2))
    wanted[3] = 0, -8
    for pose in (Pose(), Pose(yaw=40)):
        moved = target_landmarks(FACE, Edit(pose, smile.displacements))
        assert moved - target_landmarks(FACE, Edit(pose)) == pytest.approx(wanted, abs=1e-6)


def test_a_profile_hides_the_far_eye_and_mouth_corner():
    assert hidden_landmarks(Pose(yaw=20)) == (False,) * 5
    assert hidden_landmarks(Pose(yaw=90)) == (False, True, False, False, True)


def test_a_heatmap_peaks_on_its_point():
    (heatmap,) = heatmaps(np.array([[20.5, 100.5]]) / 128, 128)
    assert heatmap[100, 20] == pytest.approx(1)
    assert heatmap[100, 22] == pytest.approx(np.exp(-0.5))


@given(st.floats(-180, 180))
def test_a_cut_shows_a_point_where_the_crop_says(roll):
    image = np.zeros((200, 300), np.float32)
    image[88:93, 158:163] = 1
    crop = Crop((150, 100), 128, roll)
    cut = crop.cut(image, 64)
    centre = (np.indices(cut.shape)[::-1] * cut).sum((1, 2)) / cut.sum()
    assert centre == pytest.approx(crop.from_photo(np.array([160, 90])) * 64 - 0.5, abs=0.15)
