"""The panel that shows the inside of the network, and what it lays over the result."""

import cv2
import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QVBoxLayout, QWidget

from inference.core.arrays import Floats, Pixels
from inference.networks.inspection import (
    GATE_SCALE,
    NO_BLOCKS,
    PAINTED_SCALE,
    landmark_colours,
    offset_arrows,
    sampled_places,
)
from inference.networks.maps import BlockMaps, Maps
from widgets.gate_plot import GatePlot
from widgets.inspector_controls import InspectorControls, Overlay
from widgets.map_grid import MapGrid, MapView, SingleMap
from widgets.result_pane import ResultPane
from widgets.theme import plain_label

_ALL, _ONE = range(2)


def _column(*parts: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for part in parts:
        layout.addWidget(part, 1)
    return column


class Inspector(QWidget):
    hovered = Signal(str)
    needs_changed = Signal()
    """It was shown or hidden, or turned to another page."""

    def __init__(self, result: ResultPane) -> None:
        super().__init__()
        self._result = result
        self._maps: Maps | None = None
        self._point: Floats | None = None
        self.controls = InspectorControls(self)
        self.offsets, self.gates = (
            MapGrid("Offsets of all blocks", "heatmaps"),
            MapGrid("Gates of all blocks", "painted"),
        )
        self.one_offsets, self.one_gate = (
            SingleMap("Offsets of one block"),
            SingleMap("Gate of one block"),
        )
        self.plot = GatePlot()
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(_column(self.offsets, self.gates), "All blocks")
        self.tabs.addTab(_column(self.one_offsets, self.one_gate), "One block")
        self.tabs.addTab(self.plot, "Gate against yaw")
        self.no_blocks = plain_label(NO_BLOCKS)
        self.no_blocks.setWordWrap(True)
        self.no_blocks.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.tabs)
        self._pages.addWidget(self.no_blocks)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 8, 6)
        layout.setSpacing(4)
        layout.addWidget(self._pages, 1)
        for row in self.controls.rows:
            layout.addWidget(row)

        for view in self.findChildren(MapView):
            view.hovered.connect(self.hovered)
        for grid in (self.offsets, self.gates):
            grid.picked.connect(self._enlarge)
        self.controls.changed.connect(self._on_choice)
        self.tabs.currentChanged.connect(self._on_choice)
        self.tabs.currentChanged.connect(self.needs_changed)
        result.clicked.connect(self._ask_about)
        self._on_choice()

    @property
    def shows_plot(self) -> bool:
        return self.plot.isVisible()

    def show_maps(self, maps: Maps | None) -> None:
        """None, as when the panel is hidden, takes everything off the result."""
        self._maps = maps
        blocks = maps.blocks if maps else None
        if maps is not None:
            self._pages.setCurrentWidget(self.tabs if blocks else self.no_blocks)
            for row in self.controls.rows:
                row.setEnabled(blocks is not None)
        if maps is None or blocks is None:
            self._result.clear_inspection()
        else:
            self._draw_page(maps, blocks)
            self._draw_over_result(maps, blocks)

    def showEvent(self, _event: QShowEvent) -> None:
        self.needs_changed.emit()

    def hideEvent(self, _event: QHideEvent) -> None:
        self.needs_changed.emit()

    def forget_point(self) -> None:
        self._ask_about(None)

    def _draw_page(self, maps: Maps, blocks: BlockMaps) -> None:
        view, block = self.controls.choices.view, self.controls.choices.block
        if self.tabs.currentIndex() == _ALL:
            side = (2 * blocks.gates.shape[-1],) * 2
            heatmaps = cv2.resize(
                landmark_colours(maps.heatmaps[5:]), side, interpolation=cv2.INTER_AREA
            )
            painted = PAINTED_SCALE.colour(cv2.resize(maps.painted, side))
            self.offsets.show_maps(view.values(blocks), view.scale, heatmaps)
            self.gates.show_maps(blocks.gates, GATE_SCALE, painted)
        elif self.tabs.currentIndex() == _ONE:
            self.one_offsets.show_map(view.values(blocks), block, view.scale)
            self.one_gate.show_map(blocks.gates, block, GATE_SCALE)

    def _draw_over_result(self, maps: Maps, blocks: BlockMaps) -> None:
        choices = self.controls.choices
        view, block = choices.view, choices.block
        colours: Pixels | None = None
        if choices.overlay is Overlay.GATE:
            colours = GATE_SCALE.colour(blocks.gates[block])
        elif choices.overlay is Overlay.OFFSETS:
            colours = view.scale.colour(view.values(blocks)[block])
        elif choices.overlay is Overlay.PAINTED:
            tint = np.broadcast_to(PAINTED_SCALE.table[-1], (*maps.painted.shape, 3))
            colours = np.dstack([tint, (255 * maps.painted).astype(np.uint8)])
        self._result.show_overlay(colours, maps.crop, choices.opacity)
        wants_arrows = choices.overlay is Overlay.ARROWS
        self._result.show_arrows(
            offset_arrows(view.vectors(blocks)[block], maps.crop) if wants_arrows else None
        )
        places = None if self._point is None else sampled_places(blocks, maps.crop, self._point)
        self._result.show_places(self._point, places, block)

    def _enlarge(self, block: int) -> None:
        self.controls.block.setValue(block + 1)
        self.tabs.setCurrentIndex(_ONE)

    def _ask_about(self, point: Floats | None) -> None:
        self._point = point
        self.show_maps(self._maps)

    def _on_choice(self) -> None:
        for view in (self.offsets, self.gates, self.plot):
            view.mark(self.controls.choices.block)
        self.show_maps(self._maps)
