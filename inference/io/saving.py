"""Writing a photo to a file, with as much of it as the format can hold.

The codecs are imported on use, as a host that trains from shards may lack them.
"""

import os
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image
from PIL.PngImagePlugin import putchunk

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.io.colour import SRGB_CICP
from inference.io.files import Transaction
from inference.io.formats import FORMATS
from inference.io.isobmff import add_metadata_items
from inference.io.photo import Photo, convert_depth, convert_to_rgb8, rescale_samples

DEFAULT_QUALITY = 95
_PNG_HEADER_SIZE = 33
# H.273: the matrix for RGB, the matrix of BT.601, and the code for an unspecified field.
_IDENTITY_MATRIX, _BT601_MATRIX, _UNSPECIFIED = 0, 6, 2


def check_destination(
    path: Path, sources: Iterable[Path], suffixes: Iterable[str] = FORMATS
) -> None:
    """Refuse an unknown format, and any spelling of a source's own path."""
    if path.suffix.lower() not in suffixes:
        raise FaceturnError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
    # Resolving first catches `missing/../photo.jpg`, which exists once the folder is made.
    resolved = path.resolve()
    if resolved.exists() and any(
        source.exists() and resolved.samefile(source) for source in sources
    ):
        raise FaceturnError(f"{path}: is a source photo, which faceturn never overwrites.")


def save_photo(photo: Photo, path: Path, edited: bool, quality: int = DEFAULT_QUALITY) -> None:
    """`quality` applies to JPEG, HEIC and AVIF. The other formats are written losslessly."""
    with Transaction() as transaction:
        stage_photo(transaction, photo, path, edited, quality)


def stage_photo(
    transaction: Transaction, photo: Photo, path: Path, edited: bool, quality: int = DEFAULT_QUALITY
) -> None:
    check_destination(path, [photo.path])
    file_format = FORMATS[path.suffix.lower()]
    with transaction.stage(path) as temporary:
        try:
            _WRITERS[file_format](temporary, photo, edited, quality)
        except (ValueError, RuntimeError, struct.error) as error:
            raise FaceturnError(f"{path}: cannot be written as {file_format} ({error}).") from error


def _select_channels(photo: Photo, pixels: Pixels) -> Pixels:
    """Grey, grey and alpha, RGB or RGBA."""
    if not photo.grey:
        return pixels
    return np.ascontiguousarray(pixels[..., 1] if pixels.shape[2] == 3 else pixels[..., 1::2])


def _get_profile(photo: Photo) -> bytes | None:
    return photo.colour_space.get_profile("gray" if photo.grey else "rgb")


def _collect_options(photo: Photo, edited: bool, profile: bytes | None) -> dict[str, Any]:
    """As Pillow and pillow-heif name them."""
    exif, xmp = photo.metadata.build_exif(photo.dpi), photo.metadata.build_xmp(edited)
    options = {"icc_profile": profile, "dpi": photo.dpi, "exif": exif, "xmp": xmp}
    return {name: value for name, value in options.items() if value}


def _write_jpeg(path: Path, photo: Photo, edited: bool, quality: int) -> None:
    image = Image.fromarray(_select_channels(photo, convert_to_rgb8(photo.pixels, 255)))
    options = _collect_options(photo, edited, _get_profile(photo))
    image.save(path, "JPEG", quality=quality, subsampling=0, **options)


def _write_webp(path: Path, photo: Photo, edited: bool, _quality: int) -> None:
    image = Image.fromarray(convert_depth(photo.pixels, np.uint8))
    options = _collect_options(photo, edited, photo.colour_space.rgb_profile)
    image.save(path, "WEBP", lossless=True, exact=True, method=1, **options)


def _write_bmp(path: Path, photo: Photo, _edited: bool, _quality: int) -> None:
    """It holds no profile, so its colours are converted to sRGB."""
    pixels = convert_to_rgb8(photo.colour_space.convert_to_srgb(photo.pixels), 255)
    options: dict[str, Any] = {"dpi": photo.dpi} if photo.dpi else {}
    Image.fromarray(_select_channels(photo, pixels)).save(path, "BMP", **options)


