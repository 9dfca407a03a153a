"""Alpha matting at the photo's resolution, from a coarse mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull, signed_distance
from inference.segmentation.classes import PixelClass

type Image = NDArray[np.float32]

# The unknown band's inner and outer widths, in face heights: at a hard edge, and at hair.
_HARD_BAND, _SOFT_BAND = (0.015, 0.02), (0.045, 0.12)
# The colour distance between foreground and background at which colour and mask count equally.
_MIN_CONTRAST = 0.08
_MIN_CLOTHING_AREA = 0.02
"""In square face heights."""
# Of the guided filter (He et al. 2010): its radius in face heights, and its epsilon.
_GUIDE_RADIUS, _GUIDE_REGULARISATION = 0.015, 3e-4


def estimate_alpha(
    image: Image, crop: Crop, probability: Image, softness: Image, face_height: float
) -> Image:
    """(H, W) for an RGB `image`, on which `crop` lies.

    `probability`, the foreground's, and `softness`, 1 near hair, are square maps over the crop.
    `face_height` is in their pixels. In the unknown band, a pixel's colour is projected onto the
    line between the nearby foreground and background colours. That estimate is trusted as far as
    their contrast exceeds their local variance.
    """
    small = crop.cut(image, len(probability))
    distance = signed_distance(probability > 0.5) / np.float32(face_height)
    inner, outer = (
        hard + (soft - hard) * softness for hard, soft in zip(_HARD_BAND, _SOFT_BAND, strict=True)
    )
    moments = np.dstack([small, (small**2).sum(-1)])
    front, back = (
        blur(inpaint_push_pull(moments, known.astype(np.float32)), 0.01 * face_height)
        for known in (distance > inner, distance < -outer)
    )
    variance = [(one[..., 3] - (one[..., :3] ** 2).sum(-1)).clip(0) for one in (front, back)]
    difference = front[..., :3] - back[..., :3]
    contrast = (difference**2).sum(-1) + 1e-6
    trust = contrast / (contrast + _MIN_CONTRAST**2 + 2 * variance[0] + 16 * variance[1])
    trust *= smoothstep(distance / inner, 1, 0.5) * smoothstep(distance / outer, -1, -0.6)
    noise_floor = np.sqrt(variance[1] / contrast).clip(0.005, 0.3)

    shape = image.shape[:2]
    colour_alpha = (
        (image - crop.paste(back[..., :3], shape))
        * crop.paste(difference / contrast[..., None], shape)
    ).sum(-1)
    trust, noise_floor, prior = cv2.split(
        crop.paste(np.dstack([smoothstep(trust, 0.1, 0.7), noise_floor, probability]), shape)
    )
    colour_alpha = ((colour_alpha - noise_floor) / (0.92 - noise_floor)).clip(0, 1)
    prior = smoothstep(prior, 0.15, 0.85)
    return np.asarray(prior + trust * (colour_alpha - prior), np.float32)


def estimate_foreground(image: Image, background: Image, alpha: Image, sigma: float) -> Image:
    """By blur fusion (Forte 2021): the nearby foreground's colour, corrected by the residual."""
    weights = alpha[..., None] ** 4 + np.float32(1e-5)
    nearby = blur(image * weights, sigma) / blur(weights, sigma)[..., None]
    residual = image - background - alpha[..., None] * (nearby - background)
    return (nearby + alpha[..., None] * residual).clip(0, 1)


def measure_softness(probabilities: Image, face_height: float) -> Image:
    return smoothstep(blur(probabilities[..., PixelClass.HAIR], 0.05 * face_height), 0.05, 0.3)


def refine_probabilities(image: Image, probabilities: Image, face_height: float) -> Image:
    """The parser's output (S, S, 9), with its edges on those of the square RGB `image`.

    Parts that do not touch the person in the middle become background.
    """
    size, radius = len(image), max(1, round(_GUIDE_RADIUS * face_height))
    _, components = cv2.connectedComponents((probabilities[..., 0] < 0.5).view(np.uint8))
    is_connected = (
        components
        == np.bincount(
            components[size // 3 : -size // 3, size // 3 : -size // 3].astype(int).ravel(),
            minlength=2,
        )[1:].argmax()
        + 1
    )
    person = (1 - probabilities[..., 0]) * cv2.dilate(is_connected.view(np.uint8), np.ones((7, 7)))
    whole = Crop((0.5, 0.5), 1).in_pixels(size)
    alpha = estimate_alpha(
        image, whole, person, measure_softness(probabilities, face_height), face_height
    )
    guide = cv2.ximgproc.createGuidedFilter(image, radius, _GUIDE_REGULARISATION)
    classes = np.dstack(
        [
            guide.filter(channel)
            for channel in cv2.split(probabilities[..., 1:] / (1 - probabilities[..., :1] + 1e-6))
        ]
    )
    classes = _absorb_clothing_islands(classes.astype(np.float32), face_height).clip(1e-3) ** 3
    return np.dstack([1 - alpha, classes * (alpha / classes.sum(-1))[..., None]])


def _absorb_clothing_islands(classes: Image, face_height: float) -> Image:
    """A speck of clothing is jewellery or a mistake, and joins the classes around it.

    `classes` (S, S, 8) lacks the background.
    """
    index = PixelClass.CLOTHING - 1
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(
        (classes[..., index] > 0.2).view(np.uint8)
    )
    is_small = statistics[:, cv2.CC_STAT_AREA] < _MIN_CLOTHING_AREA * face_height**2
    is_island = is_small[labels.astype(np.intp)]
    if not is_island.any():
        return classes
    return np.where(
        is_island[..., None], inpaint_push_pull(classes, (labels == 0) * np.float32(1)), classes
    )
