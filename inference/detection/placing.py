"""A face from a few known points: five that the user placed, or the detector's on a profile."""

from dataclasses import replace

import numpy as np

from inference.core.arrays import Floats
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK, Face, landmarks_of, mean_face, true_yaw
from inference.core.least_squares import least_squares
from inference.core.pose import MAX_PITCH, MAX_YAW, Pose, fit_similarity

# How firmly the head is held level, and facing the front, where the points leave it open.
_PRIOR = np.array([0.01, 0.12]) / 90


def fit_pose(model: Floats, points: Floats) -> Face:
    """The mean face, placed so that its head-space points `model` (K, 3) fall on `points`."""
    deviation = float(points.std(0).sum())

    def misses(angles: Floats) -> Floats:
        face = _placed(model, points, *angles)
        return np.append(
            (face.project(model, face.pose)[:, :2] - points) / (3 * deviation),
            _PRIOR * angles,
        )

    limits = np.array([MAX_YAW, MAX_PITCH])
    fits = [least_squares(misses, [yaw, 0], bounds=(-limits, limits)) for yaw in (-60, 0, 60)]
    return _placed(model, points, *min(fits, key=lambda fit: fit.cost).x)


def _placed(model: Floats, points: Floats, yaw: float, pitch: float) -> Face:
    scale, rotation, shift = fit_similarity((model @ Pose(yaw, pitch).rotation.T)[:, :2], points)
    roll = np.degrees(np.arctan2(rotation[1, 0], rotation[0, 0]))
    return Face(mean_face(), Pose(float(yaw), float(pitch), float(roll)), shift, scale)


def fit_key_points(points: Floats) -> Face:
    """From the detector's six: both eyes, the nose, the mouth's middle and both ears."""
    five = landmarks_of(mean_face())
    mouth = (five[3] + five[4]) / 2 + [0, 0, 0.07]
    ears = mean_face()[[LEFT_CHEEK, RIGHT_CHEEK]] - [0, 0, 0.06]
    model = np.vstack([five[:3], mouth, ears])
    read = fit_pose(model, points).pose
    # The detector reads a turn too small, by about half as much as the mesh does.
    return _placed(model, points, (read.yaw + true_yaw(read.yaw)) / 2, read.pitch)


def bend_to(face: Face, points: Floats) -> Face:
    """The face, bent in the photo's plane until its five landmarks lie on `points`."""
    from scipy.interpolate import RBFInterpolator

    anchors = landmarks_of(face.shape)
    # A landmark is the mean of two mesh points, so each is bent as that mean, not as a point.
    shares = RBFInterpolator(anchors, np.eye(5), kernel="gaussian", epsilon=5, degree=0)(face.shape)
    steps = np.linalg.solve(landmarks_of(shares), (points - face.landmarks) / face.scale)
    shape = face.shape + np.pad(shares @ steps, [(0, 0), (0, 1)]) @ face.pose.rotation
    return replace(face, shape=shape, placed=True)
