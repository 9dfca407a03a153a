"""The photo with its five draggable handles, and a box on each face that can be picked."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from inference.core.arrays import Floats
from inference.core.crop import Crop
from inference.core.face import LANDMARK_NAMES, NOSE
from inference.networks.inspection import LANDMARK_COLOURS
from widgets.pane import Pane, position_of
from widgets.theme import ACCENT

_HIDDEN_OPACITY = 0.35


class _Handle(pg.TargetItem):
    """It reports where it is pulled to. It moves only when it is told its landmark's place."""

    pulled = Signal(object)
    released = Signal()

    def __init__(self, name: str, colour: tuple[int, int, int]) -> None:
        rim = pg.mkPen(20, 20, 20, width=1.5)
        super().__init__(
            size=13,
            symbol="o",
            pen=rim,
            brush=colour,
            hoverPen=pg.mkPen("w", width=2),
            hoverBrush=colour,
        )
        self.setToolTip("Drag to turn the head" if name == "nose" else f"Drag to move the {name}")
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        self._grip = np.zeros(2)

    def mouseDragEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        event.accept()
        to_photo = self.getViewBox().mapSceneToView
        if event.isStart():
            self._grip = position_of(self.pos()) - position_of(to_photo(event.buttonDownScenePos()))
        self.pulled.emit(position_of(to_photo(event.scenePos())) + self._grip)
        if event.isFinish():
            self.released.emit()


class HandlePane(Pane):
    dragged = Signal(int, object)
    """A landmark's index, and a point in photo space."""
    released = Signal()

    def __init__(self) -> None:
        super().__init__("Photo")
        # A nudge of a pixel or two must count as a drag.
        self.view.scene().setMoveDistance(1)
        self._boxes = pg.PlotCurveItem(pen=pg.mkPen(ACCENT, width=2), connect="finite")
        self._boxed: Sequence[tuple[float, float, float, float]] = []
        self._leads = pg.PlotCurveItem(pen=pg.mkPen(255, 255, 255, 150), connect="pairs")
        self.handles = [
            _Handle(*pair) for pair in zip(LANDMARK_NAMES, LANDMARK_COLOURS, strict=True)
        ]
        for item in (self._boxes, self._leads, *self.handles):
            item.setZValue(8)
            self.box.addItem(item)
        self.handles[NOSE].setZValue(10)
        for n, handle in enumerate(self.handles):
            handle.pulled.connect(lambda point, n=n: self.dragged.emit(n, point))
            handle.released.connect(self.released)

    def show_landmarks(self, source: Floats, target: Floats, hidden: Sequence[bool]) -> None:
        self._leads.setData(*np.stack([source, target], axis=1).reshape(-1, 2).T)
        for handle, point, is_hidden in zip(self.handles, target, hidden, strict=True):
            handle.setPos(*point)
            handle.setOpacity(_HIDDEN_OPACITY if is_hidden else 1)

    def show_other_faces(self, boxes: Sequence[tuple[float, float, float, float]]) -> None:
        # This is called at every frame, and new data repaints the pane.
        if boxes == self._boxed:
            return
        self._boxed = boxes
        corners = [
            [(a, b), (c, b), (c, d), (a, d), (a, b), (np.nan, np.nan)] for a, b, c, d in boxes
        ]
        self._boxes.setData(*np.array(corners).reshape(-1, 2).T)

    def show_mask(self, mask: Floats, crop: Crop) -> None:
        """What turns, for as long as there is a brush to correct it with."""
        tint = np.broadcast_to(
            np.array([ACCENT.red(), ACCENT.green(), ACCENT.blue()], np.uint8), (*mask.shape, 3)
        )
        self.show_overlay(np.dstack([tint, (255 * mask).astype(np.uint8)]), crop, 0.45)
        self.overlay.setVisible(self.box.brush_radius > 0)

    def set_brush(self, radius: int) -> None:
        super().set_brush(radius)
        self.overlay.setVisible(radius > 0)
        for item in (self._leads, *self.handles):
            item.setVisible(radius == 0)
