"""A line across the top of the window that reports a problem without stopping the work."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton, QSizePolicy

from widgets.theme import plain_label


class Notice(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self._remedy: Callable[[], object] | None = None
        self._on_dismiss: Callable[[], object] | None = None
        self.label = plain_label()
        self.label.setWordWrap(True)
        self.label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label.setAccessibleName("Notice")
        self.button, self._dismiss = QPushButton(), QPushButton("Dismiss")
        self.button.clicked.connect(lambda: self._answer(self._remedy))
        self._dismiss.clicked.connect(lambda: self._answer(self._on_dismiss))
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 6, 6)
        layout.addWidget(self.label, 1)
        layout.addWidget(self.button)
        layout.addWidget(self._dismiss)
        self.hide()

    def report(
        self,
        sentence: str,
        offer: tuple[str, Callable[[], object]] | None = None,
        on_dismiss: Callable[[], object] | None = None,
    ) -> None:
        """`offer` is a button's text, and what it does."""
        colour = "#28507f" if offer else "#8f2b2b"
        self.setStyleSheet(f"QFrame {{ background: {colour} }} QLabel {{ color: white }}")
        self.label.setText(sentence)
        self._on_dismiss = on_dismiss
        self._dismiss.setText("Discard" if on_dismiss else "Dismiss")
        text, self._remedy = offer or ("", None)
        self.button.setText(text)
        self.button.setVisible(offer is not None)
        self.show()

    def _answer(self, action: Callable[[], object] | None) -> None:
        self.hide()
        if action:
            action()
