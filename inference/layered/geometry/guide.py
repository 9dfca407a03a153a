"""Geometry's answer to an edit: where each part of the photo goes, and what it cannot show."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from inference.core.arrays import Floats
from inference.core.images import blur, resize_square
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import device_of, empty_maps, zeros
from inference.core.kernels.sampling import (
    Matrix,
    brightened,
    centre,
    crop_spot,
    grey,
    linear,
    mix,
    same_spot,
    step,
    with_alpha,
)
from inference.core.kernels.texels import channel, load, store, texel
from inference.editing.edit import Edit
from inference.layered.geometry.ear import Ear, missing_ear
from inference.layered.geometry.front import Front, missing_front
from inference.layered.geometry.hull import Hull, hull_of
from inference.layered.geometry.light import lit
from inference.layered.geometry.mirror import Mirror, other_side
from inference.layered.geometry.moving import Points
from inference.layered.geometry.sheet import Sheet, turn
from inference.layered.geometry.shown import RenderResult, shown_of
from inference.layered.geometry.surface import Surface
from inference.networks.maps import GEOMETRY_CHANNELS

if TYPE_CHECKING:
    from inference.core.kernels.device import Device


class Shares(NamedTuple):
    """Who supplies each pixel of the turned crop. Each is (S, S)."""

    insists: Floats
    """Where paint replaces the photo, whatever the sheet shows there."""
    painted: Floats
    mirrored: Floats
    """How much of each pixel is the mirror's."""
    drawn: Floats
    """The share of the paint for which the sketch is final: the mean ear and front, and the
    mirror wherever it supplies the most."""
    to_paint: Floats
    """What is left for the network."""


