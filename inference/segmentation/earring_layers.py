"""Taking earrings off an image, at any resolution, so that they can be put back exactly."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull, resize_square
from inference.core.pixels import convert_to_float32
from inference.detection.earrings import Earring

_FILL_SIZE = 192


@dataclass(frozen=True, eq=False)
class Lifted:
    """An earring as a layer of its own. Over the image without it, that is the image again."""

    side: int
    hook: Floats
    """In crop space."""
    box: tuple[slice, slice]
    """Where in the image the maps below lie."""
    colour: Floats
    """Premultiplied, from 0 to 1. It holds whatever the fill gets wrong, too."""
    opacity: Floats
    hole: Floats


def lift(earring: Earring, image: Pixels, crop: Crop) -> Lifted | None:
    """In place, on an image on which the earring's `crop` lies. None if it lies outside."""
    patch = crop.placed(earring.patch)
    matte = resize_square(earring.matte, _FILL_SIZE)
    hole = cv2.dilate(
        smoothstep(matte, 0.1, 0.25), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    )
    fill = inpaint_push_pull(convert_to_float32(patch.cut(image, _FILL_SIZE)), 1 - hole, 6)

    x, y, width, height = cv2.boundingRect((hole > 0).view(np.uint8))
    middle = (x + width / 2) / _FILL_SIZE, (y + height / 2) / _FILL_SIZE
    box = patch.placed(Crop(middle, (max(width, height) + 4) / _FILL_SIZE)).bounds(image.shape)
    if not image[box].size:
        return None
    patch = Crop(
        (patch.centre[0] - box[1].start, patch.centre[1] - box[0].start), patch.side, patch.roll
    )
    matte, hole, fill = (
        patch.paste(one, image[box].shape) for one in (matte, blur(hole, 0.7), fill)
    )

    photo = convert_to_float32(image[box])
    peak = np.iinfo(image.dtype).max
    image[box] = (photo + hole[..., None] * (fill - photo)).clip(0, 1) * peak + 0.5
    bare = convert_to_float32(image[box])
    # The finder's outline is coarse. Near it, the earring is what differs from the fill.
    differs = smoothstep(np.abs(photo - bare).max(-1), 0.03, 0.2)
    opacity = np.maximum(smoothstep(matte, 0.5, 0.9), smoothstep(matte, 0.1, 0.5) * differs)
    colour = photo - (1 - opacity[..., None]) * bare
    return Lifted(earring.side, earring.hook, box, colour, opacity, hole)
