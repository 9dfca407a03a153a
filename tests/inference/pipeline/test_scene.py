"""The picture itself, judged by a second detection and by what must not change."""

from dataclasses import astuple, replace

import cv2
import numpy as np
import pytest

from inference.core.face import NOSE
from inference.core.pose import Pose
from inference.detection.finding import find_irises
from inference.editing.edit import Edit, drag, target_landmarks
from inference.editing.state import FaceEditState
from inference.editing.strokes import Brush, Stroke
from inference.layered.compositing import finishing
from inference.layered.engine import Engine
from inference.networks.maps import BlockAblation
from tests import photos
from training.evaluation.methods import Turned, embed
from training.evaluation.quality import worst_patch
from training.recognisers.dlib import DlibRecogniser


@pytest.mark.parametrize(
    ("angle", "asked"), [("yaw", -30), ("yaw", 30), ("pitch", 15), ("roll", -20)]
)
def test_the_output_reads_back_the_angle(engine, scene, angle, asked):
    face = photos.face_in(scene.result(engine, [photos.turned(scene, **{angle: asked})]))
    assert getattr(face.pose, angle) == pytest.approx(asked, abs=6)


def test_a_turned_face_is_the_same_person(engine, scene):
    result = scene.result(engine, [photos.turned(scene, yaw=30)])
    images = (scene.photo.pixels, result, photos.hopper())
    own, turned, stranger = embed(
        DlibRecogniser(), [Turned(image, photos.face_in(image).landmarks) for image in images]
    )
    assert np.linalg.norm(own - turned) < 0.6 * np.linalg.norm(own - stranger)


# capg turns too little: see docs/model-card.md.
@pytest.mark.parametrize(("model", "miss"), [("gdface", 10), ("capg", 12)])
def test_the_papers_models_turn_the_head_too(engine, scene, model, miss):
    state = photos.turned(scene, yaw=-30)
    result = scene.result(Engine(model, "cpu"), [state])
    assert photos.face_in(result).pose.yaw == pytest.approx(-30, abs=miss)
    x, y = target_landmarks(state.face, state.edit)[NOSE].astype(int)
    assert photos.changed(result, scene.result(engine, [state]))[y - 9 : y + 9, x - 9 : x + 9].all()


def test_a_smile_reaches_its_handles(engine, scene):
    state = photos.turned(scene)
    edit, pull = state.edit, np.array([0, -0.04 * state.face.scale])
    for corner in (3, 4):
        edit = drag(state.face, edit, corner, state.face.landmarks[corner] + pull)
    face = photos.face_in(scene.result(engine, [replace(state, edit=edit)]))
    misses = np.linalg.norm(face.landmarks - target_landmarks(state.face, edit), axis=1)
    assert misses.max() < 0.4 * abs(pull[1])


@pytest.mark.parametrize("yaw", [-25, 25])
def test_the_eyes_can_keep_their_gaze(engine, scene, yaw):
    state = photos.turned(scene, yaw=yaw)
    free, kept = (scene.result(engine, [state.keeping_gaze(keeps)]) for keeps in (False, True))
    face = photos.face_in(free)
    back = (find_irises(free, face) - find_irises(kept, face))[:, 0] * np.sign(yaw) / face.scale
    assert back.min() > 0.008 and back.max() < 0.04
    changed = np.argwhere(photos.changed(free, kept))[:, None, ::-1]
    assert np.linalg.norm(changed - face.landmarks[:2], axis=-1).min(1).max() < 0.12 * face.scale


@pytest.mark.parametrize("keeps_gaze", [False, True])
def test_no_edit_changes_no_pixel_even_through_the_network(engine, scene, keeps_gaze):
    frame = scene.render(engine, photos.turned(scene).keeping_gaze(keeps_gaze))
    assert np.array_equal(frame.patch.over(scene.photo.pixels), scene.photo.pixels)


def test_one_degree_damages_no_patch(engine, scene):
    face, photo = scene.faces[0], scene.photo.pixels
    result = scene.result(engine, [photos.turned(scene, yaw=face.pose.yaw + 1)])
    assert photos.changed(photo, result).any()
    assert worst_patch(photo, result, round(0.08 * face.scale)) < 10


def test_shoulders_and_far_background_stay_as_they_were(engine, scene):
    face = scene.faces[0]
    changed = photos.changed(
        scene.photo.pixels, scene.result(engine, [photos.turned(scene, yaw=40)])
    )
    y, x = np.nonzero(changed)
    assert y.max() < face.box[3] + 0.35 * face.scale
    assert np.abs(x - face.pivot[0]).max() < 1.15 * face.scale


