"""Running the detector, which sees 192 px at a time, over a photo of any size."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.detection import vision

MESH_MARGIN = 1.5
# The detector is sure of a face a tenth as wide as its tile, so this finds one of 30 to 60 px.
_SMALLEST_TILE = 300
# The finest tiles span at most this fraction of the shorter side, so a panorama has more levels.
_FINEST_TILE_RATIO = 0.3


@dataclass(frozen=True, eq=False)
class Candidate:
    score: float
    crop: Crop
    """In which to read its mesh."""
    key_points: Floats
    brightened: bool


def make_whole_tile(image: Pixels) -> Crop:
    height, width = image.shape[:2]
    return Crop(((width - 1) / 2, (height - 1) / 2), max(width, height))


def make_tile_pyramid(image: Pixels) -> list[list[Crop]]:
    """Levels of tiles, each half as wide as the one before. A small photo's last are empty."""
    short_side, long_side = sorted(image.shape[:2])
    finest_side = min(long_side / 8, _FINEST_TILE_RATIO * short_side)
    level_count = math.ceil(math.log2(long_side / finest_side))
    sides = (long_side / 2**level for level in range(1, level_count + 1))
    return [_make_tiles(image, side) if side >= _SMALLEST_TILE else [] for side in sides]


def _make_tiles(image: Pixels, side: float) -> list[Crop]:
    """Squares that overlap by a quarter."""
    height, width = image.shape[:2]
    xs, ys = (
        np.linspace(min(side, n) / 2, n - min(side, n) / 2, _tile_count(n, side))
        for n in (width, height)
    )
    return [Crop((x, y), side) for y in ys for x in xs]


def _tile_count(length: int, side: float) -> int:
    return 1 + max(0, math.ceil((length - side) / (0.75 * side)))


def brightened(cut: Pixels) -> Pixels:
    return cv2.LUT(cut, (255 * np.linspace(0, 1, 256) ** 0.4).astype(np.uint8))


def search(
    image: Pixels, tiles: Sequence[Crop], brighten: bool, at_once: int = 1 << 30
) -> Iterator[list[Candidate]]:
    """What the tiles hold, `at_once` tiles at a time."""
    # Tiles overlap, so the photo is first halved to no less than the smallest of them needs.
    shrink, smallest = 1, min((tile.side for tile in tiles), default=0)
    while smallest / shrink > 2 * vision.SIZE and min(image.shape[:2]) > 1:
        height, width = (n // 2 for n in image.shape[:2])
        image = cv2.resize(
            image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA
        )
        shrink *= 2

    def detect_in(tile: Crop) -> list[Candidate]:
        x, y = (np.array(tile.centre) + 0.5) / shrink - 0.5
        cut = Crop((x, y), tile.side / shrink, tile.roll).cut(
            image, vision.SIZE, cv2.BORDER_CONSTANT
        )
        found = vision.detect(brightened(cut) if brighten else cut)
        return [_in_photo(detection, tile, brighten) for detection in found]

    with ThreadPoolExecutor(vision.DETECTORS) as threads:
        for first in range(0, len(tiles), at_once):
            found = threads.map(detect_in, tiles[first : first + at_once])
            yield [candidate for in_tile in found for candidate in in_tile]


def _in_photo(found: vision.Detection, tile: Crop, brighten: bool) -> Candidate:
    x, y = tile.to_photo((found.centre + 0.5) / vision.SIZE)
    points = tile.to_photo((found.key_points + 0.5) / vision.SIZE)
    # In profile the eyes coincide, but they are still above the mouth.
    dx, dy = (points[1] - points[0]) + (points[3] - points[:2].mean(0))[::-1] * [1, -1]
    side = MESH_MARGIN * found.side * tile.side / vision.SIZE
    return Candidate(
        found.score, Crop((x, y), side, math.degrees(math.atan2(dy, dx))), points, brighten
    )
