"""Parsing a head in its photo, with the corrections of hands, neighbours and brushes."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from inference.core.arrays import Pixels
from inference.core.crop import Crop, get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK, Face
from inference.core.framing import make_face_crop, place_in_crop
from inference.core.images import blur, signed_distance
from inference.core.pixels import convert_to_float32
from inference.detection.hands import hand_matte
from inference.editing.strokes import Brush, Stroke, rasterize_strokes
from inference.reconstruction.observation import CAMERA, SIZE, Observation
from inference.segmentation.classes import PixelClass
from inference.segmentation.matting import refine_probabilities
from inference.segmentation.parser import CROP_SIDE, PADDING_LEVEL, load_parser, parse_crop

type Map = NDArray[np.float32]

# A face's yaw, and the yaw at which the head model fits it. With the second, London's
# three-quarter views have their frontal views' proportions; with the first they are 11% too wide.
_FITTED_YAWS = {0: 0, 15: 15, 30: 29, 48: 41.5, 60: 52.5, 75: 69, 90: 87}
_EAR_OFFSET, _EAR_HALF_HEIGHTS = np.array([0, 0, -0.1]), (0.24, 0.28)
_CROWN_RADIUS, _SCARF_BOTTOM = 0.55, 0.85
# In square face heights, beside the ears.
_MIN_SCARF_AREA = 0.015
_SKULL_CENTRE, _SKULL_RADII = np.array([0, -0.17, 0.1]), np.array([0.56, 0.68])
# An occluder that hides less of the face than this, in square face heights, lies beside the head.
_MIN_OCCLUDED_AREA = 0.002


def calibrate_yaw(yaw: float) -> float:
    return float(np.copysign(np.interp(abs(yaw), [*_FITTED_YAWS], [*_FITTED_YAWS.values()]), yaw))


def calibrate_face(face: Face) -> Face:
    """The same points in the photo, at the yaw that the head model fits."""
    pose = replace(face.pose, yaw=calibrate_yaw(face.pose.yaw))
    seen = np.column_stack([face.shape @ face.pose.rotation[:2].T, face.shape @ pose.rotation[2]])
    return replace(face, shape=seen @ pose.rotation, pose=pose)


def observe_head(
    image: Pixels,
    valid_mask: Map,
    crop: Crop,
    face: Face,
    hands: Sequence[NDArray[np.floating]] = (),
    neighbours: Sequence[Face] = (),
    strokes: Sequence[Stroke] = (),
) -> Observation:
    """`image` is `crop`'s cut at `SIZE`. The faces and the joints of `hands` are in photo space."""
    padded = np.where(valid_mask[..., None] > 0, image, np.uint8(PADDING_LEVEL))
    probabilities = parse_crop(load_parser(), padded, SIZE)
    probabilities, placed = _extend_classes(probabilities, valid_mask), place_in_crop(crop, face)
    probabilities = _extend_headscarf(_assume_plain_head(probabilities, placed), placed)
    probabilities = _bound_ears(probabilities, placed)
    if hands:
        # The parser has seen few real hands, so the hand model's overrule it.
        alpha = hand_matte(image, [crop.from_photo(joints) for joints in hands], placed)
        probabilities = _assign_class(probabilities, PixelClass.OCCLUDER, alpha)
    others = _find_neighbours(placed, [place_in_crop(crop, other) for other in neighbours])
    probabilities = _assign_class(probabilities, PixelClass.BACKGROUND, others)
    probabilities = refine_probabilities(convert_to_float32(image), probabilities, CAMERA.scale)
    probabilities = _demote_distant_occluders(probabilities, placed)

    turning, still = (
        rasterize_strokes(strokes, brush, crop, SIZE) for brush in (Brush.TURN, Brush.STAY)
    )
    is_foreign = [PixelClass.BACKGROUND, PixelClass.CLOTHING, PixelClass.OCCLUDER]
    if strokes:
        moved = turning[..., None] * probabilities[..., is_foreign]
        probabilities[..., is_foreign] -= moved
        probabilities[..., PixelClass.HEADWEAR] += moved.sum(-1)
        probabilities = _assign_class(probabilities, PixelClass.BACKGROUND, still)
    still_mask = np.maximum(still, others * (1 - turning))
    return Observation(calibrate_face(face), crop, image, valid_mask, probabilities, still_mask)


def observe_photo(photo: Pixels, face: Face, neighbours: Sequence[Face] = ()) -> Observation:
    """With no hands or brushes. `photo` is 8-bit RGB."""
    crop = make_face_crop(face, CROP_SIDE)
    return observe_head(
        crop.cut(photo, SIZE), crop.inside(photo.shape, SIZE), crop, face, (), neighbours
    )


def _assign_class(probabilities: Map, pixel_class: PixelClass, alpha: Map) -> Map:
    if not alpha.any():
        return probabilities
    certain = np.eye(len(PixelClass), dtype=np.float32)[pixel_class]
    return probabilities + alpha[..., None] * (certain - probabilities)


