"""Each pixel of a frame. Images are premultiplied RGBA, from 0 to `FULL`."""

from typing import Any, NamedTuple

import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import device_of, empty
from inference.core.kernels.sampling import (
    Matrix,
    Texel,
    brightened,
    cubic,
    grey,
    linear,
    mapped,
    mix,
    parts,
    ramp,
    spot,
    step,
    with_alpha,
)
from inference.core.kernels.texels import FULL, channel, load, store, texel
from inference.layered.compositing.finishing import Finished
from inference.layered.compositing.folds import Band, at_fold, source_of
from inference.layered.compositing.grain import DETAIL_UNIT, TILE
from inference.layered.compositing.patch import CHANGED, EDGE
from inference.layered.compositing.shifts import INSISTS, TILE_BITS, Shifts
from inference.layered.geometry.light import lit
from inference.layered.geometry.moving import Points
from inference.layered.geometry.raster import chart_spot
from inference.layered.geometry.sheet import Sheet

# Less paint than this is none.
_TRACE = np.float32(0.002)
# A pixel that moves less than this, in pixels, keeps its exact value.
_STILL = np.float32(0.01)
_RESTS, _MOVED, _UNSEEN = range(3)


class Photo(NamedTuple):
    """The plate's."""

    image: Pixels
    background: Pixels
    matte: Pixels


class Turned(NamedTuple):
    """What a frame has for each vertex of the sheet, and for each pixel of the crop."""

    cells: Pixels
    """From `cell_states`."""
    unseen: Floats
    lights: Floats
    insists: Floats
    to_paint: Matrix
    """From the plate's pixels to the crop's."""


def cell_states(sheet: Sheet, lights: Floats, crop: Crop) -> Pixels:
    """For each cell of a sheet, by its top left vertex: whether it needs paint, or only moves."""
    cells = empty(device_of(lights), *sheet.unseen.shape, dtype=np.uint8)
    _classify(cells, sheet.moved, sheet.surface.places, sheet.unseen, lights, crop.side)
    return cells


@per_pixel
def _classify(
    i: int,
    j: int,
    cells: Pixels,
    after: Points,
    before: Points,
    unseen: Floats,
    lights: Floats,
    side: float,
) -> None:
    hidden = change = 0.0
    for corner in range(4):
        y, x = min(i + (corner >> 1), len(cells) - 1), min(j + (corner & 1), len(cells) - 1)
        way = abs(after.x[y, x] - before.x[y, x]) + abs(after.y[y, x] - before.y[y, x])
        hidden, change = (
            max(hidden, unseen[y, x]),
            max(change, way * side + abs(lights[y, x, 3] - 1.0)),
        )
    cells[i, j] = _UNSEEN if hidden >= _TRACE else _MOVED if change >= _STILL else _RESTS


@inlined
def _photo_layer(photo: Photo, x: float, y: float, apart: float) -> tuple[Texel, Any]:
    """The person at (x, y), premultiplied, and their opacity.

    This is the photo less its background, so over that background it is the photo again, exactly,
    and it carries the stray hairs that the matte missed. They fade as the layers move `apart`.
    """
    at = spot(photo.matte, x, y)
    top, bottom, left, right = at[:4]
    matte = photo.matte
    if matte[top, left] & matte[top, right] & matte[bottom, left] & matte[bottom, right] == 255:
        return cubic(photo.image, at), 1.0
    opacity = grey(matte, at) / 255.0
    kept = 1.0 - apart * (1.0 - ramp(opacity, 0.0, 0.3))
    if kept == 0.0:
        return texel(0.0, 0.0, 0.0, 0.0), 0.0
    person = cubic(photo.image, at) - cubic(photo.background, at) * (1.0 - opacity)
    return person * kept, opacity * kept


