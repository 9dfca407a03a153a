"""A photo's head region at one resolution, split into the layers that compositing needs."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.images import blur
from inference.core.kernels.texels import FULL
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.editing.strokes import Brush
from inference.io.photo import convert_depth
from inference.layered.compositing.background import Background, inside_edge
from inference.layered.compositing.grain import (
    PAINT_SIZE,
    Materials,
    fine_detail,
    noise_like,
    plain_skin,
)
from inference.segmentation.earring_layers import Lifted, lift
from inference.segmentation.head_crop import HeadCrop

# The network's paint is about this blurred, in crop space.
_PAINT_SIGMA = 0.9 / PAINT_SIZE


@dataclass(frozen=True, eq=False)
class Plate:
    pixels: Pixels
    """The region at this resolution, as the photo stores it."""
    region: tuple[slice, slice]
    """Rows and columns of the photo itself."""
    crop: Crop
    """On `pixels`, as are the layers below."""
    original: Pixels
    """RGBA, premultiplied: at the photo's depth, or 16-bit if the photo has alpha."""
    image: Pixels
    """The same without its `earrings`."""
    background: Pixels
    matte: Pixels
    detail: Floats
    grain: Floats
    """(4, TILE, TILE): skin, left hair, right hair, stubble."""
    restored: Pixels | None
    """Where the user brought the original back, 8-bit."""
    hands: Pixels | None
    earrings: tuple[Lifted, ...]

    def from_photo(self, crop: Crop) -> Crop:
        """A crop in photo space, on `pixels`."""
        return _placed(crop, self.region, self.pixels.shape)


def make_plate(
    pixels: Pixels,
    crop: Crop,
    portrait: HeadCrop,
    materials: Materials,
    behind: Background,
    scale: float,
) -> Plate:
    region = crop.bounds(pixels.shape)
    pixels = pixels[region]
    if scale < 1:
        shape = [max(1, round(n * scale)) for n in pixels.shape[1::-1]]
        pixels = cv2.resize(pixels, shape, interpolation=cv2.INTER_AREA)
    crop = _placed(crop, region, pixels.shape)
    original = _premultiplied(pixels)
    image = original.copy() if portrait.earrings else original
    earrings = tuple(filter(None, (lift(one, image, crop) for one in portrait.earrings)))
    background = behind.uncovered(image, crop)
    detail = fine_detail(
        convert_to_float32(cv2.cvtColor(image, cv2.COLOR_RGBA2GRAY)), _PAINT_SIGMA * crop.side
    )
    masks = cv2.split(convert_to_uint8(materials.masks))
    grain = np.stack([noise_like(detail, crop.paste(mask, image.shape)) for mask in masks])
    grain[0] *= min(1, 1.3 * plain_skin(detail, crop, portrait.face) / (grain[0].std() + 1e-9))
    matte = crop.paste(
        convert_to_uint8(convert_to_float32(portrait.matte) * inside_edge(len(portrait.matte))),
        image.shape,
    )
    brushed = portrait.brushes.get(Brush.RESTORE)
    restored, hands = (
        None
        if mask is None
        else crop.paste(convert_to_uint8(blur(mask, len(mask) / 400)), image.shape)
        for mask in (brushed, portrait.hands)
    )
    return Plate(
        pixels,
        region,
        crop,
        original,
        image,
        background,
        matte,
        detail,
        grain,
        restored,
        hands,
        earrings,
    )


def _placed(crop: Crop, region: tuple[slice, slice], shape: tuple[int, ...]) -> Crop:
    corner = np.array([part.start for part in region[::-1]])
    ratio = np.array(shape[1::-1]) / (np.array([part.stop for part in region[::-1]]) - corner)
    x, y = (crop.centre - corner + 0.5) * ratio - 0.5
    return Crop((float(x), float(y)), crop.side * float(ratio.mean()), crop.roll)


def _premultiplied(pixels: Pixels) -> Pixels:
    if pixels.shape[2] == 3:
        return cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA)
    *colours, alpha = cv2.split(convert_depth(pixels, np.uint16))
    return cv2.merge([*(cv2.multiply(c, alpha, scale=1 / float(FULL)) for c in colours), alpha])
