"""Opening, saving, closing, and what is remembered."""

import logging
import re

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QPalette
from PySide6.QtWidgets import (
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QFileDialog,
    QMessageBox,
    QPushButton,
)

from tests import photos
from tests.app import driving as d

Button = QMessageBox.StandardButton


def test_an_empty_window_offers_the_sample_and_names_the_device(new_window):
    window = new_window()
    assert window.welcome.isVisible() and window.status.device.text() == "Running on: CPU"
    d.click(window.welcome.sample, QPointF(5, 5))
    d.wait_until_idle(window)
    assert np.array_equal(window.document.scene.photo.pixels, photos.hopper())
    assert not window.welcome.isVisible()


def test_a_dropped_photo_opens(new_window, portrait, qapp):
    window, data = new_window(), QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(portrait))])
    for kind in (QDragEnterEvent, QDropEvent):
        how = Qt.DropAction.CopyAction, data, d.LEFT, Qt.KeyboardModifier.NoModifier
        qapp.sendEvent(window, kind(QPointF(99, 99), *how))
    d.wait_until_idle(window)
    assert window.document.scene.photo.path == portrait


def test_a_bad_file_is_one_sentence_and_the_open_photo_stays(window, tmp_path, answers):
    d.slide(window, 20)
    state = window.document.state
    (tmp_path / "<b>broken.jpg").write_text("not a photo")
    photos.written(tmp_path / "cup.png", photos.faceless())
    for name, cause in (
        ("gone.jpg", "no such file"),
        ("<b>broken.jpg", "not a photo"),
        ("cup.png", "no face was found"),
    ):
        answers.file = tmp_path / name
        d.choose(window, "Open…")
        d.wait_until_idle(window)
        assert window.notice.isVisible() and f"{name}: {cause}" in window.notice.label.text()
        assert window.document.state is state and d.shows_the_document(window)
    assert window.notice.label.textFormat() == Qt.TextFormat.PlainText and not answers.questions


def test_a_bad_model_is_named_and_the_default_takes_its_place(new_window, portrait):
    window = new_window(portrait, model="missing.safetensors")
    assert window.notice.isVisible() and "missing.safetensors" in window.notice.label.text()
    assert window.live.engines[0].model == "default" and d.shows_the_document(window)


def test_a_saved_edit_reopens_and_the_command_line_renders_it(window, tmp_path, answers, faceturn):
    d.slide(window, 25)
    edit = window.document.state.edit
    for item, name in (("Save the photo", "window.png"), ("Save the edit", "edit.json")):
        answers.file = tmp_path / name
        d.choose(window, item)
    d.wait_until_idle(window)
    faceturn("rotate", answers.file, "--device", "cpu", "-o", tmp_path / "command.png")
    assert np.array_equal(*(photos.read(tmp_path / f"{n}.png") for n in ("window", "command")))
    d.choose(window, "Reset")
    d.choose(window, "Open…")
    d.wait_until_idle(window)
    assert window.document.state.edit == edit


def test_the_window_never_saves_over_its_source(window, portrait, answers):
    d.slide(window, 25)
    answers.file = portrait
    d.choose(window, "Save the photo")
    d.wait_until_idle(window)
    assert "is a source photo" in window.notice.label.text() and window.isWindowModified()
    assert np.array_equal(photos.read(portrait), photos.astronaut())


def test_closing_asks_and_waits_for_the_save(window, tmp_path, answers, qtbot):
    d.slide(window, 25)
    (tmp_path / "file").touch()
    for answers.button, answers.file in (
        (Button.Cancel, ""),
        (Button.Save, ""),
        (Button.Save, tmp_path / "file" / "out.png"),
    ):
        window.close()
        d.wait_until_idle(window)
        assert window.isVisible()
    answers.file = tmp_path / "out.png"
    window.close()
    qtbot.waitUntil(window.isHidden, timeout=60000)
    assert answers.questions == 4
    assert photos.face_in(photos.read(answers.file)).pose.yaw == pytest.approx(25, abs=6)


def simulate_crash(window):
    """Releasing the lock is all that a dead process leaves undone."""
    d.wait_until_idle(window)
    window.inputs.recovery._lock.unlock()


def find_offer(window, photo_name):
    (notice,) = (n for n in window.offers.notices.values() if photo_name in n.label.text())
    assert notice.isVisible()
    return notice


def test_the_edits_of_two_crashed_windows_both_come_back(window, new_window, tmp_path, answers):
    other = new_window(photos.written(tmp_path / "<b>other.png", photos.hopper()))
    d.slide(window, -35)
    d.slide(other, 20)
    assert not new_window().offers.notices
    simulate_crash(window)
    simulate_crash(other)
    survivor = new_window()
    for crashed in (window, other):
        assert len(survivor.offers.notices) == (2 if crashed is window else 1)
        d.click(find_offer(survivor, crashed.document.scene.photo.path.name).button, QPointF(5, 5))
        d.wait_until_idle(survivor)
        assert survivor.document.state.edit == crashed.document.state.edit
        assert survivor.isWindowModified()
    assert not survivor.offers.notices and answers.questions == 1


