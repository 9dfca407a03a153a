"""A head's pose, as angles and as a rotation.

Axes: x to the image's right, y down, z towards the viewer.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inference.core.arrays import Floats

MAX_YAW = 90.0
MAX_PITCH = 45.0
MAX_ROLL_CHANGE = 45.0
"""From the photo's own roll, which may be anything."""


@dataclass(frozen=True)
class Pose:
    """Degrees. Positive yaw has the nose to the image's right, pitch up, roll clockwise."""

    yaw: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0

    @cached_property
    def rotation(self) -> Floats:
        """R = Rz(roll) · Rx(pitch) · Ry(yaw), from head space to the image's axes."""
        (cy, sy), (cp, sp), (cr, sr) = (
            (math.cos(a), math.sin(a)) for a in map(math.radians, (self.yaw, self.pitch, self.roll))
        )
        about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
        about_x = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
        about_z = np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
        return about_z @ about_x @ about_y

    def angle_to(self, other: "Pose") -> float:
        """Degrees of the one rotation between two poses."""
        trace = float((self.rotation * other.rotation).sum())
        return math.degrees(math.acos(min(max((trace - 1) / 2, -1), 1)))

    def turn_frontwards(self, other: "Pose") -> float:
        """Degrees of yaw from here to `other`: positive towards the front, and on past it."""
        return float(np.sign(self.yaw) * (self.yaw - other.yaw))

    @staticmethod
    def of(rotation: Floats) -> "Pose":
        return Pose(
            yaw=math.degrees(math.atan2(-rotation[2, 0], rotation[2, 2])),
            pitch=math.degrees(math.asin(np.clip(rotation[2, 1], -1, 1))),
            roll=math.degrees(math.atan2(-rotation[0, 1], rotation[1, 1])),
        )


def fit_similarity(points: Floats, target: Floats) -> tuple[float, Floats, Floats]:
    """The least-squares (scale, R, shift) with target ≈ scale · points · Rᵀ + shift."""
    a, b = points - points.mean(0), target - target.mean(0)
    u, singular, vt = np.linalg.svd(b.T @ a)
    signs = np.ones(len(singular))
    signs[-1] = np.sign(np.linalg.det(u @ vt))
    rotation = (u * signs) @ vt
    scale = float((singular * signs).sum() / (a**2).sum())
    return scale, rotation, target.mean(0) - scale * rotation @ points.mean(0)
