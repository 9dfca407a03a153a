"""The edited photo, with whatever the inspector lays over it."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage

from inference.core.arrays import Floats
from inference.networks.inspection import BLOCK_COLOURS
from widgets.pane import Pane
from widgets.picture import Picture

_ARROW_HEAD = 0.3


class ResultPane(Pane):
    def __init__(self, title: str) -> None:
        super().__init__(title)
        self.patches: dict[int, Picture] = {}
        self.divider = pg.InfiniteLine(movable=True, pen=pg.mkPen("w", width=2))
        self.divider.setCursor(Qt.CursorShape.SplitHCursor)
        self.divider.setZValue(20)
        self.divider.hide()
        self.divider.sigPositionChanged.connect(self._clip)
        self.box.addItem(self.divider)
        self._original = False
        self.arrows = pg.PlotCurveItem(pen=pg.mkPen(255, 255, 255, 220), connect="pairs")
        self.places = pg.ScatterPlotItem(pen=pg.mkPen(0, 0, 0, 200))
        self._asked = pg.ScatterPlotItem(
            symbol="+", size=16, pen=pg.mkPen("k"), brush=pg.mkBrush("w")
        )
        self._brushes = [pg.mkBrush(colour) for colour in BLOCK_COLOURS]
        for depth, item in enumerate((self.arrows, self.places, self._asked)):
            item.setZValue(10 + depth)
            item.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
            self.box.addItem(item)

    def keep_patches(self, count: int) -> None:
        for face in [face for face in self.patches if face >= count]:
            self.box.removeItem(self.patches.pop(face))

    def show_patch(self, face: int, image: QImage, rect: QRectF, face_height: float) -> None:
        if face not in self.patches:
            self.patches[face] = Picture()
            self.box.addItem(self.patches[face])
            self._clip()
        # Larger faces lie on top, as they do in a saved photo.
        self.patches[face].setZValue(2 - 1 / (1 + face_height))
        self.patches[face].show_image([image], rect)

    def show_original(self, original: bool) -> None:
        self._original = original
        self._clip()

    def set_split(self, split: bool) -> None:
        """The original to the left of a divider, and the result to its right."""
        self.divider.setVisible(split)
        self.divider.setValue(self.box.viewRect().center().x())
        self._clip()

    def _clip(self) -> None:
        for patch in self.patches.values():
            patch.setVisible(not self._original)
            patch.clip_left(self.divider.value() if self.divider.isVisible() else -math.inf)

    def clear_inspection(self) -> None:
        for item in (self.overlay, self.arrows, self.places, self._asked):
            item.hide()

    def show_arrows(self, arrows: Floats | None) -> None:
        """(N, 2, 2): each arrow's tail and tip, in photo space."""
        self.arrows.setVisible(arrows is not None)
        if arrows is not None:
            tail, tip = (arrows @ [1, 1j]).T
            length = np.abs(tail - tip) + 1e-9
            back = (tail - tip) / length * np.minimum(_ARROW_HEAD * length, 6 / self.zoom)
            ends = np.stack(
                [tail, tip, tip + back * (1 + 0.5j), tip, tip + back * (1 - 0.5j), tip], axis=1
            )
            self.arrows.setData(ends.real.ravel(), ends.imag.ravel())

    def show_places(self, point: Floats | None, places: Floats | None, block: int) -> None:
        """`places` (11, 9, 2), sampled for `point`. The chosen block's are drawn large, on top."""
        self.places.setVisible(places is not None)
        self._asked.setVisible(places is not None)
        if places is not None:
            order = np.repeat(
                [n for n in range(len(places)) if n != block] + [block], places.shape[1]
            )
            self.places.setData(
                pos=places[order[:: places.shape[1]]].reshape(-1, 2),
                brush=[self._brushes[n] for n in order],
                size=np.where(order == block, 10, 5),
            )
            self._asked.setData(pos=[point])
