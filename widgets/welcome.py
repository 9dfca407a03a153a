"""What the window shows before it has a photo."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from widgets.theme import heading, plain_label


class Welcome(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.open, self.sample = QPushButton("Open a photo…"), QPushButton("Try the sample")
        buttons = QHBoxLayout()
        buttons.addStretch()
        for button in (self.open, self.sample):
            button.setMinimumSize(170, 40)
            buttons.addWidget(button)
        buttons.addStretch()
        layout = QVBoxLayout(self)
        layout.setSpacing(14)
        layout.addStretch(2)
        for label in (
            heading("Drop a portrait here", 2.2),
            plain_label("Then drag the slider or a handle, and the head turns."),
        ):
            layout.addWidget(label, alignment=Qt.AlignmentFlag.AlignHCenter)
        layout.addSpacing(10)
        layout.addLayout(buttons)
        layout.addStretch(3)
        layout.addWidget(
            plain_label("Your photos never leave this computer."),
            alignment=Qt.AlignmentFlag.AlignHCenter,
        )
