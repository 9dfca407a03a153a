"""Separating an image of a head, at any resolution, into the renderer's source and backdrop."""

import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.pixels import convert_to_float32, convert_to_uint16
from inference.reconstruction.assembly import Reconstruction
from inference.reconstruction.observation import CAMERA, SIZE
from inference.rendering.model import Images
from inference.segmentation.classes import PixelClass
from inference.segmentation.matting import estimate_alpha, estimate_foreground, measure_softness
from inference.segmentation.parser import CROP_SIDE

_FOREGROUND_BLUR = 0.02
"""In face heights."""


def separate_images(image: NDArray[np.uint16], crop: Crop, head: Reconstruction) -> Images:
    """`image` is premultiplied RGBA, and `crop` is the observation's, on its pixels."""
    observation, backdrop, face_height = head.observation, head.backdrop, crop.side / CROP_SIDE
    background = backdrop.shift_map.inpaint(image, crop, backdrop.hole)
    colours, behind = convert_to_float32(image), convert_to_float32(background)
    person = 1 - observation.get_probability(PixelClass.BACKGROUND)
    softness = measure_softness(observation.probabilities, CAMERA.scale)
    alpha = estimate_alpha(
        np.ascontiguousarray(colours[..., :3]), crop, person, softness, CAMERA.scale
    )
    small_alpha = crop.cut(colours[..., 3], SIZE)
    opacity = float(np.max(small_alpha, where=head.turning_mask > 0.5, initial=1e-3).clip(max=1))
    # Where the background is transparent, the photo's own alpha is the matte.
    alpha += (1 - behind[..., 3] / opacity).clip(0, 1) * (colours[..., 3] / opacity - alpha)
    foreground = estimate_foreground(
        colours[..., :3], behind[..., :3], alpha, _FOREGROUND_BLUR * face_height
    )

    body = np.dstack([backdrop.body[..., :3] * opacity, np.full((SIZE, SIZE), np.float32(opacity))])
    weight = crop.paste(backdrop.body[..., 3] * backdrop.hole, image.shape)[..., None]
    behind += weight * (crop.paste(body, image.shape) - behind)
    to_pixels = np.column_stack([face_height * crop.axes[:2, :2], crop.centre])
    source = convert_to_uint16(np.dstack([foreground / opacity, alpha]))
    return Images(to_pixels, image, source, convert_to_uint16(behind), opacity)
