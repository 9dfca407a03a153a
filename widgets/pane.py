"""A view of the photo that zooms and pans, and that a brush can paint on."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QCursor, QImage, QPainter, QPainterPath, QPen, QPixmap
from PySide6.QtWidgets import QGraphicsPathItem, QSizePolicy, QVBoxLayout, QWidget

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from widgets.picture import Picture, crop_transform
from widgets.theme import CANVAS, INK, heading


def position_of(point: Any) -> Floats:
    return np.array([point.x(), point.y()])


class _Box(pg.ViewBox):
    """A left drag paints if there is a brush, and turns the head if it starts on it. Others pan."""

    grabbed = Signal()
    pulled = Signal(object)
    """How far from where it was grabbed, in photo pixels."""
    released = Signal()
    stroked = Signal(float, object)
    """A radius and points, in photo pixels."""

    def __init__(self) -> None:
        super().__init__(lockAspect=True, invertY=True, enableMenu=False)
        self.disableAutoRange()
        self.head = QRectF()
        self.brush_radius = 0
        self._points: list[QPointF] = []
        self._trail = QGraphicsPathItem()
        self._trail.setZValue(50)
        self.addItem(self._trail)

    def mouseClickEvent(self, event: Any) -> None:
        if self.brush_radius and event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self._points = []
            self._paint(self.mapSceneToView(event.scenePos()), finished=True)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        start, now = map(self.mapSceneToView, (event.buttonDownScenePos(), event.scenePos()))
        if event.button() != Qt.MouseButton.LeftButton or not (
            self.brush_radius or self.head.contains(start)
        ):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        if self.brush_radius:
            if event.isStart():
                self._points = [start]
            self._paint(now, event.isFinish())
            return
        if event.isStart():
            self.grabbed.emit()
        self.pulled.emit(position_of(now - start))
        if event.isFinish():
            self.released.emit()

    def _paint(self, point: QPointF, finished: bool) -> None:
        radius = self.brush_radius * self.viewRect().width() / self.width()
        if (
            finished
            or not self._points
            or (point - self._points[-1]).manhattanLength() > radius / 4
        ):
            self._points.append(point)
        path = QPainterPath()
        if not finished:
            path.addPolygon(self._points)
        pen = QPen(
            QColor(255, 255, 255, 110),
            2 * radius,
            c=Qt.PenCapStyle.RoundCap,
            j=Qt.PenJoinStyle.RoundJoin,
        )
        self._trail.setPen(pen)
        self._trail.setPath(path)
        if finished:
            self.stroked.emit(
                radius, tuple((round(p.x(), 1), round(p.y(), 1)) for p in self._points)
            )


class Pane(QWidget):
    clicked = Signal(object)
    """A point in photo space."""
    view_changed = Signal()

    def __init__(self, title: str) -> None:
        super().__init__()
        self.box = _Box()
        self.view = pg.GraphicsView()
        self.view.setCentralItem(self.box)
        self.view.setAccessibleName(title)
        self.view.setAcceptDrops(False)
        self.view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.view.setMinimumSize(180, 180)
        self.photo, self.overlay = Picture(), pg.ImageItem()
        self.overlay.setZValue(5)
        self.overlay.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.box.addItem(self.photo)
        self.box.addItem(self.overlay)
        self.title = heading(title)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.title.setStyleSheet(f"background: rgb{CANVAS}; color: rgb{INK}; padding: 6px 10px")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.title)
        layout.addWidget(self.view)
        self.view.scene().sigMouseClicked.connect(self._on_click)
        self.box.sigTransformChanged.connect(self.view_changed)

    def show_photo(self, levels: list[QImage]) -> None:
        self.photo.show_image(levels, QRectF(-0.5, -0.5, levels[0].width(), levels[0].height()))

    def show_overlay(self, colours: Pixels | None, crop: Crop, opacity: float) -> None:
        self.overlay.setVisible(colours is not None)
        if colours is not None:
            self.overlay.setImage(colours, levels=None, autoLevels=False, opacity=opacity)
            self.overlay.setTransform(crop_transform(crop, len(colours)))

    def look_at(self, rect: QRectF) -> None:
        self.box.setRange(rect, padding=0)

    def set_brush(self, radius: int) -> None:
        """In screen pixels; 0 puts the brush away."""
        self.box.brush_radius = radius
        self.view.viewport().setCursor(_ring(radius) if radius else QCursor())

    @property
    def zoom(self) -> float:
        """Screen pixels to one of the photo's."""
        return float(self.devicePixelRatioF() * self.box.width() / self.box.viewRect().width())

    def _on_click(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and not event.isAccepted():
            self.clicked.emit(position_of(self.box.mapSceneToView(event.scenePos())))


def _ring(radius: int) -> QCursor:
    picture = QPixmap(2 * radius + 4, 2 * radius + 4)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, width in (("black", 3), ("white", 1)):
            painter.setPen(QPen(QColor(colour), width))
            painter.drawEllipse(2, 2, 2 * radius, 2 * radius)
    return QCursor(picture)
