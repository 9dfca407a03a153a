"""Maps of the blocks under one colour bar: all eleven in a grid, or one enlarged."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QGraphicsItem, QGraphicsRectItem, QGraphicsSimpleTextItem

from inference.core.arrays import Floats, Pixels
from inference.networks.inspection import GRID_COLUMNS, GRID_ROWS, Scale, mosaic
from inference.networks.maps import BLOCKS
from widgets.theme import ACCENT, CANVAS, INK

# The gap between tiles, as a share of a tile.
_GAP = 1 / 16
_PITCH = 1 + _GAP


class MapView(pg.GraphicsLayoutWidget):
    """An image beside a colour bar. Lengths in its view box are tiles."""

    hovered = Signal(str)

    def __init__(self, name: str, extent: QRectF) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.ci.setContentsMargins(6, 4, 2, 6)
        self.ci.setSpacing(2)
        self.title = self.addLabel(row=0, col=0, colspan=2, justify="left")
        self.box = self.addViewBox(
            1, 0, lockAspect=True, invertY=True, enableMouse=False, enableMenu=False
        )
        self.box.setRange(extent, padding=0)
        self.image = pg.ImageItem()
        self.box.addItem(self.image)
        self.bar = pg.ColorBarItem(interactive=False, width=10, colorMapMenu=False)
        self.bar.axis.setWidth(34)
        self.addItem(self.bar, 1, 1)
        self._extent = extent
        self._scale: Scale | None = None
        self._values: Floats | None = None
        self.scene().sigMouseMoved.connect(self._on_hover)

    def _show(self, colours: Pixels, values: Floats, scale: Scale, title: str) -> None:
        self._values = values
        self.image.setImage(colours, levels=None, autoLevels=False)
        self.image.setRect(self._extent)
        if scale != self._scale:
            self._scale = scale
            self.bar.setColorMap(pg.ColorMap(None, scale.table))
            self.bar.setLevels((scale.low, scale.high))
        if title != self.title.text:
            self.title.setText(title)

    def _locate(self, point: QPointF) -> tuple[int, float, float] | None:
        """The block under a point of the view box, and the place within its tile."""
        raise NotImplementedError

    def _on_hover(self, scene_point: QPointF) -> None:
        found = self._locate(self.box.mapSceneToView(scene_point))
        if found is None or self._values is None or self._scale is None:
            self.hovered.emit("")
            return
        block, size = found[0], self._values.shape[-1]
        x, y = (int(share * size) for share in found[1:])
        reading = f"{self._scale.label} = {self._values[block, y, x]:.3f}"
        self.hovered.emit(f"Block {block + 1}, feature ({x}, {y}): {reading}")


class MapGrid(MapView):
    picked = Signal(int)

    def __init__(self, name: str, twelfth: str) -> None:
        """The last tile has no block, so it shows something else, which `twelfth` names."""
        super().__init__(name, QRectF(0, 0, GRID_COLUMNS * _PITCH, GRID_ROWS * _PITCH))
        self._frame = QGraphicsRectItem(0, 0, 1, 1)
        self._frame.setPen(pg.mkPen(ACCENT, width=2))
        self.box.addItem(self._frame)
        for n, text in enumerate([*map(str, range(1, BLOCKS + 1)), twelfth]):
            self.box.addItem(_tag(text, self._corner(n)))
        self.scene().sigMouseClicked.connect(self._on_click)

    def show_maps(self, values: Floats, scale: Scale, twelfth: Pixels) -> None:
        """values: (11, H, W). twelfth: a picture whose side is a multiple of theirs."""
        size = values.shape[-1]
        repeat = len(twelfth) // size
        tiles = scale.colour(values).repeat(repeat, 1).repeat(repeat, 2)
        sheet = mosaic([*tiles, twelfth], round(len(twelfth) * _GAP), CANVAS)
        self._show(sheet, values, scale, scale.label[0].upper() + scale.label[1:])

    def mark(self, block: int) -> None:
        self._frame.setPos(self._corner(block))

    def centre_of(self, block: int) -> QPointF:
        return self._corner(block) + QPointF(0.5, 0.5)

    @staticmethod
    def _corner(tile: int) -> QPointF:
        return QPointF(tile % GRID_COLUMNS * _PITCH, tile // GRID_COLUMNS * _PITCH + _GAP)

    def _locate(self, point: QPointF) -> tuple[int, float, float] | None:
        (column, x), (row, y) = divmod(point.x(), _PITCH), divmod(point.y() - _GAP, _PITCH)
        block = int(row * GRID_COLUMNS + column)
        inside = 0 <= column < GRID_COLUMNS and 0 <= block < BLOCKS and x < 1 and y < 1
        return (block, x, y) if inside else None

    def _on_click(self, event: Any) -> None:
        if found := self._locate(self.box.mapSceneToView(event.scenePos())):
            self.picked.emit(found[0])


class SingleMap(MapView):
    def __init__(self, name: str) -> None:
        super().__init__(name, QRectF(0, 0, 1, 1))
        self._block = 0

    def show_map(self, values: Floats, block: int, scale: Scale) -> None:
        """values: (11, H, W)."""
        self._block = block
        self._show(scale.colour(values[block]), values, scale, f"Block {block + 1}: {scale.label}")

    def _locate(self, point: QPointF) -> tuple[int, float, float] | None:
        x, y = point.x(), point.y()
        return (self._block, x, y) if 0 <= x < 1 and 0 <= y < 1 else None


def _tag(text: str, corner: QPointF) -> QGraphicsItem:
    label = QGraphicsSimpleTextItem(text)
    font = label.font()
    font.setPointSizeF(0.8 * font.pointSizeF())
    label.setFont(font)
    label.setBrush(pg.mkBrush(INK))
    plate = QGraphicsRectItem(label.boundingRect().adjusted(0, 0, 5, 0))
    plate.setBrush(pg.mkBrush(*CANVAS, 200))
    plate.setPen(Qt.PenStyle.NoPen)
    plate.setFlag(QGraphicsItem.GraphicsItemFlag.ItemIgnoresTransformations)
    plate.setPos(corner)
    label.setParentItem(plate)
    label.setPos(2, 0)
    return plate
