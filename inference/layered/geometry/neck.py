"""Where a neck meets the shoulders, and the shadow that the jaw casts on it."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import blur, sample_at
from inference.core.pose import Pose
from inference.layered.geometry.layout import GRID, Layout

# Mesh points inside each side of the jaw, and on the outline below them.
JAW = [213, 215, 138, 433, 435, 367]
_UNDER_JAW = [150, 149, 176, 148, 152, 377, 400, 378, 379]
# Lengths are in face heights.
_TAPER, _DROP, _HALF_WIDTH = 0.3, 0.13, 0.32
_DARKEST, _LIGHTEST = 0.6, 0.8


@dataclass(frozen=True, eq=False)
class Neckline:
    face: Face
    notches: Floats
    """(2, 3), left and right: where in crop space the outline comes furthest in; then 1 if that is
    on the neck, and 0 if it is on the jaw."""
    room: Floats
    """(GRID, GRID): 0 beside the body, where no neck can be."""
    shade: Floats
    """(3,): the colour in the jaw's shadow, over the jaw's own."""

    @staticmethod
    def of(layout: Layout, colours: Floats) -> "Neckline":
        face = layout.face
        middle = int(np.clip(face.spine[0] * GRID, 1, GRID - 2))
        rows = np.flatnonzero(np.abs(layout.y[:, middle] - 0.42) < 0.22)
        rows = rows if len(rows) else np.array([GRID - 1])
        notches = []
        for side in (-1, 1):
            widths = layout.person[rows, middle::side].argmin(1)
            x, y = middle + side * widths.min(), rows[widths.argmin()]
            on_neck = smoothstep(layout.from_face[y, x], 0.03, 0.07)
            notches.append([(x + 0.5) / GRID, (y + 0.5) / GRID, on_neck])
        below = face.mesh[_UNDER_JAW] + [0, 0.05 * face.scale, 0]
        under, on = (np.median(sample_at(colours, at), 0) + 1e-3 for at in (below, face.mesh[JAW]))
        red, green, blue = under / on
        # Shaded skin is lit by more skin, and so is redder. Anything else there is clothes.
        hue = np.clip([red / green, 1, blue / green], [1.05, 1, 0.82], [1.22, 1, 0.97])
        shade = hue / hue.mean() * np.clip(under.sum() / on.sum(), _DARKEST, _LIGHTEST)
        room = np.maximum(smoothstep(layout.distance, 0, 0.02), smoothstep(layout.y, 0.66, 0.58))
        return Neckline(face, np.array(notches), room.astype(np.float32), shade)

    def tapered(self, points: Floats) -> Floats:
        """Turned points (V, 3) of a mean neck, fitted to go on into the same collar."""
        x, y, z = points.T
        for side, (at_x, at_y, on_neck) in zip((-1, 1), self.notches.tolist(), strict=True):
            weight = np.clip(1 - (at_y - y) / (_TAPER * self.face.scale), 0, 1)
            outwards = side * (x - self.face.spine[0]) / self.face.scale
            wanted = side * (at_x - self.face.spine[0]) / self.face.scale
            reach = np.max(outwards, where=np.abs(y - at_y) < 0.06 * self.face.scale, initial=0.1)
            # A notch that lies much further out is in long hair.
            gap = max(wanted - reach, 0) * smoothstep(wanted - reach, 0.24, 0.16)
            gap *= 0.5 + 0.5 * on_neck
            fitted = np.minimum(outwards + gap * np.clip(outwards / reach, 0, 1), wanted)
            x = x + side * self.face.scale * weight * (fitted - outwards)
        return np.column_stack([x, y, z])

    def narrowed(self, points: Floats, share: float) -> Floats:
        """For a side view that turns to the front. A mean throat, turned halfway, would stand out
        beside the far jaw as a lump."""
        side, face = np.sign(self.face.pose.yaw), self.face
        outwards, down, _ = ((points - face.spine) / face.scale * [side, 1, 1]).T
        excess = np.maximum(outwards - _HALF_WIDTH, 0) * smoothstep(down, -0.2, 0.02)
        return points - np.outer(excess, [share * side * face.scale, 0, 0])

    def shadow(self, pose: Pose, size: int) -> Floats:
        """(size, size): 1 in the full shadow of the head at `pose`."""
        height = self.face.scale * size
        mesh = self.face.project(self.face.shape, pose)[:, :2] * size - 0.5
        outline = cv2.convexHull((16 * mesh).astype(np.int32))
        face, cast = np.zeros((2, size, size), np.uint8)
        cv2.fillConvexPoly(face, outline, 255, cv2.LINE_AA, 4)
        cv2.fillConvexPoly(cast, outline + [0, int(16 * _DROP * height)], 255, cv2.LINE_AA, 4)
        face, cast = (
            blur(mask * np.float32(1 / 255), sigma * height)
            for mask, sigma in ((face, 0.018), (cast, 0.05))
        )
        # All of the neck lies in some shade, and most of all just under the jaw.
        down = (np.arange(size, dtype=np.float32)[:, None] - size * self.face.spine[1]) / height
        low = 0.6 * smoothstep(down, 0, 0.25).astype(np.float32) * (1 - face)
        return np.maximum(smoothstep(cast - face, 0, 0.8), low)
