"""The window's long jobs, exports and batches: ask, then run on the worker, showing progress."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QFileDialog, QMessageBox, QProgressDialog, QWidget

from app.destinations import ask_path, quality
from app.document import Document
from app.inputs import PHOTO_FILTER
from app.live import LiveView
from app.worker import Worker
from inference.core.errors import FaceturnError
from inference.editing.requests import Angles
from inference.exports import options
from inference.networks.models import SHIPPED_MODELS
from inference.pipeline.loading import load_engine
from widgets import export_dialogs
from widgets.inspector_controls import InspectorControls
from widgets.theme import plain_label

if TYPE_CHECKING:
    from inference.exports.subject import Export, Subject

_NAMED_FAILURES = 5


class Exports(QObject):
    done = Signal(str)
    failed = Signal(str)

    def __init__(
        self,
        window: QWidget,
        document: Document,
        live: LiveView,
        worker: Worker,
        inspector: InspectorControls,
    ) -> None:
        super().__init__(window)
        self._window, self._document, self._live = window, document, live
        self._worker, self._inspector = worker, inspector
        self.running: list[QProgressDialog] = []
        """Each is also its job's key."""
        worker.failed.connect(self._end)

    def export_layers(self) -> None:
        from inference.exports.layers import export_layers

        if not (path := self._ask_path("Export layers", "layers", [".png"])):
            return
        question = "Layers with this name exist already. Replace them?"
        taken = any(layer.exists() for layer in options.layer_paths(path))
        if (
            not taken
            or QMessageBox.question(self._window, "Export layers", question)
            == QMessageBox.StandardButton.Yes
        ):
            self._export(export_layers, path, self._document.states, options.layer_paths(path))

    def export_offsets(self) -> None:
        from inference.exports.offsets import export_offsets

        choices = self._inspector.choices
        if path := self._ask_path("Export offsets and gates", "offsets", options.OFFSETS_SUFFIXES):
            figure: options.MapsFigure | None = options.MapsFigure()
            if path.suffix.lower() != ".npz":
                figure = export_dialogs.ask_maps_figure(self._window, choices.view, choices.block)
            self._export(export_offsets, path, figure)

    def export_gates(self) -> None:
        from inference.exports.gates import export_gates

        title = "Export the gate plot"
        if path := self._ask_path(title, "gates", options.GATE_PLOT_SUFFIXES):
            is_table = path.suffix.lower() == ".csv"
            page = options.Page() if is_table else export_dialogs.ask_page(self._window, title)
            self._export(export_gates, path, page)

    def export_sweep(self) -> None:
        from inference.exports.sweep import export_sweep

        if path := self._ask_path("Export a sweep", "sweep", options.SWEEP_SUFFIXES):
            view, is_film = self._inspector.choices.view, path.suffix.lower() != ".png"
            reach = options.FILM_REACH if is_film else options.STRIP_REACH
            self._export(
                export_sweep, path, export_dialogs.ask_sweep(self._window, view, reach, is_film)
            )

    def export_grid(self, by_models: bool) -> None:
        from inference.exports.grid import export_grid

        def export(subject: "Subject", path: Path, page: options.Page) -> "Export":
            row = [subject.at_yaw(yaw) for yaw in options.GRID_YAWS]
            if by_models:
                models, device = [subject.engine.model, *SHIPPED_MODELS], str(subject.engine.device)
                row = [
                    replace(subject, engine=load_engine(m, device)) for m in dict.fromkeys(models)
                ]
            return export_grid([row], 1, path, page)

        if path := self._ask_path("Export a grid", "grid", options.FIGURE_SUFFIXES):
            self._export(export, path, export_dialogs.ask_page(self._window, "Export a grid"))

    def turn_others(self) -> None:
        """Give this face's pose to the largest face in each of some other photos."""
        from app.batch import Batch

        subject = self._live.subject()
        own, title = subject.scene.photo.path, "Photos to give this pose"
        names, _ = QFileDialog.getOpenFileNames(self._window, title, str(own.parent), PHOTO_FILTER)
        title = "A folder for the turned photos"
        folder = names and QFileDialog.getExistingDirectory(self._window, title, str(own.parent))
        if not folder:
            return
        edit = subject.state.edit
        batch = Batch(
            Angles.like(edit.pose), lambda: subject.engine, quality(), keeps_gaze=edit.keeps_gaze
        )
        errors: list[FaceturnError] = []

        def finished() -> None:
            summary = f"Turned {len(names) - len(errors)} of {len(names)} photos into {folder}"
            if errors:
                self.failed.emit("\n".join(map(str, [summary, *errors[:_NAMED_FAILURES]])))
            else:
                self.done.emit(summary)

        function = partial(batch.run, [Path(name) for name in names], folder, [own], errors.append)
        self._run(f"Turning {len(names)} photos", function, finished)

    def _export(
        self,
        export: Callable[["Subject", Path, Any], "Export"],
        path: Path,
        choice: object,
        outputs: Sequence[Path] = (),
    ) -> None:
        """`outputs` are the files that it writes, if that is not `path` itself."""
        if choice is not None:
            function = partial(export, self._live.subject(), path, choice)
            names = ", ".join(output.name for output in outputs or [path])
            summary = f"Exported {names} to {path.parent}"
            self._run(f"Writing {names}", function, partial(self.done.emit, summary))

    def _run(
        self,
        label: str,
        function: Callable[[], Generator[float, None, Any]],
        then: Callable[[], Any],
    ) -> None:
        dialog = QProgressDialog(self._window, minimumDuration=0, autoReset=False)
        dialog.setLabel(plain_label(label))
        dialog.canceled.connect(partial(self._end, dialog))
        dialog.setWindowTitle("faceturn")
        dialog.setWindowFlag(Qt.WindowType.Tool)
        dialog.show()
        self.running.append(dialog)

        def finished(_: object) -> None:
            self._end(dialog)
            then()

        self._worker.submit(
            dialog, function, finished, lambda done: dialog.setValue(round(99 * done))
        )

    def _end(self, key: Any) -> None:
        if key in self.running:
            self.running.remove(key)
            self._worker.cancel(key)
            key.hide()
            key.deleteLater()

    def _ask_path(self, title: str, word: str, suffixes: Iterable[str]) -> Path | None:
        source = self._live.subject().scene.photo.path
        return ask_path(self._window, source, title, word, suffixes)
