"""Decoding a TIFF file's first page as its tags describe it."""

import logging
import math
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.io.colour import SRGB, ColourSpace, convert_to_srgb, parse_chromaticities, parse_icc
from inference.io.photo import MAX_MEGAPIXELS, check_size, rescale_samples, unpremultiply

# It logs each irregularity that it recovers from.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)

_CHANNEL_COUNTS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.CIELAB: 3,
    PHOTOMETRIC.ICCLAB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_ALPHA_TYPES = EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA
_MAX_BYTES_PER_PIXEL = 16
# Samples are converted this many pixels at a time, which bounds the temporary arrays.
_BAND_PIXEL_COUNT = 1 << 22


def decode_tiff(path: Path) -> tuple[Pixels, ColourSpace | None]:
    """Grey or RGB (H, W, C) with any straight alpha, as stored and so not yet upright."""
    with path.open("rb") as file, tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        _check_page(path, page, tiff.filehandle.size)
        if page.photometric == PHOTOMETRIC.YCBCR and not _is_jpeg_rgb(page):
            return _decode_ycbcr(path), parse_icc(page.iccprofile, False)
        # The axes are: separate planes, depth, rows, columns, interleaved samples.
        stored = page.asarray(squeeze=False)[:, 0]
        samples = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
        colour_space, is_linear = _choose_colour_space(page)
        if (
            samples.dtype.kind == "f"
            and page.photometric != PHOTOMETRIC.CIELAB
            and np.mean(samples[::8, ::8] > 1.5) > 0.5
        ):
            raise FaceturnError(f"{path}: most of its float samples are over 1.0, which is white.")
        band_count = min(len(samples), math.ceil(samples[..., 0].size / _BAND_PIXEL_COUNT))
        bands = [
            _convert_band(band, page, is_linear) for band in np.array_split(samples, band_count)
        ]
        del stored, samples
        return bands[0] if len(bands) == 1 else np.vstack(bands), colour_space


def _check_page(path: Path, page: Any, file_size: int) -> None:
    check_size(path, page.imagewidth, page.imagelength)
    is_raw = "DNGVersion" in page.tags or (page.is_reduced and page.subifds)
    if is_raw or path.suffix.lower() == ".cr2":
        raise FaceturnError(f"{path}: is a camera raw file; develop it to TIFF or JPEG first.")
    channel_count = _CHANNEL_COUNTS.get(page.photometric)
    has_other_inks = page.photometric == PHOTOMETRIC.SEPARATED and page.tags.valueof(332, 1) != 1
    if not channel_count or page.samplesperpixel < channel_count or has_other_inks:
        name = getattr(page.photometric, "name", page.photometric)
        raise FaceturnError(f"{path}: {page.samplesperpixel} channels of {name} are not supported.")
    if page.dtype is None or page.dtype.kind not in "buif":
        raise FaceturnError(f"{path}: its sample format is not supported.")
    if page.nbytes > (limit := MAX_MEGAPIXELS * _MAX_BYTES_PER_PIXEL * 10**6):
        raise FaceturnError(f"{path}: its channels are over the limit of {limit / 1e9} GB.")
    # tifffile would fill missing strips and tiles with zeros.
    segments = list(zip(page.dataoffsets, page.databytecounts, strict=True))
    if len(segments) < math.prod(page.chunked) or not all(
        size and offset + size <= file_size for offset, size in segments
    ):
        raise EOFError("strips or tiles are missing")


def _is_jpeg_rgb(page: Any) -> bool:
    """tifffile converts YCbCr only in interleaved JPEG segments."""
    return bool(page.compression == tifffile.COMPRESSION.JPEG and page.planarconfig == 1)


def _decode_ycbcr(path: Path) -> Pixels:
    with Image.open(path, formats=["TIFF"]) as image:
        # Pillow would apply the orientation while it loads.
        image.getexif()[274] = 1
        return np.asarray(image.convert("RGB"))


def _choose_colour_space(page: Any) -> tuple[ColourSpace | None, bool]:
    """The result's colour space, and whether linear float samples must be encoded for it.

    In linear light, 8-bit previews would band and the face models would see a dark photo.
    """
    if page.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        return SRGB, False
    is_grey = page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.MINISBLACK)
    colour_space = parse_icc(page.iccprofile, is_grey)
    if colour_space and page.dtype.kind == "f":
        about = imagecodecs.cms_info(page.iccprofile)
        if abs((about.get("gamma") or 0) - 1) < 0.01:
            points = [about["whitepoint"], *(about.get("primaries") or ())]
            values = [value for point in points for value in point[:2]]
            return parse_chromaticities(values, None) or SRGB, True
    return colour_space, False


