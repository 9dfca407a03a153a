"""Starting and ending the editor."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

from app.process import handle_termination
from inference.core.errors import FaceturnError

if TYPE_CHECKING:
    from app.window import MainWindow

_SIGNAL_POLL_MS = 250


def undo_opencv_qt_paths() -> None:
    """On Linux, importing OpenCV points Qt at the Qt 5 plug-ins in its own wheel."""
    import cv2

    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if os.environ.get(name, "").startswith(str(Path(cv2.__file__).parent)):
            del os.environ[name]


def run_editor(
    photo: Path | None,
    model: str,
    device: str,
    on_shown: Callable[["MainWindow"], object] = lambda window: None,
) -> int:
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(os.environ.get(name) for name in screens):
        raise FaceturnError(
            "The editor needs a display, and DISPLAY is not set; see `faceturn --help`."
        )
    undo_opencv_qt_paths()
    from PySide6.QtCore import QEvent, QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from app.window import MainWindow
    from widgets.theme import apply_scheme

    application = QApplication(["faceturn"])
    application.setOrganizationName("faceturn")
    application.setApplicationName("faceturn")
    application.setStyle("Fusion")
    apply_scheme(str(QSettings().value("theme")))
    window = MainWindow(model, device)
    window.show()
    window.activateWindow()
    if photo:
        window.inputs.open(photo)
    # torch loads beside the search for faces, which leaves the interpreter free.
    QTimer.singleShot(0, window, Thread(target=import_module, args=["torch"]).start)
    QTimer.singleShot(0, window, lambda: on_shown(window))
    # Python runs a signal's handler only between bytecodes, which an idle event loop has none of.
    signal_poll = QTimer(window, interval=_SIGNAL_POLL_MS)
    signal_poll.timeout.connect(lambda: None)
    signal_poll.start()
    # After a signal, the running save completes and unsaved work stays recoverable.
    with handle_termination(lambda number: application.exit(128 + number)):
        status = application.exec()
        window.worker.stop()
    # pyqtgraph can crash at exit if a window is still alive.
    window.deleteLater()
    application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    return status
