"""Where the eyes look after a turn: each iris may slide between its lids."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import sample
from inference.layered.geometry.guide import Guide
from inference.layered.geometry.sheet import Sheet, far_half_lost

# The mesh points round each eye, image-left first: the upper lid outwards, then the lower inwards.
_LIDS = np.array(
    [
        [133, 173, 157, 158, 159, 160, 161, 246, 33, 7, 163, 144, 145, 153, 154, 155],
        [362, 398, 384, 385, 386, 387, 388, 466, 263, 249, 390, 373, 374, 380, 381, 382],
    ]
)
_INNER, _OUTER = 0, 8
# In face heights: from an eyeball's centre to its iris, and the furthest that an iris slides.
_EYEBALL, _FURTHEST = 0.058, 0.04


@dataclass(frozen=True, eq=False)
class Glance:
    """One eye of the turned head, in crop space."""

    upper: Floats
    """(9, 2): the lid, from the inner corner to the outer. So is `lower`."""
    lower: Floats
    iris: Floats
    slide: Floats


def glances(guide: Guide, irises: Callable[[], Floats], redrawn: bool) -> list[Glance]:
    """`irises` gives their centres in the portrait (2, 2); it is called only if they are needed.

    In a `redrawn` face neither eye is the mirror's.
    """
    face, edit = guide.sheet.surface.face, guide.edit
    mirrored = far_half_lost(face.pose, edit.pose) if guide.mirror else 0
    mirrored *= not (redrawn or guide.front)
    if not (mirrored or edit.keeps_gaze):
        return []
    in_portrait = np.concatenate([face.mesh[_LIDS, :2], irises()[:, None]], axis=1)

    def turned(sheet: Sheet) -> Floats:
        return sample(sheet.points, in_portrait.astype(np.float32))[..., :2].astype(np.float64)

    eyes, slides = turned(guide.sheet), np.zeros((2, 2))
    if edit.keeps_gaze:
        rotation = edit.pose.rotation @ face.pose.rotation.T
        # The lids follow a look up or down, and they cannot be moved, so the iris goes half way.
        slides -= _EYEBALL * rotation[:2, 2] * [1, 0.5]
    if guide.mirror and mirrored:
        # A mirrored eye looks the other way, and the two would be crossed.
        far = int(face.pose.yaw > 0)
        near, sides = 1 - far, (-1, 1)
        aside = _along(in_portrait[near]) - _ahead(sides[near] * face.pose.yaw)
        # One iris cannot slide across its whole eye, so unless the gaze is kept, both look ahead.
        aside *= edit.keeps_gaze
        eyes[far] += mirrored * (turned(guide.mirror.sheet)[near] - eyes[far])
        for n, outwards in ((near, aside), (far, -aside)):
            miss = _ahead(sides[n] * edit.pose.yaw) + outwards - _along(eyes[n])
            slides[n] += mirrored * miss * (eyes[n, _OUTER] - eyes[n, _INNER]) / face.scale

    found = []
    for side, eye, slide in zip((-1, 1), eyes, slides, strict=True):
        length = float(np.linalg.norm(slide)) + 1e-9
        # Further round, the nose lies over the eye, and would slide with it.
        share = min(1, _FURTHEST / length) * smoothstep(side * edit.pose.yaw, 52, 38)
        if share * length > 1e-4:
            lower = eye[[_INNER, *range(15, _OUTER - 1, -1)]]
            found.append(Glance(eye[: _OUTER + 1], lower, eye[-1], share * slide * face.scale))
    return found


def _along(eye: Floats) -> float:
    """Where the iris lies, from 0 at the inner corner to 1 at the outer."""
    axis = eye[_OUTER] - eye[_INNER]
    return float((eye[-1] - eye[_INNER]) @ axis / (axis @ axis + 1e-12))


def _ahead(away: float) -> float:
    """`_along` for an eye that looks straight ahead and is turned `away` degrees from the camera.

    The iris stands in front of the corners. The figures are the means of London's views.
    """
    return 0.535 + 0.16 * float(np.tan(np.radians(np.clip(away, -50, 50))))
