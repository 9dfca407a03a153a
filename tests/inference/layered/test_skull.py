"""The closed head behind the sheet."""

from dataclasses import replace

import numpy as np
import pytest

from inference.core.face import SPINE
from inference.core.images import sample_at
from inference.core.pose import Pose
from inference.editing.edit import Edit
from tests import photos


@pytest.fixture
def head(scene):
    return scene.head(photos.turned(scene))


def test_it_lies_inside_the_person_and_fills_the_crown(head):
    room = sample_at(head.surface.distance, head.surface.skull.points)
    assert room.min() > 0 and room[:64].min() < 0.05


@pytest.mark.parametrize("turn", [-8, 4, 8])
def test_a_small_turn_does_not_show_it(head, turn):
    guide = head.guide(Edit(replace(head.face.pose, yaw=head.face.pose.yaw + turn)), 192)
    assert guide.hull.join.gaps.mean() < 0.002


@pytest.mark.parametrize("yaw", [-90, 90])
def test_a_profile_has_a_back_to_its_head(head, yaw):
    edit = Edit(replace(head.face.pose, yaw=yaw))
    guide = head.guide(edit, 192)
    behind_the_ear = np.array([[0, -0.3, -0.55], [0, -0.05, -0.45], [0, 0.15, -0.33]])
    places = head.portrait.face.project(behind_the_ear, guide.edit.pose)
    assert sample_at(guide.sketch(head.portrait.layer(192))[..., 3].copy(), places).min() > 0.95


def test_the_top_of_the_neck_stays_put(head):
    face = head.face
    assert face.project(SPINE, Pose(70, 20, 10)) == pytest.approx(face.project(SPINE, face.pose))
    assert face.project(np.zeros(3), face.pose)[:2] == pytest.approx(face.pivot)
