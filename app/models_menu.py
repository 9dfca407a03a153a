"""Choosing the model of a result pane."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from app.worker import Worker
from inference.networks.models import SHIPPED_MODELS
from inference.pipeline.loading import load_engine

if TYPE_CHECKING:
    from inference.layered.engine import Engine


class ModelMenu(QMenu):
    loaded = Signal(object)
    """An `Engine`, or None."""

    def __init__(
        self, title: str, parent: QWidget, worker: Worker, device: str, optional: bool
    ) -> None:
        super().__init__(title, parent)
        self._worker, self._device = worker, device
        self._model: str | None = None
        self.choices: dict[str | None, QAction] = {}
        for model in [None] * optional + list(SHIPPED_MODELS):
            self.choices[model] = self.addAction(model or "Nothing", partial(self.choose, model))
        self._from_file = self.addAction("From a file…", self._ask_for_file)
        for action in self.actions():
            action.setCheckable(True)
        # A model that fails to load leaves the tick where it was.
        self.aboutToShow.connect(self._tick)

    def choose(self, model: str | None) -> None:
        function = partial(load_engine, model, self._device) if model else lambda: None
        self._worker.submit(self, function, self._on_loaded)

    def _ask_for_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self.parentWidget(), "Open a model", filter="Models (*.safetensors)"
        )
        if name:
            self.choose(name)

    def _on_loaded(self, engine: "Engine | None") -> None:
        self._model = engine.model if engine else None
        self.loaded.emit(engine)

    def _tick(self) -> None:
        for model, action in self.choices.items():
            action.setChecked(model == self._model)
        self._from_file.setChecked(self._model is not None and self._model not in self.choices)
