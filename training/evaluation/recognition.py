"""Running one of the papers' protocols."""

import json
from collections import defaultdict
from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np

from inference.exports.gates import write_gates
from inference.exports.options import Page
from training.evaluation.frontalising import describe_all
from training.evaluation.methods import Method
from training.evaluation.protocols import Protocol, Seen
from training.evaluation.report import Report
from training.recognisers.base import Recogniser

_YAW_STEP = 15


def run_protocol(
    protocol: Protocol,
    methods: Sequence[Method],
    recogniser: Recogniser,
    outputs: Path | None,
    report: Report,
) -> Generator[float, None, Seen]:
    seen = yield from describe_all(protocol.items, methods, recogniser, outputs)
    for column in next(iter(seen.values())).embeddings:
        scores = protocol.score(seen, column)
        report.add(column, scores.figures)
        report.failures[column] = sum(column in described.no_face for described in seen.values())
        report.rows += [
            {
                "image": item.name,
                "method": column,
                "face found": column not in described.no_face,
                "source yaw": described.yaw,
                protocol.item_score: scores.per_item.get(item),
            }
            for item, described in seen.items()
        ]
    return seen


def plot_gates(seen: Seen, folder: Path, report: Report) -> None:
    """GDFace's Figure 10: the mean gate while frontalising, against the source's yaw."""
    gates: dict[str, dict[int, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for described in seen.values():
        for name, means in described.gates.items():
            gates[name][_YAW_STEP * round(abs(described.yaw or 0) / _YAW_STEP)].append(means)
    for name, by_yaw in gates.items():
        yaws = sorted(by_yaw)
        means = np.array([np.mean(by_yaw[yaw], axis=0) for yaw in yaws])
        record = json.dumps(report.about | {"model": name})
        for suffix in (".pdf", ".csv"):
            write_gates(
                folder / f"gates-{name}{suffix}",
                np.array(yaws),
                means,
                "source yaw",
                Page(120),
                record,
            )
