"""A person's silhouette by MediaPipe's segmenter, which needs no face to be placed first."""

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop, get_pixel_centres, measure_edge_distance
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.framing import make_face_crop
from inference.core.images import blur, inpaint_push_pull, signed_distance
from inference.detection import vision

SEGMENTER_SIZE = 256


def resample_map(values: Floats, source: Crop, target: Crop, size: int) -> Floats:
    where = target.make_sampling_grid(size, source) * len(values) - 0.5
    return cv2.remap(values, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def person_chance(image: Pixels, face: Face, wide: Crop) -> Floats:
    """The segmenter's mean opinion over several framings: each alone loses hats or hair."""
    total = np.zeros((SEGMENTER_SIZE, SEGMENTER_SIZE), np.float32)
    votes = np.zeros_like(total)
    for crop in (wide, make_face_crop(face, 2.6, -0.05), make_face_crop(face, 4.4, 0.3)):
        cut = crop.cut(image, SEGMENTER_SIZE)
        chance = vision.segment(cut) + vision.segment(cut[:, ::-1])[:, ::-1]
        weight = smoothstep(measure_edge_distance(get_pixel_centres(SEGMENTER_SIZE)), 0.002, 0.08)
        weight += 1e-3 if crop is wide else 0
        total += resample_map(chance * weight / 2, crop, wide, SEGMENTER_SIZE)
        votes += resample_map(weight, crop, wide, SEGMENTER_SIZE)
    return total / votes


def _dot(a: Floats, b: Floats) -> Floats:
    return cv2.transform(a * b, np.ones((1, 3)))


def refine_matte(image: Floats, rough: Floats, face_height: float) -> Floats:
    """Near the outline, read opacity from where a colour lies between person and background."""
    distance = signed_distance(rough > 0.5) / face_height
    front = inpaint_push_pull(image, (distance > 0.035).astype(np.float32))
    back = inpaint_push_pull(image, (distance < -0.05).astype(np.float32))
    gap = front - back
    contrast = _dot(gap, gap)
    by_colour = _dot(image - back, gap) / (contrast + 1e-4)
    # A colour that is neither's, or a background as busy as the contrast, says little.
    rest = image - back - np.clip(by_colour, 0, 1)[..., None] * gap
    misfit = _dot(rest, rest)
    outside = (distance < -0.05).astype(np.float32)
    texture = image - blur(back, 0.03 * face_height)
    busy = _dot(texture, texture)
    noise = inpaint_push_pull(busy[..., None], outside * (distance > -0.12))[..., 0]
    trust = contrast / (contrast + 0.004 + 3 * noise + 3 * blur(misfit, 0.01 * face_height))
    prior = smoothstep(distance, -0.012, 0.018)
    matte = prior + trust * (smoothstep(by_colour, 0.05, 0.75) - prior)
    matte = smoothstep(matte, 0.1, 0.9)
    matte = np.maximum(matte, smoothstep(distance, 0.015, 0.04))
    return (matte * smoothstep(distance, -0.08, -0.04)).astype(np.float32)
