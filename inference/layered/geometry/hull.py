"""The turned skull, where it shows beyond the sheet: behind an ear, and between mirrored halves."""

import functools
import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import CHIN, JAW_LINE, mean_face
from inference.core.images import BROAD, blur, resize_square, sample_at
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import device_of, empty_maps
from inference.core.kernels.sampling import (
    Matrix,
    colour,
    grey,
    linear,
    mix,
    parts,
    same_spot,
    step,
    with_alpha,
)
from inference.core.kernels.texels import load, store, texel
from inference.core.pose import Pose
from inference.layered.geometry.join import Join, Place, join_of
from inference.layered.geometry.layout import CHEEK, face_triangles
from inference.layered.geometry.mirror import Mirror
from inference.layered.geometry.moving import Points
from inference.layered.geometry.neck import JAW
from inference.layered.geometry.raster import Mesh, cover_points, interpolated
from inference.layered.geometry.recolouring import colour_gains
from inference.layered.geometry.sheet import solidity
from inference.layered.geometry.shown import RenderResult
from inference.layered.geometry.skull import mean_skull, on_scalp
from inference.layered.geometry.surface import Surface


@dataclass(frozen=True, eq=False)
class Hull:
    """Maps over the turned crop: (S, S) unless they are broad, `BROAD` px across."""

    opacity: Floats
    head_space: Points
    """Broad."""
    join: Join
    shadow: Floats
    """(S / 2, S / 2), on the host: 1 where the jaw sets the painted neck off."""
    shade: Floats
    """See `Neckline`."""
    places: tuple[Floats, Floats]
    """(K, 3) each: where the portrait shows the skin and the hair of the side that comes round."""

    def draw_behind(self, sketch: Floats, layer: Floats) -> None:
        """Both are colour and matte (S, S, 4): the turned head, and the portrait."""
        skin, hair = (np.sort(sample_at(layer, at), axis=0)[len(at) // 2] for at in self.places)
        colours = np.array([skin, hair, [*self.shade, 1]], np.float64)
        broad, (weight,) = resize_square(sketch, BROAD), empty_maps(sketch, 1)
        (plain, shaded), (fits,) = empty_maps(broad, 2, 4), empty_maps(broad, 1)
        _colour(
            plain, shaded, fits, broad, self.head_space, resize_square(self.shadow, BROAD), colours
        )
        _weigh(weight, self.join, resize_square(fits, len(sketch)), sketch)
        gains = colour_gains(shaded, broad, weight)
        _draw(sketch, plain, gains, self.shadow, colours, self.opacity, self.join)


@inlined
def _in_shadow(colours: Matrix, shadow: float) -> Any:
    return mix(texel(1.0, 1.0, 1.0, 1.0), colour(colours[2]), shadow)


@per_pixel
def _colour(
    y: int,
    x: int,
    plain: Floats,
    shaded: Floats,
    fits: Floats,
    sketch: Floats,
    place: Points,
    shadow: Floats,
    colours: Matrix,
) -> None:
    scalp = step(on_scalp(place.y[y, x], place.z[y, x]), 0.0, 1.0)
    own = mix(colour(colours[0]), colour(colours[1]), scalp)
    store(plain, y, x, own)
    own = own * _in_shadow(colours, shadow[y, x])
    store(shaded, y, x, own)
    # A collar may pass for the throat, but not with the skin's colour.
    drawn, skin = parts(load(sketch, y, x) + 0.03), parts(own + 0.03)
    red, green = math.log(drawn[0] / skin[0]), math.log(drawn[1] / skin[1])
    brighter, greener, bluer = (
        green,
        3.0 * (green - red),
        3.0 * (math.log(drawn[2] / skin[2]) - green),
    )
    # About 1 for the most that a throat differs from its neck. It is often darker and redder.
    apart = max(3.0 * max(brighter, greener, bluer), -1.1 * min(brighter, greener, bluer))
    fits[y, x] = step(apart, 1.0, 0.6)


@per_pixel
def _weigh(y: int, x: int, weight: Floats, join: Join, fits: Floats, sketch: Floats) -> None:
    throat = join.throat[y, x] * join.shown[y, x] * fits[y, x]
    weight[y, x] = (join.alike[y, x] + throat) * sketch[y, x, 3]


@per_pixel
def _draw(
    y: int,
    x: int,
    sketch: Floats,
    plain: Floats,
    gains: Floats,
    shadow: Floats,
    colours: Matrix,
    opacity: Floats,
    join: Join,
) -> None:
    drawn, matte = load(sketch, y, x), sketch[y, x, 3]
    weight = opacity[y, x] * (1.0 - join.shown[y, x] * matte)
    if weight > 1e-4:
        at, dark = same_spot(plain, y, x, len(sketch)), same_spot(shadow, y, x, len(sketch))
        own = linear(plain, at) * linear(gains, at) * _in_shadow(colours, grey(shadow, dark))
        drawn = mix(drawn, own, weight)
    store(sketch, y, x, with_alpha(drawn, max(matte * (1.0 - join.wrung[y, x]), opacity[y, x])))


def hull_of(
    surface: Surface, pose: Pose, mirror: Mirror | None, sheet: RenderResult
) -> Hull | None:
    face, skull, size = surface.face, surface.skull, len(sheet.unseen)
    if (angle := pose.angle_to(face.pose)) < 3:
        return None
    solid = solidity(surface, pose)
    # The mesh knows the face's own outline, so the mean face must keep behind it.
    front = 0.6 + 0.3 * max(solid, smoothstep(angle, 25, 55))
    points = surface.neckline.tapered(skull.turned(pose, front))
    if solid:
        points = surface.neckline.narrowed(points, solid * smoothstep(abs(pose.yaw), 35, 15))
    points = np.vstack([points, face.project(0.93 * _with_throat(face.shape), pose)])
    # The photo's own outline is better than paint, and a small turn must leave it alone.
    shrink = 0.15 * smoothstep(angle, 32, 14) + 0.06 * smoothstep(angle, 55, 30) * (1 - solid)
    shrink += 0.015 * solid
    points += shrink * (face.spine - points)
    (mesh, places), device = _with_face(), device_of(sheet.unseen)
    keys, broad = (
        cover_points(mesh, points * n - [0.5, 0.5, 0], (n, n), device) for n in (size, BROAD)
    )
    covered, opacity = empty_maps(keys, 2)
    _covered(covered, keys)
    _multiply(opacity, blur(covered, 1.2), resize_square(surface.neckline.room, size))
    head_space = Points(*empty_maps(broad, 3))
    _unweighted(head_space, blur(interpolated(broad, mesh, places), 0.7))
    place = Place(resize_square(head_space.y, size), resize_square(head_space.z, size))
    join = join_of(surface, pose, mirror, sheet, opacity, place)
    jaw = _nearer_half(face.mesh[[*JAW, *CHEEK[-1], *CHEEK[1]]], face.pose, pose)
    twin = replace(pose, yaw=face.pose.yaw) if surface.ears.twinned else pose
    hair = _nearer_half(skull.hair, face.pose, twin)
    shadow = surface.neckline.shadow(pose, size // 2)
    return Hull(opacity, head_space, join, shadow, surface.neckline.shade, (jaw, hair))


@per_pixel
def _covered(y: int, x: int, covered: Floats, keys: Floats) -> None:
    covered[y, x] = 1.0 if keys[y, x] else 0.0


@per_pixel
def _multiply(y: int, x: int, product: Floats, first: Floats, second: Floats) -> None:
    product[y, x] = first[y, x] * second[y, x]


@per_pixel
def _unweighted(y: int, x: int, place: Points, weighted: Floats) -> None:
    own = parts(load(weighted, y, x) * (1.0 / (weighted[y, x, 3] + 1e-6)))
    place.x[y, x], place.y[y, x], place.z[y, x] = own[0], own[1], own[2]


def _nearer_half(places: Floats, before: Pose, after: Pose) -> Floats:
    return places[np.argsort(places @ (after.rotation[2] @ before.rotation.T))[len(places) // 2 :]]


def _with_throat(shape: Floats) -> Floats:
    """A mesh, and a point in the neck behind its chin: a profile would show a hole between them."""
    return np.vstack([shape, shape[CHIN] * [0, 1, 0]])


@functools.cache
def _with_face() -> tuple[Mesh, Floats]:
    """The triangles of the skull and the mesh together, and each vertex's place, with a 1."""
    shape, _, triangles = mean_skull()
    places = np.vstack([shape, _with_throat(mean_face())])
    values = np.column_stack([places, np.ones(len(places))])
    under_chin = [[*pair, len(mean_face())] for pair in pairwise(JAW_LINE)]
    triangles = np.vstack([triangles, len(shape) + np.vstack([face_triangles(), under_chin])])
    return Mesh.of(triangles), values.astype(np.float32)
