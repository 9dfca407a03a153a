"""Each block's mean gate against yaw, as a plot or a table."""

import csv
from collections.abc import Generator
from pathlib import Path

import numpy as np

from inference.core.arrays import Floats
from inference.exports.options import GATE_PLOT_SUFFIXES, Page
from inference.exports.pages import drawing
from inference.exports.subject import Export, Subject, provenance
from inference.io.files import atomic_write
from inference.networks.inspection import BLOCK_COLOURS, GATE_YAWS
from inference.networks.maps import BLOCKS


def measure_gates(subject: Subject) -> Generator[float, None, Floats]:
    """(len(GATE_YAWS), 11)."""
    means = []
    for n, yaw in enumerate(GATE_YAWS):
        yield n / len(GATE_YAWS)
        means.append(subject.blocks_of(subject.at_yaw(yaw).maps()).gates.mean((1, 2)))
    return np.array(means)


def export_gates(subject: Subject, path: Path, page: Page) -> Export:
    subject.check(path, GATE_PLOT_SUFFIXES)
    means = yield from measure_gates(subject)
    write_gates(path, np.array(GATE_YAWS), means, "target yaw", page, provenance(subject))


def write_gates(
    path: Path, yaws: Floats, means: Floats, axis: str, page: Page, record: str
) -> None:
    """`means` is (len(yaws), 11). A table has its record in the last column of its first row."""
    names = [f"block {n + 1}" for n in range(BLOCKS)]
    if path.suffix.lower() == ".csv":
        with (
            atomic_write(path) as temporary,
            temporary.open("w", newline="", encoding="utf-8") as file,
        ):
            table = csv.writer(file)
            table.writerow([axis, *names, "provenance"])
            for n, (yaw, row) in enumerate(zip(yaws, means, strict=True)):
                table.writerow([f"{yaw:g}", *(f"{mean:.5f}" for mean in row), "" if n else record])
        return
    with drawing(path, page, 0.5, record) as figure:
        plot = figure.subplots()
        for name, line, colour in zip(names, means.T, BLOCK_COLOURS, strict=True):
            plot.plot(yaws, line, label=name, color=np.array(colour) / 255, linewidth=1)
        plot.plot(yaws, means.mean(1), "k--", label="all blocks")
        plot.set(xlabel=f"{axis} (degrees)", ylabel="mean gate", ylim=(0, 1))
        figure.legend(loc="outside right center", frameon=False)
