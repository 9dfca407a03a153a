"""Reading a frame's maps. The window and the exports both draw what this module gives them."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cache

import numpy as np
from cmap import Colormap

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.networks.maps import BLOCKS, BlockMaps

GRID_COLUMNS = 4
GRID_ROWS = BLOCKS // GRID_COLUMNS + 1
DEFAULT_LIMIT = 2.0
NO_BLOCKS = "This model is a plain U-Net: it has no offsets or gates."


class Quantity(StrEnum):
    X = "x"
    Y = "y"
    MAGNITUDE = "magnitude"
    DIRECTION = "direction"


class Share(StrEnum):
    TOTAL = "total"
    LEARNED = "learned"
    GUIDE = "guide"


@dataclass(frozen=True)
class Scale:
    """How values become colours. All the colour maps read the same to colour-blind eyes."""

    label: str
    low: float
    high: float
    colours: str

    @property
    def table(self) -> Pixels:
        """(256, 3)."""
        return _table(self.colours)

    def colour(self, values: Floats) -> Pixels:
        steps = (values - self.low) * (256 / (self.high - self.low))
        return self.table.take(steps.clip(0, 255).astype(np.uint8), axis=0)


GATE_SCALE = Scale("gate", 0, 1, "viridis")
PAINTED_SCALE = Scale("painted", 0, 1, "crameri:tokyo")


@cache
def _table(name: str) -> Pixels:
    return np.ascontiguousarray(Colormap(name)(np.linspace(0, 1, 256), bytes=True)[:, :3])


@dataclass(frozen=True)
class OffsetView:
    """Which side of the offsets to look at. The default is GDFace's Figure 3."""

    quantity: Quantity = Quantity.X
    share: Share = Share.TOTAL
    limit: float = DEFAULT_LIMIT

    @property
    def scale(self) -> Scale:
        whose = {Share.TOTAL: "", Share.LEARNED: "learned ", Share.GUIDE: "guide's "}[self.share]
        if self.quantity is Quantity.DIRECTION:
            return Scale(
                f"{whose}offset direction (degrees clockwise from right)",
                -180,
                180,
                "crameri:romaO",
            )
        if self.quantity is Quantity.MAGNITUDE:
            return Scale(f"{whose}offset length (feature px)", 0, self.limit, "magma")
        return Scale(
            f"{whose}{self.quantity} offset (feature px)", -self.limit, self.limit, "crameri:vik"
        )

    def vectors(self, blocks: BlockMaps) -> Floats:
        """(11, 2, H, W): the mean of each block's nine offsets."""
        if self.share is Share.GUIDE:
            return blocks.guide_offsets
        learned = blocks.learned_offsets.mean(1)
        return learned if self.share is Share.LEARNED else learned + blocks.guide_offsets

    def values(self, blocks: BlockMaps) -> Floats:
        """(11, H, W)."""
        x, y = self.vectors(blocks).swapaxes(0, 1)
        if self.quantity is Quantity.DIRECTION:
            return np.degrees(np.arctan2(y, x))
        return (
            np.hypot(x, y)
            if self.quantity is Quantity.MAGNITUDE
            else x
            if self.quantity is Quantity.X
            else y
        )


def sampled_places(blocks: BlockMaps, crop: Crop, point: Floats) -> Floats | None:
    """(11, 9, 2) in photo space: where each block sampled for the feature under a point."""
    size = blocks.gates.shape[-1]
    cell = np.floor(crop.from_photo(point) * size).astype(int)
    if not np.all((cell >= 0) & (cell < size)):
        return None
    taps = np.array([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)])
    return crop.to_photo((cell + 0.5 + taps + blocks.offsets[..., cell[1], cell[0]]) / size)


def offset_arrows(vectors: Floats, crop: Crop, step: int = 2) -> Floats:
    """(N, 2, 2) in photo space: tail and tip of one block's (2, H, W) offsets, at true length."""
    size = vectors.shape[-1]
    y, x = np.mgrid[step // 2 : size : step, step // 2 : size : step].reshape(2, -1)
    tails = np.column_stack([x, y]) + 0.5
    return crop.to_photo(np.stack([tails, tails + vectors[:, y, x].T], axis=1) / size)


def landmark_colours(heatmaps: Floats) -> Pixels:
    """Five heatmaps (5, h, w) as one picture, each in its handle's colour."""
    mixed = np.einsum("khw,kc->hwc", heatmaps, np.array(LANDMARK_COLOURS, np.float32))
    return (mixed + 18).clip(0, 255).astype(np.uint8)


def mosaic(tiles: list[Pixels], gap: int, shade: tuple[int, ...]) -> Pixels:
    """Up to twelve square tiles in reading order, each with a gap above it and to its right."""
    size = len(tiles[0])
    pitch = size + gap
    sheet = np.empty((GRID_ROWS * pitch, GRID_COLUMNS * pitch, len(shade)), np.uint8)
    sheet[:] = shade
    for n, tile in enumerate(tiles):
        top, left = n // GRID_COLUMNS * pitch + gap, n % GRID_COLUMNS * pitch
        sheet[top : top + size, left : left + size] = tile
    return sheet


# Okabe and Ito's palette.
LANDMARK_COLOURS = ((86, 180, 233), (0, 158, 115), (240, 228, 66), (230, 159, 0), (204, 121, 167))
# Paul Tol's discrete rainbow, so that neighbouring blocks have neighbouring colours.
BLOCK_COLOURS = (
    (174, 118, 163),
    (136, 46, 114),
    (25, 101, 176),
    (82, 137, 199),
    (123, 175, 222),
    (78, 178, 101),
    (144, 201, 135),
    (246, 193, 65),
    (241, 147, 45),
    (232, 96, 28),
    (220, 5, 12),
)
GATE_YAWS = tuple(range(-90, 91, 10))
