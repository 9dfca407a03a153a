"""A photo, or a part of one, as a graphics item that stays smooth at any zoom."""

import math
from typing import Any

import cv2
import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColorSpace, QImage, QPainter, QTransform

from inference.core.arrays import Pixels
from inference.core.crop import Crop

_SRGB = QColorSpace(QColorSpace.NamedColorSpace.SRgb)


def screen_image(pixels: Pixels, profile: bytes | None = None) -> QImage:
    """8-bit RGB or RGBA as an sRGB image that paints quickly. Safe on any thread."""
    height, width, channels = pixels.shape
    if channels == 3:
        # Qt's own conversion would hold the interpreter, for long on a large photo.
        image = QImage(width, height, QImage.Format.Format_RGB32)
        own = np.frombuffer(image.bits(), np.uint8).reshape(height, width, 4)
        cv2.cvtColor(pixels, cv2.COLOR_RGB2BGRA, own)
    else:
        pixels = np.ascontiguousarray(pixels)
        image = QImage(pixels.data, width, height, QImage.Format.Format_RGBA8888)
        image = image.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    space = QColorSpace.fromIccProfile(profile) if profile else _SRGB
    if space.isValid() and space != _SRGB and space.colorModel() == QColorSpace.ColorModel.Rgb:
        image.setColorSpace(space)
        image.convertToColorSpace(_SRGB)
    return image


def region_rect(region: tuple[slice, slice]) -> QRectF:
    """In photo space, where a pixel's centre has whole coordinates."""
    rows, columns = region
    return QRectF(
        columns.start - 0.5, rows.start - 0.5, columns.stop - columns.start, rows.stop - rows.start
    )


def crop_transform(crop: Crop, size: int) -> QTransform:
    """From the corner-based coordinates of a `size` px image over a crop, to photo space."""
    return QTransform(*(crop.unit_matrix / [size, size, 1]).T.ravel())


class Picture(pg.GraphicsObject):
    """Holds halved copies of its image, so that a large one is averaged and not aliased."""

    def __init__(self) -> None:
        super().__init__()
        self.levels: list[QImage] = []
        self._rect = QRectF()
        self._left = -math.inf

    def show_image(self, levels: list[QImage], rect: QRectF) -> None:
        if rect != self._rect:
            self.prepareGeometryChange()
        self.levels, self._rect = levels, rect
        self.update()

    def clip_left(self, x: float) -> None:
        self._left = x
        self.update()

    def boundingRect(self) -> QRectF:
        return self._rect

    def paint(self, painter: QPainter, *_: Any) -> None:
        if not self.levels:
            return
        zoom = math.sqrt(abs(painter.deviceTransform().determinant()))
        wanted = zoom * self._rect.width()
        image = next(
            (level for level in reversed(self.levels) if level.width() >= 0.9 * wanted),
            self.levels[0],
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, zoom < 6)
        if self._left > self._rect.left():
            cut = min(self._left - self._rect.left(), self._rect.width())
            painter.setClipRect(self._rect.adjusted(cut, 0, 0, 0), Qt.ClipOperation.IntersectClip)
        painter.drawImage(self._rect, image)


def halvings(image: QImage) -> list[QImage]:
    levels = [image]
    while min(levels[-1].width(), levels[-1].height()) > 200:
        levels.append(
            levels[-1].scaledToWidth(
                levels[-1].width() // 2, Qt.TransformationMode.SmoothTransformation
            )
        )
    return levels
