"""The broad shifts of a frame, on a coarse grid of nodes over the crop."""

from typing import NamedTuple

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.images import resize_square
from inference.core.kernels.compiling import per_pixel, single
from inference.core.kernels.placing import device_of, empty, empty_maps
from inference.core.kernels.sampling import (
    Matrix,
    crop_spot,
    grey,
    linear,
    mapped,
    nearest,
    parts,
    same_spot,
)
from inference.core.kernels.texels import store, texel
from inference.layered.compositing.give import NODES, Give
from inference.layered.compositing.painting import Painting
from inference.layered.compositing.plate import Plate
from inference.layered.geometry.guide import Guide

TILE_BITS = 2
GIVES, INSISTS = 1, 2


class Shifts(NamedTuple):
    steps: Floats
    """(NODES, NODES, 4): the step back, in pixels, for the background (2) and for the paint (2)."""
    busy: Pixels
    """For each tile of the plate, `TILE_BITS` across: whether there or nearby the background
    `GIVES`, and whether the guide `INSISTS` on paint."""
    light: Floats
    """(NODES, NODES): the logarithm of the paint's gain."""
    to_nodes: Matrix
    """From the plate's pixels."""


def shifts_of(guide: Guide, painting: Painting, give: Give, plate: Plate) -> Shifts:
    crop, source = plate.crop, resize_square(guide.shown.source, NODES)
    (steps,), (busy, light) = empty_maps(source, 1, 4), empty_maps(source, 2)
    _shift(
        steps,
        busy,
        light,
        source,
        guide.sheet.surface.follow,
        resize_square(guide.shares.drawn, NODES),
        resize_square(guide.shares.insists, NODES),
        give.field(guide.sheet, guide.edit.pose),
        painting.correction,
        crop.unit_matrix * [-1, -1, 0],
    )
    to_nodes = single(cv2.invertAffineTransform(crop.matrix(NODES)))
    tiles = empty(
        device_of(busy), *(1 + (n >> TILE_BITS) for n in plate.matte.shape), dtype=np.uint8
    )
    _on_tiles(tiles, busy, to_nodes)
    return Shifts(steps, tiles, light, to_nodes)


@per_pixel
def _on_tiles(y: int, x: int, tiles: Pixels, busy: Floats, to_nodes: Matrix) -> None:
    middle = 0.5 * np.float32((1 << TILE_BITS) - 1)
    u, v = mapped(
        to_nodes, np.float32(x << TILE_BITS) + middle, np.float32(y << TILE_BITS) + middle
    )
    tiles[y, x] = np.int32(nearest(busy, u, v))


@per_pixel
def _shift(
    y: int,
    x: int,
    steps: Floats,
    busy: Floats,
    light: Floats,
    source: Floats,
    follows: Floats,
    drawn: Floats,
    insists: Floats,
    gives: Floats,
    correction: Floats,
    back: Matrix,
) -> None:
    follow, stir = grey(follows, crop_spot(follows, source[y, x, 0], source[y, x, 1])), 0
    for row in range(max(y - 1, 0), min(y + 2, NODES)):
        for column in range(max(x - 1, 0), min(x + 2, NODES)):
            follow = max(follow, drawn[row, column])
            stir |= GIVES if gives[row, column, 0] or gives[row, column, 1] else 0
            stir |= INSISTS if insists[row, column] > 1e-4 else 0
    dx, dy, brighter, _ = parts(linear(correction, same_spot(correction, y, x, NODES)) * follow)
    behind, painted = mapped(back, gives[y, x, 0], gives[y, x, 1]), mapped(back, dx, dy)
    store(steps, y, x, texel(behind[0], behind[1], painted[0], painted[1]))
    busy[y, x], light[y, x] = stir, brighter
