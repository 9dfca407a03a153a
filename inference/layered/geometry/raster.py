"""A z-buffer that draws triangles.

Each corner has a place on a chart of `CHART` × `CHART` units, and a pixel keeps one integer, its
key: the depth of the nearest surface, then its place on that chart. It is 0 where nothing is. So
one maximum settles a pixel, in whatever order the triangles come.
"""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numba
import numpy as np

from inference.core.arrays import Floats
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import device_of, empty
from inference.core.kernels.sampling import Matrix, Spot, mapped, raise_to
from inference.core.kernels.texels import channel, texel

if TYPE_CHECKING:
    from inference.core.kernels.device import Device

CHART = 128
BITS, _PART_BITS = 21, 14
UNIT = 1 << _PART_BITS
"""A place on the chart is kept in this many parts to a unit."""
_MASK, _LAST = (1 << BITS) - 1, (CHART - 1) * UNIT - 1
_DEEPEST = np.float32(_MASK - 1)


class Mesh(NamedTuple):
    triangles: Floats
    """(T, 3): vertices, by their flat index."""
    chart: Floats
    """(T, 3, 2): each corner's place, in `UNIT`ths."""

    @staticmethod
    def of_grid(cells: Floats) -> "Mesh":
        """Two triangles for each true cell of an (S - 1, S - 1) mask. The grid is its own chart."""
        side = len(cells) + 1
        rows, columns = np.nonzero(cells)
        a = rows * side + columns
        corners = np.stack([a, a + 1, a + side, a + 1, a + side + 1, a + side], 1).reshape(-1, 3)
        chart = np.dstack([corners % side, corners // side]) * UNIT
        return Mesh(corners.astype(np.int32), chart.astype(np.float32))

    @staticmethod
    def of(triangles: Floats) -> "Mesh":
        """Any triangles, each in a cell of the chart to itself."""
        return Mesh(np.ascontiguousarray(triangles, np.int32), _own_cells(len(triangles)))


def cover(
    mesh: Mesh,
    points: tuple[Floats, Floats, Floats],
    placing: Floats,
    depths: tuple[float, float],
    shape: tuple[int, int],
    device: "Device | None",
) -> Floats:
    """The keys (H, W) of a mesh whose vertices have these maps of x, y and depth.

    `placing` (2, 3) leads from x and y to pixels. `depths` are the least and the most that count.
    """
    keys = empty(device, *shape, dtype=np.int64)
    placed = empty(device, *points[0].shape, 3)
    _clear(keys)
    _place(placed, *points, placing, float(depths[0]), float(_DEEPEST / (depths[1] - depths[0])))
    # Cores that cannot share a maximum cheaply take a band of rows each.
    bands = 1 if device else numba.config.NUMBA_NUM_THREADS
    rows = -(-shape[0] // bands)
    vertices = placed.reshape(-1, 3)
    _draw(keys, vertices, mesh, rows, over=(bands, len(mesh.triangles)))
    return keys


def cover_points(
    mesh: Mesh, points: Floats, shape: tuple[int, int], device: "Device | None" = None
) -> Floats:
    """`cover` for `points` (V, 3) that are pixel x, pixel y and depth."""
    x, y, depth = np.ascontiguousarray(points.T[:, None], np.float32)
    depths = float(depth.min()), float(depth.max()) + 1e-6
    return cover(mesh, (x, y, depth), np.eye(2, 3), depths, shape, device)


def interpolated(keys: Floats, mesh: Mesh, values: Floats, beside: float = 0.0) -> Floats:
    """Per-vertex `values` (V, K) as (H, W, K), for the keys of a `Mesh.of`."""
    drawn = empty(device_of(keys), *keys.shape, values.shape[1])
    _interpolate(drawn, keys, mesh.triangles, np.ascontiguousarray(values, np.float32), beside)
    return drawn


def rasterise(
    points: Floats, triangles: Floats, values: Floats, shape: tuple[int, int], beside: float = 0.0
) -> Floats:
    """Draw per-vertex `values` (V, K), nearest surface first, as (H, W, K).

    `points` (V, 3) are pixel x, pixel y and depth; `triangles` (T, 3) index them. Pixels that no
    triangle covers hold `beside`.
    """
    mesh = Mesh.of(triangles)
    return interpolated(cover_points(mesh, points, shape), mesh, values, beside)


@inlined
def on_chart(key: int) -> tuple[Any, Any]:
    """A key's x and y."""
    x, y = np.int32(key & _MASK), np.int32((key >> BITS) & _MASK)
    return np.float32(x) / np.float32(UNIT), np.float32(y) / np.float32(UNIT)


@inlined
def chart_spot(key: int) -> Spot:
    """For the maps of a `Mesh.of_grid`'s vertices, which must be `CHART` across."""
    x, y = min(key & _MASK, _LAST), min((key >> BITS) & _MASK, _LAST)
    across, down = np.float32(np.int32(x & UNIT - 1)), np.float32(np.int32(y & UNIT - 1))
    top, left = y >> _PART_BITS, x >> _PART_BITS
    return top, top + 1, left, left + 1, across / np.float32(UNIT), down / np.float32(UNIT)


@cache
def _own_cells(count: int) -> Floats:
    if count > CHART**2:
        raise ValueError(f"{count} triangles are too many to draw")
    cells = np.column_stack(np.divmod(np.arange(count), CHART)[::-1])
    corners = cells[:, None] + [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75]]
    return (corners * UNIT).astype(np.float32)


@per_pixel
def _clear(y: int, x: int, keys: Floats) -> None:
    keys[y, x] = 0


@per_pixel
def _place(
    i: int,
    j: int,
    placed: Floats,
    xs: Floats,
    ys: Floats,
    depths: Floats,
    placing: Matrix,
    least: float,
    gain: float,
) -> None:
    placed[i, j, 0], placed[i, j, 1] = mapped(placing, xs[i, j], ys[i, j])
    placed[i, j, 2] = min(max((depths[i, j] - least) * gain, 0.0), _DEEPEST)


@per_pixel
def _draw(band: int, t: int, keys: Floats, points: Floats, mesh: Mesh, rows: int) -> None:
    height, width = keys.shape
    a, b = np.uint32(mesh.triangles[t, 0]), np.uint32(mesh.triangles[t, 1])
    c = np.uint32(mesh.triangles[t, 2])
    ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
    top, bottom = _between(ay, by, cy, band * rows, min(band * rows + rows, height))
    if top >= bottom:
        return
    ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
    left, right = _between(ax, bx, cx, 0, width)
    area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
    if abs(area) < 1e-9:
        return
    ux, uy, vx, vy = (cy - ay) / area, (ax - cx) / area, (ay - by) / area, (bx - ax) / area
    first = texel(mesh.chart[t, 0, 0], mesh.chart[t, 0, 1], points[a, 2], 0.0)
    along_u = texel(mesh.chart[t, 1, 0], mesh.chart[t, 1, 1], points[b, 2], 0.0) - first
    along_v = texel(mesh.chart[t, 2, 0], mesh.chart[t, 2, 1], points[c, 2], 0.0) - first
    for y in range(top, bottom):
        dy = np.float32(y) - ay
        for x in range(left, right):
            dx = np.float32(x) - ax
            u, v = dx * ux + dy * uy, dx * vx + dy * vy
            if min(u, v, 1.0 - u - v) >= -1e-3:
                raise_to(keys, np.uint32(y), np.uint32(x), _key(first + along_u * u + along_v * v))


@inlined
def _between(a: float, b: float, c: float, start: int, stop: int) -> tuple[Any, Any]:
    """The range of pixels that three places span, within another."""
    first: Any = np.int32(np.ceil(min(a, b, c) - 1e-3))
    last: Any = np.int32(np.floor(max(a, b, c) + 1e-3))
    return max(first, start), min(last + 1, stop)


@inlined
def _key(here: Any) -> Any:
    x, y, depth = max(channel(here, 0), 0.0), max(channel(here, 1), 0.0), channel(here, 2)
    depth = min(max(depth, 0.0), _DEEPEST) + 1.0
    return np.int64(x + 0.5) | np.int64(y + 0.5) << BITS | np.int64(depth) << 2 * BITS


@per_pixel
def _interpolate(
    y: int, x: int, drawn: Floats, keys: Floats, triangles: Floats, values: Floats, beside: float
) -> None:
    across, down = on_chart(keys[y, x])
    t = np.intp(down) * CHART + np.intp(across)
    u, v = 2.0 * (across - np.floor(across)) - 0.5, 2.0 * (down - np.floor(down)) - 0.5
    a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
    for k in range(values.shape[1]):
        value = (1.0 - u - v) * values[a, k] + u * values[b, k] + v * values[c, k]
        drawn[y, x, k] = value if keys[y, x] else beside