def _extend_classes(probabilities: Map, valid_mask: Map) -> Map:
    """Like the image, they are replicated beyond the photo's edge, where the crown then ends."""
    distances, nearest = distance_transform_edt(valid_mask == 0, return_indices=True)
    probabilities = probabilities[tuple(nearest)]
    depths = signed_distance(probabilities[..., PixelClass.BACKGROUND] < 0.5)[tuple(nearest)]
    is_cut = (distances > 0) & (nearest[0] < 0.4 * SIZE)
    # The height of a circle over a chord, at each distance from the chord's end.
    heights = (
        depths
        * (2 * depths.max(where=is_cut, initial=0) - depths)
        / (2 * _CROWN_RADIUS * CAMERA.scale)
    )
    is_beyond = is_cut & (distances > heights)
    return _assign_class(probabilities, PixelClass.BACKGROUND, is_beyond.astype(np.float32))


def _assume_plain_head(probabilities: Map, face: Face) -> Map:
    """If the parser sees no face, as in a statue or a drawing, the head is a plain oval of skin."""
    on_face = face.rasterize_hull(SIZE)
    absent = probabilities[on_face][:, [PixelClass.BACKGROUND, PixelClass.CLOTHING]].sum(1)
    if absent.sum() < 0.5 * len(absent):
        return probabilities
    offsets = (get_pixel_centres(SIZE) - face.project(_SKULL_CENTRE, face.pose)[:2]) / face.scale
    oval = smoothstep(np.linalg.norm(offsets / _SKULL_RADII, axis=-1), 1.02, 0.98)
    return _assign_class(probabilities, PixelClass.SKIN, np.maximum(oval, on_face))


def _bound_ears(probabilities: Map, face: Face) -> Map:
    """What passes for an ear, far above or below the mesh's cheek point, is hair."""
    x, y = cv2.split(get_pixel_centres(SIZE))
    left, right = (
        face.project(face.shape[index] + _EAR_OFFSET, face.pose)
        for index in (LEFT_CHEEK, RIGHT_CHEEK)
    )
    heights = (y - np.where(x < face.pivot[0], left[1], right[1])) / face.scale
    moved = probabilities[..., PixelClass.EAR] * smoothstep(np.abs(heights), *_EAR_HALF_HEIGHTS)
    probabilities[..., PixelClass.EAR] -= moved
    probabilities[..., PixelClass.HAIR] += moved
    return probabilities


def _extend_headscarf(probabilities: Map, face: Face) -> Map:
    """Clothing that goes on down from headwear, beside the face, is part of it."""
    x, y = cv2.split((get_pixel_centres(SIZE) - face.pivot.astype(np.float32)) / face.scale)
    is_beside = (np.abs(x) < 0.75) & (y > -0.2) & (y < 0.25)
    areas = probabilities[is_beside].sum(0) / CAMERA.scale**2
    if min(areas[PixelClass.HEADWEAR], areas[PixelClass.CLOTHING]) < _MIN_SCARF_AREA:
        return probabilities
    covered = [PixelClass.CLOTHING, PixelClass.EAR]
    moved = probabilities[..., covered] * (y[..., None] < _SCARF_BOTTOM)
    probabilities[..., covered] -= moved
    probabilities[..., PixelClass.HEADWEAR] += moved.sum(-1)
    return probabilities


def _find_neighbours(face: Face, neighbours: Sequence[Face]) -> Map:
    """1 on the pixels that are nearer to another head, each measured in its own face heights."""

    def measure_distance(head: Face) -> NDArray[np.floating]:
        centre = head.project(_SKULL_CENTRE, head.pose)[:2]
        return np.linalg.norm(get_pixel_centres(SIZE) - centre, axis=-1) / head.scale

    is_other = np.zeros((SIZE, SIZE), bool)
    for other in neighbours:
        if np.abs(other.pivot - 0.5).max() < 0.5 + other.scale:
            is_other |= measure_distance(other) < np.minimum(measure_distance(face), 0.85)
    return blur((is_other & ~face.rasterize_hull(SIZE)).astype(np.float32), 1)


def _demote_distant_occluders(probabilities: Map, face: Face) -> Map:
    """One that lies beside the face is part of the body, which a turning face may cover."""
    occluder = probabilities[..., PixelClass.OCCLUDER]
    count, labels = cv2.connectedComponents((occluder > 0.1).view(np.uint8))
    is_near = signed_distance(face.rasterize_hull(SIZE)) > 0
    areas = np.bincount(labels[is_near].astype(np.intp), occluder[is_near], count) / CAMERA.scale**2
    moved = occluder * ((areas < _MIN_OCCLUDED_AREA) | (np.arange(count) == 0))[labels]
    probabilities[..., PixelClass.CLOTHING] += moved
    probabilities[..., PixelClass.OCCLUDER] -= moved
    return probabilities
