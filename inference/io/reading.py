"""Reading a photo from a file: upright, at its own depth, with its colour space and credits.

The codecs are imported on use, as a host that trains from shards may lack them.
"""

import contextlib
import io
import struct
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError
from PIL.PngImagePlugin import iTXt

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.io import colour
from inference.io.exif import parse_colour_tags, read_tags
from inference.io.formats import FORMATS, TIFF_SIGNATURE, UNKNOWN_FORMAT, read_header
from inference.io.iptc import decode_text
from inference.io.jpeg import decode_unterminated_jpeg
from inference.io.metadata import Metadata, Tags, collect_metadata, get_print_resolution
from inference.io.photo import (
    Photo,
    apply_orientation,
    check_size,
    expand_grey,
    rescale_samples,
    unpremultiply,
)

# Pillow's own limit is lower than ours, which `check_size` applies to the header.
Image.MAX_IMAGE_PIXELS = None

_TAG = ExifTags.Base
_IPTC_RESOURCE_ID = 0x0404
# What the decoders raise for a damaged file. imagecodecs' errors are RuntimeErrors.
_DECODER_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ArithmeticError,
    struct.error,
    zlib.error,
)


class _Decoded(NamedTuple):
    samples: Pixels
    """Grey or RGB, with any straight alpha; not yet upright."""
    colour_space: colour.ColourSpace | None
    """None if the format's own fields state none."""
    bit_depth: int | None = None


def register_heif() -> None:
    from pillow_heif import register_heif_opener

    register_heif_opener(thumbnails=False)


def read_photo(path: Path) -> Photo:
    with _report_decoder_errors(path):
        if TIFF_SIGNATURE.match(read_header(path)):
            from inference.io.tiff import decode_tiff

            decoded, header_dpi = _Decoded(*decode_tiff(path)), None
            with path.open("rb") as file:
                tags = read_tags(file)
            iptc = _get_bytes(tags, _TAG.IPTCNAA) or _get_bytes(tags, _TAG.ImageResources)
            metadata = collect_metadata(tags, _get_bytes(tags, _TAG.XMLPacket), iptc)
        else:
            register_heif()
            with Image.open(path, formats=sorted(set(FORMATS.values()))) as image:
                check_size(path, *image.size)
                decoded = _DECODERS.get(image.format or "", _decode_with_pillow)(image, path)
                (tags, metadata), header_dpi = _read_metadata(image), image.info.get("dpi")
        samples = np.atleast_3d(decoded.samples)
        return Photo(
            apply_orientation(expand_grey(samples), tags.get(_TAG.Orientation)),
            path,
            samples.shape[2] < 3,
            decoded.colour_space or parse_colour_tags(tags) or colour.SRGB,
            get_print_resolution(tags, header_dpi),
            metadata,
            decoded.bit_depth,
        )


@contextlib.contextmanager
def _report_decoder_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise FaceturnError(f"{path}: no such file.") from None
    except UnidentifiedImageError:
        raise FaceturnError(f"{path}: {UNKNOWN_FORMAT}.") from None
    except _DECODER_ERRORS as error:
        cause = getattr(error, "strerror", None) or "the file is damaged or cut short"
        raise FaceturnError(f"{path}: cannot be read ({cause}).") from error


def _decode_with_pillow(image: Image.Image, _path: Path) -> _Decoded:
    image.load()
    profile, is_grey = image.info.get("icc_profile"), image.getbands()[0] in ("1", "L")
    if image.mode == "CMYK":
        return _Decoded(colour.convert_to_srgb(np.asarray(image), profile, "cmyk"), colour.SRGB)
    mode = ("L" if is_grey else "RGB") + "A" * image.has_transparency_data
    samples = np.asarray(image if image.mode == mode else image.convert(mode))
    return _Decoded(samples, colour.parse_icc(profile, is_grey))


def _decode_jpeg(image: Image.Image, path: Path) -> _Decoded:
    try:
        image.load()
    except OSError:
        image = decode_unterminated_jpeg(path.read_bytes())
    return _decode_with_pillow(image, path)


