"""The choices that exports offer."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from inference.networks.inspection import OffsetView

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
OFFSETS_SUFFIXES = (*FIGURE_SUFFIXES, ".npz")
GATE_PLOT_SUFFIXES = (*FIGURE_SUFFIXES, ".csv")
SWEEP_SUFFIXES = (".gif", ".mp4", ".png")
STRIP_REACH, FILM_REACH = 90, 40
GRID_YAWS = (-60.0, -30.0, 0.0, 30.0, 60.0)


def layer_paths(path: Path) -> list[Path]:
    return [path.with_name(f"{path.stem}-{name}.png") for name in ("head", "background", "painted")]


class Show(StrEnum):
    OFFSETS = "offsets"
    GATES = "gates"
    BOTH = "both"


@dataclass(frozen=True)
class Page:
    width_mm: float = 180
    font_size: float = 7
    """Points."""


@dataclass(frozen=True)
class MapsFigure:
    show: Show = Show.OFFSETS
    view: OffsetView = field(default_factory=OffsetView)
    block: int | None = None
    """Counted from 0. None is all of them."""
    page: Page = field(default_factory=Page)


@dataclass(frozen=True)
class Sweep:
    reach: float | None = None
    """Degrees either side of the front. None is `STRIP_REACH` or `FILM_REACH`."""
    frames: int = 60
    size: int = 480
    maps: OffsetView | None = None
    """The offsets to show beside the picture, above the gates."""
