"""The inspector's choices, as one value."""

from dataclasses import dataclass
from enum import StrEnum

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QHBoxLayout,
    QLabel,
    QSlider,
    QSpinBox,
    QWidget,
)

from inference.networks.inspection import DEFAULT_LIMIT, OffsetView, Quantity, Share
from inference.networks.maps import BLOCKS, NO_ABLATION, BlockAblation


class Overlay(StrEnum):
    NONE = "none"
    GATE = "gate"
    OFFSETS = "offsets"
    ARROWS = "arrows"
    PAINTED = "painted pixels"


@dataclass(frozen=True)
class Choices:
    view: OffsetView
    block: int
    overlay: Overlay
    opacity: float


def _combo(name: str, options: type[StrEnum]) -> QComboBox:
    combo = QComboBox()
    combo.addItems([option.value for option in options])
    combo.setAccessibleName(name)
    combo.setToolTip(name)
    return combo


def _row(*parts: QWidget | str) -> QWidget:
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        layout.addWidget(QLabel(part) if isinstance(part, str) else part, not isinstance(part, str))
    return row


class InspectorControls(QWidget):
    """Offers its `rows` to be laid out; it has no look of its own."""

    changed = Signal()
    switched = Signal(object)
    """`BlockAblation`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hide()
        self._switches = NO_ABLATION
        self.quantity = _combo("Which part of the mean offset", Quantity)
        self.share = _combo("Whose offsets: the guide's, the learned ones, or their total", Share)
        self.limit = QDoubleSpinBox(
            prefix="±",
            suffix=" px",
            minimum=0.1,
            maximum=32,
            singleStep=0.5,
            decimals=1,
            value=DEFAULT_LIMIT,
        )
        self.limit.setAccessibleName("Colour limit")
        self.limit.setToolTip("The colour limit, in feature pixels")
        self.block = QSpinBox(minimum=1, maximum=BLOCKS)
        self.block.setAccessibleName("Block")
        self.offsets_on, self.gate_on = QCheckBox("Offsets on"), QCheckBox("Gate on")
        self.offsets_on.setToolTip("Off, this block samples the plain 3 × 3 grid")
        self.gate_on.setToolTip("Off, this block's gate is shut and it adds nothing")
        self.overlay = _combo("What to lay over the result", Overlay)
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setRange(0, 100)
        self.opacity.setValue(60)
        self.opacity.setAccessibleName("Overlay opacity")
        self.opacity.setToolTip("Opacity")
        self.rows = (
            _row("Offsets", self.quantity, self.share, self.limit),
            _row("Block", self.block, self.offsets_on, self.gate_on),
            _row("Overlay", self.overlay, self.opacity),
        )
        for combo in (self.quantity, self.share, self.overlay):
            combo.currentIndexChanged.connect(self.changed)
        for number in (self.limit, self.block, self.opacity):
            number.valueChanged.connect(self.changed)
        self.block.valueChanged.connect(self._show_switches)
        for box in (self.offsets_on, self.gate_on):
            box.toggled.connect(self._on_switch)
        self._show_switches()

    @property
    def choices(self) -> Choices:
        view = OffsetView(
            Quantity(self.quantity.currentText()),
            Share(self.share.currentText()),
            self.limit.value(),
        )
        return Choices(
            view,
            self.block.value() - 1,
            Overlay(self.overlay.currentText()),
            self.opacity.value() / 100,
        )

    def switch_all_on(self) -> None:
        self._switches = NO_ABLATION
        self._show_switches()
        self.switched.emit(NO_ABLATION)

    def _show_switches(self) -> None:
        for box, off in (
            (self.offsets_on, self._switches.offsets_off),
            (self.gate_on, self._switches.gates_off),
        ):
            with QSignalBlocker(box):
                box.setChecked(self.choices.block not in off)

    def _on_switch(self) -> None:
        block = {self.choices.block}
        pairs = (
            (self.offsets_on, self._switches.offsets_off),
            (self.gate_on, self._switches.gates_off),
        )
        self._switches = BlockAblation(
            *(off - block if box.isChecked() else off | block for box, off in pairs)
        )
        self.switched.emit(self._switches)
