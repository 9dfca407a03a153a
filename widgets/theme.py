"""The look that the views share."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QLabel

# Pictures and maps sit on one neutral grey in either theme, because colour is judged there.
CANVAS = (38, 39, 42)
INK = (205, 208, 214)
ACCENT = QColor(66, 148, 255)
SCHEMES = {
    "System": Qt.ColorScheme.Unknown,
    "Light": Qt.ColorScheme.Light,
    "Dark": Qt.ColorScheme.Dark,
}


def configure_graphs() -> None:
    pg.setConfigOptions(
        imageAxisOrder="row-major", background=CANVAS, foreground=INK, antialias=True
    )


def apply_scheme(name: str) -> None:
    """Any name but Light and Dark follows the system."""
    scheme = SCHEMES.get(name, Qt.ColorScheme.Unknown)
    QApplication.styleHints().setColorScheme(scheme)
    # Some desktops ignore that request, so a chosen scheme also gets a palette of its own.
    shades = {Qt.ColorScheme.Light: QColor(239, 239, 241), Qt.ColorScheme.Dark: QColor(54, 55, 59)}
    palette = QPalette(shades[scheme], shades[scheme]) if scheme in shades else QPalette()
    if scheme is Qt.ColorScheme.Dark:
        palette.setColor(QPalette.ColorRole.Base, QColor(*CANVAS))
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole.Text, QColor("gray"))
    for role in (QPalette.ColorRole.Highlight, QPalette.ColorRole.Accent):
        palette.setColor(role, ACCENT)
    QApplication.setPalette(palette)


def heading(text: str, scale: float = 1.0) -> QLabel:
    label = plain_label(text)
    font = label.font()
    font.setBold(True)
    font.setPointSizeF(font.pointSizeF() * scale)
    label.setFont(font)
    return label


def plain_label(text: str = "") -> QLabel:
    """A label that never reads its text, which may hold a file name, as markup."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    return label
