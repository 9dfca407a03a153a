"""Each block's mean gate against yaw, with a marker at the current yaw."""

import pyqtgraph as pg
from PySide6.QtCore import Qt

from inference.core.arrays import Floats
from inference.networks.inspection import BLOCK_COLOURS, GATE_YAWS
from widgets.theme import INK


class GatePlot(pg.PlotWidget):
    def __init__(self) -> None:
        super().__init__(enableMenu=False, labels={"bottom": "yaw (degrees)", "left": "mean gate"})
        self.setAccessibleName("Mean gate against yaw")
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        plot = self.getPlotItem()
        plot.setMouseEnabled(False, False)
        plot.hideButtons()
        plot.getAxis("left").enableAutoSIPrefix(False)
        plot.getAxis("bottom").setTickSpacing(30, 10)
        plot.setRange(xRange=(GATE_YAWS[0], GATE_YAWS[-1]), yRange=(0, 1), padding=0.02)
        legend = pg.LegendItem(colCount=6, verticalSpacing=-6, labelTextColor=INK)
        plot.layout.addItem(legend, 4, 0, 1, 3)
        self.curves = [plot.plot(pen=colour) for colour in BLOCK_COLOURS]
        for n, curve in enumerate(self.curves):
            legend.addItem(curve, str(n + 1))
        self.marker = plot.addLine(x=0, pen=pg.mkPen("w", style=Qt.PenStyle.DashLine))

    def show_means(self, means: Floats | None) -> None:
        """(len(GATE_YAWS), 11), or None while there is nothing to show."""
        for n, curve in enumerate(self.curves):
            curve.setData(*(((), ()) if means is None else (GATE_YAWS, means[:, n])))

    def mark(self, block: int) -> None:
        for n, (curve, colour) in enumerate(zip(self.curves, BLOCK_COLOURS, strict=True)):
            curve.setPen(pg.mkPen(colour, width=3 if n == block else 1))
