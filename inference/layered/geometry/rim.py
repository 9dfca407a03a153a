"""The light on a head's outline, where skin and hair are edge-on and mirror their surroundings.

A turn would spread that narrow rim over the whole side of the head, where a real head loses it.
"""

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull, sample_at
from inference.layered.geometry.layout import Layout

# Mesh points: on bare skin that faces the camera, and where a beard would be.
_SKIN = [151, 9, 108, 337, 101, 330, 205, 425, 36, 266, 119, 348]
_BEARD = [199, 208, 428, 211, 431, 210, 430, 135, 364]
_BLACK = 0.03


def rim_gains(layout: Layout, colours: Floats, bare: Floats) -> Floats:
    """(G, G, 4): gains for red, green and blue that take the rim off, and a 1.

    `bare` is 1 on a side of the head that no scarf or long hair covers.
    """
    person = smoothstep(layout.distance, 0, 0.02).astype(np.float32)
    logs = np.log(blur(inpaint_push_pull(colours, person), 1.0) + np.float32(_BLACK))
    on_face = smoothstep(layout.inside_face, -0.02, 0.02)[..., None]
    beside = _without_cool_cast(layout, logs) * bare[..., None]
    change = beside + on_face * (_as_skin(layout, logs, beside) - beside)
    change *= smoothstep(layout.distance, 0.42, 0.28)[..., None]
    return cv2.cvtColor(np.exp(blur(change.astype(np.float32), 0.8)), cv2.COLOR_RGB2RGBA)


def _as_skin(layout: Layout, logs: Floats, otherwise: Floats) -> Floats:
    """The change that gives a cheek or a temple the hue of the middle of the face, and no glint."""
    skin, beard = (np.median(sample_at(logs, layout.face.mesh[at]), 0) for at in (_SKIN, _BEARD))
    hue = ((skin - skin[0]) - (logs - logs[..., :1])).clip(-0.6, [0, 0.03, 0.1])
    inner = (layout.inside_face > 0.1) & (np.abs(layout.y + 0.2) > 0.1)
    red = blur(inpaint_push_pull(logs[..., :1], inner.astype(np.float32)), 2.0)
    glint = 0.7 * np.minimum(np.maximum(red, skin[0]) + 0.05 - logs[..., 0], 0)
    # A grey beard is as grey as a sheen is, and so are eyes and teeth.
    greyer = (skin[0] - skin[2]) - (beard[0] - beard[2])
    spared = smoothstep(greyer, 0.12, 0.25) * smoothstep(layout.y, -0.05, 0.12)
    spared = np.maximum(spared, smoothstep(layout.inside_face, 0.1, 0.17))
    change = 0.85 * hue + glint[..., None]
    return change + spared[..., None] * (otherwise - change)


def _without_cool_cast(layout: Layout, logs: Floats) -> Floats:
    """No skin or hair is green or blue. A hat or a dye may be, and is so all over."""
    cool = logs - logs[..., :1]
    inner = inpaint_push_pull(cool, (layout.distance > 0.16).astype(np.float32))
    worn = cool[(layout.from_face > 0.03) & (layout.distance > 0.02) & (layout.y < 0)]
    allowed = np.maximum(inner, 2 * np.median(worn, 0)) if len(worn) else inner
    change = -np.maximum(cool - np.maximum(allowed, -0.05), 0)
    return change * smoothstep(layout.y, -0.75, -0.55)[..., None]
