import cv2
import numpy as np
import pytest

from inference.core.face import CHIN
from inference.core.images import sample_at
from inference.core.pose import Pose
from inference.editing.edit import Edit
from inference.layered.head import Head
from tests import photos


@pytest.mark.parametrize("bearded", [True, False])
def test_a_long_beard_turns_to_its_tip_and_a_bare_throat_does_not(scene, bearded):
    face, pixels = scene.faces[0], photos.astronaut()
    tip = face.mesh[CHIN, :2] + [0, 0.2 * face.scale]
    if bearded:
        outline = [*face.mesh[[172, 205, 2, 425, 397], :2], tip + [25, 8], tip + [-25, 8]]
        cv2.fillPoly(pixels, [np.array(outline, np.int32)], (165, 165, 165))
    head = Head.prepare(photos.scene_of(pixels).photo, face)
    sheet = head.guide(Edit(Pose(30, face.pose.pitch, face.pose.roll)), 48).sheet
    places = head.crop.from_photo(np.array([face.mesh[CHIN, :2] - [0, 5], tip]))
    by_chin, by_tip = (sample_at(sheet.points, places)[:, :2] - places)[:, 0]
    assert by_tip / by_chin > 0.7 if bearded else by_tip / by_chin < 0.2


def test_stubble_goes_on_along_the_painted_jaw(scene, engine):
    clean = photos.scaled(photos.astronaut(), 2)
    face = photos.face_in(clean)
    zone = np.zeros(clean.shape[:2], np.uint8)
    outline = face.mesh[[132, 207, 2, 427, 361, 397, 378, 152, 149, 172], :2]
    cv2.fillPoly(zone, [outline.astype(np.int32)], 1)
    hairs = zone * (np.random.default_rng(0).random(zone.shape) < 0.3)
    rough = np.where(hairs[..., None], clean // 4, clean)

    def jaw(pixels):
        scene = photos.scene_of(pixels)
        state = photos.turned(scene, yaw=45)
        x, y = state.face.project(state.face.shape[215] - [0, 0, 0.07], state.edit.pose)[:2].astype(
            int
        )
        return scene.result(engine, [state])[y - 8 : y + 8, x - 8 : x + 8, 0]

    shaved, unshaved = jaw(clean), jaw(rough)
    assert unshaved.mean() < 0.9 * shaved.mean() and unshaved.std() > 3 * shaved.std()
