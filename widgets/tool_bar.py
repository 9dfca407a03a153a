"""Which tool the left button is, on the photo."""

from enum import StrEnum

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import QLabel, QSlider, QToolBar, QWidget

from inference.editing.strokes import Brush


class Tool(StrEnum):
    HANDLES = "Handles"
    POINTS = "Source points"
    TURN = "Turns"
    STAY = "Stays"
    RESTORE = "Original"

    @property
    def brush(self) -> Brush | None:
        return Brush.__members__.get(self.name)


HINTS = {
    Tool.HANDLES: "Drag the nose to turn, an eye or lip corner to move it",
    Tool.POINTS: "Drag the points onto the eyes, nose and lip corners",
    Tool.TURN: "Paint what should turn with the head",
    Tool.STAY: "Paint what should keep its place",
    Tool.RESTORE: "Paint where the original should come back",
}


class ToolBar(QToolBar):
    tool_changed = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__("Tools", parent)
        self.setObjectName("tools")
        self.setMovable(False)
        self.setStyleSheet(
            "QToolButton { padding: 4px 6px; border-radius: 4px }"
            "QToolButton:hover { background: palette(mid) }"
            "QToolButton:checked { background: palette(highlight); color: white }"
        )
        self.toggleViewAction().setVisible(False)
        self.tool = Tool.HANDLES
        self.choices: dict[Tool, QAction] = {}
        group = QActionGroup(self)
        for tool, key in zip(Tool, "HPTSO", strict=True):
            if tool is Tool.TURN:
                self.addSeparator()
                self.addWidget(QLabel(" Brush: "))
            action = self.choices[tool] = group.addAction(tool.value)
            action.setCheckable(True)
            action.setShortcut(key)
            action.setToolTip(f"{HINTS[tool]} ({key})")
            action.triggered.connect(lambda _=False, tool=tool: self.choose(tool))
            self.addAction(action)
        self.brush_size = QSlider(Qt.Orientation.Horizontal)
        self.brush_size.setRange(3, 80)
        self.brush_size.setValue(14)
        self.brush_size.setFixedWidth(110)
        self.brush_size.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.brush_size.setAccessibleName("Brush size")
        self.brush_size.setToolTip("Brush size")
        self.addWidget(self.brush_size)
        self.addSeparator()
        self.split = self.addAction("Split view")
        self.split.setCheckable(True)
        self.split.setShortcut("V")
        self.split.setToolTip("Before and after, side by side (V). Hold B to see the original.")
        self.choose(Tool.HANDLES)

    def choose(self, tool: Tool) -> None:
        self.tool = tool
        self.choices[tool].setChecked(True)
        self.brush_size.setEnabled(tool.brush is not None)
        self.tool_changed.emit(tool)
