"""Separating one person's head from everything else in a photo."""

from collections.abc import Sequence

import cv2
import numpy as np

from inference.core.arrays import Floats, Mask, Pixels
from inference.core.crop import Crop, get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.framing import make_face_crop, place_in_crop
from inference.core.images import blur
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.detection.earrings import find_earrings
from inference.detection.hands import find_hands, hand_matte
from inference.detection.silhouette import SEGMENTER_SIZE, person_chance, refine_matte, resample_map
from inference.editing.strokes import Brush, Stroke, corrected, rasterize_strokes
from inference.layered.geometry.hands import behind_hands
from inference.layered.geometry.layout import face_mask, surely_face
from inference.segmentation.earring_layers import lift
from inference.segmentation.head_crop import HeadCrop

# Crop widths, in face heights. The smallest holds a bare head at any yaw.
_MIN_SIDE, _MAX_SIDE = 2.0, 3.2
# The crop reaches this far below the pivot, past the last of the neck that moves.
_BOTTOM = 0.95


def cut_head_crop(
    image: Pixels,
    face: Face,
    size: int,
    neighbours: Sequence[Face] = (),
    strokes: Sequence[Stroke] = (),
) -> tuple[Crop, HeadCrop]:
    """The crop that holds this face's head, hat and hair, and the portrait in it."""
    wide = make_face_crop(face, _MAX_SIDE + 0.4, -0.3)
    chance = person_chance(image, face, wide)
    chance = _or_a_mean_head(chance, place_in_crop(wide, face))
    own = _own_share(
        place_in_crop(wide, face), [place_in_crop(wide, other) for other in neighbours]
    )
    person = _joined_to_face(chance * own > 0.5, place_in_crop(wide, face))
    turning = corrected(person * wide.inside(image.shape, SEGMENTER_SIZE), strokes, wide)
    crop = _fit_crop(turning > 0.5, wide, face)

    cut, placed = crop.cut(image, size), place_in_crop(crop, face)
    brushes = {
        brush: rasterize_strokes(strokes, brush, crop, size)
        for brush in {stroke.brush for stroke in strokes}
    }
    hands, held = None, brushes.get(Brush.STAY, np.zeros((size, size), np.float32))
    if joints := [crop.from_photo(one) for one in find_hands(image, face)]:
        hands = hand_matte(cut, joints, placed) * (1 - brushes.get(Brush.TURN, 0))
        held = np.maximum(held, hands)
    earrings = tuple(one for one in find_earrings(image, face, crop) if not one.touches(held))
    for earring in earrings:
        lift(earring, cut, Crop((0.5, 0.5), 1).in_pixels(size))

    on_photo = crop.inside(image.shape, size)
    rough = resample_map(blur(person.astype(np.float32), 1), wide, crop, size)
    face_height = placed.scale * size
    on_face = smoothstep(surely_face(placed, size), 0.005, 0.02)
    matte = np.maximum(refine_matte(convert_to_float32(cut), rough, face_height), on_face)
    matte = corrected(matte, strokes, crop)
    if not own.all():
        # Neighbours keep their place, as if they had been brushed to.
        others = resample_map(((chance > 0.5) & ~own).astype(np.float32), wide, crop, size)
        brushes[Brush.STAY] = np.maximum(others * (1 - matte), brushes.get(Brush.STAY, 0))
    if hands is not None:
        cut, matte = behind_hands(hands, cut, matte, placed)
    portrait = HeadCrop(
        cut, convert_to_uint8(matte), convert_to_uint8(on_photo), placed, brushes, hands, earrings
    )
    return crop, portrait


def _or_a_mean_head(chance: Floats, face: Face) -> Floats:
    """The segmenter does not know a drawing or a statue for a person. Give those an oval."""
    if chance[face_mask(face, len(chance))].mean() > 0.5:
        return chance
    centre = face.project(np.array([0, -0.17, 0.1]), face.pose)[:2]
    radius = np.linalg.norm((get_pixel_centres(len(chance)) - centre) / [0.56, 0.68], axis=-1)
    return np.maximum(chance, radius < face.scale)


def _own_share(face: Face, neighbours: Sequence[Face]) -> Mask:
    """The pixels nearer to this head than to any other, each measured in its own size."""
    points = get_pixel_centres(SEGMENTER_SIZE)

    def distance(head: Face) -> Floats:
        centre = head.project(np.array([0, -0.1, 0.2]), head.pose)[:2]
        return np.linalg.norm(points - centre, axis=-1) / head.scale

    own = np.ones(points.shape[:2], bool)
    for other in neighbours:
        if np.abs(other.pivot - 0.5).max() < 0.5 + 2 * other.scale:
            own &= distance(face) < distance(other)
    return own


def _joined_to_face(person: Mask, face: Face) -> Mask:
    core = surely_face(face, len(person)) > 0
    _, labels = cv2.connectedComponents((person | core).astype(np.uint8))
    return np.isin(labels, np.unique(labels[core]))


def _fit_crop(person: Mask, wide: Crop, face: Face) -> Crop:
    placed = place_in_crop(wide, face)
    points = (get_pixel_centres(len(person))[person] - placed.pivot) / placed.scale
    x, y = points[points[:, 1] < 0.15].T
    needed = max(2 * 1.2 * np.abs(x).max(initial=0) + 0.3, _BOTTOM - y.min(initial=0) + 0.15)
    side = float(np.clip(needed, _MIN_SIDE, _MAX_SIDE))
    top = min(y.min(initial=0) - 0.15, -side / 2 - 0.05)
    return make_face_crop(face, side, max(top, _BOTTOM - side) + side / 2)