def _write_png(path: Path, photo: Photo, edited: bool, _quality: int) -> None:
    import imagecodecs

    samples = _select_channels(photo, photo.pixels)
    # The low bytes of 16-bit samples are noise, on which a full match search is wasted.
    options: dict[str, Any] = {"strategy": "RLE", "filter": "SUB"} if samples.itemsize > 1 else {}
    encoded = memoryview(
        imagecodecs.png_encode(samples, 3, iccprofile=_get_profile(photo), **options)
    )
    chunks = photo.metadata.build_png_chunks(edited)
    if cicp := photo.colour_space.cicp:
        chunks.add(b"cICP", bytes([*cicp, _IDENTITY_MATRIX, 1]))
    if photo.dpi:
        chunks.add(b"pHYs", struct.pack(">IIB", *(round(n / 0.0254) for n in photo.dpi), 1))
    if exif := photo.metadata.build_exif(photo.dpi):
        chunks.add(b"eXIf", exif.removeprefix(b"Exif\0\0"))
    with path.open("wb") as file:
        file.write(encoded[:_PNG_HEADER_SIZE])
        for name, data, *_ in chunks.chunks:
            putchunk(file, name, data)
        file.write(encoded[_PNG_HEADER_SIZE:])


def _write_tiff(path: Path, photo: Photo, edited: bool, _quality: int) -> None:
    """TIFF/EP keeps the camera's tags among the image's."""
    import tifffile

    texts = dict(photo.metadata.tags)
    caption = texts.pop(ExifTags.Base.ImageDescription, None)
    tags: list[Any] = [(tag, "s", 0, text, True) for tag, text in texts.items()]
    if xmp := photo.metadata.build_xmp(edited):
        tags.append((ExifTags.Base.XMLPacket, "B", len(xmp), xmp, True))
    tifffile.imwrite(
        path,
        _select_channels(photo, photo.pixels),
        photometric="minisblack" if photo.grey else "rgb",
        extrasamples=["unassalpha"] * (photo.pixels.shape[2] - 3),
        description=caption,
        iccprofile=_get_profile(photo),
        resolution=photo.dpi,
        software=False,
        extratags=tags,
        metadata=None,
    )


def _prepare_video_frame(photo: Photo) -> tuple[Pixels, int, bytes | None, tuple[int, int]]:
    """For HEIC and AVIF: samples, their bit depth, and a profile or else H.273 code points."""
    stored_depth, space = 8 * photo.pixels.itemsize, photo.colour_space
    bit_depth = 8 if stored_depth == 8 else photo.bit_depth or 10
    profile = None if space.cicp else space.rgb_profile
    cicp = space.cicp or ((_UNSPECIFIED, _UNSPECIFIED) if profile else SRGB_CICP)
    return rescale_samples(photo.pixels, stored_depth, bit_depth), bit_depth, profile, cicp


def _write_heif(path: Path, photo: Photo, edited: bool, quality: int) -> None:
    import pillow_heif

    samples, bit_depth, profile, (primaries, transfer) = _prepare_video_frame(photo)
    height, width, channel_count = samples.shape
    pillow_heif.encode(
        "RGBA"[:channel_count] + (f";{bit_depth}" if bit_depth > 8 else ""),
        (width, height),
        samples.tobytes(),
        path,
        quality=quality,
        bit_depth=bit_depth,
        color_primaries=primaries,
        transfer_characteristics=transfer,
        matrix_coefficients=_BT601_MATRIX,
        full_range_flag=1,
        **_collect_options(photo, edited, profile),
    )


def _write_avif(path: Path, photo: Photo, edited: bool, quality: int) -> None:
    import imagecodecs

    samples, bit_depth, profile, (primaries, transfer) = _prepare_video_frame(photo)
    encoded = imagecodecs.avif_encode(
        np.ascontiguousarray(samples),
        quality,
        bitspersample=bit_depth,
        primaries=primaries,
        transfer=transfer,
        iccprofile=profile,
        numthreads=os.cpu_count(),
    )
    exif, xmp = photo.metadata.build_exif(photo.dpi), photo.metadata.build_xmp(edited)
    path.write_bytes(add_metadata_items(bytes(encoded), exif, xmp))


_WRITERS = {
    "JPEG": _write_jpeg,
    "PNG": _write_png,
    "WEBP": _write_webp,
    "TIFF": _write_tiff,
    "HEIF": _write_heif,
    "AVIF": _write_avif,
    "BMP": _write_bmp,
}
