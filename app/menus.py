"""The window's menus and shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu

from app.destinations import ask_quality
from inference.core.face import LANDMARK_NAMES
from widgets.theme import SCHEMES, apply_scheme

if TYPE_CHECKING:
    from app.window import MainWindow

_Key = QKeySequence.StandardKey
_ARROWS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, 1), "Down": (0, -1)}


class Menus:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        self.need_photo: list[QAction] = []
        bar = window.menuBar()
        self._file(bar.addMenu("&File"))
        self._edit(bar.addMenu("&Edit"))
        self._view(bar.addMenu("&View"))
        models = bar.addMenu("&Model")
        for menu in window.model_menus:
            models.addMenu(menu)
        self._add(models, "Switch all &blocks on", window.inspector.controls.switch_all_on)

    def _add(
        self,
        menu: QMenu,
        text: str,
        slot: Callable[[], object],
        key: str | _Key = "",
        always: bool = False,
    ) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts(
            QKeySequence.keyBindings(key) if isinstance(key, _Key) else [QKeySequence(key)]
        )
        action.triggered.connect(lambda: slot())
        if not always:
            self.need_photo.append(action)
        return action

    def _file(self, menu: QMenu) -> None:
        add, inputs, outputs = self._add, self._window.inputs, self._window.outputs
        add(menu, "&Open…", inputs.ask_to_open, _Key.Open, always=True)
        recent = menu.addMenu("Open &recent")
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        add(menu, "Open the sa&mple", inputs.open_sample, always=True)
        menu.addSeparator()
        add(menu, "&Save the photo as…", outputs.save, _Key.Save)
        add(menu, "Save the e&dit as…", outputs.save_edit, "Ctrl+Shift+S")
        add(menu, "&JPEG quality…", partial(ask_quality, self._window))
        exports = self._window.exports
        add(menu, "Give this &pose to other photos…", exports.turn_others)
        export = menu.addMenu("&Export")
        add(export, "&Layers…", exports.export_layers)
        add(export, "&Offsets and gates…", exports.export_offsets)
        add(export, "&Gate against yaw…", exports.export_gates)
        add(export, "&Sweep…", exports.export_sweep)
        add(export, "Grid of &angles…", partial(exports.export_grid, by_models=False))
        add(export, "Grid of &models…", partial(exports.export_grid, by_models=True))
        menu.addSeparator()
        add(menu, "&Quit", self._window.close, "Ctrl+Q", always=True)

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in self._window.inputs.recent():
            text = str(path).replace("&", "&&").replace("\t", " ")
            self._add(menu, text, partial(self._window.inputs.open, path), always=True)

    def _edit(self, menu: QMenu) -> None:
        add, window, gestures = self._add, self._window, self._window.gestures
        history = window.document.undo
        for text, key, steps, possible in (
            ("&Undo", _Key.Undo, -1, history.canUndoChanged),
            ("&Redo", _Key.Redo, 1, history.canRedoChanged),
        ):
            action = add(menu, text, partial(window.document.step_history, steps), key, always=True)
            action.setEnabled(False)
            possible.connect(action.setEnabled)
        menu.addSeparator()
        add(menu, "&Copy the result", window.outputs.copy, _Key.Copy)
        add(menu, "&Paste a photo", window.inputs.paste, _Key.Paste, always=True)
        menu.addSeparator()
        add(menu, "Face &front", gestures.face_front, "Ctrl+F")
        add(menu, "Re&set", gestures.reset, "Ctrl+R")
        add(menu, "Keep or release the &gaze", gestures.toggle_gaze, "G")
        add(menu, "&Match the pose of a photo…", self._match_pose, "Ctrl+L")
        turn, handles = menu.addMenu("&Turn"), menu.addMenu("Move a &handle")
        for size, modifier in ((1, ""), (10, "Shift+")):
            for name, (x, y) in _ARROWS.items():
                add(
                    turn,
                    f"{name} by {size}°",
                    partial(gestures.nudge, size * x, size * y),
                    modifier + name,
                )
        for n, name in enumerate(LANDMARK_NAMES):
            add(handles, f"Take the {name}", partial(gestures.key_handle, n), str(n + 1))
        for name, (x, y) in _ARROWS.items():
            add(handles, name, partial(gestures.step_handle, x, -y), f"Alt+{name}")
        menu.addSeparator()
        add(menu, "&Next face", gestures.next_face, "N")
        add(menu, "&Add a missed face", gestures.add_face)
        add(menu, "Clear the &brush strokes", gestures.clear_strokes)

    def _match_pose(self) -> None:
        if path := self._window.inputs.ask_for_photo("Match the pose of"):
            self._window.gestures.match_pose(path)

    def _view(self, menu: QMenu) -> None:
        add, window, panes = self._add, self._window, self._window.panes
        add(menu, "Zoom &in", partial(panes.zoom_by, 1.5), _Key.ZoomIn)
        add(menu, "Zoom &out", partial(panes.zoom_by, 1 / 1.5), _Key.ZoomOut)
        add(menu, "Fit the &photo", panes.fit_photo, "Ctrl+0")
        add(menu, "Fit the &head", window.gestures.fit_head, "Ctrl+9")
        add(menu, "&Actual pixels", panes.show_actual_pixels, "Ctrl+1")
        menu.addSeparator()
        inside = window.dock.toggleViewAction()
        inside.setShortcut("Ctrl+I")
        for action in (window.tools.split, inside):
            menu.addAction(action)
            self.need_photo.append(action)
        add(menu, "Hide the sampled p&laces", window.inspector.forget_point, "Esc")
        themes = menu.addMenu("&Theme")
        for scheme in SCHEMES:
            add(themes, scheme, partial(_use_scheme, scheme), always=True)


def _use_scheme(scheme: str) -> None:
    QSettings().setValue("theme", scheme)
    apply_scheme(scheme)
