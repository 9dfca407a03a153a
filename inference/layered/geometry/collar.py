"""Clothes that reach up beside the jaw, into the part of the neck that turns."""

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import blur, sample_at

# Mesh points: on the cheeks, and just inside the jaw, where a beard would be.
_OWN = [117, 346, 50, 280, 135, 364, 170, 395, 199]
_LEAST_AREA = 0.02  # Square face heights.


def collar_of(face: Face, colours: Floats, down: Floats, beside: Floats) -> Floats:
    """1 on what lies below the mouth and has no shade of the face's colours, nor of the hair's.

    The maps are square, over the face's crop: `down` is in face heights, and `beside` is the
    person outside the face.
    """
    logs = np.log(blur(colours, 0.6) + np.float32(0.06))
    own = sample_at(logs, face.mesh[_OWN])
    hair = logs[(beside > 0.5) & (np.abs(down + 0.1) < 0.15)]
    if len(hair):
        own = np.vstack(
            [own, hair[np.argsort(hair.sum(1))[[len(hair) * n // 4 for n in (1, 2, 3)]]]]
        )
    gaps = logs[:, :, None] - own
    brighter = gaps.mean(-1)
    # Shade can make skin much darker, but little brighter.
    unlike = (
        np.abs(gaps - brighter[..., None]).sum(-1) + np.maximum(brighter, -0.25 * brighter) * 0.5
    )
    # Beside a bare ear, hair ends above the shoulders, unless a side view shows it hanging behind.
    too_low = smoothstep(down, 0.2, 0.35) * smoothstep(abs(face.pose.yaw), 30, 20)
    unlike[..., len(_OWN) :] += too_low[..., None]
    clothes = smoothstep(unlike.min(-1), 0.27, 0.32) * smoothstep(down, 0.08, 0.14) * beside
    clothes = cv2.morphologyEx(clothes.astype(np.float32), cv2.MORPH_OPEN, np.ones((3, 3)))
    # A speck is a shadow or a jewel: clothes go on over the shoulders.
    _, labels, stats, _ = cv2.connectedComponentsWithStats((clothes > 0.1).view(np.uint8))
    clothes *= (
        np.take(stats[:, cv2.CC_STAT_AREA], np.asarray(labels, int))
        > _LEAST_AREA * (face.scale * len(colours)) ** 2
    )
    return blur(clothes, 1.3)
