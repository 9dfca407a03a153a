"""What the paint needs to stand beside the photo: its light, locks of hair, and fine detail."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK
from inference.core.kernels.compiling import inlined, per_pixel, single
from inference.core.kernels.placing import empty_maps, zeros
from inference.core.kernels.sampling import (
    Matrix,
    brightened,
    centre,
    colour,
    grey,
    mapped,
    mix,
    same_spot,
    spot,
    step,
    with_alpha,
)
from inference.core.kernels.texels import channel, load, store, texel
from inference.layered.compositing.grain import PAINT_SIZE, TILE, hairiness
from inference.layered.compositing.painting import Painting
from inference.layered.compositing.plate import Plate
from inference.layered.compositing.stubble import grows_at
from inference.layered.geometry.ear import ear_detail
from inference.layered.geometry.guide import Guide, Shares
from inference.layered.geometry.light import lit
from inference.layered.geometry.skull import on_scalp
from inference.layered.head import Head


class Finished(NamedTuple):
    """All that `shade` needs to paint."""

    paint: Floats
    """(S, S, 4): colour and alpha logit."""
    texture: Floats
    """(S, S, 4): where on the plate the mirror finds its detail (2), that detail's weight, and
    hairiness, which is negative for stubble."""
    detail: Floats
    grain: Floats
    hair_grain: int
    """Which of the plate's it is."""
    grain_origin: Matrix
    to_ear: Matrix
    """From the paint's pixels to those of `ear_detail`."""
    ear_detail: Floats
    ear_share: np.float32


class _Sources(NamedTuple):
    """The guide's mirror and front."""

    mirror: Floats
    inside: Floats
    front: Floats
    opacity: Floats
    borrowed: Floats


class _Head(NamedTuple):
    """The guide's hull."""

    opacity: Floats
    skin: Floats
    down: Floats
    forwards: Floats


def finished(head: Head, plate: Plate, guide: Guide, painting: Painting, light: Floats) -> Finished:
    """`light` is a square map of the logarithm of a gain."""
    face, pose, size = head.portrait.face, guide.edit.pose, len(painting.paint)
    # The grain travels with the side of the head that the turn opens.
    side = int(pose.yaw <= face.pose.yaw)
    anchor = face.project(face.shape[(LEFT_CHEEK, RIGHT_CHEEK)[side]], pose)[:2]
    mirror, front, hull, stubble = guide.mirror, guide.front, guide.hull, head.materials.stubble
    none, nowhere, redrawn = zeros(size, size), zeros(size, size, 2), painting.insists is not None
    paint, texture = empty_maps(painting.paint, 2, 4)
    _finish(
        paint,
        texture,
        painting.paint,
        painting.insists if redrawn else none,
        guide.shares,
        _Sources(
            *((mirror.source, mirror.inside) if mirror else (nowhere, none)),
            *((front.source, front.opacity, front.borrowed) if front else (nowhere, none, none)),
        ),
        _Head(hull.opacity, hull.join.skin, *hull.head_space[1:]) if hull else _Head(*[none] * 4),
        light,
        head.materials.towards_hair,
        head.locks[side],
        np.mod(-anchor * PAINT_SIZE, TILE),
        stubble.colour(pose.yaw - face.pose.yaw)
        if stubble and hull and not redrawn
        else np.zeros(4),
        plate.crop.unit_matrix,
    )
    # The mean ear's fine detail is for a face that is large enough to show it.
    ear, height = None if redrawn else guide.ear, face.scale * plate.crop.side
    return Finished(
        paint,
        texture,
        plate.detail,
        plate.grain,
        1 + side,
        single(plate.crop.to_photo(anchor) - 4 * plate.crop.side),
        single(cv2.invertAffineTransform(ear.matrix) if ear else np.zeros((2, 3))),
        ear_detail(),
        np.float32(ear.share * smoothstep(height, 70, 160) if ear else 0),
    )


@inlined
def _detail_source(sources: _Sources, mirrored: float, y: int, x: int) -> tuple[Any, Any, Any]:
    """Where in the portrait a pixel finds its fine detail, and how much it takes."""
    # The outline is no detail. Past it the mirror's places fall to zero, and must not be followed.
    weight, last = mirrored, len(sources.inside) - 1
    if mirrored > 0.0:
        for row in range(max(y - 1, 0), min(y + 1, last) + 1):
            for column in range(max(x - 1, 0), min(x + 1, last) + 1):
                weight = min(weight, mirrored * sources.inside[row, column])
    # Places cannot be blended, so the detail fades out where one source gives way to the other.
    front = sources.opacity[y, x]
    weight *= step(front, 0.45, 0.2)
    weight += step(front, 0.55, 0.8) * (1.0 - sources.borrowed[y, x])
    if front > 0.5:
        return sources.front[y, x, 0], sources.front[y, x, 1], weight
    return sources.mirror[y, x, 0], sources.mirror[y, x, 1], weight


@inlined
def _softened(paint: Floats, y: int, x: int) -> Any:
    last = len(paint) - 1
    across = load(paint, y, max(x - 1, 0)) + load(paint, y, min(x + 1, last))
    down = load(paint, max(y - 1, 0), x) + load(paint, min(y + 1, last), x)
    return (load(paint, y, x) + across + down) * 0.2


@per_pixel
def _finish(
    y: int,
    x: int,
    result: Floats,
    texture: Floats,
    paint: Floats,
    insists: Floats,
    shares: Shares,
    sources: _Sources,
    hull: _Head,
    light: Floats,
    towards_hair: Matrix,
    locks: Floats,
    locks_origin: Matrix,
    stubble: Matrix,
    to_plate: Matrix,
) -> None:
    own, size, hairy = load(paint, y, x), len(paint), 0.0
    u, v, weight = _detail_source(sources, shares.mirrored[y, x], y, x)
    if shares.painted[y, x] + insists[y, x] > 0.0:
        weight *= (1.0 - insists[y, x]) / max(shares.painted[y, x], 0.05)
        at, free = same_spot(hull.down, y, x, size), 1.0 - shares.drawn[y, x]
        down, forwards = grey(hull.down, at), grey(hull.forwards, at)
        # By colour, and then by place: dark hair can have the colour of dark skin.
        hairy = hairiness(_softened(paint, y, x), towards_hair) * (1.0 - hull.skin[y, x])
        scalp = step(on_scalp(down + 0.06, forwards), 0.0, 1.0) * hull.opacity[y, x]
        # A face that is redrawn has its own hairline.
        hairy = max(hairy, scalp * (1.0 - insists[y, x])) * free
        # The network paints hair as smooth as felt, so it is given the photo's own unevenness.
        lock_x = locks_origin[0] + centre(x, size) * np.float32(PAINT_SIZE) - 0.5
        lock_y = locks_origin[1] + centre(y, size) * np.float32(PAINT_SIZE) - 0.5
        gain = math.exp(grey(light, same_spot(light, y, x, size)))
        gain *= 1.0 + grey(locks, spot(locks, lock_x, lock_y)) * hairy
        grows = stubble[3] * grows_at(down, forwards) * free
        own = mix(own, with_alpha(colour(stubble), channel(own, 3)), 0.75 * grows)
        hairy -= grows * (hairy + 1.0)
        own = brightened(own, lit(gain, min(max(channel(own, 0), 0.0), 1.0)))
    store(result, y, x, own)
    u, v = mapped(to_plate, u, v)
    store(texture, y, x, texel(u, v, weight, hairy))
