"""The aligned face crop that both papers work on."""

import numpy as np

from inference.core.arrays import Floats
from inference.core.crop import Crop
from inference.core.face import Face
from inference.core.pose import Pose

_CENTRE = np.array([0, -0.08, 0.3])
_SIDE = 1.5
BACKDROP = 0.5
"""The papers' photos have a plain backdrop, so ours are given one."""


def closeup(face: Face, pose: Pose) -> Crop:
    """An upright square on the face held at `pose`, in the space that the face is placed in."""
    x, y, _ = face.project(_CENTRE, pose)
    return Crop((float(x), float(y)), _SIDE * face.scale, pose.roll)


def on_backdrop(layer: Floats) -> Floats:
    """Colour and matte (S, S, 4) as a plain image."""
    return BACKDROP + layer[..., 3:] * (layer[..., :3] - BACKDROP)
