"""Where hanging hair or a scarf meets the face and neck. Lengths are in face heights.

The side of a face is steep, so a turn would blow up each small wave in that line into a zigzag.
Real hair hangs clear of the skin, and keeps its shape.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur, sample_at
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import device_of, empty
from inference.core.kernels.sampling import grey, spot, step
from inference.layered.geometry.layout import CHEEK, GRID, Layout
from inference.layered.geometry.moving import Points
from inference.layered.geometry.seam import best_seam

_EVENNESS = 0.2
_CLEARANCE = 0.05
_NECK_RADIUS = 0.26


class Hairline(NamedTuple):
    """One side's. Vertex fields are (GRID, GRID)."""

    side: int
    """-1 for the image's left."""
    places: Floats
    """(GRID, 1, 2): where it crosses each row, as column and row."""
    down: Floats
    """(GRID, 1): how far each row is below the pivot."""
    beyond: Floats
    """1 on the hair."""
    pull: Floats
    """How much a vertex goes with the line beside the face."""
    firm: Floats
    """The share of its stretch that a vertex loses."""
    hangs: Floats
    """1 on the hair beside a bare neck, which does not follow the chin."""
    evening: Floats
    """(GRID, GRID): from the rows' steps to the changes that make them even."""
    on_line: Floats
    """(GRID, 1): the `pull` at its own places."""

    @staticmethod
    def of(layout: Layout, colours: Floats, side: int, free: Floats) -> "Hairline":
        """Only what is `free` is moved."""
        face, y = layout.face, layout.y
        hairy = _hairiness(layout, colours, side)
        from_spine = layout.from_spine
        inside = np.maximum(
            layout.inside_face, np.minimum(_NECK_RADIUS - np.abs(from_spine), y - 0.1)
        )
        skin = np.where(side * layout.x > 0, (0.5 - hairy + (inside / 0.13) ** 3).clip(-1, 1), 1)
        column = best_seam(np.cumsum(skin[:, ::side], axis=1)) + 0.5
        column = blur((column if side > 0 else GRID - 1 - column).astype(np.float32)[:, None], 0.7)

        rows = np.arange(GRID)[:, None]
        out, down = (
            side * (rows.T - column) * layout.cell,
            (rows - GRID * face.pivot[1]) * layout.cell,
        )
        free = free * smoothstep(layout.distance, 0.0, 0.1)
        beside_face = smoothstep(down, -0.55, -0.38) * smoothstep(down, 0.46, 0.3)
        throat = hairy[
            (np.abs(from_spine) < 0.15) & (y > 0.3) & (np.abs(layout.inside_face + 0.08) < 0.06)
        ]
        bare = smoothstep(throat.mean() if len(throat) else 1, 0.7, 0.45)
        # An ear may show through the hair.
        ear = (
            (1 - hairy)
            * smoothstep(np.abs(y), 0.27, 0.2)
            * smoothstep(np.abs(layout.inside_face + 0.07), 0.1, 0.06)
        )
        ear = blur(cv2.dilate(ear, np.ones((7, 3))), 1.5) * smoothstep(layout.inside_face, 0.04, 0)
        maps = (
            np.dstack([column, rows]),
            down,
            smoothstep(out, -0.01, 0.015) * np.maximum(blur(hairy, 1.5), smoothstep(y, 0.25, 0.1)),
            free * beside_face * smoothstep(out, -0.11, -0.01) * smoothstep(out, 0.25, 0.03),
            0.7 * np.maximum(smoothstep(np.abs(out), 0.075, 0.01), ear),
            free * bare * smoothstep(out, -0.035, -0.005) * smoothstep(out, 0.3, 0.02),
            _local_line(down, beside_face) - np.eye(GRID),
        )
        places, down, beyond, pull, *rest = (part.astype(np.float32) for part in maps)
        on_line = cv2.remap(pull, places, None, cv2.INTER_LINEAR)
        return Hairline(side, places, down, beyond, pull, *rest, on_line)  # type: ignore[call-arg]

    def hang(self, before: Points, after: Points, turn: float, face_height: float) -> None:
        """In place, shift vertices that `turn` degrees of yaw brought round."""
        own, even = (empty(device_of(after.x), GRID, 1) for _ in range(2))
        clearance = _CLEARANCE * face_height * math.sin(math.radians(turn))
        _step_of_line(own, self, before.x, after.x)
        _even(even, self, own, clearance)
        _hang(after.x, self, before.x, own, even, turn, int(np.abs(self.down - 0.2).argmin()))


@per_pixel
def _step_of_line(
    i: int, _: int, own: Floats, line: Hairline, before: Floats, after: Floats
) -> None:
    at = spot(before, line.places[i, 0, 0], np.float32(i))
    own[i, 0] = np.float32(line.side) * (grey(before, at) - grey(after, at))


@per_pixel
def _even(i: int, _: int, even: Floats, line: Hairline, own: Floats, clearance: float) -> None:
    total = clearance
    for row in range(len(own)):
        total += line.evening[i, row] * own[row, 0]
    even[i, 0] = total


@per_pixel
def _hang(
    i: int,
    j: int,
    after: Floats,
    line: Hairline,
    before: Floats,
    own: Floats,
    even: Floats,
    turn: float,
    mouth: int,
) -> None:
    side, down = np.float32(line.side), line.down[i, 0]
    moved = side * (before[i, j] - after[i, j])
    change = line.pull[i, j] * (even[i, 0] + line.firm[i, j] * (own[i, 0] - moved))
    # In a small turn, the hair behind the jaw looks better than a painted neck would.
    most = (own[mouth, 0] + line.on_line[mouth, 0] * even[mouth, 0]) * step(down, 0.8, 0.1)
    gap = max(own[i, 0] + line.on_line[i, 0] * even[i, 0] - most, 0.0) * step(down, 0.15, 0.3)
    change -= line.hangs[i, j] * gap * step(turn, 42.0, 65.0)
    after[i, j] -= change * side * step(turn, 0.0, 12.0)


def _hairiness(layout: Layout, colours: Floats, side: int) -> Floats:
    """0 for the cheek's colour, and 1 for that of what hangs beside it."""
    logs = np.log(blur(colours, 0.6) + np.float32(0.06))
    beside = (side * layout.x > 0) & (np.abs(layout.y + 0.1) < 0.3) & (layout.distance > 0.01)
    beside &= np.abs(layout.inside_face + 0.08) < 0.05
    skin = sample_at(logs, layout.face.mesh[CHEEK[side]]).mean(0)
    towards = (np.median(logs[beside], axis=0) if beside.any() else skin) - skin
    return smoothstep((logs - skin) @ towards / (towards @ towards + 0.1), 0.3, 0.8)


def _local_line(down: Floats, weights: Floats) -> Floats:
    """(GRID, GRID): smooths by local straight-line fits, which keep the slant of a jaw."""
    apart = down.T - down
    near = np.exp(-0.5 * (apart / _EVENNESS) ** 2) * weights.T + 1e-9
    first, second = ((near * apart**n).sum(1, keepdims=True) for n in (1, 2))
    near *= second - apart * first
    return near / near.sum(1, keepdims=True)
