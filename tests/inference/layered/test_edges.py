"""A turn's stretch goes to plain skin and hair, and spares the edges between them."""

import cv2
import numpy as np
import pytest

from inference.core.crop import get_pixel_centres
from inference.layered.geometry.edges import spare_edges
from inference.layered.geometry.moving import Points
from tests import photos

SIZE = 64
NONE, ALL = np.zeros((SIZE, SIZE), np.float32), np.ones((SIZE, SIZE), np.float32)


def widths_after(stretch, edge=8.0, ear=NONE):
    """Of the cells along a row that is evenly stretched, with an edge in its middle."""
    points = Points(*cv2.split(get_pixel_centres(SIZE) * np.float32([stretch, 1])), NONE)
    edges = NONE.copy()
    edges[:, 31:34] = edge
    spare_edges(points, (0.05 * ALL, edges), ALL, ear, 1.0)
    return np.diff(points.x[20]) * SIZE


def test_an_edge_passes_its_stretch_to_its_neighbours():
    widths = widths_after(3)
    assert widths[31:33].max() < 1.8 and widths[28] > 3.1 and widths[36] > 3.1
    assert widths.sum() == pytest.approx(3 * (SIZE - 1), abs=0.05)


@pytest.mark.parametrize("stretch", [-1, 0.4, 1, 1.1])
def test_a_squeeze_a_fold_or_a_slight_stretch_is_left_alone(stretch):
    assert widths_after(stretch) == pytest.approx(stretch, abs=1e-4)


def test_an_ear_keeps_its_width_without_any_edge():
    ear = NONE.copy()
    ear[:, 29:36] = 1
    assert widths_after(2, edge=0, ear=ear)[29:35].mean() < 1.6


def test_the_features_go_where_the_rigid_turn_puts_them(scene):
    head = scene.head(photos.turned(scene))
    guide, face = head.guide(photos.turned(scene, yaw=35).edit, 192), head.portrait.face
    x, y = np.rint(face.landmarks * 128 - 0.5).astype(int).T
    turn = face.turn_to(guide.edit.pose)
    rigid = head.surface.points[y, x] @ turn[:, :3].T + turn[:, 3]
    assert np.abs(guide.sheet.points[y, x] - rigid)[:, :2].max() < 0.012 * face.scale