@inlined
def _paint_layer(paint: Finished, u: float, v: float, x: float, y: float) -> tuple[Texel, Any]:
    """The network's paint at (u, v), with the photo's fine detail, or grain from (x, y)."""
    at = spot(paint.paint, u, v)
    own = cubic(paint.paint, at)
    if channel(own, 3) <= -3.0:
        return texel(0.0, 0.0, 0.0, 0.0), 0.0
    source_x, source_y, mirrored, hairy = parts(linear(paint.texture, at))
    row = np.intp(y - paint.grain_origin[1]) & (TILE - 1)
    column = np.intp(x - paint.grain_origin[0]) & (TILE - 1)
    rough = paint.grain[paint.hair_grain if hairy > 0.0 else 3, row, column]
    fine = mix(paint.grain[0, row, column], rough, abs(hairy)) * (1.0 - mirrored)
    # Hair frays the outline.
    fray = 6.0 * fine * max(hairy, 0.0) * ramp(abs(channel(own, 3)), 3.0, 1.5)
    opacity = step(channel(own, 3) + fray, -1.8, 1.8)
    if mirrored > 0.01:
        detail = grey(paint.detail, spot(paint.detail, source_x, source_y))
        fine += mirrored * np.float32(DETAIL_UNIT) * detail
    ear_x, ear_y = mapped(paint.to_ear, u, v)
    height, width = paint.ear_detail.shape
    if 0.0 < ear_x < np.float32(width) and 0.0 < ear_y < np.float32(height):
        fine += paint.ear_share * grey(paint.ear_detail, spot(paint.ear_detail, ear_x, ear_y))
    return with_alpha(own * (1.0 + fine), 1.0) * (FULL * opacity), opacity


@inlined
def _is_background(photo: Photo, y: int, x: int) -> bool:
    """Not even with a stray hair that the matte missed."""
    differs = photo.matte[y, x] != 0
    for c in range(3):
        differs |= photo.image[y, x, c] != photo.background[y, x, c]
    return not differs


@per_pixel
def shade(
    row: int,
    x: int,
    shaded: Pixels,
    state: Pixels,
    person: Pixels,
    band: Band,
    photo: Photo,
    turned: Turned,
    paint: Finished,
    shifts: Shifts,
    face_height: float,
) -> None:
    """Lay a band of the turned person over the background, and into `person` unless it is empty."""
    y, key = max(band.top + row, 0), band.keys[row + 1, x]
    at_x, at_y, at = np.float32(x), np.float32(y), chart_spot(key)
    cell = turned.cells[at[0], at[2]] if key else _RESTS
    busy = shifts.busy[y >> TILE_BITS, x >> TILE_BITS]
    unseen = grey(turned.unseen, at) if cell == _UNSEEN else 0.0
    gx = gy = u = v = 0.0
    if unseen >= _TRACE or busy:
        node_x, node_y = mapped(shifts.to_nodes, at_x, at_y)
        gx, gy, u, v = parts(linear(shifts.steps, spot(shifts.steps, node_x, node_y)))
        u, v = mapped(turned.to_paint, at_x + u, at_y + v)
        if busy & INSISTS:
            unseen = max(unseen, grey(turned.insists, spot(turned.insists, u, v)))
    still, rests = cell == _RESTS and unseen < _TRACE, abs(gx) + abs(gy) < _STILL
    if still and (rests or photo.matte[y, x] == 255) and (key or _is_background(photo, y, x)):
        if len(person):
            own, share = _photo_layer(photo, at_x, at_y, 0.0)
            store(person, y, x, with_alpha(own, share * FULL))
        for c in range(4):
            shaded[y, x, c] = photo.image[y, x, c]
        state[y, x] = 0
        return

    value, opacity = texel(0.0, 0.0, 0.0, 0.0), 0.0
    if key and unseen < 1.0 - _TRACE:
        (source_x, source_y), light = source_of(band, row, x), linear(turned.lights, at)
        way = abs(source_x - at_x - gx) + abs(source_y - at_y - gy)
        apart = ramp(way / face_height, 0.01, 0.05)
        value, opacity = _photo_layer(photo, source_x, source_y, apart)
        gain = lit(channel(light, 3), ramp(channel(value, 0), 0.0, FULL))
        value = brightened(value * with_alpha(light, 1.0), gain)
    if unseen >= _TRACE:
        painted, cover = _paint_layer(paint, u, v, at_x, at_y)
        value, opacity = mix(value, painted, unseen), mix(opacity, cover, unseen)
    if len(person):
        store(person, y, x, with_alpha(value, opacity * FULL))
    if opacity < 1.0:
        behind = load(photo.background, y, x)
        if not rests:
            behind = cubic(photo.background, spot(photo.background, at_x + gx, at_y + gy))
        value = value + behind * (1.0 - opacity)
    store(shaded, y, x, value)
    state[y, x] = EDGE if at_fold(band, photo.matte, row, x) else CHANGED
