"""Every way that a photo or a saved edit gets into the window."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, QSettings, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from app import jobs
from app.document import Document
from app.outputs import Outputs
from app.recovery import Recovery, data_folder
from app.sample import sample_photo
from app.worker import Worker
from inference.core.errors import FaceturnError
from inference.io.files import atomic_write
from inference.io.formats import FORMATS

_PHOTOS = " ".join(f"*{suffix}" for suffix in FORMATS)
PHOTO_FILTER = f"Photos ({_PHOTOS});;All files (*)"
_RECENT_FILES = 8


def local_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


class Inputs(QObject):
    """A file that fails to open leaves the open one as it is."""

    opening = Signal(str)
    opened = Signal(object)
    """`jobs.Opened`, just before the document starts on it."""

    def __init__(
        self, window: QWidget, document: Document, worker: Worker, outputs: Outputs
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._worker, self._outputs = (
            window,
            document,
            worker,
            outputs,
        )
        self.recovery = Recovery(document, worker)

    def open(self, path: Path, needs_face: bool = True) -> None:
        self._open(
            path.name, partial(jobs.open_file, path, needs_face), partial(self._remember, path)
        )

    def open_sample(self) -> None:
        self._open("the sample", partial(jobs.open_file, sample_photo()))

    def ask_to_open(self) -> None:
        kinds = PHOTO_FILTER.replace("Photos (", "Photos and edits (*.json ")
        if path := self.ask_for_photo("Open a photo or a saved edit", kinds):
            self.open(path)

    def ask_for_photo(self, title: str, kinds: str = PHOTO_FILTER) -> Path | None:
        folder = str(QSettings().value("folder", ""))
        name, _ = QFileDialog.getOpenFileName(self._window, title, folder, kinds)
        return Path(name) if name else None

    def paste(self) -> None:
        clipboard = QGuiApplication.clipboard()
        if files := local_files(clipboard.mimeData() or QMimeData()):
            self.open(files[0])
        else:
            image = clipboard.image()
            self._open("the pasted photo", lambda: jobs.open_file(_stored(image)))

    def recover(self, orphan: Path) -> None:
        self._open(
            "the unsaved edit",
            partial(jobs.open_file, orphan),
            partial(self.recovery.adopt, orphan),
            saved=False,
        )

    def recent(self) -> list[Path]:
        return [Path(name) for name in QSettings().value("recent", [], list)]  # type: ignore[attr-defined]

    def after_asking(self, proceed: Callable[[], object]) -> None:
        """Go on once the work is saved, or the user gives it up."""
        button = QMessageBox.StandardButton
        answer = button.Discard
        if self._document.has_unsaved_work:
            choices = button.Save | button.Discard | button.Cancel
            answer = QMessageBox.question(
                self._window, "Unsaved work", "Save the turned photo first?", choices, button.Save
            )
        if answer == button.Save:
            self._outputs.save(then=proceed)
        elif answer == button.Discard:
            proceed()

    def _open(
        self,
        name: str,
        function: Callable[[], jobs.Opened],
        then: Callable[[], object] = lambda: None,
        saved: bool = True,
    ) -> None:
        def start(opened: jobs.Opened) -> None:
            then()
            self.opened.emit(opened)
            self._document.start(opened.scene, opened.states, saved)

        def ready(opened: jobs.Opened) -> None:
            self.opening.emit("")
            self.after_asking(partial(start, opened))

        self.opening.emit(f"Opening {name}…")
        self._worker.cancel("open")
        self._worker.submit("open", function, ready)

    def _remember(self, path: Path) -> None:
        paths = list(dict.fromkeys([path.resolve(), *self.recent()]))[:_RECENT_FILES]
        QSettings().setValue("recent", [str(path) for path in paths])
        QSettings().setValue("folder", str(paths[0].parent))


def _stored(image: QImage) -> Path:
    """A pasted photo becomes a file, because a saved or recovered edit must be able to name it."""
    if image.isNull():
        raise FaceturnError("The clipboard holds no photo.")
    digest = hashlib.sha256(image.constBits()).hexdigest()[:12]
    path = data_folder("pasted") / f"pasted-{digest}.png"
    with atomic_write(path) as temporary:
        if not image.save(str(temporary), quality=80):
            raise OSError("the picture could not be stored")
    return path
