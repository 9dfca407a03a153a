"""What a run leaves for people to read: its log, its loss curves and its contact sheets."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from inference.core.arrays import Floats
from inference.core.pixels import convert_to_uint8
from inference.io.files import atomic_write

_SHEET_COLUMNS, _SHEET_STRIPS = 2, 16


class Journal:
    def __init__(self, out: Path, step: int) -> None:
        """Entries after `step` belong to work that a crash lost, and are dropped."""
        self._out = out
        self._log = out / "log.jsonl"
        lines = self._log.read_text(encoding="utf-8").splitlines() if self._log.exists() else []
        self._entries = [entry for entry in map(json.loads, lines) if entry["step"] <= step]
        self._losses: dict[str, list[float]] = defaultdict(list)

    def note(self, losses: dict[str, float]) -> None:
        for name, value in losses.items():
            self._losses[name].append(value)

    def write(self, step: int) -> None:
        """Log the mean of each loss since the last entry."""
        means = {name: round(float(np.mean(values)), 5) for name, values in self._losses.items()}
        self._entries.append({"step": step} | means)
        self._losses.clear()
        with atomic_write(self._log) as temporary:
            temporary.write_text(
                "".join(f"{json.dumps(e)}\n" for e in self._entries), encoding="utf-8"
            )

    def draw_curves(self) -> None:
        names = list(
            dict.fromkeys(name for entry in self._entries for name in entry if name != "step")
        )
        figure = Figure(figsize=(7, 1.5 * len(names)), layout="constrained")
        plots = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0]
        for plot, name in zip(plots, names, strict=True):
            points = np.array(
                [(entry["step"], entry[name]) for entry in self._entries if name in entry]
            )
            plot.plot(*points.T, marker=".")
            plot.set_title(name, loc="left", fontsize=10)
        plots[-1].set_xlabel("step")
        with atomic_write(self._out / "losses.png") as temporary:
            figure.savefig(temporary)

    def draw_sheet(self, step: int, strips: list[Floats]) -> None:
        strips = strips[:_SHEET_STRIPS]
        strips += [np.zeros_like(strips[0])] * (-len(strips) % _SHEET_COLUMNS)
        rows = [
            np.hstack(strips[n : n + _SHEET_COLUMNS]) for n in range(0, len(strips), _SHEET_COLUMNS)
        ]
        with atomic_write(self._out / "sheets" / f"{step:06d}.jpg") as temporary:
            Image.fromarray(convert_to_uint8(np.vstack(rows))).save(temporary, quality=92)