def _decode_png(image: Image.Image, path: Path) -> _Decoded:
    """The colour chunks take precedence in this order: cICP, iCCP, sRGB, then cHRM with gAMA."""
    import imagecodecs

    data = path.read_bytes()
    header = imagecodecs.png_info(data)
    if header["bit_depth"] == 16:
        # Pillow reads 16-bit colour as 8-bit, but only loading gives it the chunks after IDAT.
        image.load()
        samples = imagecodecs.png_decode(data)
        profile, is_grey = image.info.get("icc_profile"), np.atleast_3d(samples).shape[2] < 3
        colour_space = colour.parse_icc(profile, is_grey)
    else:
        samples, colour_space, _ = _decode_with_pillow(image, path)
    if header.get("primaries") is not None:
        colour_space = colour.parse_cicp(header["primaries"], header["transfer"]) or colour.SRGB
        samples = samples if header["fullrange"] else _expand_video_range(samples)
    elif not colour_space and "srgb" not in image.info:
        gamma = 1 / image.info["gamma"] if image.info.get("gamma") else None
        colour_space = colour.parse_chromaticities(image.info.get("chromaticity"), gamma)
    return _Decoded(samples, colour_space)


def _expand_video_range(samples: Pixels) -> Pixels:
    """Black and white are at 16 and 235 of 256. Alpha is always at full range."""
    peak, expanded = np.iinfo(samples.dtype).max, np.atleast_3d(samples).copy()
    table = np.interp(np.arange(peak + 1) * 256 / (peak + 1), [16, 235], [0, peak])
    colours = expanded[..., : 3 if expanded.shape[2] > 2 else 1]
    colours[:] = table.round().astype(samples.dtype)[colours]
    return expanded


def _decode_heif(_image: Image.Image, path: Path) -> _Decoded:
    """libheif applies the orientation."""
    import pillow_heif

    heif = pillow_heif.open_heif(path, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    samples, bit_depth = np.array(heif), heif.info["bit_depth"]
    samples = rescale_samples(samples, bit_depth, 8 * samples.itemsize)
    samples = unpremultiply(samples) if heif.premultiplied_alpha else samples
    colour_space = colour.parse_icc(heif.info.get("icc_profile"), heif.mode[0] in "LI")
    if not colour_space and (nclx := heif.info.get("nclx_profile")):
        colour_space = colour.parse_cicp(nclx["color_primaries"], nclx["transfer_characteristics"])
    return _Decoded(samples, colour_space, bit_depth)


def _decode_avif(image: Image.Image, path: Path) -> _Decoded:
    import imagecodecs

    data = path.read_bytes()
    header = imagecodecs.avif_info(data, 0)
    if (bit_depth := header["bitspersample"]) > 8:
        samples = rescale_samples(imagecodecs.avif_decode(data, 0, numthreads=0), bit_depth, 16)
    else:
        samples = _decode_with_pillow(image, path).samples
    colour_space = colour.parse_icc(header["iccprofile"], np.atleast_3d(samples).shape[2] < 3)
    colour_space = colour_space or colour.parse_cicp(header["primaries"], header["transfer"])
    return _Decoded(samples, colour_space, bit_depth)


_DECODERS = {
    "JPEG": _decode_jpeg,
    "MPO": _decode_jpeg,
    "PNG": _decode_png,
    "HEIF": _decode_heif,
    "AVIF": _decode_avif,
}


def _read_metadata(image: ImageFile.ImageFile) -> tuple[Tags, Metadata]:
    info = image.info
    # Pillow reads tEXt as the Latin-1 that PNG specifies; ImageMagick writes UTF-8 there.
    png_text = {
        keyword: str(text) if isinstance(text, iTXt) else decode_text(text.encode("latin-1"))
        for keyword, text in getattr(image, "text", {}).items()
    }
    exif = info.get("exif") or _get_raw_profile(png_text, "exif", "APP1")
    tags = {**read_tags(io.BytesIO(exif.removeprefix(b"Exif\0\0")))}
    # Pillow's plug-ins know whether the decoder has applied it, and also find it in XMP.
    tags[_TAG.Orientation] = image.getexif().get(_TAG.Orientation)
    iptc = info.get("photoshop", {}).get(_IPTC_RESOURCE_ID) or _get_bytes(tags, _TAG.IPTCNAA)
    iptc = iptc or _get_raw_profile(png_text, "iptc", "8bim")
    xmp = info.get("xmp") or _get_raw_profile(png_text, "xmp")
    return tags, collect_metadata(tags, xmp, iptc, png_text)


def _get_raw_profile(png_text: Mapping[str, str], *names: str) -> bytes:
    """ImageMagick, GIMP and Exiv2 store a block in PNG as its name, size and hexadecimal digits."""
    for name in names:
        with contextlib.suppress(KeyError, IndexError, ValueError):
            return bytes.fromhex(png_text[f"Raw profile type {name}"].split("\n", 3)[3])
    return b""


def _get_bytes(tags: Mapping[int, Any], tag: int) -> bytes:
    return value if isinstance(value := tags.get(tag), bytes) else b""
