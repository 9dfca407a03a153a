"""A decoded photo, and conversions of its samples."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.io.colour import SRGB, ColourSpace
from inference.io.metadata import Metadata

MAX_MEGAPIXELS, MAX_SIDE = 200, 200_000
# For each EXIF orientation: whether to swap the axes, then the steps along rows and columns.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Pixels
    """(H, W, 3) or, with straight alpha, (H, W, 4); uint8 or uint16, at full range."""
    path: Path
    grey: bool = False
    """The file had one colour channel, and gets one back."""
    colour_space: ColourSpace = SRGB
    dpi: tuple[float, float] | None = None
    metadata: Metadata = field(default_factory=Metadata)
    bit_depth: int | None = None
    """Significant bits per sample of a 10-bit or 12-bit HEIC or AVIF."""

    @cached_property
    def rgb8(self) -> Pixels:
        return convert_to_rgb8(self.pixels)


def check_size(path: Path, width: int, height: int) -> None:
    is_too_large = width * height > MAX_MEGAPIXELS * 1e6
    if is_too_large or max(width, height) > MAX_SIDE:
        limit = f"{MAX_MEGAPIXELS} megapixels" if is_too_large else f"{MAX_SIDE} pixels a side"
        raise FaceturnError(f"{path}: {width} × {height} pixels is over the limit of {limit}.")


def apply_orientation(pixels: Pixels, orientation: int | None) -> Pixels:
    swap, row_step, column_step = _ORIENTATIONS.get(orientation or 1, (False, 1, 1))
    upright = (pixels.swapaxes(0, 1) if swap else pixels)[::row_step, ::column_step]
    return np.ascontiguousarray(upright)


def expand_grey(samples: Pixels) -> Pixels:
    """Grey (H, W) or (H, W, 1) as RGB, and grey with alpha as RGBA."""
    samples = np.atleast_3d(samples)
    channel_count = samples.shape[2]
    return samples if channel_count > 2 else samples.take([0, 0, 0, 1][: channel_count + 2], 2)


def rescale_samples(samples: Pixels, bit_depth: int, new_bit_depth: int) -> Pixels:
    """Unsigned samples of up to 16 bits, from one full range to another."""
    if bit_depth == new_bit_depth:
        return samples
    table = np.linspace(0, 2**new_bit_depth - 1, 2**bit_depth).round()
    return table.astype(np.uint8 if new_bit_depth <= 8 else np.uint16)[samples]


def unpremultiply(samples: Pixels) -> Pixels:
    """Straight alpha from premultiplied, for samples whose last channel is alpha."""
    peak, straight = np.iinfo(samples.dtype).max, samples.copy()
    gain = np.float32(peak) / np.maximum(samples[..., -1], 1)
    for channel in range(samples.shape[2] - 1):
        straight[..., channel] = np.minimum(samples[..., channel] * gain + 0.5, peak)
    return straight


def convert_depth(pixels: Pixels, dtype: type) -> Pixels:
    if pixels.dtype == dtype:
        return pixels
    if dtype is np.uint8:
        return cv2.convertScaleAbs(pixels, alpha=1 / 257).reshape(pixels.shape)
    return np.multiply(pixels, np.uint16(257), dtype=np.uint16)


def convert_to_rgb8(pixels: Pixels, backdrop_level: int = 128) -> Pixels:
    """8-bit RGB, over a plain backdrop where the pixels are transparent."""
    pixels = convert_depth(pixels, np.uint8)
    if pixels.shape[2] == 3:
        return pixels
    image = Image.fromarray(pixels)
    backdrop = Image.new("RGB", image.size, (backdrop_level,) * 3)
    backdrop.paste(image, mask=image)
    return np.asarray(backdrop)
