"""What stays still behind the head: the background and the body, with the head inpainted away."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import get_pixel_centres, measure_edge_distance
from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull, resize_square, signed_distance
from inference.core.pixels import convert_to_float32
from inference.reconstruction.observation import CAMERA, SIZE, Observation
from inference.reconstruction.shift_map import MAP_SIZE, ShiftMap, solve_shift_map
from inference.segmentation.classes import PixelClass
from inference.segmentation.parser import CROP_SIDE

type Map = NDArray[np.float32]

# In face heights: how far the hole reaches past what moves, over the body and over a busy
# background. Over a plain one, where the fill cannot be seen, it also takes in stray hairs.
_BODY_MARGIN, _BUSY_MARGIN, _PLAIN_MARGIN = 0.009, 0.028, 0.13
# The local contrasts between which a background goes from plain to busy.
_CONTRASTS = 0.005, 0.014


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Maps are over the observation's crop."""

    shift_map: ShiftMap
    hole: Map
    body: Map
    """RGBA: the neck and shoulders, as they go on behind the head."""


def plan_backdrop(observation: Observation, moving_mask: NDArray[np.bool_]) -> Backdrop:
    """`moving_mask` (SIZE, SIZE) marks what the meshes draw and can uncover."""
    person, face_height = (
        1 - observation.get_probability(PixelClass.BACKGROUND),
        MAP_SIZE / CROP_SIDE,
    )
    image, is_valid = (
        convert_to_float32(resize_square(observation.image, MAP_SIZE)),
        resize_square(observation.valid_mask, MAP_SIZE) > 0.99,
    )
    outside = -signed_distance(resize_square(person, MAP_SIZE) > 0.15) / np.float32(face_height)
    contrast = np.abs(image - blur(image, 0.05 * face_height)).mean(-1, keepdims=True)
    contrast = blur(
        inpaint_push_pull(contrast, ((outside > 0.12) & is_valid).astype(np.float32)),
        0.1 * face_height,
    )
    margin = _BUSY_MARGIN + (_PLAIN_MARGIN - _BUSY_MARGIN) * smoothstep(contrast, *_CONTRASTS[::-1])
    is_known = (outside > margin + 0.01) & is_valid
    sources = cv2.erode(
        is_known * (1 - resize_square(observation.still_mask, MAP_SIZE)), np.ones((3, 3))
    )
    sources *= measure_edge_distance(get_pixel_centres(MAP_SIZE)) > 1 / MAP_SIZE
    plainness = smoothstep(np.max(contrast, where=np.abs(outside) < 0.1, initial=0), 0.08, 0.03)
    known = (is_known if is_known.any() else is_valid).astype(np.float32)
    shift_map = solve_shift_map(
        image,
        known,
        np.asarray(sources, np.float32),
        float(plainness),
        1 / CROP_SIDE,
        observation.crop.roll,
    )

    distance = -signed_distance(moving_mask) / np.float32(CAMERA.scale)
    is_body = (distance > _BODY_MARGIN) & (observation.valid_mask > 0)
    is_body &= (
        observation.get_probability(PixelClass.CLOTHING, PixelClass.SKIN, PixelClass.HAIR) > 0.5
    )
    is_body = cv2.morphologyEx(is_body.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0
    from_body = smoothstep(-signed_distance(is_body) / CAMERA.scale, 0, _PLAIN_MARGIN)
    hole = smoothstep(
        distance / (_BODY_MARGIN + (resize_square(margin, SIZE) - _BODY_MARGIN) * from_body), 1, 0.4
    )
    return Backdrop(
        shift_map, hole * (1 - observation.still_mask), _extend_body(observation, is_body, person)
    )


def _extend_body(observation: Observation, is_body: NDArray[np.bool_], person: Map) -> Map:
    is_known = (is_body | (person < 0.5)) & (observation.valid_mask > 0)
    alpha = smoothstep(inpaint_push_pull(is_body[..., None], is_known, 4)[..., 0], 0.42, 0.58)
    core = cv2.erode(is_body.astype(np.float32), np.ones((3, 3)))
    colour = inpaint_push_pull(convert_to_float32(observation.image), core, 4)
    return np.dstack([colour, alpha * blur((person > 0.5).astype(np.float32), 1)])