@dataclass(frozen=True, eq=False)
class Guide:
    """Maps over the turned crop, each (S, S, ...)."""

    edit: Edit
    sheet: Sheet
    shown: RenderResult
    mirror: Mirror | None
    ear: Ear | None
    front: Front | None
    hull: Hull | None

    @cached_property
    def shares(self) -> Shares:
        unseen, ear, none = self.shown.unseen, self.ear, zeros(*self.shown.unseen.shape)
        shares = Shares(*empty_maps(unseen, len(Shares._fields)))
        _share(
            shares,
            unseen,
            *((ear.opacity, ear.room) if ear else (none, none)),
            self.front.opacity if self.front else none,
            self.mirror.weight if self.mirror else none,
            *((self.hull.join.bare, self.hull.join.gaps) if self.hull else (none, none)),
        )
        return shares

    @cached_property
    def lights(self) -> Floats:
        """(GRID, GRID, 4), for each vertex: the gains that take the rim light off what has come
        round (3), and how much brighter the room's light now makes it."""
        sheet, surface = self.sheet, self.sheet.surface
        rotation = self.edit.pose.rotation @ surface.face.pose.rotation.T
        (lights,) = empty_maps(sheet.opened, 1, 4)
        _light(lights, surface.rim, sheet.opened, surface.light.gain(rotation, device_of(lights)))
        return lights

    def warp(self, layer: Floats) -> Floats:
        """A portrait's layer (S, S, 4), turned by geometry alone."""
        (warped,) = empty_maps(self.shown.source, 1, 4)
        _warp(warped, layer, self.shown, self.lights)
        return warped

    def sketch(self, layer: Floats) -> Floats:
        """(S, S, 6): the layer turned, with its streaks smoothed or drawn over; then
        `to_paint` and `mirrored`."""
        warped = self.warp(layer)
        _smooth(warped, blur(resize_square(warped, len(warped) // 2), 1.2), self.shown.unseen)
        if self.mirror:
            self.mirror.draw_on(warped, layer)
        if self.hull:
            self.hull.draw_behind(warped, layer)
        if self.front:
            self.front.draw_on(warped, layer)
        if self.ear:
            self.ear.draw_on(warped, layer)
        (sketch,) = empty_maps(warped, 1, 6)
        _pack(sketch, warped, self.shares)
        return sketch

    def geometry(self, size: int) -> Floats:
        """(size, size, 11): flow in crop space (2), unseen (1), place in head space (3), the
        direction of the turn (2) and the direction that the face then points in (3)."""
        surface, hull, none = self.sheet.surface, self.hull, zeros(size, size)
        after = self.edit.pose.rotation
        source = resize_square(self.shown.source, size)
        (geometry,) = empty_maps(source, 1, GEOMETRY_CHANNELS)
        _describe(
            geometry,
            source,
            resize_square(self.shown.covered, size),
            resize_square(self.shares.to_paint, size),
            surface.in_head,
            resize_square(hull.join.filled, size) if hull else none,
            Points(
                *(resize_square(part, size) for part in hull.head_space) if hull else [none] * 3
            ),
            np.array([*(after @ surface.face.pose.rotation.T)[:2, 2], *after[:, 2]]),
        )
        return geometry


def make_guide(surface: Surface, edit: Edit, size: int, device: "Device | None" = None) -> Guide:
    """The guide for an edit whose pose is in crop space."""
    sheet = turn(surface, edit, device)
    shown = shown_of(sheet, surface.ears.opening(edit.pose), size)
    mirror = other_side(surface, edit, shown)
    return Guide(
        edit,
        sheet,
        shown,
        mirror,
        missing_ear(surface, edit.pose, size),
        missing_front(surface.face, surface.likeness, edit, size),
        hull_of(surface, edit.pose, mirror, shown),
    )


@per_pixel
def _share(
    y: int,
    x: int,
    shares: Shares,
    unseen: Floats,
    ear: Floats,
    room: Floats,
    front: Floats,
    mirror: Floats,
    bare: Floats,
    gaps: Floats,
) -> None:
    insists = max(room[y, x], front[y, x], mirror[y, x], bare[y, x])
    painted = max(unseen[y, x], insists)
    mirrored = mirror[y, x] * (1.0 - room[y, x]) * (1.0 - gaps[y, x]) * (1.0 - front[y, x])
    drawn = min(max(ear[y, x], front[y, x], 2.0 * mirrored) / max(painted, 0.01), 1.0)
    shares.insists[y, x], shares.painted[y, x], shares.mirrored[y, x] = insists, painted, mirrored
    shares.drawn[y, x], shares.to_paint[y, x] = drawn, painted * (1.0 - drawn)


@per_pixel
def _light(i: int, j: int, lights: Floats, rim: Floats, opened: Floats, gain: Floats) -> None:
    tint = mix(texel(1.0, 1.0, 1.0, 1.0), load(rim, i, j), opened[i, j])
    store(lights, i, j, with_alpha(tint, gain[i, j]))


@per_pixel
def _warp(
    y: int, x: int, warped: Floats, layer: Floats, shown: RenderResult, lights: Floats
) -> None:
    if not shown.covered[y, x]:
        store(warped, y, x, with_alpha(load(layer, y, x), 0.0))
        return
    u, v = shown.source[y, x, 0], shown.source[y, x, 1]
    light = linear(lights, crop_spot(lights, u, v))
    turned = linear(layer, crop_spot(layer, u, v)) * with_alpha(light, 1.0)
    store(warped, y, x, brightened(turned, lit(channel(light, 3), channel(turned, 0))))


@per_pixel
def _smooth(y: int, x: int, warped: Floats, smooth: Floats, unseen: Floats) -> None:
    if unseen[y, x] > 0.4:
        broad = linear(smooth, same_spot(smooth, y, x, len(warped)))
        store(warped, y, x, mix(load(warped, y, x), broad, step(unseen[y, x], 0.4, 1.0)))


@per_pixel
def _pack(y: int, x: int, sketch: Floats, warped: Floats, shares: Shares) -> None:
    store(sketch, y, x, load(warped, y, x))
    sketch[y, x, 4], sketch[y, x, 5] = shares.to_paint[y, x], shares.mirrored[y, x]


@per_pixel
def _describe(
    y: int,
    x: int,
    geometry: Floats,
    source: Floats,
    covered: Floats,
    to_paint: Floats,
    on_sheet: Points,
    filled: Floats,
    on_hull: Points,
    directions: Matrix,
) -> None:
    u, v, size = source[y, x, 0], source[y, x, 1], len(geometry)
    geometry[y, x, 0], geometry[y, x, 1] = u - centre(x, size), v - centre(y, size)
    geometry[y, x, 2], at = to_paint[y, x], crop_spot(on_sheet.x, u, v)
    geometry[y, x, 3] = mix(grey(on_sheet.x, at) * covered[y, x], on_hull.x[y, x], filled[y, x])
    geometry[y, x, 4] = mix(grey(on_sheet.y, at) * covered[y, x], on_hull.y[y, x], filled[y, x])
    geometry[y, x, 5] = mix(grey(on_sheet.z, at) * covered[y, x], on_hull.z[y, x], filled[y, x])
    for n in range(len(directions)):
        geometry[y, x, 6 + n] = directions[n]
