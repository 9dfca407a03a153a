"""Small forms that ask for an export's options."""

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QSpinBox,
    QWidget,
)

from inference.exports.options import MapsFigure, Page, Show, Sweep
from inference.networks.inspection import OffsetView


class _Form(QDialog):
    def __init__(self, parent: QWidget, title: str, rows: dict[str, QWidget]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        layout = QFormLayout(self)
        for label, widget in rows.items():
            layout.addRow(label, widget)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout.addRow(buttons)

    def ask(self) -> bool:
        accepted = self.exec() == QDialog.DialogCode.Accepted
        self.deleteLater()
        return accepted


def _number(low: int, high: int, value: int, unit: str) -> QSpinBox:
    return QSpinBox(minimum=low, maximum=high, value=value, suffix=unit)


def ask_page(parent: QWidget, title: str, first: dict[str, QWidget] | None = None) -> Page | None:
    usual = Page()
    width, font = (
        _number(40, 600, round(usual.width_mm), " mm"),
        _number(3, 30, round(usual.font_size), " pt"),
    )
    accepted = _Form(parent, title, {**(first or {}), "Width": width, "Font size": font}).ask()
    return Page(width.value(), font.value()) if accepted else None


def ask_maps_figure(parent: QWidget, view: OffsetView, block: int) -> MapsFigure | None:
    """The offsets are drawn as the inspector has them."""
    show, blocks = QComboBox(), QComboBox()
    show.addItems([option.value for option in Show])
    blocks.addItems(["all", f"block {block + 1}"])
    page = ask_page(parent, "Export offsets and gates", {"Show": show, "Blocks": blocks})
    chosen = block if blocks.currentIndex() else None
    return MapsFigure(Show(show.currentText()), view, chosen, page) if page else None


def ask_sweep(parent: QWidget, view: OffsetView, reach: int, is_film: bool) -> Sweep | None:
    usual = Sweep()
    angle, size = _number(1, 90, reach, "°"), _number(64, 2048, usual.size, " px")
    frames, maps = (
        _number(4, 600, usual.frames, ""),
        QCheckBox("Offsets and gates beside the picture"),
    )
    rows: dict[str, QWidget] = {
        "Each way": angle,
        "Size": size,
        **({"Frames": frames} if is_film else {}),
        "": maps,
    }
    if not _Form(parent, "Export a sweep", rows).ask():
        return None
    return Sweep(angle.value(), frames.value(), size.value(), view if maps.isChecked() else None)
