"""The photo and its results side by side, zoomed and panned as one."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QHBoxLayout, QWidget

from widgets.handle_pane import HandlePane
from widgets.pane import Pane
from widgets.result_pane import ResultPane


class Panes(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.photo = HandlePane()
        self.results = [ResultPane("Result"), ResultPane("Comparison")]
        self.all: list[Pane] = [self.photo, *self.results]
        self._looking_at = QRectF(0, 0, 1, 1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for pane in self.all:
            layout.addWidget(pane, 1)
            pane.box.sigRangeChangedManually.connect(
                lambda _, pane=pane: self.look_at(pane.box.viewRect())
            )
            pane.box.sigResized.connect(lambda _, pane=pane: pane.look_at(self._looking_at))
        self.results[1].hide()

    def show_photo(self, levels: list[QImage]) -> None:
        for pane in self.all:
            pane.show_photo(levels)

    def look_at(self, rect: QRectF) -> None:
        self._looking_at = rect
        for pane in self.all:
            pane.look_at(rect)

    def fit_photo(self) -> None:
        self.look_at(self.photo.photo.boundingRect())

    def fit_part(self, rect: QRectF) -> None:
        self.look_at(rect.intersected(self.photo.photo.boundingRect()))

    def zoom_by(self, factor: float) -> None:
        seen = self.photo.box.viewRect()
        rect = QRectF(seen.topLeft(), seen.size() / factor)
        rect.moveCenter(seen.center())
        self.look_at(rect)

    def set_brush(self, radius: int) -> None:
        for pane in self.all:
            pane.set_brush(radius)

    def set_split(self, split: bool) -> None:
        for pane in self.results:
            pane.set_split(split)

    def show_original(self, original: bool) -> None:
        for pane in self.results:
            pane.show_original(original)

    def show_actual_pixels(self) -> None:
        self.zoom_by(1 / self.photo.zoom)
