"""The 3D head, from a photo to frames, judged by a second detection."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from inference.core.pixels import convert_to_float32
from inference.detection.finding import find_irises
from inference.editing.edit import Edit, drag, target_landmarks
from inference.editing.strokes import Brush, Stroke
from inference.io.photo import convert_depth
from inference.networks.weights import load_generator
from inference.pipeline.compositing import composite_frame, separate_layers
from inference.pipeline.head import Head
from inference.pipeline.plate import Plate
from inference.pipeline.refining import WEIGHTS_PATH, refine_head
from tests import photos
from tests.earrings import draw_earring, find_ruby

GENERATOR = load_generator(WEIGHTS_PATH)


def prepare_plate(pixels, strokes=()):
    scene = photos.scene_of(pixels)
    return Plate(Head.prepare(scene.photo, scene.faces[0], scene.faces, strokes))


@pytest.fixture(scope="module")
def plate():
    return prepare_plate(photos.astronaut())


def render(plate, edit):
    posed_head = refine_head(GENERATOR, plate.head, edit)
    return composite_frame(plate, posed_head).paste_into_copy(plate.head.photo.pixels)


def turn(plate, keeps_gaze=False, **angles):
    return render(plate, Edit(replace(plate.head.face.pose, **angles), keeps_gaze=keeps_gaze))


def test_an_unedited_photo_is_identical_at_either_depth(plate):
    assert np.array_equal(turn(plate), photos.astronaut())
    deep = convert_depth(photos.astronaut(), np.uint16) ^ np.uint16(37)
    assert np.array_equal(turn(prepare_plate(deep)), deep)


@pytest.mark.parametrize(
    "angles", [{"yaw": -20}, {"yaw": 20}, {"yaw": 30}, {"pitch": 12}, {"roll": -15}], ids=str
)
def test_a_turn_reads_back_with_the_landmarks_on_their_handles(plate, angles):
    own, face = plate.head.face, photos.face_in(turn(plate, **angles))
    ((name, degrees),) = angles.items()
    assert getattr(face.pose, name) == pytest.approx(degrees, abs=6)
    expected = target_landmarks(own, Edit(replace(own.pose, **angles)))
    assert np.abs(face.landmarks - expected).max() < 0.06 * own.scale


def test_a_wide_turn_reads_back(plate):
    """The detector's error on one face reaches 7° here, so the two directions are averaged."""
    left, right = (photos.face_in(turn(plate, yaw=yaw)).pose.yaw for yaw in (-35, 35))
    assert (right - left) / 2 == pytest.approx(35, abs=4)


def test_a_dragged_mouth_corner_follows(plate):
    own = plate.head.face
    target = own.landmarks[3] - [0, 0.05 * own.scale]
    face = photos.face_in(render(plate, drag(own, Edit(own.pose), 3, target)))
    assert np.linalg.norm(face.landmarks[3] - target) < 0.025 * own.scale


def test_the_shoulders_stay(plate):
    below = round(plate.head.face.pivot[1] + plate.head.face.scale)
    assert below < 370
    for yaw in (-60, 45):
        assert not photos.changed(turn(plate, yaw=yaw), photos.astronaut())[below:].any()


@pytest.mark.parametrize("source_yaw", [None, 45])
def test_no_step_of_one_degree_jumps(plate, source_yaw):
    if source_yaw:
        plate = prepare_plate(turn(plate, yaw=source_yaw))
    yaws = plate.head.face.pose.yaw - np.arange(-6, 60)
    frames = np.float32([turn(plate, yaw=yaw) for yaw in yaws])
    changes = np.abs(np.diff(frames, axis=0)).mean((1, 2, 3))
    assert (changes[1:-1] < 1.3 * (changes[:-2] + changes[2:]) / 2).all()


def test_the_eyes_can_keep_their_gaze(plate):
    free, kept = (turn(plate, keeps_gaze, yaw=25) for keeps_gaze in (False, True))
    face = photos.face_in(free)
    shifts = (find_irises(free, face) - find_irises(kept, face))[:, 0] / face.scale
    assert shifts.min() > 0.008 and shifts.max() < 0.04


def test_the_head_layer_over_the_background_is_the_frame(plate):
    posed_head = refine_head(GENERATOR, plate.head, Edit(replace(plate.head.face.pose, yaw=40)))
    head, background, synthesized = separate_layers(plate, posed_head)
    behind, frame = (
        convert_to_float32(one.get_region())
        for one in (background, composite_frame(plate, posed_head))
    )
    errors = np.abs(behind + head[..., 3:] * (head[..., :3] - behind) - frame)
    assert np.percentile(errors, 99.9) < 0.02 and 0.01 < synthesized.mean() < 0.3


def test_a_grey_photo_stays_grey_and_a_restored_spot_is_the_original(plate):
    x, y = plate.head.face.landmarks[2].astype(int).tolist()
    grey = photos.astronaut()[..., [1, 1, 1]].copy()
    result = turn(prepare_plate(grey, (Stroke(Brush.RESTORE, 22, ((x, y),)),)), yaw=60)
    assert np.ptp(result, axis=-1).max() <= 1
    spot = np.s_[y - 8 : y + 8, x - 8 : x + 8]
    assert np.array_equal(result[spot], grey[spot])


def test_a_close_neighbours_face_is_unchanged():
    half = photos.astronaut()[:, :290]
    pixels = np.hstack([half, half[:, ::-1]])
    plate, outline = prepare_plate(pixels), photos.scene_of(pixels).faces[1].mesh[:, :2]
    neighbour = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(neighbour, cv2.convexHull(outline.astype(np.int32)), 1)
    for yaw in (-35, 5, 35):
        changed = photos.changed(pixels, turn(plate, yaw=yaw))
        assert changed.any() and not changed[neighbour > 0].any()


def test_an_earring_keeps_its_shape_and_goes_behind_the_head():
    plate = prepare_plate(draw_earring())
    before, near, far = (
        find_ruby(draw_earring()),
        *(find_ruby(turn(plate, yaw=yaw)) for yaw in (-45, 45)),
    )
    assert np.ptp(near, axis=0) == pytest.approx(np.ptp(before, axis=0), abs=2)
    assert near[:, 0].mean() < before[:, 0].mean() - 15 and len(far) < 5
