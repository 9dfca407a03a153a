"""Time the real window: its start, opening, a drag with and without the maps, and saving.

python scripts/time_window.py PHOTO...
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median, quantiles
from typing import TYPE_CHECKING

from app.launch import run_editor
from app.process import tune_process

if TYPE_CHECKING:
    from app.window import MainWindow

_BEGAN = time.perf_counter()
_YAWS = [*range(-40, 41, 4)]
_ROUNDS = 3


def seconds_until(act: Callable[[], object], done: Callable[[], object]) -> float:
    """From an action until it is done and the window has painted the outcome."""
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    began = time.perf_counter()
    act()
    while not done():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    # The scene reports its change in one pass, and the view paints it in the next.
    QApplication.processEvents()
    QApplication.processEvents()
    return time.perf_counter() - began


def measure(window: "MainWindow", photos: list[Path]) -> None:
    import psutil

    print(f"window: {time.perf_counter() - _BEGAN:.2f} s")
    shown: list[object] = []
    window.live.shown.connect(lambda frame: shown.__setitem__(slice(None), [frame.request.state]))
    slider, document = window.controls.sliders["yaw"], window.document

    def frame_after(act: Callable[[], object]) -> float:
        shown.clear()
        return seconds_until(act, lambda: shown and shown[0] == document.state)

    def rest() -> None:
        seconds_until(lambda: None, lambda: window.live.settled)

    frame_after(lambda: None)
    print(f"first frame: {time.perf_counter() - _BEGAN:.2f} s")
    for photo in photos:
        document.mark_saved(document.states)
        rest()
        print(f"{photo.name}: open {frame_after(lambda: window.inputs.open(photo)):.2f} s")  # noqa: B023
        times: dict[bool, list[float]] = {True: [], False: []}
        for maps in [True, False] * _ROUNDS:
            window.dock.setVisible(maps)
            # The same picture either way, so that only the maps differ.
            window.panes.setFixedWidth(930)
            rest()
            slider.setSliderDown(True)
            times[maps] += [1000 * frame_after(lambda: slider.setValue(yaw)) for yaw in _YAWS]  # noqa: B023
            slider.setSliderDown(False)
        for maps, frames in times.items():
            slow = quantiles(frames, n=20)[-1]
            print(f"  frame, maps {maps}: {median(frames):.1f} ms (95%: {slow:.1f})")
        rest()
        with tempfile.TemporaryDirectory() as folder:
            subject, began = window.live.subject(), time.perf_counter()
            subject.scene.save(subject.engine, document.states, Path(folder) / "turned.jpg")
            print(f"  save: {time.perf_counter() - began:.2f} s")
        print(f"  memory: {psutil.Process().memory_info().rss / 1e9:.2f} GB")
    window.shut_down()


if __name__ == "__main__":
    tune_process()
    paths = [Path(name) for name in sys.argv[1:]]
    run_editor(paths[0], "default", "auto", lambda window: measure(window, paths))
