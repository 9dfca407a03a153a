"""What a move does to the photo on a surface: where it is too stretched to be seen."""

import math
from typing import Any, NamedTuple

import numpy as np

from inference.core.arrays import Floats
from inference.core.images import blur, dilated
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.sampling import step
from inference.layered.geometry.moving import Points

# Texture stretched past the first figure starts to give way to paint; past the second it is gone.
SEEN_STRETCH, UNSEEN_STRETCH = np.float32(2.1), np.float32(3.3)
_BESIDE = np.ones((5, 5), np.uint8)


class Fabric(NamedTuple):
    """The fields of a `Surface` that say how it takes a stretch."""

    free: Floats
    collar: Floats
    lenient: Floats
    """1 on hair, which still looks like hair when it is stretched."""
    glints: Floats
    """1 on the very outline, which has some of the background in it."""
    backing: Floats
    neck: Floats
    clothes: Floats
    on_photo: Floats
    unknown: Floats
    paintable: Floats
    far: Floats
    """1 on a side view's far half."""
    below_hair: Floats


def stretches(moved: Points, fabric: Fabric, solid: float, turned: float) -> tuple[Floats, Floats]:
    """How worn each vertex is, as a stretch; and `Sheet.opened`. `turned` is in degrees."""
    raw, worn, opened = empty_maps(moved.x, 3)
    _stretch(raw, moved, solid)
    stretched = blur(raw, 0.8)
    _wear(worn, opened, stretched, blur(stretched, 1.5), fabric, solid, turned)
    return worn, opened


def unseen_of(
    worn: Floats,
    moved: Points,
    points: Points,
    fabric: Fabric,
    ear: Floats,
    replaced: float,
    solid: float,
    lost: float,
    face_height: float,
) -> Floats:
    """The `ear` is unseen as far as it is `replaced`, and the far half as far as it is `lost`."""
    (unseen,) = empty_maps(worn, 1)
    # Where the neck is wrung, what lies beside it is crushed into a line.
    beside = dilated(worn, _BESIDE) if solid else worn
    _unseen(unseen, worn, beside, moved, points, fabric, ear, replaced, solid, lost, face_height)
    return unseen


@inlined
def _length(x: float, y: float) -> Any:
    return math.sqrt(x * x + y * y)


@per_pixel
def _stretch(i: int, j: int, stretch: Floats, points: Points, solid: float) -> None:
    """The larger singular value of the move's Jacobian.

    Where a `solid` head has turned its back, the inside of the sheet shows, and counts as torn.
    """
    last, half = len(stretch) - 1, np.float32(len(stretch)) / 4.0
    above, below, left, right = max(i - 1, 0), min(i + 1, last), max(j - 1, 0), min(j + 1, last)
    a, b = points.x[i, right] - points.x[i, left], points.x[below, j] - points.x[above, j]
    c, d = points.y[i, right] - points.y[i, left], points.y[below, j] - points.y[above, j]
    even, odd = _length(a + d, c - b) * half, _length(a - d, c + b) * half
    stretch[i, j] = even + odd + 4.0 * solid * step(odd - even, 0.1, 0.3)


@per_pixel
def _wear(
    i: int,
    j: int,
    worn: Floats,
    opened: Floats,
    stretched: Floats,
    broadly: Floats,
    fabric: Fabric,
    solid: float,
    turned: float,
) -> None:
    opened[i, j] = step(broadly[i, j], 1.2, 1.75) * fabric.free[i, j] * step(turned, 8.0, 22.0)
    own = max(stretched[i, j], broadly[i, j] * fabric.collar[i, j])
    as_solid = own * (1.0 + solid * fabric.glints[i, j]) + 3.0 * solid * fabric.backing[i, j]
    as_sheet = own - fabric.lenient[i, j] * 0.6 * max(own - SEEN_STRETCH, 0.0)
    worn[i, j] = as_solid if solid > 0.0 else as_sheet


@per_pixel
def _unseen(
    i: int,
    j: int,
    unseen: Floats,
    worn: Floats,
    beside: Floats,
    moved: Points,
    points: Points,
    fabric: Fabric,
    ear: Floats,
    replaced: float,
    solid: float,
    lost: float,
    face_height: float,
) -> None:
    stretched = max(worn[i, j], beside[i, j] * fabric.neck[i, j])
    seen = max(step(stretched, UNSEEN_STRETCH, SEEN_STRETCH), fabric.clothes[i, j])
    seen *= fabric.on_photo[i, j] * (1.0 - replaced * ear[i, j])
    # Until it moves, the photo around it is better than paint.
    way = _length(moved.x[i, j] - points.x[i, j], moved.y[i, j] - points.y[i, j]) / face_height
    seen *= 1.0 - fabric.unknown[i, j] * step(way, 0.001, 0.008)
    seen *= 1.0 - lost * fabric.far[i, j] * max(fabric.below_hair[i, j], solid)
    unseen[i, j] = (1.0 - seen) * fabric.paintable[i, j]
