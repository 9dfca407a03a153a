"""Saving and copying from the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from app import jobs
from app.destinations import ask_path, quality
from app.document import Document
from app.live import LiveView
from app.worker import Worker


class Outputs(QObject):
    done = Signal(str)

    def __init__(self, window: QWidget, document: Document, live: LiveView, worker: Worker) -> None:
        super().__init__(window)
        self._window, self._document, self._live, self._worker = window, document, live, worker
        self._saves: set[object] = set()
        worker.failed.connect(lambda key: self._saves.discard(key))

    def when_saved(self, then: Callable[[], object]) -> None:
        """Run `then` after the saves that are under way. The worker takes jobs in order."""
        if self._saves:
            self._worker.submit("after saving", lambda: None, lambda _: then())
        else:
            then()

    def save(self, then: Callable[[], Any] = lambda: None) -> None:
        """`then` runs only once the photo is safely written."""
        from inference.io.formats import FORMATS

        if self._live.engines[0] is None:
            self.save_edit(then)
            return
        subject = self._live.subject()
        source, states = subject.scene.photo.path, self._document.states
        suffixes = sorted(FORMATS, key=lambda s: (s != source.suffix.lower(), s != ".png"))
        if path := ask_path(self._window, source, "Save the photo", "turned", suffixes):
            write = partial(
                subject.scene.save, subject.engine, states, path, quality(), subject.ablation
            )
            self._keep(write, path, then)

    def save_edit(self, then: Callable[[], Any] = lambda: None) -> None:
        from inference.editing.edit_file import EDIT_SUFFIX, write_edit

        scene = self._document.scene
        assert scene
        source, states = scene.photo.path, self._document.states
        if path := ask_path(self._window, source, "Save the edit", "edit", [EDIT_SUFFIX]):
            self._keep(partial(write_edit, path, source, scene.fingerprint, states), path, then)

    def copy(self) -> None:
        def copied(image: QImage) -> None:
            QGuiApplication.clipboard().setImage(image)
            self.done.emit("Copied the result.")

        self._worker.submit(
            "copy", partial(jobs.result_image, self._live.subject(), self._document.states), copied
        )

    def _keep(self, write: Callable[[], None], path: Path, then: Callable[[], Any]) -> None:
        scene, states, key = self._document.scene, self._document.states, object()

        def saved(_: None) -> None:
            self._saves.discard(key)
            if self._document.scene is scene:
                self._document.mark_saved(states)
            self.done.emit(f"Saved {path}")
            then()

        self._saves.add(key)
        self._worker.submit(key, write, saved)
