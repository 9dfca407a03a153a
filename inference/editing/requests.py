"""Edits as people ask for them, by angles or by a file of points, checked against a face."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inference.core.arrays import Floats
from inference.core.errors import FaceturnError
from inference.core.face import LANDMARK_NAMES, Face
from inference.core.pose import MAX_PITCH, MAX_ROLL_CHANGE, MAX_YAW, Pose
from inference.editing.edit import Edit, fit_edit, target_landmarks

# How far, in face heights, a landmark may end up from its target point.
_TOLERANCE = 0.04


@dataclass(frozen=True)
class Angles:
    """Degrees. An angle that is None stays as the photo has it."""

    yaw: float | None = None
    pitch: float | None = None
    roll: float | None = None
    relative: bool = False

    @staticmethod
    def like(pose: Pose) -> "Angles":
        """Another face's pose, as far as an edit may go."""
        return Angles(pose.yaw, float(np.clip(pose.pitch, -MAX_PITCH, MAX_PITCH)), pose.roll)

    def edit(self, face: Face, photo: Path) -> Edit:
        own = face.pose
        limits = {
            "yaw": (0.0, MAX_YAW),
            "pitch": (0.0, MAX_PITCH),
            "roll": (own.roll, MAX_ROLL_CHANGE),
        }
        angles = {}
        for name, (middle, reach) in limits.items():
            asked, angles[name] = getattr(self, name), getattr(own, name)
            if asked is None or (self.relative and asked == 0):
                continue
            angle = asked + angles[name] * self.relative
            if name == "roll" and math.isfinite(angle):
                angle = middle + math.remainder(angle - middle, 360)
            if not abs(angle - middle) <= reach:
                allowed = f"{middle - reach:.0f}° to {middle + reach:.0f}°"
                raise FaceturnError(f"{photo}: a {name} of {angle:.1f}° is outside {allowed}.")
            angles[name] = angle
        return Edit(Pose(**angles))


@dataclass(frozen=True, eq=False)
class TargetPoints:
    path: Path
    points: Floats

    def edit(self, face: Face, photo: Path) -> Edit:
        if np.abs(self.points - face.landmarks).max() < 0.01:
            return Edit(face.pose)
        edit = fit_edit(face, self.points)
        misses = np.linalg.norm(target_landmarks(face, edit) - self.points, axis=1)
        if misses.max() > _TOLERANCE * face.scale:
            worst = LANDMARK_NAMES[misses.argmax()]
            raise FaceturnError(
                f"{self.path}: the {worst} is {misses.max():.0f} px beyond "
                f"where any pose or expression of the face in {photo} can put it."
            )
        return edit
