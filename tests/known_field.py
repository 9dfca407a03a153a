"""Maps whose every value is known, put in place of a network's."""

from dataclasses import replace

import numpy as np

from inference.layered import painters
from inference.networks.maps import BlockMaps

BLOCK = 4
ROWS, COLUMNS = slice(4, 12), slice(20, 28)
"""A square in the top right quarter, where `BLOCK` alone samples 2 px right and 1 px up."""
MIDDLE = np.array([24, 8]) / 32


def install(monkeypatch):
    blocks = BlockMaps(
        np.zeros((11, 9, 2, 32, 32), np.float32),
        np.zeros((11, 2, 32, 32), np.float32),
        np.zeros((11, 32, 32), np.float32),
    )
    blocks.learned_offsets[BLOCK, :, 0, ROWS, COLUMNS] = 2
    blocks.learned_offsets[BLOCK, :, 1, ROWS, COLUMNS] = -1
    blocks.gates[BLOCK, ROWS, COLUMNS] = 1
    monkeypatch.setattr(painters, "_block_maps", lambda traces: replace(blocks))


def is_warm(colour):
    """Positive offsets are red, and negative ones blue."""
    return int(colour[0]) > int(colour[2]) + 40


def is_cool(colour):
    return int(colour[2]) > int(colour[0]) + 40


def square_in(tile):
    """The centre, as shares of the tile, of what differs from the tile's commonest colour."""
    differs = np.abs(tile[..., :3] - np.median(tile[..., :3], axis=(0, 1))).sum(-1) > 90
    differs[: len(tile) // 3, : len(tile) // 2] = False  # The block's number.
    return (np.argwhere(differs).mean(0)[::-1] + 0.5) / tile.shape[1::-1]


def middle_colour(tile):
    x, y = (MIDDLE * tile.shape[1::-1]).astype(int)
    return tile[y, x]