def test_a_plain_backdrop_shows_no_box_seam_or_colour_shift(engine, scene):
    head = scene.head(photos.turned(scene))
    matte = head.crop.paste(head.portrait.matte, (400, 400))[..., None] / 255
    backdrop = np.array([60, 140, 200])
    studio = photos.scene_of((backdrop + matte * (photos.astronaut() - backdrop)).astype(np.uint8))
    result = studio.result(engine, [photos.turned(studio, yaw=35)]).astype(int)
    person = (result[..., 2] - result[..., 0] < 110).astype(np.uint8)
    outside = cv2.dilate(person, np.ones((15, 15))) == 0
    assert np.percentile(np.abs(result - backdrop)[outside], 99.9) < 6


def test_a_large_photo_keeps_its_size_and_its_grain(engine):
    smooth = photos.scaled(photos.astronaut(), 4)
    grain = np.random.default_rng(0).normal(0, 6, smooth.shape[:2])[..., None]
    large = photos.scene_of((smooth + grain).clip(0, 255).astype(np.uint8))
    state = photos.turned(large, yaw=20)
    result = large.result(engine, [state])

    def finest(image, point):
        x, y = point.astype(int)
        return cv2.Laplacian(image[y - 60 : y + 60, x - 60 : x + 60, 1], cv2.CV_32F).std()

    before, after = state.face.landmarks, target_landmarks(state.face, state.edit)
    assert result.shape == (1600, 1600, 3)
    for landmark in range(5):
        ratio = finest(result, after[landmark]) / finest(large.photo.pixels, before[landmark])
        assert ratio > 0.6


def test_a_hat_turns_with_the_head(engine):
    scene = photos.scene_of(photos.hopper())
    result = scene.result(engine, [photos.turned(scene, roll=scene.faces[0].pose.roll + 15)])

    matrix = cv2.getRotationMatrix2D(tuple(scene.faces[0].spine[:2]), -15, 1)
    x, y = (matrix @ [265, 65, 1]).astype(int)
    badge = cv2.warpAffine(photos.hopper(), matrix, (512, 600))[y - 25 : y + 25, x - 25 : x + 25]
    _, likeness, _, corner = cv2.minMaxLoc(cv2.matchTemplate(result, badge, cv2.TM_CCOEFF_NORMED))
    assert likeness > 0.8 and np.abs(np.array(corner) + 25 - [x, y]).max() < 5


def test_a_head_lying_down_turns_about_its_own_neck(engine):
    lying = photos.scene_of(np.ascontiguousarray(np.rot90(photos.astronaut())))
    result = np.rot90(lying.result(engine, [photos.turned(lying, yaw=30)]), -1)
    assert photos.face_in(np.ascontiguousarray(result)).pose.yaw == pytest.approx(30, abs=6)


def test_alpha_follows_the_head(engine, scene):
    head = scene.head(photos.turned(scene))
    matte = head.crop.paste(head.portrait.matte, (400, 400))
    cut_out = photos.scene_of(np.dstack([photos.astronaut(), matte]))
    state = photos.turned(cut_out, yaw=80)
    alpha = cut_out.result(engine, [state])[..., 3]
    x, y = target_landmarks(state.face, state.edit)[NOSE].astype(int)
    assert alpha[y, x - 6] > 240
    assert ((alpha > 200) & (matte < 50)).sum() > 100 and ((alpha < 50) & (matte > 200)).sum() > 30


def test_a_close_neighbour_is_left_unharmed(engine):
    her = photos.astronaut()
    scene = photos.scene_of(np.hstack([her[:, :290], her[:, :290][:, ::-1]]))
    outline = cv2.convexHull(scene.faces[1].mesh[:, :2].astype(np.int32))
    neighbour = cv2.fillConvexPoly(np.zeros((400, 580), np.uint8), outline, 1) > 0
    for yaw in (-35, 5, 35):
        result = scene.result(engine, [photos.turned(scene, yaw=yaw)])
        changed = photos.changed(scene.photo.pixels, result)
        assert changed.any() and not changed[neighbour].any()


def test_brushes_hold_restore_and_add(engine, scene):
    state, photo = photos.turned(scene, roll=25), scene.photo.pixels
    x, y = (state.face.pivot + state.face.scale * np.array([0, -0.7])).astype(int).tolist()

    def result(brush, point):
        strokes = (Stroke(brush, 22, (point,)),)
        return scene.result(engine, [replace(state, strokes=strokes)])

    plain = scene.result(engine, [state])
    spot = np.s_[y - 8 : y + 8, x - 8 : x + 8]
    assert photos.changed(plain, photo)[spot].mean() > 0.9
    assert np.array_equal(result(Brush.RESTORE, (x, y))[spot], photo[spot])

    def turns(brush, point):
        head = scene.head(replace(state, strokes=(Stroke(brush, 22, (point,)),) if brush else ()))
        return head.crop.paste(head.turning_mask(), photo.shape)[point[1], point[0]]

    beside = (x - int(0.75 * state.face.scale), y)
    assert turns(None, (x, y)) > 0.9 > 0.1 > turns(Brush.STAY, (x, y))
    assert turns(None, beside) < 0.1 < 0.9 < turns(Brush.TURN, beside)


