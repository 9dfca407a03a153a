"""A face in a photo: its mesh, its pose and its five landmarks.

Head space has its origin at the pivot, just before the middle of the ears, and the axes of an
upright frontal view. Its unit is the mean face's height, from forehead to chin.
"""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

import assets
from inference.core.arrays import Floats
from inference.core.pose import Pose, fit_similarity

FOREHEAD, CHIN, LEFT_CHEEK, RIGHT_CHEEK = 10, 152, 234, 454
JAW_LINE = [58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288]
LANDMARK_NAMES = ("left eye", "right eye", "nose", "left mouth corner", "right mouth corner")
NOSE = LANDMARK_NAMES.index("nose")
MIRRORED_LANDMARKS = (1, 0, 2, 4, 3)
SPINE = np.array([0, 0.12, -0.14])
"""In head space: the top of the neck, which stays where it is as the head turns."""
# Each landmark is the mean of two mesh points.
_LANDMARK_POINTS = np.array([[33, 133], [362, 263], [1, 4], [61, 61], [291, 291]])

# The mesh reads a turn as smaller than it is. `scripts/measure_faces.py` prints this table.
_TRUE_YAW = (0, 15, 30, 45, 60, 75, 90)
_READ_YAW = (0, 13.8, 25.9, 38.3, 47.4, 54.7, 60.4)


@functools.cache
def mean_face() -> Floats:
    """(468, 3) in head space, made by `scripts/measure_faces.py`."""
    return np.load(assets.FOLDER / "mean_face.npy").astype(np.float64)


@functools.cache
def _opposite_points() -> Floats:
    return np.linalg.norm(mean_face()[:, None] * [-1, 1, 1] - mean_face(), axis=-1).argmin(1)


def mirror_shape(shape: Floats) -> Floats:
    """The mirror image of head-space values (468, 3) at the mesh's points."""
    return shape[_opposite_points()] * [-1, 1, 1]


def true_yaw(read: float) -> float:
    return float(np.sign(read) * np.interp(abs(read), _READ_YAW, _TRUE_YAW))


def landmarks_of(mesh: Floats) -> Floats:
    """The five landmarks of a mesh, in the mesh's own space."""
    return mesh[_LANDMARK_POINTS].mean(1)


def fit_mean_face(mesh: Floats) -> tuple[float, Floats, Floats]:
    """The similarity that lays the mean face on a mesh. The jaw moves, so it has no say."""
    steady = mean_face()[:, 1] < landmarks_of(mean_face())[NOSE, 1] + 0.05
    return fit_similarity(mean_face()[steady], mesh[steady])


@dataclass(frozen=True, eq=False)
class Face:
    """`shape` (468, 3) is in head space; `pivot` (2,) and `scale` place it in photo pixels."""

    shape: Floats
    pose: Pose
    pivot: Floats
    scale: float
    placed: bool = False
    """The user gave its landmarks."""

    def __post_init__(self) -> None:
        # A NumPy scalar would make float64 of every float32 map that is measured in it.
        object.__setattr__(self, "scale", float(self.scale))

    @staticmethod
    def from_mesh(mesh: Floats) -> "Face":
        """Calibrate a mesh (468, 3) that was read in photo pixels. Its x and y stay as read."""
        scale, rotation, shift = fit_mean_face(mesh)
        read = Pose.of(rotation)
        pose = Pose(true_yaw(read.yaw), read.pitch, read.roll)
        placed = (mesh - shift) @ rotation @ pose.rotation.T
        pivot = (mesh - placed).mean(0)[:2]
        seen = np.column_stack([mesh[:, :2] - pivot, placed[:, 2]])
        return Face(seen @ pose.rotation / scale, pose, pivot, scale)

    def project(self, points: Floats, pose: Pose) -> Floats:
        """Head-space points (..., 3) as photo pixels and depth, with the head held at `pose`."""
        return self.scale * (points - SPINE) @ pose.rotation.T + self.spine

    @functools.cached_property
    def spine(self) -> Floats:
        """`SPINE` as photo pixels and depth."""
        return self.scale * self.pose.rotation @ SPINE + [*self.pivot, 0]

    def turn_to(self, pose: Pose) -> Floats:
        """(3, 4): the rigid map that takes its pixels and depth from its own pose to another."""
        rotation = pose.rotation @ self.pose.rotation.T
        return np.column_stack([rotation, self.spine - rotation @ self.spine])

    def rasterize_hull(self, size: int) -> NDArray[np.bool_]:
        """(size, size): the convex hull of a face that is placed in crop space."""
        hull = cv2.convexHull(np.rint(self.mesh[:, :2] * size - 0.5).astype(np.int32))
        return cv2.fillConvexPoly(np.zeros((size, size), np.uint8), hull, 1) > 0

    def covers(self, point: Floats) -> bool:
        return bool(np.linalg.norm(self.mesh[:, :2].mean(0) - point) < 0.5 * self.scale)

    def is_at(self, other: "Face") -> bool:
        """Whether the two are readings of one face."""
        return self.covers(other.mesh[:, :2].mean(0)) and other.covers(self.mesh[:, :2].mean(0))

    def mirrored(self) -> "Face":
        """A face placed in crop space, in the crop's mirror image."""
        pose = Pose(-self.pose.yaw, self.pose.pitch, -self.pose.roll)
        pivot = np.array([1 - self.pivot[0], self.pivot[1]])
        return Face(mirror_shape(self.shape), pose, pivot, self.scale)

    @functools.cached_property
    def mesh(self) -> Floats:
        """(468, 3) in photo pixels."""
        return self.project(self.shape, self.pose)

    @property
    def landmarks(self) -> Floats:
        """(5, 2) in photo pixels."""
        return landmarks_of(self.mesh)[:, :2]

    @property
    def box(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom, in photo pixels."""
        (left, top), (right, bottom) = self.mesh[:, :2].min(0), self.mesh[:, :2].max(0)
        return float(left), float(top), float(right), float(bottom)
