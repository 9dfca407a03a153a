"""The near side of a side view, mirrored, standing in for the far side that the photo hides."""

import math
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import device_of, empty_maps
from inference.core.kernels.sampling import (
    centre,
    crop_spot,
    grey,
    linear,
    mix,
    parts,
    same_spot,
    step,
)
from inference.core.kernels.texels import load, store, texel
from inference.editing.edit import Edit
from inference.layered.geometry.layout import GRID
from inference.layered.geometry.raster import chart_spot, on_chart
from inference.layered.geometry.recolouring import colour_gains
from inference.layered.geometry.sheet import Sheet, far_half_lost, solidity, turn_mirrored
from inference.layered.geometry.shown import RenderResult
from inference.layered.geometry.surface import Surface


@dataclass(frozen=True, eq=False)
class Mirror:
    """Maps over the turned crop, each (S, S, ...)."""

    sheet: Sheet
    source: Floats
    """(x, y) in crop space: where in the portrait each pixel comes from."""
    weight: Floats
    inside: Floats
    """0 where it comes from the very outline, or beyond."""
    overlap: Floats
    """Where the photo's own face lies too, however stretched, and tells the far side's light."""

    def draw_on(self, sketch: Floats, layer: Floats) -> None:
        """Both are colour and matte (S, S, 4): the turned head, and the portrait."""
        (other,) = empty_maps(sketch, 1, 4)
        _fetch(other, layer, self.source)
        # Compositing adds the photo's own detail, so the sketch must not bring it too.
        other = blur(other, 0.55)
        _draw(sketch, other, colour_gains(other, sketch, self.overlap), self.weight)


class _Twin(NamedTuple):
    """What a surface has to give to its mirror image. Fields are (GRID, GRID, ...)."""

    usable: Floats
    veil: Floats
    """1 on hair that hangs over the near ear."""
    reach: Floats
    """Less than 1 on as much of that as is mirrored."""
    parts: Floats
    """1 on the near half, on the face, inside the outline, and on the side of the head."""


_twins: WeakKeyDictionary[Surface, _Twin] = WeakKeyDictionary()


def other_side(surface: Surface, edit: Edit, shown: RenderResult) -> Mirror | None:
    """For a side view that turns towards the front, or past it."""
    before = surface.face.pose
    turned = before.turn_frontwards(edit.pose)
    share = smoothstep(abs(before.yaw), 6, 13) * smoothstep(turned, 0, 6)
    if share == 0:
        return None
    twin = _twins.get(surface) or _twins.setdefault(surface, _twin_of(surface))
    sheet = turn_mirrored(surface, edit, device_of(shown.unseen))
    (usable,), (source,) = empty_maps(sheet.unseen, 1), empty_maps(shown.unseen, 1, 2)
    # Hair comes out from behind the head.
    behind = smoothstep(np.sign(before.yaw) * edit.pose.yaw, 15, 50)
    _usable(usable, sheet.unseen, twin, share, behind)
    weight, inside, overlap = empty_maps(source, 3)
    _mirror(
        weight,
        inside,
        overlap,
        source,
        sheet.cover_crop(len(source)),
        usable,
        twin.parts,
        shown,
        solidity(surface, edit.pose),
        far_half_lost(before, edit.pose),
        # Long before the far cheek is lost, the ear and the jaw's corner are: the cheek hid them.
        surface.ears.twinned * smoothstep(turned, 6, 16),
        # Further round, what is left of the far side is a few streaks.
        smoothstep(turned, 90, 55) ** 2,
    )
    return Mirror(sheet, source, blur(weight, 0.7), inside, overlap)


def _twin_of(surface: Surface) -> _Twin:
    (x, y, _), from_face = surface.in_head, surface.from_face
    # Hair that hangs to the shoulders cannot be mirrored whole, so its twin is rounded off.
    hanging = np.maximum(y + 0.35, 0) * smoothstep(from_face, 0.03, 0.2)
    rounded = smoothstep(np.hypot(from_face, 0.8 * hanging), 0.42, 0.36)
    fields = [
        smoothstep(math.copysign(1, surface.face.pose.yaw) * x, 0, -0.15),
        smoothstep(from_face, 0.03, 0.0),
        smoothstep(surface.distance, 0.005, 0.03),
        smoothstep(y, -0.42, -0.26) * smoothstep(surface.follow, 0.6, 0.9),
    ]
    return _Twin(
        smoothstep(surface.follow, 0.8, 1.0) * rounded,
        smoothstep(blur(surface.hair, 2.0), 0.35, 0.6) * surface.veiled,
        np.hypot(from_face / 0.75, np.maximum(surface.below, 0) / 0.85),
        cv2.merge(fields),
    )


@per_pixel
def _usable(
    i: int, j: int, usable: Floats, unseen: Floats, twin: _Twin, share: float, behind: float
) -> None:
    veil = twin.veil[i, j] * step(twin.reach[i, j] + behind, 1.0, 0.96)
    usable[i, j] = share * (1.0 - unseen[i, j]) * max(twin.usable[i, j], veil)


@per_pixel
def _mirror(
    y: int,
    x: int,
    weight: Floats,
    inside: Floats,
    overlap: Floats,
    source: Floats,
    keys: Floats,
    usables: Floats,
    fields: Floats,
    shown: RenderResult,
    solid: float,
    lost: float,
    hid: float,
    telling: float,
) -> None:
    if not keys[y, x]:
        weight[y, x] = inside[y, x] = overlap[y, x] = source[y, x, 0] = source[y, x, 1] = 0.0
        return
    across, down = on_chart(keys[y, x])
    source[y, x, 0], source[y, x, 1] = centre(across, GRID), centre(down, GRID)
    at, distance = chart_spot(keys[y, x]), shown.distance[y, x]
    near, on_face, inside[y, x], flank = parts(linear(fields, at))
    usable = grey(usables, at)
    # The far side's outline is the mirror's too, where the photo's own falls short of it.
    beyond = step(distance, 0.03, 0.01) * near
    whole = max(beyond, on_face * near * solid) * lost
    beside = max(beyond, (1.0 - on_face) * near * flank) * hid
    weight[y, x] = usable * max(shown.unseen[y, x], whole, beside)
    both = on_face * step(shown.from_face[y, x], 0.02, 0.005) * step(distance, 0.035, 0.1)
    overlap[y, x] = usable * both * telling


@per_pixel
def _fetch(y: int, x: int, other: Floats, layer: Floats, source: Floats) -> None:
    store(other, y, x, linear(layer, crop_spot(layer, source[y, x, 0], source[y, x, 1])))


@inlined
def _relit(value: float, gain: float) -> float:
    """A greater difference is a fringe on one side only, and no light."""
    return min(max(value * gain, 0.45 * value), 0.58 + 0.42 * value)


@per_pixel
def _draw(y: int, x: int, sketch: Floats, other: Floats, gains: Floats, weight: Floats) -> None:
    if weight[y, x] > 0.0:
        red, green, blue, matte = parts(load(other, y, x))
        gain = parts(linear(gains, same_spot(gains, y, x, len(sketch))))
        own = texel(_relit(red, gain[0]), _relit(green, gain[1]), _relit(blue, gain[2]), matte)
        store(sketch, y, x, mix(load(sketch, y, x), own, weight[y, x]))
