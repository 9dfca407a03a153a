"""A labelled grid of pictures: photos down the side, angles or models along the top."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from inference.exports.options import FIGURE_SUFFIXES, Page
from inference.exports.pages import DPI, MM_PER_INCH, drawing
from inference.exports.subject import Export, Subject
from inference.io.metadata import Metadata
from inference.io.xmp import sanitise_text

MAX_GRID_PHOTOS = 50
_LABEL_LENGTH = 24


def export_grid(rows: Iterable[Sequence[Subject]], count: int, path: Path, page: Page) -> Export:
    """Each of the `count` rows is one photo, and is drawn after that photo as it was."""
    pictures, labels, records, titles = [], [], [], []
    for n, row in enumerate(rows):
        row[0].check(path, FIGURE_SUFFIXES)
        size = round(page.width_mm / MM_PER_INCH * DPI / (len(row) + 1))
        pictures.append([row[0].convert_for_display(row[0].render(size).patch.plate.pixels).copy()])
        for m, subject in enumerate(row):
            yield (n + m / len(row)) / count
            pictures[-1].append(subject.picture(size))
            records.append(subject.record())
        labels.append(_short(row[0].scene.photo.path.name))
        titles = ["source", *_titles(row)]
    heights = [line[0].shape[0] / line[0].shape[1] for line in pictures]
    with drawing(
        path, page, (sum(heights) + 0.2) / (len(titles) + 0.1), json.dumps(records), Metadata()
    ) as figure:
        plots = figure.subplots(len(pictures), len(titles), squeeze=False, height_ratios=heights)
        for label, line, row_plots in zip(labels, pictures, plots, strict=True):
            for plot, picture in zip(row_plots, line, strict=True):
                plot.imshow(picture)
                plot.set(xticks=[], yticks=[], frame_on=False)
            row_plots[0].set_ylabel(label, fontsize="small")
        for plot, title in zip(plots[0], titles, strict=True):
            plot.set_title(title)


def _titles(row: Sequence[Subject]) -> list[str]:
    several = len({subject.engine for subject in row}) > 1
    return [f"{_short(s.model_name)}\n" * several + f"{s.state.edit.pose.yaw:.3g}°" for s in row]


def _short(name: str) -> str:
    name = sanitise_text(name)
    return name if len(name) <= _LABEL_LENGTH else f"…{name[1 - _LABEL_LENGTH :]}"
