"""What the user asks of a face, and how handles and target points map to it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from inference.core.arrays import Floats
from inference.core.face import NOSE, SPINE, Face, landmarks_of, mean_face
from inference.core.least_squares import least_squares
from inference.core.pose import MAX_PITCH, MAX_ROLL_CHANGE, MAX_YAW, Pose

Vector = tuple[float, float, float]
_STILL: tuple[Vector, ...] = ((0.0, 0.0, 0.0),) * 5
# Further than this, in face heights, skin would fold over itself.
MAX_DISPLACEMENT = 0.12
# The width and height over which each landmark carries the skin around it.
_REACH = np.array([[0.17, 0.12], [0.17, 0.12], [0.12, 0.1], [0.115, 0.13], [0.115, 0.13]])
_EYES = (0, 1)


@dataclass(frozen=True)
class Edit:
    """A pose, and for each landmark a displacement in head space. The nose's is always zero."""

    pose: Pose
    displacements: tuple[Vector, ...] = _STILL
    keeps_gaze: bool = False
    """The eyes go on looking where they did, instead of turning with the head."""

    def rolled(self, degrees: float) -> "Edit":
        return replace(self, pose=replace(self.pose, roll=self.pose.roll + degrees))


def target_landmarks(face: Face, edit: Edit) -> Floats:
    """(5, 2): where the edit puts the landmarks, in the space that the face is placed in."""
    return face.project(landmarks_of(face.shape) + edit.displacements, edit.pose)[:, :2]


def hidden_landmarks(pose: Pose) -> tuple[bool, ...]:
    """Which landmarks the head itself hides at this pose."""
    outward = landmarks_of(mean_face()) * [0.9, 0, 1]
    outward[NOSE] = 0
    facing = (outward @ pose.rotation.T)[:, 2]
    return tuple(bool(depth < -0.02) for depth in facing)


def drag(face: Face, edit: Edit, landmark: int, to: Floats) -> Edit:
    """The edit after one handle moves as near as it can to a point in photo space."""
    if landmark == NOSE:
        return replace(edit, pose=_pose_with_nose_at(face, edit.pose, to))
    step = np.append(to - target_landmarks(face, edit)[landmark], 0) / face.scale
    moved = edit.displacements[landmark] + step @ edit.pose.rotation
    x, y, z = moved * min(1.0, MAX_DISPLACEMENT / max(float(np.linalg.norm(moved)), 1e-9))
    displacements = list(edit.displacements)
    displacements[landmark] = (float(x), float(y), float(z))
    return replace(edit, displacements=tuple(displacements))


def fit_edit(face: Face, points: Floats) -> Edit:
    """The edit nearest to five target points (5, 2): a pose first, then displacements."""
    # Only the pose can bring the nose to its point, so the nose counts most.
    weights = np.where(np.arange(5) == NOSE, 10.0, 1.0)[:, None]

    def misses(angles: Floats) -> Floats:
        miss = target_landmarks(face, Edit(Pose(*angles))) - points
        return (weights * miss / face.scale).ravel()

    limits = np.array([MAX_YAW, MAX_PITCH, MAX_ROLL_CHANGE])
    middle = np.array([0, 0, face.pose.roll])
    start = np.clip([face.pose.yaw, face.pose.pitch, 0], 1 - limits, limits - 1) + middle
    angles = least_squares(misses, start, bounds=(middle - limits, middle + limits)).x
    edit = Edit(Pose(*map(float, angles)))
    for landmark, point in enumerate(points):
        if landmark != NOSE:
            edit = drag(face, edit, landmark, point)
    return edit


def displacement_weights(face: Face, points: Floats) -> Floats:
    """(V, 5): the share of each landmark's displacement that head-space points (V, 3) take.

    A landmark takes all of its own and none of another's, so features land on their handles.
    """
    landmarks = landmarks_of(face.shape)

    def influence(at: Floats) -> Floats:
        offset = at[:, None] - landmarks
        squared = ((offset[..., :2] / _REACH) ** 2).sum(-1) + (offset[..., 2] / 0.3) ** 2
        # A flatter top moves an eye whole, without bending it.
        return np.exp(-(squared ** np.where(np.isin(np.arange(5), _EYES), 1.5, 1.0)))

    return influence(points) @ np.linalg.inv(influence(landmarks))


def _pose_with_nose_at(face: Face, pose: Pose, point: Floats) -> Pose:
    nx, ny, nz = landmarks_of(face.shape)[NOSE] - SPINE
    x, y = (point - face.spine[:2]) / face.scale @ Pose(roll=pose.roll).rotation[:2, :2]
    yaw = math.asin(np.clip(x / math.hypot(nx, nz), -1, 1)) - math.atan2(nx, nz)
    depth = nz * math.cos(yaw) - nx * math.sin(yaw)
    # In profile the nose lies on the pitch axis, and its height says nothing about the pitch.
    if depth < 0.2:
        pitch = pose.pitch
    else:
        height = np.clip(y / math.hypot(ny, depth), -1, 1)
        pitch = math.degrees(math.atan2(ny, depth) - math.asin(height))
    return Pose(
        float(np.clip(math.degrees(yaw), -MAX_YAW, MAX_YAW)),
        float(np.clip(pitch, -MAX_PITCH, MAX_PITCH)),
        pose.roll,
    )
