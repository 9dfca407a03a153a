import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from inference.editing.strokes import Brush
from tests import photos
from tests.app import driving as d

Key, Held = Qt.Key, Qt.KeyboardModifier


def yaw_on_screen(window):
    d.wait_until_idle(window)
    return photos.face_in(d.grabbed(window.panes.results[0].view)).pose.yaw


def test_the_slider_turns_the_head_and_moves_the_handles(window):
    before = d.handles(window)
    d.slide(window, 30)
    assert window.controls.fields["yaw"].value() == pytest.approx(30, abs=1)
    assert yaw_on_screen(window) == pytest.approx(30, abs=6)
    assert d.handles(window)[2, 0] > before[2, 0] + 20
    assert d.shows_the_document(window)


def test_the_nose_turns_the_head_and_the_slider_follows(window):
    goal = d.handles(window)[2] + [-35, 0]
    d.drag_on(window.panes.photo, d.handles(window)[2], goal)
    assert d.handles(window)[2] == pytest.approx(goal, abs=1)
    assert window.controls.sliders["yaw"].value() < -15
    assert yaw_on_screen(window) == pytest.approx(window.controls.sliders["yaw"].value(), abs=6)


def test_keeping_the_gaze_is_a_step_to_undo(window):
    d.slide(window, 30)
    d.click(window.controls.gaze, QPointF(8, window.controls.gaze.height() / 2))
    d.wait_until_idle(window)
    assert window.document.state.edit.keeps_gaze and d.shows_the_document(window)
    d.press(window, Key.Key_Z, Held.ControlModifier)
    assert not window.controls.gaze.isChecked() and window.document.state.edit.pose.yaw > 20
    d.press(window, Key.Key_G)
    assert window.controls.gaze.isChecked()


def test_a_mouth_corner_moves_alone(window):
    before, pose = d.handles(window), window.document.state.edit.pose
    d.drag_on(window.panes.photo, before[4], before[4] + [2, -6])
    before[4] += 2, -6
    assert d.handles(window) == pytest.approx(before, abs=1)
    assert window.document.state.edit.pose == pose


def test_dragging_the_result_turns_the_head(window):
    before = window.document.state.edit.pose
    cheek = d.handles(window)[0] + [0, 25]
    d.drag_on(window.panes.results[0], cheek, cheek + np.array([25, -15]))
    after = window.document.state.edit.pose
    assert after.yaw > before.yaw + 10 and after.pitch > before.pitch + 5


def test_the_keys_work_as_soon_as_a_photo_is_open(window):
    own = window.document.state.face.pose.yaw
    d.press(window, Key.Key_Right)
    d.press(window, Key.Key_Left, Held.ShiftModifier)
    assert window.document.state.edit.pose.yaw == pytest.approx(own - 9)
    before = d.handles(window)
    d.press(window, Key.Key_4)
    d.press(window, Key.Key_Up, Held.AltModifier)
    assert (d.handles(window) - before)[:, 1].round(1).nonzero()[0].tolist() == [3]


def test_a_typed_angle_face_front_and_reset(window):
    field = window.controls.fields["pitch"]
    field.setFocus()
    field.selectAll()
    QTest.keyClicks(field, "12.5")
    d.press(window, Key.Key_Return)
    assert window.document.state.edit.pose.pitch == 12.5
    d.click(window.controls.front, QPointF(5, 5))
    assert [field.value() for field in window.controls.fields.values()] == [0, 0, 0]
    d.click(window.controls.reset, QPointF(5, 5))
    assert not window.document.state.changes_photo


def test_a_gesture_is_one_step_to_undo(window):
    states = [window.document.state]
    d.slide(window, 40)
    states.append(window.document.state)
    d.drag_on(window.panes.photo, d.handles(window)[3], d.handles(window)[3] - [0, 8])
    states.append(window.document.state)
    assert len(set(states)) == 3
    for wanted in states[1::-1]:
        d.press(window, Key.Key_Z, Held.ControlModifier)
        assert window.document.state == wanted
    d.choose(window, "Redo")
    d.wait_until_idle(window)
    assert window.document.state == states[1] and d.shows_the_document(window)


def test_before_and_after(window):
    view = window.panes.results[0].view
    before = d.grabbed(view)
    d.slide(window, 40)
    d.wait_until_idle(window)
    after = d.grabbed(view)
    QTest.keyPress(window.focusWidget(), Key.Key_B)
    assert np.array_equal(d.grabbed(view), before) and not np.array_equal(after, before)
    QTest.keyRelease(window.focusWidget(), Key.Key_B)
    assert np.array_equal(d.grabbed(view), after)
    d.press(window, Key.Key_V)
    half = before.shape[1] // 2
    split = d.grabbed(view).astype(int)
    assert np.abs(split - before)[:, : half - 4].max() <= 2
    assert np.abs(split - after)[:, half + 4 :].max() <= 2


