"""Brush strokes that correct what faceturn takes to be the head."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.crop import Crop

_SUBPIXEL_BITS = 4


class Brush(StrEnum):
    TURN = "turn"
    """This is part of the head."""
    STAY = "stay"
    """This is not, and keeps its place behind it."""
    RESTORE = "restore"
    """Here the result shows the original photo."""


_UNDONE_BY = {Brush.TURN: Brush.STAY, Brush.STAY: Brush.TURN, Brush.RESTORE: Brush.TURN}


@dataclass(frozen=True)
class Stroke:
    """In photo pixels."""

    brush: Brush
    radius: float
    points: tuple[tuple[float, float], ...]


def rasterize_strokes(strokes: Sequence[Stroke], brush: Brush, crop: Crop, size: int) -> Floats:
    """(size, size): 1 where this brush has painted, and no later stroke has undone it."""
    mask = np.zeros((size, size), np.uint8)
    for stroke in strokes:
        if stroke.brush not in (brush, _UNDONE_BY[brush]):
            continue
        points = (crop.from_photo(np.array(stroke.points)) * size - 0.5).clip(-1e5, 1e5)
        line = np.round(np.vstack([points[:1], points]) * 2**_SUBPIXEL_BITS).astype(np.int32)
        width = int(np.clip(round(2 * stroke.radius * size / crop.side), 1, 4 * size))
        cv2.polylines(
            mask, [line], False, 255 * (stroke.brush is brush), width, cv2.LINE_AA, _SUBPIXEL_BITS
        )
    return mask * np.float32(1 / 255)


def corrected(matte: Floats, strokes: Sequence[Stroke], crop: Crop) -> Floats:
    """A square matte over the crop, with what the strokes add and take away."""
    turns, stays = (
        rasterize_strokes(strokes, brush, crop, len(matte)) for brush in (Brush.TURN, Brush.STAY)
    )
    return np.maximum(matte * (1 - stays), turns)
