"""One frame's offsets and gates, as a figure or as raw data."""

import math
from pathlib import Path

import numpy as np
from matplotlib.colors import ListedColormap

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.editing.edit import target_landmarks
from inference.exports.options import OFFSETS_SUFFIXES, MapsFigure, Show
from inference.exports.pages import drawing
from inference.exports.subject import Export, Subject, provenance
from inference.io.files import atomic_write
from inference.networks.inspection import GATE_SCALE, Scale
from inference.networks.maps import BLOCKS

_PICTURE_SIZE = 768
_MAP_COLUMNS = 6


def export_offsets(subject: Subject, path: Path, options: MapsFigure) -> Export:
    subject.check(path, OFFSETS_SUFFIXES)
    yield 0.0
    if path.suffix.lower() == ".npz":
        _write_data(subject, path)
    else:
        _write_figure(subject, path, options)


def _write_data(subject: Subject, path: Path) -> None:
    maps, face = subject.maps(), subject.state.face
    blocks = subject.blocks_of(maps)
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(
            file,
            offsets=blocks.offsets,
            learned_offsets=blocks.learned_offsets,
            gates=blocks.gates,
            heatmaps=maps.heatmaps,
            painted=maps.painted,
            source_landmarks=face.landmarks,
            target_landmarks=target_landmarks(face, subject.state.edit),
            feature_to_photo=maps.crop.matrix(blocks.gates.shape[-1]),
            model=subject.model_name,
            provenance=provenance(subject),
        )


def _write_figure(subject: Subject, path: Path, options: MapsFigure) -> None:
    frame, photo = subject.render(_PICTURE_SIZE), subject.scene.photo
    blocks = subject.blocks_of(frame.maps)
    panels: list[tuple[Floats, Scale]] = []
    if options.show is not Show.GATES:
        panels.append((options.view.values(blocks), options.view.scale))
    if options.show is not Show.OFFSETS:
        panels.append((blocks.gates, GATE_SCALE))
    own, asked = subject.state.face.pose, subject.state.edit.pose
    crop = frame.patch.plate.from_photo(frame.maps.crop)
    pictures = {
        f"source, yaw {round(own.yaw)}°": _cut(
            subject, subject.scene.head(subject.state).crop, photo.pixels
        ),
        f"result, yaw {round(asked.yaw)}°": _cut(subject, crop, frame.patch.region()),
    }

    shown = range(BLOCKS) if options.block is None else [options.block]
    # With all blocks, the two pictures stand one above the other in a column of their own.
    stacked = options.block is None
    columns = 1 + _MAP_COLUMNS if stacked else 3
    rows_each = math.ceil(len(shown) / _MAP_COLUMNS)
    rows = rows_each * len(panels)
    aspect = 1.12 * rows / (columns + 0.45)
    with drawing(path, options.page, aspect, provenance(subject), photo.metadata) as figure:
        plots = figure.subplots(rows, columns, squeeze=False)
        for plot in plots.flat:
            plot.set_axis_off()
        for plot, (title, picture) in zip(
            plots[:, 0] if stacked else plots[0], pictures.items(), strict=False
        ):
            plot.imshow(picture)
            plot.set_title(title)
        for n, (values, scale) in enumerate(panels):
            part = plots[n * rows_each : (n + 1) * rows_each, 1 if stacked else 2 :]
            colours = ListedColormap(scale.table / 255)
            for plot, block in zip(part.flat, shown, strict=False):
                image = plot.imshow(
                    values[block], colours, vmin=scale.low, vmax=scale.high, interpolation="none"
                )
                plot.set_title(f"block {block + 1}")
            figure.colorbar(image, ax=part, label=scale.label, aspect=25, pad=0.015)


def _cut(subject: Subject, crop: Crop, pixels: Pixels) -> Pixels:
    """White beyond the photo's edge."""
    size = min(_PICTURE_SIZE, math.ceil(crop.side))
    picture = subject.convert_for_display(crop.cut(pixels, size))
    return np.where(crop.inside(pixels.shape, size)[..., None] > 0, picture, 255)