@pytest.mark.parametrize("part", ["offsets_off", "gates_off"])
def test_switching_a_block_off_changes_the_picture_and_its_maps(engine, scene, part):
    state = photos.turned(scene, yaw=45)
    on, off = (
        scene.render(engine, state, ablation=ablation)
        for ablation in (BlockAblation(), BlockAblation(**{part: frozenset({0})}))
    )
    assert photos.changed(on.patch.region(), off.patch.region()).any()
    maps = off.maps.blocks.offsets if part == "offsets_off" else off.maps.blocks.gates
    assert not maps[0].any() and maps[1].any()


def test_sixteen_bits_and_bands_give_the_same_picture(engine, scene, monkeypatch):
    wanted = scene.result(engine, [photos.turned(scene, yaw=40)])
    monkeypatch.setattr("inference.layered.compositing.folds._BAND_PIXELS", 15000)
    deep = photos.scene_of(photos.astronaut().astype(np.uint16) * 257)
    result = deep.result(engine, [photos.turned(deep, yaw=40)])
    assert np.percentile(np.abs(result / 257 - wanted), 99.9) < 2
    assert (result % 257).any()


def test_a_face_measured_in_numpy_scalars_turns_the_same(engine, scene):
    state = photos.turned(scene, yaw=40)
    pose = Pose(*np.array(astuple(state.face.pose)))
    face = replace(state.face, scale=np.float64(state.face.scale), pose=pose)
    again = FaceEditState(face, Edit(Pose(*np.array(astuple(state.edit.pose)))))
    gap = scene.result(engine, [again]).astype(int) - scene.result(engine, [state])
    assert np.percentile(np.abs(gap), 99.9) < 3


def test_black_and_white_stays_so(engine):
    grey = photos.scene_of(photos.astronaut()[..., [1, 1, 1]].copy())
    assert np.ptp(grey.result(engine, [photos.turned(grey, yaw=60)]), axis=-1).max() <= 1


def test_a_hidden_ear_is_drawn_on_the_side_that_opens():
    scene = photos.scene_of(photos.hopper())
    head = scene.head(photos.turned(scene))
    slight, turned = (head.guide(photos.turned(scene, yaw=yaw).edit, 192) for yaw in (5, 50))
    assert slight.ear is None
    x, y = np.argwhere(turned.ear.opacity > 0.5).mean(0)[::-1] / 192
    eye, _, nose, _, _ = target_landmarks(head.portrait.face, turned.edit)
    assert x < eye[0] - 0.2 * head.portrait.face.scale and eye[1] < y < nose[1] + 0.03


def test_a_collar_stays_while_the_jaw_above_it_turns():
    scene = photos.scene_of(photos.hopper())
    head = scene.head(photos.turned(scene))
    surface, sheet = head.surface, head.guide(photos.turned(scene, yaw=40).edit, 192).sheet
    colours = cv2.resize(head.portrait.image, surface.follow.shape, interpolation=cv2.INTER_AREA)
    white = (colours.min(-1) > 190) & (surface.head_space[..., 1] > 0.3) & (surface.follow > 0.3)
    white &= surface.from_face > 0.03
    moved = np.linalg.norm(sheet.points - surface.points, axis=-1) / surface.face.scale
    assert white.sum() > 10 and np.median(moved[white]) < 0.01


def test_a_drawn_ear_is_sharper_than_the_network_could_paint_it(engine, monkeypatch):
    large = photos.scene_of(photos.scaled(photos.hopper(), 2))
    state = photos.turned(large, yaw=55)
    head = large.head(state)
    ear = head.crop.paste(head.guide(state.edit, 192).ear.opacity, (1200, 1024)) > 0.9

    def folds():
        grey = large.result(engine, [state])[..., 1].astype(np.float32)
        return (cv2.GaussianBlur(grey, (0, 0), 1.5) - cv2.GaussianBlur(grey, (0, 0), 4))[ear].std()

    sharp = folds()
    monkeypatch.setattr(finishing, "ear_detail", lambda: np.zeros((2, 2), np.float32))
    assert sharp > 1.3 * folds()
