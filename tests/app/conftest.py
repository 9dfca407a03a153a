import threading

import pytest
from PySide6.QtCore import QEvent, QSettings, QStandardPaths
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox

from app.window import MainWindow
from tests.app.driving import wait_until_idle


@pytest.fixture
def new_window(qapp, qtbot, tmp_path, monkeypatch):
    """Makes windows that share one empty set of settings, and checks that none leaves a thread."""
    qapp.setOrganizationName("faceturn")
    qapp.setStyle("Fusion")
    QSettings.setDefaultFormat(QSettings.Format.IniFormat)
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / ".s"))
    monkeypatch.setattr(QStandardPaths, "writableLocation", lambda _: str(tmp_path / ".data"))
    windows = []

    def make(photo=None, **options):
        window = MainWindow(device="cpu", **options)
        if not windows:
            window.resize(1320, 700)  # Qt's offscreen screen is smaller than a real one.
        windows.append(window)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        if photo:
            window.inputs.open(photo)
        wait_until_idle(window)
        return window

    yield make
    for window in windows:
        window.shut_down()
        qapp.processEvents()
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert "faceturn worker" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture
def window(new_window, portrait):
    return new_window(portrait)


class Answers:
    """What the user says in the dialogs that would block a test."""

    file = ""
    button = QMessageBox.StandardButton.Discard
    questions = 0

    def question(self, *_):
        self.questions += 1
        return self.button


@pytest.fixture
def answers(monkeypatch):
    answers = Answers()
    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_, **__: (str(answers.file), ""))
    monkeypatch.setattr(QMessageBox, "question", answers.question)
    monkeypatch.setattr(QDialog, "exec", lambda _: QDialog.DialogCode.Accepted)
    return answers
