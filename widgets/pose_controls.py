"""A slider and a number field for each angle."""

from dataclasses import replace

from PySide6.QtCore import QRectF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QDoubleSpinBox,
    QGridLayout,
    QLabel,
    QPushButton,
    QSlider,
    QStyle,
    QWidget,
)

from inference.core.pose import MAX_PITCH, MAX_ROLL_CHANGE, MAX_YAW, Pose


class _Slider(QSlider):
    """A click on the groove puts the knob there, on every platform."""

    marked: tuple[float, float] | None = None

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.marked:
            knob = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
            span = (self.width() - knob) / (self.maximum() - self.minimum())
            left, right = (knob / 2 + span * (end - self.minimum()) for end in self.marked)
            with QPainter(self) as painter:
                painter.fillRect(
                    QRectF(left, self.height() - 4, right - left, 4), QColor(46, 170, 110)
                )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        knob = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
        at, span = round(event.position().x() - knob / 2), self.width() - knob
        now = QStyle.sliderPositionFromValue(self.minimum(), self.maximum(), self.value(), span)
        if event.button() == Qt.MouseButton.LeftButton and abs(at - now) > knob / 2:
            self.setSliderDown(True)
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), at, span))
        super().mousePressEvent(event)


class PoseControls(QWidget):
    changed = Signal(object)
    """A `Pose`."""
    finished = Signal()
    """The gesture that was changing it is over."""

    def __init__(self) -> None:
        super().__init__()
        self._pose = Pose()
        self._ranges: dict[str, tuple[float, float]] = {}
        self.sliders: dict[str, _Slider] = {}
        self.fields: dict[str, QDoubleSpinBox] = {}
        layout = QGridLayout(self)
        layout.setContentsMargins(12, 8, 12, 6)
        layout.setVerticalSpacing(4)
        for row, name in enumerate(("yaw", "pitch", "roll")):
            slider = self.sliders[name] = _Slider(Qt.Orientation.Horizontal)
            slider.setPageStep(10)
            slider.setTickInterval(15)
            slider.setTickPosition(QSlider.TickPosition.TicksBelow)
            slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            slider.setAccessibleName(f"{name} slider")
            slider.valueChanged.connect(lambda value, name=name: self._set(name, value))
            slider.sliderReleased.connect(self.finished)
            field = self.fields[name] = QDoubleSpinBox(suffix="°", decimals=1)
            field.setKeyboardTracking(False)
            field.setAlignment(Qt.AlignmentFlag.AlignRight)
            field.setMinimumWidth(76)
            field.setAccessibleName(f"{name} in degrees")
            field.valueChanged.connect(lambda value, name=name: self._set(name, value))
            # Enter hands the arrow keys back to the head.
            field.lineEdit().returnPressed.connect(field.clearFocus)
            label = QLabel(f"&{name.capitalize()}")
            label.setBuddy(field)
            for column, widget in enumerate((label, slider, field)):
                layout.addWidget(widget, row, column)
        self.front, self.reset = QPushButton("Face front"), QPushButton("Reset")
        layout.addWidget(self.front, 0, 3)
        layout.addWidget(self.reset, 1, 3)
        self.gaze = QCheckBox("Keep gaze")
        self.gaze.setToolTip("The eyes go on looking where they did while the head turns (G)")
        self.gaze.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        layout.addWidget(self.gaze, 2, 3)
        self.show_pose(Pose(), Pose())

    def show_pose(self, pose: Pose, own: Pose) -> None:
        """`own` is the photo's pose, around which the roll may range."""
        self._pose = pose
        pitch = max(MAX_PITCH, abs(own.pitch))
        ranges = {
            "yaw": (-MAX_YAW, MAX_YAW),
            "pitch": (-pitch, pitch),
            "roll": (own.roll - MAX_ROLL_CHANGE, own.roll + MAX_ROLL_CHANGE),
        }
        for name, (low, high) in ranges.items():
            slider, field = self.sliders[name], self.fields[name]
            with QSignalBlocker(slider), QSignalBlocker(field):
                # Even the same range lays the window out again, and the same value repaints.
                if self._ranges.get(name) != (low, high):
                    slider.setRange(round(low), round(high))
                    field.setRange(low, high)
                slider.setValue(round(getattr(pose, name)))
                if field.value() != round(getattr(pose, name), 1) or field.hasFocus():
                    field.setValue(getattr(pose, name))
        self._ranges = ranges

    def mark_yaws(self, low: float, high: float) -> None:
        slider = self.sliders["yaw"]
        slider.marked = low, high
        slider.setToolTip(
            f"This photo turns well from {low:.0f}° to {high:.0f}°, along the green line"
        )
        slider.update()

    def _set(self, name: str, value: float) -> None:
        self.changed.emit(replace(self._pose, **{name: float(value)}))
        if not self.sliders[name].isSliderDown():
            self.finished.emit()
