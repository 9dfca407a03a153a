"""Random actions with no pause between them. FACETURN_STRESS sets how many."""

import os
import random

import numpy as np
import psutil
from PySide6.QtCore import Qt

from inference.networks.models import SHIPPED_MODELS
from tests import photos
from tests.app import driving as d

ACTIONS = int(os.environ.get("FACETURN_STRESS", 150))


def test_no_crash_and_no_stale_frame(new_window, portrait, tmp_path, answers, capfd):
    chance = random.Random(0)
    files = [portrait, photos.written(tmp_path / "two.png", photos.group()), tmp_path / "gone.png"]
    window = new_window(portrait)

    def drag_a_handle():
        start = chance.choice(d.handles(window))
        d.drag_on(window.panes.photo, start, start + np.array([chance.gauss(0, 20) for _ in "xy"]))

    def export():
        answers.file = tmp_path / "exports" / "turn.gif"
        d.choose(window, "Sweep")

    def step_history():
        window.document.step_history(chance.choice([-1, -1, 1]))

    actions = {
        lambda: d.slide(window, chance.uniform(-90, 90)): 16,
        drag_a_handle: 20,
        lambda: window.gestures.nudge(chance.uniform(-9, 9), chance.uniform(-9, 9)): 20,
        step_history: 20,
        lambda: window.tools.choose(chance.choice(list(window.tools.choices))): 4,
        window.gestures.next_face: 4,
        lambda: window.inputs.open(chance.choice(files)): 2,
        lambda: window.model_menus[0].choose(chance.choice(SHIPPED_MODELS)): 2,
        lambda: window.model_menus[1].choose(chance.choice([None, None, "gdface"])): 1,
        lambda: window.dock.setVisible(chance.random() < 0.7): 2,
        lambda: window.inspector.controls.gate_on.toggle(): 2,
        lambda: window.inspector.controls.overlay.setCurrentIndex(chance.randrange(5)): 2,
        lambda: window.panes.zoom_by(chance.uniform(0.8, 1.25)): 2,
        lambda: d.press(window, Qt.Key.Key_V): 1,
        window.gestures.add_face: 0.5,
        export: 0.2,
    }
    for n in range(1, ACTIONS + 1):
        chance.choices(list(actions), list(actions.values()))[0]()
        if n % 50 == 0:
            d.wait_until_idle(window)
            assert d.shows_the_document(window)
        if n % 1000 == 0:
            with capfd.disabled():
                print(n, "actions:", psutil.Process().memory_info().rss >> 20, "MB")

    export()
    window.shut_down()
    assert not list(tmp_path.glob("exports/.*"))
    assert "Traceback" not in capfd.readouterr().err
