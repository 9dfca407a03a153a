"""Hands by a face. They keep their place and shape, and the head turns behind them."""

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.framing import make_face_crop
from inference.core.images import blur, sample, sample_at, signed_distance
from inference.detection import vision

# Joints: 0 is the wrist, and then each finger has four, from the thumb's root.
_KNUCKLES, _PALM = [5, 9, 13], [0, 1, 2, 5, 9, 13, 17]
_THUMB_TIP, _LITTLE_KNUCKLE = 4, 17
_FRAMED = [*_PALM, 3, 6, 10, 14, 18]
# Ears, hoods and collarbones pass for hands, but seldom for both models and in a mirror too.
_LIKELY, _CERTAIN = 0.5, 0.97
# In face heights. The reach is from the pivot: nothing moves beyond it.
_PALM_SIZES, _REACH, _FINGER = (0.3, 0.75), 1.05, 0.055


def find_hands(image: Pixels, face: Face) -> list[Floats]:
    """The joints (21, 2), in photo pixels, of each hand that is near enough to be disturbed."""
    crop, hands = make_face_crop(face, 3.2, 0.4), []
    for palm in vision.detect_palms(crop.cut(image, vision.SIZE, cv2.BORDER_CONSTANT))[:3]:
        side = palm.side / vision.SIZE * crop.side
        if not _PALM_SIZES[0] < side / face.scale < _PALM_SIZES[1]:
            continue
        points = np.array([palm.centre, *palm.key_points[[0, 2]]])
        centre, wrist, knuckle = crop.to_photo((points + 0.5) / vision.SIZE)
        upright = _upright(wrist, knuckle)
        x, y = centre - side / 2 * upright.axes[:2, 1]
        first, _ = _read(image, Crop((x, y), 2.6 * side, upright.roll))
        second, chance = _read(image, _framed(first, 2.0))
        joints, in_mirror = _read(image, _framed(second, 1.8), -1)
        chance = min(chance, in_mirror)
        is_near = np.linalg.norm(joints - face.pivot, axis=1).min() < _REACH * face.scale
        if is_near and (chance > _CERTAIN or chance * palm.score > _LIKELY):
            hands.append((second + joints) / 2)
    return hands


def _upright(wrist: Floats, knuckle: Floats) -> Crop:
    x, y = knuckle - wrist
    return Crop((0, 0), 1, float(np.degrees(np.arctan2(x, -y))))


def _framed(joints: Floats, margin: float) -> Crop:
    upright = _upright(joints[0], joints[_KNUCKLES].mean(0))
    points = upright.from_photo(joints[_FRAMED])
    low, high = points.min(0), points.max(0)
    x, y = upright.to_photo((low + high) / 2 - [0, 0.1 * (high - low)[1]])
    return Crop((x, y), margin * (high - low).max(), upright.roll)


def _read(image: Pixels, crop: Crop, step: int = 1) -> tuple[Floats, float]:
    """With a `step` of -1, in a mirror."""
    joints, chance = vision.read_hand(crop.cut(image, vision.HAND_SIZE)[:, ::step])
    return crop.to_photo(0.5 + (joints - 0.5) * [step, 1]), chance


def measure_face_insets(face: Face, size: int) -> Floats:
    """Face heights inside the mesh, less the margin by which a profile's may overshoot."""
    insets = signed_distance(face.rasterize_hull(size)) / (face.scale * size)
    return insets - 0.07 * smoothstep(abs(face.pose.yaw), 55, 70)


def hand_matte(cut: Pixels, hands: list[Floats], face: Face) -> Floats:
    """Over a square cut, in whose crop space the joints and the face are: the hands and wrists.

    From its bones, each grows out to the strongest edge nearby.
    """
    size, finger = len(cut), _FINGER * face.scale * len(cut)
    smooth, on_face = blur(cut, 0.08 * finger), measure_face_insets(face, size)
    bones, arms = np.zeros((2, size, size), np.uint8)
    for joints in hands:
        # A thumb that seems to lie on the face is behind the jaw.
        hidden = (sample_at(on_face, joints) > 0) & (np.arange(len(joints)) <= _THUMB_TIP)
        points = _pixels(np.where(hidden[:, None], joints[_LITTLE_KNUCKLE], joints), size)
        cv2.polylines(bones, list(points[1:].reshape(5, 4, 2)), False, 1)
        cv2.fillConvexPoly(bones, cv2.convexHull(points[_PALM]), 1)
        cv2.polylines(arms, [_pixels(_forearm(smooth, joints), size)], False, 1)
    arms[on_face > -2 * _FINGER] = 0
    away = np.minimum(-signed_distance(bones), -signed_distance(arms) - finger) / finger
    # The lips have stronger edges than a finger that touches them.
    away *= 1 + 0.6 * smoothstep(on_face, 0, 0.05)
    markers = (away < 0.6) + 2 * (away > 1.9).astype(np.int32)
    cv2.watershed(smooth, markers)
    inside = (np.abs(markers) == 1) & (away <= 1.9)
    return smoothstep(blur(inside.astype(np.float32), 0.35 * finger), 0.2, 0.7)


def _forearm(cut: Pixels, joints: Floats) -> Floats:
    """Points along it. A wrist bends, so this is the way that has most nearly the hand's colour."""
    along = complex(*joints[0] - joints[_KNUCKLES].mean(0))
    rays = along * np.outer(np.exp(1j * np.radians(np.arange(-75, 76, 15))), np.linspace(0, 0.8, 8))
    points = joints[0] + np.dstack([rays.real, rays.imag])
    own = np.median(sample_at(cut, joints[_PALM]), axis=0)
    return points[np.abs(sample(cut, points.astype(np.float32)) - own).sum((1, 2)).argmin()]


def _pixels(points: Floats, size: int) -> Floats:
    return np.rint(points * size - 0.5).astype(np.int32)
