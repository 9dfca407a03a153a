"""A turn from side to side: a strip of 13 views, or a film that loops."""

import contextlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from inference.core.arrays import Pixels
from inference.exports.films import write_gif, write_mp4
from inference.exports.options import FILM_REACH, STRIP_REACH, SWEEP_SUFFIXES, Sweep
from inference.exports.subject import Export, Subject, provenance
from inference.io.files import atomic_write
from inference.networks.inspection import GATE_SCALE, GRID_COLUMNS, GRID_ROWS, OffsetView, mosaic
from inference.networks.maps import BLOCKS, BlockMaps

_STRIP_VIEWS = 13


def export_sweep(subject: Subject, path: Path, options: Sweep) -> Export:
    subject.check(path, SWEEP_SUFFIXES)
    record, kind = provenance(subject), path.suffix.lower()
    if kind == ".png":
        yaws = np.linspace(-1, 1, _STRIP_VIEWS) * (options.reach or STRIP_REACH)
    else:
        yaws = np.sin(np.linspace(0, 2 * np.pi, options.frames, endpoint=False))
        yaws = (yaws * (options.reach or FILM_REACH)).round(3)
    # The way back passes through the same angles as the way out.
    distinct, order = np.unique(yaws, return_inverse=True)
    views = []
    for n, yaw in enumerate(distinct):
        yield 0.7 * n / len(distinct)
        frame = subject.at_yaw(yaw).render(options.size)
        views.append(subject.convert_for_display(frame.patch.region()))
        if options.maps:
            panel = _maps_panel(subject.blocks_of(frame.maps), options.maps, len(views[-1]))
            views[-1] = np.hstack([views[-1], panel])
    metadata = subject.scene.photo.metadata
    with atomic_write(path) as temporary:
        if kind == ".png":
            text = metadata.build_png_chunks(True, record)
            Image.fromarray(np.hstack(views)).save(temporary, pnginfo=text, compress_level=3)
        else:
            write = write_gif if kind == ".gif" else write_mp4
            steps = write(temporary, views, order.tolist(), record, metadata.build_xmp(True))
            with contextlib.closing(steps):
                yield from (0.7 + 0.3 * done for done in steps)


def _maps_panel(blocks: BlockMaps, view: OffsetView, height: int) -> Pixels:
    """The offsets above the gates; the twelfth tile of each is its colour bar."""
    pitch = max(height // (2 * GRID_ROWS), 24)
    halves = []
    for values, scale in ((view.values(blocks), view.scale), (blocks.gates, GATE_SCALE)):
        size = (pitch - 2,) * 2
        tiles = [cv2.resize(scale.colour(v), size, interpolation=cv2.INTER_NEAREST) for v in values]
        bar = np.full_like(tiles[0], 255)
        bar[pitch // 3 : pitch // 2] = scale.colour(np.linspace(scale.low, scale.high, size[0]))
        half = Image.fromarray(mosaic([*tiles, bar], 2, (255, 255, 255)))
        pen, font = ImageDraw.Draw(half), max(7, pitch // 7)
        for n in range(BLOCKS):
            corner = n % GRID_COLUMNS * pitch + 3, n // GRID_COLUMNS * pitch + 3
            pen.text(
                corner, str(n + 1), "white", font_size=font, stroke_width=1, stroke_fill="black"
            )
        left, top = (GRID_COLUMNS - 1) * pitch, (GRID_ROWS - 1) * pitch
        name = "gate" if scale is GATE_SCALE else f"{view.quantity} offset"
        pen.text((left, top + pitch // 10), name, "black", font_size=font)
        for x, anchor, value in ((left, "la", scale.low), (left + size[0], "ra", scale.high)):
            pen.text((x, top + pitch * 0.56), f"{value:g}", "black", font_size=font, anchor=anchor)
        halves.append(np.asarray(half))
    panel = np.vstack(halves)
    return cv2.resize(
        panel, (panel.shape[1] * height // len(panel), height), interpolation=cv2.INTER_AREA
    )