def test_an_offer_outlasts_a_failed_recovery_until_it_is_discarded(window, new_window, portrait):
    d.slide(window, -35)
    simulate_crash(window)
    portrait.unlink()
    survivor = new_window()
    d.click(find_offer(survivor, portrait.name).button, QPointF(5, 5))
    d.wait_until_idle(survivor)
    assert "no such file" in survivor.notice.label.text()
    _, discard = find_offer(survivor, portrait.name).findChildren(QPushButton)
    d.click(discard, QPointF(5, 5))
    assert not survivor.offers.notices and not new_window().offers.notices


def test_a_notice_from_the_engine_shows_until_the_next_frame(window):
    logging.getLogger("inference.core.kernels.caching").warning("Compiling kernels.")
    assert window.status.currentMessage() == "Compiling kernels."
    d.slide(window, 20)
    d.wait_until_idle(window)
    assert not window.status.currentMessage()


def test_exported_layers_are_reported_by_their_names(window, tmp_path, answers):
    d.slide(window, 20)
    answers.file = tmp_path / "layers" / "a.png"
    d.choose(window, "Layers")
    d.wait_until_idle(window)
    reported = re.findall(r"[\w-]+\.png", window.status.currentMessage())
    assert sorted(reported) == sorted(path.name for path in answers.file.parent.iterdir())


def test_the_result_is_copied_and_pasted(window, answers):
    d.slide(window, 30)
    d.choose(window, "Copy")
    d.wait_until_idle(window)
    d.choose(window, "Paste")
    d.wait_until_idle(window)
    assert window.document.state.face.pose.yaw == pytest.approx(30, abs=6)


def test_a_second_start_remembers(window, new_window, portrait, qapp):
    window.resize(790, 590)
    d.choose(window, "Inside the network")
    d.choose(window, "Dark")
    assert qapp.palette().color(QPalette.ColorRole.Window).lightness() < 100
    d.choose(window, "Light")
    assert qapp.palette().color(QPalette.ColorRole.Window).lightness() > 200
    window.shut_down()
    second = new_window()
    (recent,) = second.inputs.recent()
    second.inputs.open(recent)
    d.wait_until_idle(second)
    assert recent == portrait and second.height() == 590 and not second.dock.isVisible()


def test_it_fits_a_small_screen_and_every_control_has_a_name(window):
    window.model_menus[1].choose("gdface")
    d.wait_until_idle(window)
    least = window.minimumSizeHint()
    assert least.width() <= 1366 and least.height() <= 700
    controls = [
        control
        for kind in (QAbstractSlider, QAbstractSpinBox, QComboBox)
        for control in window.findChildren(kind)
        if control.isVisible()
    ]
    assert len(controls) > 10 and all(control.accessibleName() for control in controls)


@pytest.mark.parametrize(
    ("item", "name", "command"),
    [
        ("Offsets and gates", "a.png", ["offsets", "--yaw", 30]),
        ("Sweep", "a.png", ["sweep"]),
        ("Grid of angles", "a.png", ["grid"]),
        ("Gate against yaw", "a.png", ["gates"]),
        ("Layers", "a.png", ["rotate", "--yaw", 30, "--layers"]),
    ],
)
def test_menu_and_command_export_the_same(window, portrait, answers, faceturn, item, name, command):
    window.controls.fields["yaw"].setValue(30)
    answers.file = portrait.parent / "menu" / name
    d.choose(window, item)
    d.wait_until_idle(window)
    faceturn(*command, portrait, "--device", "cpu", "-o", portrait.parent / "command" / name)
    exported = list(answers.file.parent.iterdir())
    assert exported and not window.exports.running
    for path in exported:
        assert np.array_equal(
            photos.read(path), photos.read(path.parents[1] / "command" / path.name)
        )


def test_a_long_export_shows_progress_and_can_be_cancelled(window, tmp_path, answers, qtbot):
    answers.file = tmp_path / "films" / "turn.mp4"
    d.choose(window, "Sweep")
    (dialog,) = window.exports.running
    qtbot.waitUntil(lambda: dialog.value() > 3, timeout=60000)
    d.click(dialog.findChild(QPushButton), QPointF(5, 5))
    d.wait_until_idle(window)
    assert not window.exports.running and not list(tmp_path.glob("films/*"))


def test_other_photos_are_given_this_pose(window, tmp_path, monkeypatch):
    pictures = {"a.png": photos.hopper(), "cup.png": photos.faceless(), "b.png": photos.astronaut()}
    names = [str(photos.written(tmp_path / name, pixels)) for name, pixels in pictures.items()]
    (tmp_path / "out").mkdir()
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (names, ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    d.slide(window, -20)
    d.choose(window, "Give this pose")
    d.wait_until_idle(window)
    yaws = [photos.face_in(photos.read(path)).pose.yaw for path in (tmp_path / "out").iterdir()]
    assert yaws == pytest.approx([-20, -20], abs=6)
    assert "Turned 2 of 3" in window.notice.label.text() and "cup.png" in window.notice.label.text()
