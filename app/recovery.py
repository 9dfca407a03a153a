"""A copy of unsaved work on disk, so that a crash loses none of it."""

import contextlib
import secrets
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, Signal

from app.document import Document
from app.worker import Worker


def data_folder(name: str) -> Path:
    location = QStandardPaths.StandardLocation.AppLocalDataLocation
    folder = Path(QStandardPaths.writableLocation(location)) / name
    # If it cannot be made, the write that needs it will say so.
    with contextlib.suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # A lock is stale only once its process has gone.
    return lock


class Recovery(QObject):
    """Each window has its own file, and holds a lock on it for as long as it lives."""

    adopted = Signal(object)

    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document)
        self._document, self._worker = document, worker
        self._path = data_folder("recovery") / f"{secrets.token_hex(8)}.json"
        self._lock = _lock_for(self._path)
        self._lock.tryLock(0)
        document.settled.connect(self._keep)

    def list_orphans(self) -> list[Path]:
        """The files whose windows have gone, newest first."""
        modified = {}
        for path in self._path.parent.glob("[!.]*.json"):
            lock = _lock_for(path)
            if lock.tryLock(0):
                with contextlib.suppress(FileNotFoundError):
                    modified[path] = path.stat().st_mtime
                lock.unlock()
        return sorted(modified, key=lambda path: -modified[path])

    def adopt(self, orphan: Path) -> None:
        """Its work is in this window now."""
        # Another window may have taken the same offer; this one then writes its own copy.
        with contextlib.suppress(FileNotFoundError):
            orphan.replace(self._path)
        self.adopted.emit(orphan)

    def close(self) -> None:
        self._path.unlink(missing_ok=True)
        self._lock.unlock()

    def _keep(self) -> None:
        scene, states, unsaved = (
            self._document.scene,
            self._document.states,
            self._document.has_unsaved_work,
        )

        def write() -> None:
            from inference.editing.edit_file import write_edit

            if scene and unsaved:
                write_edit(self._path, scene.photo.path, scene.fingerprint, states, portable=False)
            else:
                self._path.unlink(missing_ok=True)

        self._worker.submit(self, write, lambda _: None)
