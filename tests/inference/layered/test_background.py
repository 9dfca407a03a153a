"""What is filled in behind a person, against a backdrop that is known."""

import numpy as np

from inference.core.images import inpaint_push_pull, signed_distance
from inference.layered.head import Head
from tests import photos

Y, X = np.indices((400, 400))


def test_level_lines_go_on_behind_the_head(scene):
    blinds = np.where(Y // 14 % 2, 190, 70)
    head = scene.head(photos.turned(scene))
    matte = head.crop.paste(head.portrait.matte, (400, 400))[..., None] / 255
    backdrop = blinds[..., None]
    pixels = (backdrop + matte * (photos.astronaut().astype(float) - backdrop)).astype(np.uint8)
    plate = Head.prepare(photos.scene_of(pixels).photo, head.face).plate()
    depth = signed_distance(matte[..., 0] > 0.5) / head.face.scale
    uncovered = ((depth > 0) & (depth < 0.12) & (head.face.box[3] > Y))[plate.region]
    error = np.abs(plate.background[..., 1] - blinds[plate.region])
    assert error[uncovered].mean() < 20


def test_a_relaxed_spread_keeps_a_gradient_across_a_hole():
    ramp, known = (X / 400).astype(np.float32)[..., None], np.hypot(X - 200, Y - 200) > 130
    loose, taut = (np.abs(inpaint_push_pull(ramp, known * 1.0, n) - ramp).max() for n in (0, 8))
    assert taut < 0.03 and loose > 2 * taut
