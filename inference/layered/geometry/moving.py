"""Where each vertex of a head's surface goes. Lengths are in crop space unless stated."""

from typing import Any, NamedTuple

from inference.core.arrays import Floats
from inference.core.kernels.compiling import inlined, per_pixel, serial
from inference.core.kernels.sampling import Matrix, mapped, mix, step


class Points(NamedTuple):
    """Each (GRID, GRID)."""

    x: Floats
    y: Floats
    z: Floats


class Motion(NamedTuple):
    """The fields of a `Surface` that say how it moves."""

    follow: Floats
    collar: Floats
    slide: Floats
    bulge: Floats
    drape: Floats
    outward_x: Floats
    outward_y: Floats


@inlined
def _growth(nearer: float, strength: float) -> Any:
    """Perspective. A portrait is taken from about a metre and a half: 8 face heights."""
    return nearer * strength / 8.0


@serial
def approach(before: Floats, after: Floats, centre: Floats, strength: float) -> None:
    """Perspective, in place: of points (V, 3), those that came nearer spread out from `centre`.

    At full strength, `strength` is one over a face height.
    """
    for n in range(len(after)):
        growth = _growth(after[n, 2] - before[n, 2], strength)
        after[n, 0] += growth * (after[n, 0] - centre[0])
        after[n, 1] += growth * (after[n, 1] - centre[1])


@inlined
def _turned(row: Matrix, x: float, y: float, z: float) -> Any:
    return row[0] * x + row[1] * y + row[2] * z + row[3]


@inlined
def _expressed(shares: Floats, steps: Matrix, i: int, j: int) -> Any:
    total = shares[0, i, j] * steps[0] + shares[1, i, j] * steps[1] + shares[2, i, j] * steps[2]
    return total + shares[3, i, j] * steps[3] + shares[4, i, j] * steps[4]


@per_pixel
def move(
    i: int,
    j: int,
    moved: Points,
    points: Points,
    motion: Motion,
    rigid: Matrix,
    expression: Floats,
    steps: Matrix,
    outline: Matrix,
    spine: Matrix,
    perspective: float,
    solid: float,
    cropped: float,
    frames: float,
) -> None:
    """rigid (3, 4): the turn of a rigid head. steps (3, 5): each landmark's, of which a vertex
    takes its `expression`. outline (2, 3): the affine map that keeps to the skull's outline.
    perspective: as for `approach`. cropped: 1 for hair that lies close to the skull. frames: 1
    while hanging hair frames the cheek that turns away.
    """
    x, y, z = points.x[i, j], points.y[i, j], points.z[i, j]
    to_x = _turned(rigid[0], x, y, z) + _expressed(expression, steps[0], i, j)
    to_y = _turned(rigid[1], x, y, z) + _expressed(expression, steps[1], i, j)
    to_z = _turned(rigid[2], x, y, z) + _expressed(expression, steps[2], i, j)
    growth = _growth(to_z - z, perspective)
    to_x, to_y = to_x + growth * (to_x - spine[0]), to_y + growth * (to_y - spine[1])

    held, large = step(rigid[2][2], 0.985, 0.9), step(rigid[2][2], 0.95, 0.55)
    follow, drape = motion.follow[i, j] * (1.0 - held * motion.collar[i, j]), motion.drape[i, j]
    bulge = motion.bulge[i, j] * (0.5 + 0.5 * large) * (1.0 - drape)
    # Positive on the side that turns away from the viewer, negative on the side that opens.
    receding = -motion.outward_x[i, j] * rigid[2][0] - motion.outward_y[i, j] * rigid[2][1]
    slide = motion.slide[i, j] * (1.0 - 0.7 * step(receding, 0.55, 1.0))
    # In a large turn the brow makes the far outline, and the hair there goes behind it.
    slide *= 1.0 - large * step(receding, -0.1, 0.35)
    # On the side that opens, short hair would stand out from the skull as a flag.
    slide *= 1.0 - 0.75 * cropped * large * step(receding, -0.1, -0.5) * (1.0 - drape)
    slide += frames * drape * step(receding, 0.0, 0.25) * (1.0 - slide)
    # Once the mirror supplies the far side, the near side can turn as the solid that it is.
    slide *= 1.0 - solid * (1.0 - drape)
    slid_x, slid_y = mapped(outline, x, y)
    moved.x[i, j] = mix(x, mix(to_x, slid_x + bulge * rigid[0][2], slide), follow)
    moved.y[i, j] = mix(y, mix(to_y, slid_y + bulge * rigid[1][2], slide), follow)
    moved.z[i, j] = mix(z, to_z, follow)
