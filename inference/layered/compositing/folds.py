"""The sheet as it lies on a plate, and its folds, where one part of the head hides another."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.kernels.compiling import inlined, single
from inference.core.kernels.sampling import Matrix, grey, mapped, spot
from inference.layered.geometry.layout import GRID
from inference.layered.geometry.raster import BITS, UNIT, on_chart
from inference.layered.geometry.sheet import Sheet

# A large photo is shaded in bands, which bounds the memory that the keys take.
_BAND_PIXELS = 1 << 20
# A fold is where the source jumps by this many pixels.
_JUMP = np.float32(2.5)


class Band(NamedTuple):
    keys: Floats
    """For the rows from `top`, and one more each way. See `raster`."""
    top: int
    to_source: Matrix
    """From the sheet's chart to the plate's pixels."""
    bias: int
    jumps: int
    """The bits that a second difference of keys, plus `bias`, can only have near a fold."""


def bands(sheet: Sheet, crop: Crop, shape: tuple[int, ...]) -> Iterator[Band]:
    """For a plate of this shape, on which `crop` lies."""
    (height, width), key_step = shape[:2], crop.side / GRID / UNIT
    # A power of two that is less than a jump, however the crop is tilted.
    calm = 1 << min(max(int(math.log2(_JUMP / 1.5 / key_step)), 0), BITS - 3)
    both = 1 | 1 << BITS
    to_source = single(crop.matrix(GRID))
    rows = 1 + _BAND_PIXELS // width
    for top in range(0, height, rows):
        matrix = crop.unit_matrix - [[0, 0, 0], [0, 0, top - 1]]
        keys = sheet.cover(matrix, (min(rows, height - top) + 2, width))
        yield Band(keys, top, to_source, calm * both, ((1 << BITS) - 2 * calm) * both)


@inlined
def source_of(band: Band, row: int, x: int) -> tuple[Any, Any]:
    """Where on the plate a pixel comes from. Beside the sheet, that is where it is."""
    key = band.keys[row + 1, x]
    if not key:
        return np.float32(x), np.float32(band.top + row)
    across, down = on_chart(key)
    return mapped(band.to_source, across, down)


@inlined
def at_fold(band: Band, matte: Pixels, row: int, x: int) -> Any:
    if not (0 < x < matte.shape[1] - 1 and 0 < band.top + row < matte.shape[0] - 1):
        return False
    # Most pixels are settled here, both coordinates at once.
    keys, twice = band.keys, 2 * band.keys[row + 1, x] - band.bias
    across, down = keys[row + 1, x - 1] + keys[row + 1, x + 1], keys[row, x] + keys[row + 2, x]
    if not ((across - twice) | (down - twice)) & band.jumps:
        return False
    own_x, own_y = source_of(band, row, x)
    jump = opacity = 0.0
    for dy in range(2):
        bend_x, bend_y = -2.0 * own_x, -2.0 * own_y
        for sign in (-1, 1):
            other, column = row + sign * dy, x + sign * (1 - dy)
            source_x, source_y = source_of(band, other, column)
            bend_x, bend_y = bend_x + source_x, bend_y + source_y
            if keys[other + 1, column]:
                opacity += grey(matte, spot(matte, source_x, source_y))
        jump = max(jump, abs(bend_x), abs(bend_y))
    # The sheet's clear margin has folds too, and there is nothing in them to antialias.
    return jump > _JUMP and opacity > 25.0
