"""Working the real window with real mouse and key events."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
_PRESS, _MOVE, _RELEASE = (
    QEvent.Type.MouseButtonPress,
    QEvent.Type.MouseMove,
    QEvent.Type.MouseButtonRelease,
)


def wait_until_idle(window):
    deadline = time.monotonic() + 120
    QApplication.processEvents()
    while not window.live.settled:
        assert time.monotonic() < deadline, "the window never came to rest"
        time.sleep(0.003)
        QApplication.processEvents()


def _send(widget, kind, point, held):
    button = NO_BUTTON if kind == _MOVE else LEFT
    modifiers = Qt.KeyboardModifier.NoModifier
    event = QMouseEvent(kind, point, widget.mapToGlobal(point), button, held, modifiers)
    QApplication.sendEvent(widget, event)
    QApplication.processEvents()


def hover(widget, point):
    time.sleep(0.012)  # pyqtgraph drops moves that come faster than 100 a second.
    _send(widget, _MOVE, point, NO_BUTTON)


def drag(widget, start, end, steps=3):
    hover(widget, start)
    _send(widget, _PRESS, start, LEFT)
    for n in range(1, steps + 1):
        time.sleep(0.012)
        _send(widget, _MOVE, start + (end - start) * (n / steps), LEFT)
    _send(widget, _RELEASE, end, NO_BUTTON)


def click(widget, point):
    drag(widget, point, point, steps=0)


def on_screen(view, box, point):
    return view.viewportTransform().map(box.mapViewToScene(QPointF(*point)))


def drag_on(pane, start, end):
    """Between two points in photo space."""
    drag(pane.view.viewport(), *(on_screen(pane.view, pane.box, p) for p in (start, end)))


def click_on(pane, point):
    click(pane.view.viewport(), on_screen(pane.view, pane.box, point))


def slide(window, yaw):
    slider = window.controls.sliders["yaw"]

    def at(value):
        return QPointF(8 + (slider.width() - 16) * (value + 90) / 180, 8)

    drag(slider, at(slider.value()), at(yaw))


def press(window, key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(QApplication.focusWidget() or window, key, modifier)


def choose(window, text):
    """A menu item, by the start of its text."""
    actions = (action for menu in window.findChildren(QMenu) for action in menu.actions())
    action = next(a for a in actions if a.text().replace("&", "").startswith(text))
    assert action.isEnabled()
    action.trigger()


def handles(window):
    return np.array([[h.pos().x(), h.pos().y()] for h in window.panes.photo.handles])


def pixels_of(image):
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)


def grabbed(view):
    return np.ascontiguousarray(pixels_of(view.viewport().grab().toImage())[..., :3])


def shows_the_document(window):
    """Whether the chosen face's picture is the one that the engine gives for its work now."""
    document, live = window.document, window.live
    shown = pixels_of(window.panes.results[0].patches[document.chosen].levels[0])
    scale = live.scale_for(document.state, at_rest=True)
    frame = document.scene.render(live.engines[0], document.state, scale, live.ablation)
    return np.array_equal(shown, frame.patch.for_screen())
