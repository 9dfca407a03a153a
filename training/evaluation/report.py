"""An evaluation's results, as a table to read and as files to analyse."""

import csv
import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from inference.io.files import atomic_write
from training.evaluation.metrics import Estimate


@dataclass
class Report:
    about: dict[str, str]
    figures: dict[str, dict[str, Estimate]] = field(default_factory=dict)
    """By figure, then by column."""
    failures: dict[str, int] = field(default_factory=dict)
    """By column: how many times no face was found."""
    rows: list[dict[str, object]] = field(default_factory=list)
    """One for each image and column."""

    def add(self, column: str, figures: dict[str, Estimate]) -> None:
        for name, estimate in figures.items():
            self.figures.setdefault(name, {})[column] = estimate

    def table(self) -> str:
        """Markdown. Brackets hold 95% confidence intervals."""
        columns = list(self.failures)
        lines = [["", *columns], ["---"] * (1 + len(columns))]
        lines += [
            [name, *(_cell(row.get(column)) for column in columns)]
            for name, row in self.figures.items()
        ]
        lines.append(["no face found", *(str(self.failures[column]) for column in columns)])
        notes = [f"{name}: {value}" for name, value in self.about.items()]
        return "\n".join([*notes, "", *(f"| {' | '.join(line)} |" for line in lines)])

    def write(self, folder: Path) -> None:
        figures = {
            name: {
                column: {k: None if math.isnan(v) else v for k, v in asdict(e).items()}
                for column, e in row.items()
            }
            for name, row in self.figures.items()
        }
        with atomic_write(folder / "summary.json") as temporary:
            summary = self.about | {"figures": figures, "no_face_found": self.failures}
            temporary.write_text(json.dumps(summary, indent=1), encoding="utf-8")
        names = list(dict.fromkeys(name for row in self.rows for name in row))
        with (
            atomic_write(folder / "images.csv") as temporary,
            temporary.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
        ):
            table = csv.DictWriter(file, names)
            table.writeheader()
            table.writerows(
                {name: _for_csv(value) for name, value in row.items()} for row in self.rows
            )


def _cell(estimate: Estimate | None) -> str:
    if estimate is None or not estimate.count:
        return "–"
    digits = 3 if abs(estimate.value) < 1 else 1
    return f"{estimate.value:.{digits}f} [{estimate.low:.{digits}f}, {estimate.high:.{digits}f}]"


def _for_csv(value: object) -> object:
    """A spreadsheet would run a file name such as `=1+1.jpg`. With `./` it is the same path."""
    if isinstance(value, str) and value[:1] in tuple("=+-@\t\r"):
        return f"./{value}"
    return round(value, 5) if isinstance(value, float) else value