def test_zooming_in_brings_the_full_resolution(new_window, tmp_path):
    window = new_window(photos.written(tmp_path / "big.jpg", photos.scaled(photos.astronaut(), 4)))
    d.slide(window, 20)
    d.wait_until_idle(window)
    patch = window.panes.results[0].patches[0]
    assert patch.levels[0].width() < 0.5 * patch.boundingRect().width()
    d.choose(window, "Actual pixels")
    d.wait_until_idle(window)
    assert patch.levels[0].width() == patch.boundingRect().width()


def test_each_face_of_a_group_keeps_its_edit_and_all_are_saved(new_window, tmp_path, answers):
    window = new_window(photos.written(tmp_path / "two.png", photos.group()))
    d.slide(window, -25)
    d.click_on(window.panes.photo, window.document.states[1].face.landmarks.mean(0))
    d.slide(window, 25)
    answers.file = tmp_path / "out.png"
    d.press(window, Key.Key_S, Held.ControlModifier)
    d.wait_until_idle(window)
    result = photos.scene_of(photos.read(answers.file))
    yaws = [
        next(face.pose.yaw for face in result.faces if face.is_at(state.face))
        for state in window.document.states
    ]
    assert yaws == pytest.approx([-25, 25], abs=7) and not window.isWindowModified()


def test_a_brush_stroke_changes_the_picture_and_is_undoable(window):
    d.slide(window, 35)
    d.wait_until_idle(window)
    view, eye = window.panes.results[0].view, d.handles(window)[0]
    turned = d.grabbed(view)
    d.press(window, Key.Key_O)
    d.drag_on(window.panes.results[0], eye, eye + np.array([30, 0]))
    d.wait_until_idle(window)
    assert [stroke.brush for stroke in window.document.state.strokes] == [Brush.RESTORE]
    assert not np.array_equal(d.grabbed(view), turned)
    d.choose(window, "Undo")
    d.wait_until_idle(window)
    assert np.array_equal(d.grabbed(view), turned)


def test_the_user_places_the_points_of_a_drawing_and_turns_it(new_window, tmp_path):
    window = new_window(photos.written(tmp_path / "drawing.png", photos.drawing()))
    assert "drawing.png: no face was found" in window.notice.label.text()
    d.click(window.notice.button, QPointF(5, 5))
    d.wait_until_idle(window)
    for n, point in enumerate(photos.DRAWING_POINTS):
        d.drag_on(window.panes.photo, d.handles(window)[n], point)
        d.wait_until_idle(window)
    assert np.abs(window.document.state.face.landmarks - photos.DRAWING_POINTS).max() < 1.5
    assert not window.document.state.changes_photo
    before = d.grabbed(window.panes.results[0].view)
    d.slide(window, 30)
    d.wait_until_idle(window)
    after = d.grabbed(window.panes.results[0].view)
    was, now = (np.nonzero((p[..., 0] > 200) & (p[..., 1] < 60))[1].mean() for p in (before, after))
    assert now > was + 20


def test_the_pose_of_another_photo_is_matched(window, engine, scene, tmp_path, answers):
    other = scene.result(engine, [photos.turned(scene, yaw=-30)])
    answers.file = photos.written(tmp_path / "other.png", other)
    d.choose(window, "Match the pose")
    d.wait_until_idle(window)
    assert window.document.state.edit.pose.yaw == pytest.approx(-30, abs=6)


def test_the_good_range_is_marked_and_a_feature_that_leaves_is_named(new_window, tmp_path):
    window = new_window(photos.written(tmp_path / "tight.png", photos.astronaut()[:, :270]))
    low, high = window.controls.sliders["yaw"].marked
    assert -80 < low < -15 and high < 80 and not window.status.outside.text()
    d.slide(window, 90)
    assert "nose" in window.status.outside.text()


def test_a_face_found_late_is_no_edit_and_outlives_undo(new_window, tmp_path):
    window = new_window(photos.written(tmp_path / "far.jpg", photos.with_a_bystander()))
    document = window.document
    assert len(document.scene.first_faces) == 1 and len(document.states) == 2
    assert not window.isWindowModified() and document.undo.count() == 0

    first, late = document.states
    document.start(document.scene, (first,))
    d.slide(window, 20)
    document.add_found([late.face])
    document.step_history(-1)
    assert document.states == (first, late)