def _convert_band(samples: NDArray[Any], page: Any, is_linear: bool) -> Pixels:
    photometric, colour_count = page.photometric, _CHANNEL_COUNTS[page.photometric]
    extra_types = list(page.extrasamples)
    if not extra_types and photometric == PHOTOMETRIC.RGB and page.samplesperpixel == 4:
        extra_types = [EXTRASAMPLE.UNASSALPHA]
    # An unspecified extra sample is a saved selection or a spot colour.
    alpha_indices = [n for n, kind in enumerate(extra_types) if kind in _ALPHA_TYPES][:1]
    if samples.shape[2] > colour_count + len(alpha_indices):
        samples = samples.take(
            [*range(colour_count), *(colour_count + n for n in alpha_indices)], 2
        )
    is_premultiplied = any(extra_types[n] == EXTRASAMPLE.ASSOCALPHA for n in alpha_indices)

    if photometric == PHOTOMETRIC.PALETTE:
        palette = page.colormap.T
        # Some writers store 8-bit values in the 16-bit palette.
        colours = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)
        alpha = rescale_samples(samples[..., 1:], page.bitspersample, 8)
        return np.dstack([colours[samples[..., 0].astype(np.uint16)], alpha])
    if samples.dtype.kind == "f":
        pixels = _quantise_floats(samples, colour_count, is_premultiplied, is_linear, photometric)
    else:
        pixels = _normalise_integers(samples, page.bitspersample)
        if photometric == PHOTOMETRIC.CIELAB:
            # a* and b* are signed; ICC's encoding offsets them.
            pixels[..., 1:3] ^= 1 << (8 * pixels.itemsize - 1)
        pixels = unpremultiply(pixels) if is_premultiplied else pixels

    colour, alpha = pixels[..., :colour_count], pixels[..., colour_count:]
    if photometric == PHOTOMETRIC.MINISWHITE:
        colour = ~colour
    elif photometric == PHOTOMETRIC.SEPARATED:
        colour = convert_to_srgb(colour, page.iccprofile, "cmyk")
    elif photometric in (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB):
        if colour.dtype == np.uint16:
            # TIFF has 256 steps for each unit of a* and b*, and ICC version 4 has 257.
            colour[..., 1:] = np.minimum(colour[..., 1:] * np.float32(257 / 256) + 0.5, 65535)
        colour = convert_to_srgb(colour, None, "lab")
    else:
        return pixels
    return np.dstack([colour, alpha])


def _normalise_integers(samples: NDArray[Any], bit_depth: int | tuple[int, ...]) -> Pixels:
    """uint8 for up to 8 bits a sample, else uint16. A signed range is offset, as in ImageMagick."""
    if isinstance(bit_depth, tuple):
        # tifffile has already scaled packed RGB, such as 5-6-5, to its data type.
        bit_depth = 8 * samples.itemsize
    unsigned = samples.view(f"u{samples.itemsize}")
    if samples.dtype.kind == "i":
        unsigned = unsigned ^ (1 << (bit_depth - 1))
    if bit_depth > 16:
        return (unsigned >> (bit_depth - 16)).astype(np.uint16)
    return rescale_samples(unsigned, bit_depth, 8 if bit_depth <= 8 else 16)


def _quantise_floats(
    samples: NDArray[Any],
    colour_count: int,
    is_premultiplied: bool,
    is_linear: bool,
    photometric: PHOTOMETRIC,
) -> Pixels:
    """To 16 bits. Values outside 0 to 1 are clipped, as a viewer shows them."""
    values = np.nan_to_num(samples.astype(np.float32), copy=False, posinf=1, neginf=0)
    colour = values[..., :colour_count]
    if is_premultiplied:
        colour /= np.maximum(values[..., colour_count:], 1e-6)
    if photometric == PHOTOMETRIC.CIELAB:
        colour[:] = (colour + [0, 128, 128]) / [100, 256, 256]
    values.clip(0, 1, out=values)
    if is_linear:
        colour[:] = np.where(
            colour > 0.0031308, 1.055 * colour ** (1 / 2.4) - 0.055, 12.92 * colour
        )
    return (values * 65535 + 0.5).astype(np.uint16)
