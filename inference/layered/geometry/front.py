"""The face of a true profile, seen from the front.

Its near half is laid on both halves of the mesh. Eyes and nose are edge-on in a profile, so those
are its likeness's, in the person's colours.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import Face, landmarks_of, mean_face
from inference.core.images import blur, dilated, resize_square, sample
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.sampling import mix, with_alpha
from inference.core.kernels.texels import channel, load, store
from inference.editing.edit import Edit, displacement_weights
from inference.layered.geometry.layout import face_triangles
from inference.layered.geometry.likeness import (
    NEEDED_FROM,
    Likeness,
    edge_on,
    places_in_head,
    places_on_front,
)
from inference.layered.geometry.raster import rasterise
from inference.layered.geometry.recolouring import colour_gains

_DISC = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))


@dataclass(frozen=True, eq=False)
class Front:
    """Maps over the turned crop, each (S, S, ...). They are on the host."""

    source: Floats
    """(x, y) in crop space: where in the portrait each pixel comes from."""
    guess: Floats
    borrowed: Floats
    """1 where the likeness's colours stand in for the portrait's."""
    opacity: Floats
    facing: Floats
    """1 where the portrait shows the skin's own colour, and not the light on its outline."""

    def draw_on(self, sketch: Floats, layer: Floats) -> None:
        """Both are colour and matte (S, S, 4): the turned head, and the portrait."""
        # Compositing adds the photo's own detail, so the sketch must not bring it too.
        own = blur(sample(layer, self.source), 0.4)
        skin = np.average(own[..., :3], (0, 1), self.opacity * self.facing + 1e-9)
        guess = cv2.merge([self.guess * (2 * skin).astype(np.float32), self.opacity])
        gains = colour_gains(guess, own, self.opacity * self.facing * (1.1 - self.borrowed))
        guess *= resize_square(gains, len(guess))
        face = cv2.blendLinear(guess, own, self.borrowed, 1 - self.borrowed)
        (matte,) = empty_maps(sketch, 1)
        _draw(sketch, matte, face, self.opacity)
        # The mirrored jaw may stand clear of the chin, as a splinter.
        _close(sketch, dilated(dilated(matte, _DISC), _DISC, -1.0), float(self.opacity.max()))


@per_pixel
def _draw(y: int, x: int, sketch: Floats, matte: Floats, face: Floats, opacity: Floats) -> None:
    drawn = mix(load(sketch, y, x), with_alpha(load(face, y, x), 1.0), opacity[y, x])
    store(sketch, y, x, drawn)
    matte[y, x] = channel(drawn, 3)


@per_pixel
def _close(y: int, x: int, sketch: Floats, closed: Floats, share: float) -> None:
    sketch[y, x, 3] = mix(sketch[y, x, 3], closed[y, x], share)


def missing_front(face: Face, likeness: Likeness | None, edit: Edit, size: int) -> Front | None:
    """The front that this edit shows of a face in crop space, if the photo has too little of it."""
    turned = face.pose.turn_frontwards(edit.pose)
    share = smoothstep(abs(face.pose.yaw), NEEDED_FROM, 76) * smoothstep(turned, 18, 38)
    share *= smoothstep(abs(edit.pose.yaw), 72, 52)
    if likeness is None or share == 0:
        return None
    side, (x, y, _) = np.sign(face.pose.yaw), mean_face().T
    near = np.where((side * x > 0)[:, None], face.mirrored().shape * [-1, 1, 1], face.shape)
    # The middle of the face is the outline, so its colours are taken from just behind that.
    near -= smoothstep(np.abs(x), 0.1, 0)[:, None] * [0, 0, 0.012]
    shape = (face.shape + face.mirrored().shape) / 2
    shape += 0.8 * edge_on(face) * (likeness.shape - shape)
    shape += displacement_weights(face, shape) @ np.array(edit.displacements)
    inner = smoothstep(np.linalg.norm([x / 0.39, (y + 0.04) / 0.5], 2.6, axis=0), 1.02, 0.8)
    facing = 1 - edge_on(face) * smoothstep(np.abs(x), 0.3, 0.16) * smoothstep(y, 0.3, 0.18)
    pixels = face.project(shape, edit.pose) * size - [0.5, 0.5, 0]
    values = np.column_stack(
        [face.project(near, face.pose)[:, :2], places_on_front(), inner, facing]
    )
    drawn = rasterise(pixels, face_triangles(), values, (size, size))
    places, opacity = drawn[..., 2:4], drawn[..., 4] * float(share)
    # Turned, the mesh's own outline cuts through it, in steps.
    opacity *= smoothstep(blur((drawn[..., 4] > 0).astype(np.float32), 1.0), 0.5, 0.95)
    eyes_and_nose, mouth = cv2.split(sample(_features(), places))
    rest = edge_on(face) * (0.8 + 0.2 * mouth)
    borrowed = eyes_and_nose + (1 - eyes_and_nose) * rest
    return Front(
        drawn[..., :2].copy(), sample(likeness.picture, places), borrowed, opacity, drawn[..., 5]
    )


@functools.cache
def _features() -> Floats:
    """Two maps over a front's picture: 1 on the eyes and the nose, and 1 on the mouth."""
    points = places_in_head(128)
    left, right, nose, *corners = landmarks_of(mean_face())[:, :2]

    def oval(centre: Floats, width: float, height: float) -> Floats:
        reach = np.linalg.norm((points - centre) / [width, height], axis=-1)
        return smoothstep(reach, 1.15, 0.6).astype(np.float32)

    upper = [oval(left, 0.115, 0.058), oval(right, 0.115, 0.058), oval(nose - [0, 0.15], 0.11, 0.3)]
    return cv2.merge([np.max(upper, axis=0), oval(np.mean(corners, axis=0), 0.36, 0.14)])
