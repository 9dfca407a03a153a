"""A guess at the front of a face that a photo shows in true profile.

It is linear in the profile's colours and outline, so it gets brows, lips, a beard and a smile
about right, and leaves the rest as the mean face's.
"""

import functools
from typing import NamedTuple

import numpy as np

import assets
from inference.core.arrays import Floats
from inference.core.crop import get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.face import Face, mean_face
from inference.core.images import blur, sample_at

MODEL = assets.FOLDER / "fronts.npz"
NEEDED_FROM = 66
"""Degrees of yaw. Up to here a photo shows enough of its own eyes and nose."""
# A front's picture is this many face heights wide, about this point of head space.
_SIDE, _CENTRE = 1.1, np.array([0, -0.05])
# Mesh points that an outline moves: nose, lips, chin, mouth corner and eye.
_FITTED = [4, 13, 175, 61, 159]


class Likeness(NamedTuple):
    """Both are symmetrical."""

    picture: Floats
    """(S, S, 3), on the mean face's mesh, with the skin at about 0.5 in each channel."""
    shape: Floats
    """(468, 3) in head space."""


def edge_on(face: Face) -> float:
    """1 for a face that is seen right from the side, so that its brows and cheeks are streaks."""
    return smoothstep(abs(face.pose.yaw), 80, 85)


def cues(colours: Floats, face: Face) -> Floats:
    """What a profile tells of its front. `colours` are square, over the face's crop."""
    if face.pose.yaw < 0:
        colours, face = colours[:, ::-1], face.mirrored()
    logs = np.log(blur(colours, 0.018 * face.scale * len(colours)) + np.float32(0.06))
    # The middle of the face is the outline, so its colours are taken from just behind that.
    near = face.shape[mean_face()[:, 0] < 0.001] - [0, 0, 0.02]
    seen = sample_at(logs, face.project(near, face.pose))
    seen = (seen - np.median(seen, axis=0)).clip(-1, 0.6)
    grey, outline = seen.mean(1, keepdims=True), (face.shape - mean_face())[_FITTED, 1:]
    return np.concatenate([grey, 3 * (seen - grey), 30 * outline], axis=None)


def likeness_of(colours: Floats, face: Face) -> Likeness:
    model = _model()
    traits = (cues(colours, face) - model["usual"]) @ model["to_traits"]
    # Each has a spread of 1 among the sitters. Another light, or glasses, must not make a monster.
    traits = edge_on(face) * traits / max(1, np.sqrt(np.mean(traits**2)))
    half, shape = (np.tensordot([1, *traits], model[name], 1) for name in ("pictures", "shapes"))
    return Likeness(np.hstack([half, half[:, ::-1]]).clip(0, 1).astype(np.float32), shape)


@functools.cache
def _model() -> dict[str, Floats]:
    """Made by `scripts/measure_front.py`. The first picture and shape are the mean."""
    with np.load(MODEL) as file:
        return {name: file[name].astype(np.float32) for name in file}


def places_on_front() -> Floats:
    """(468, 2): each mesh point on a front's picture, from 0 to 1."""
    return (mean_face()[:, :2] - _CENTRE) / _SIDE + 0.5


def places_in_head(size: int) -> Floats:
    """(size, size, 2): the reverse, for each pixel of such a picture."""
    return (get_pixel_centres(size) - 0.5) * _SIDE + _CENTRE
