"""Where the sheet gives way to the hull."""

from typing import Any, NamedTuple

import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import empty_maps, zeros
from inference.core.kernels.sampling import Matrix, mix, step
from inference.core.pose import Pose
from inference.layered.geometry.mirror import Mirror
from inference.layered.geometry.sheet import solidity
from inference.layered.geometry.shown import RenderResult
from inference.layered.geometry.surface import Surface


class Join(NamedTuple):
    """Maps over the turned crop, each (S, S)."""

    shown: Floats
    """1 where the sheet or its mirror has the person, however stretched."""
    bare: Floats
    """1 where the sheet has nothing fit to be seen."""
    gaps: Floats
    """1 where the mirror has nothing either."""
    filled: Floats
    """1 where the hull shows in those."""
    alike: Floats
    """1 where the sheet shows skin or hair that the skull's should match."""
    throat: Floats
    """1 on the bare neck."""
    skin: Floats
    """The same, and a little less on a cheek, which may have a beard."""
    back: Floats
    """1 behind the ear, where the sheet has nothing; and on hair that covers the ear."""
    wrung: Floats
    """1 where the sheet's neck or ear is out of shape, so that the outline is the skull's."""


class Place(NamedTuple):
    """Where in head space the hull is at each pixel: how far down, and how far forwards."""

    y: Floats
    z: Floats


class _Holes(NamedTuple):
    bare: Floats
    gaps: Floats
    torn: Floats


def join_of(
    surface: Surface,
    pose: Pose,
    mirror: Mirror | None,
    sheet: RenderResult,
    opacity: Floats,
    place: Place,
) -> Join:
    """`opacity` and `place` are the hull's."""
    face, ears, size = surface.face, surface.ears, len(opacity)
    side, solid = ears.opening(pose), solidity(surface, pose)
    other = (mirror.weight, mirror.inside) if mirror else (zeros(size, size),) * 2
    through = smoothstep(pose.angle_to(face.pose), 16, 26)
    holes = _Holes(*empty_maps(opacity, 3))
    _holes(holes, sheet, *other, opacity, place, solid, through)
    bare = blur(holes.bare, 1.2)
    gaps = blur(holes.gaps, 1.2) if mirror else bare
    join = Join(*empty_maps(opacity, len(Join._fields)))
    _join(
        join,
        _Holes(bare, gaps, blur(holes.torn, 2.0) if solid else holes.torn),
        sheet,
        *other,
        opacity,
        place,
        # From a column to face heights behind the spine.
        side * np.array([1 / (size - 1), -face.spine[0]]) / face.scale,
        smoothstep(abs(pose.yaw - face.pose.yaw), 2, 12),
        solid,
        ears.replaced(pose),
        float(ears.covered[side]),
        float(ears.hangs[side]),
    )
    return join


@inlined
def _behind_ear(place: Place, y: int, x: int) -> Any:
    return step(place.z[y, x], 0.05, -0.15)


@inlined
def _neck(sheet: RenderResult, place: Place, y: int, x: int) -> Any:
    return sheet.neck[y, x] * (1.0 - sheet.hair[y, x] * _behind_ear(place, y, x))


@per_pixel
def _holes(
    y: int,
    x: int,
    holes: _Holes,
    sheet: RenderResult,
    mirrored: Floats,
    inside: Floats,
    opacity: Floats,
    place: Place,
    solid: float,
    through: float,
) -> None:
    seen = step(sheet.distance[y, x] - 0.015 * solid, -0.005, 0.015)
    # The notch above an ear is too narrow for the sheet, and would stay a hole in the head.
    seen *= (1.0 - through * sheet.clear[y, x]) * (1.0 - solid * sheet.unseen[y, x])
    holes.bare[y, x] = step(seen, 0.85, 0.5) * opacity[y, x]
    holes.gaps[y, x] = step(seen + mirrored[y, x] * inside[y, x], 0.85, 0.5) * opacity[y, x]
    holes.torn[y, x] = _neck(sheet, place, y, x) * sheet.unseen[y, x]


@per_pixel
def _join(
    y: int,
    x: int,
    join: Join,
    blurred: _Holes,
    sheet: RenderResult,
    mirrored: Floats,
    inside: Floats,
    opacity: Floats,
    place: Place,
    backwards: Matrix,
    turned: float,
    solid: float,
    replaced: float,
    covered: float,
    hangs: float,
) -> None:
    other, hull = mirrored[y, x] * inside[y, x], opacity[y, x]
    down, forwards = place.y[y, x], place.z[y, x]
    distance, unseen, hair = sheet.distance[y, x], sheet.unseen[y, x], sheet.hair[y, x]
    # Stretched, a collar, an earring or a shadow would smear over the side of the neck.
    neck = _neck(sheet, place, y, x)
    torn = neck * unseen
    # Only behind the spine: under the chin, the skull has a gap.
    nape = turned * step(backwards[0] * np.float32(x) + backwards[1], -0.05, 0.1)
    wrung = mix(torn * step(distance, 0.06, 0.03) * nape, sheet.backing[y, x], solid)
    # The sheet's own ear, where the mean one replaces it. The sideburn before it stays.
    old_ear = sheet.ear[y, x] * max(step(forwards, 0.0, -0.1), 1.0 - hull)
    old_ear = replaced * max(sheet.flesh[y, x], old_ear)
    join.wrung[y, x] = max(wrung, solid * sheet.trailing[y, x] * unseen, old_ear) * (1.0 - other)
    # The neck's folds would leave lines across it.
    torn = max(torn, solid * neck * step(blurred.torn[y, x], 0.05, 0.35))
    bare, gaps = step(blurred.bare[y, x], 0.02, 0.35), step(blurred.gaps[y, x], 0.02, 0.35)
    join.bare[y, x] = max(bare, torn * hull if solid > 0.0 else 0.0)
    join.gaps[y, x], join.filled[y, x] = gaps, gaps * hull
    shown = min(step(distance, 0.005, 0.025) * (1.0 - torn) * (1.0 - old_ear) + other, 1.0)
    join.shown[y, x] = shown

    hanging, throat = covered * hair, neck * step(down, 0.22, 0.36)
    join.alike[y, x] = (
        shown * (1.0 - gaps) * (1.0 - neck) * (1.0 - hanging * step(down, -0.25, 0.0))
    )
    cheek = 0.85 * step(forwards, -0.15, -0.03) * step(down, -0.3, -0.15)
    skin = max(cheek, (1.0 - hangs) * step(down, 0.0, 0.15)) * (1.0 - hair)
    join.throat[y, x], join.skin[y, x] = throat, max(throat, skin)
    join.back[y, x] = max(_behind_ear(place, y, x) * (1.0 - shown), 0.9 * hanging)
