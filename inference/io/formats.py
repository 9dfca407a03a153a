"""The photo formats, by file name suffix and by signature."""

import re
from pathlib import Path

FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jpe": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".heic": "HEIF",
    ".heif": "HEIF",
    ".hif": "HEIF",
    ".avif": "AVIF",
    ".bmp": "BMP",
}
UNKNOWN_FORMAT = "not a photo that faceturn reads (JPEG, PNG, WebP, TIFF, HEIC, AVIF or BMP)"
TIFF_SIGNATURE = re.compile(rb"II[*+]\0|MM\0[*+]")
_SIGNATURE = re.compile(
    TIFF_SIGNATURE.pattern
    + rb"|\xff\xd8\xff|\x89PNG|RIFF....WEBP|BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0"
    + rb"|....ftyp(hei[cxms]|hev[cxms]|mif1|msf1|avi[fs])",
    re.DOTALL,
)
_HEADER_SIZE = 32


def read_header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEADER_SIZE)


def is_photo_file(path: Path) -> bool:
    """For listing directories. A damaged or unreadable photo counts, so that it gets its error.

    macOS writes `._NAME` files, which have a photo's suffix and hold only attributes.
    """
    if path.suffix.lower() in FORMATS and not path.name.startswith(".") and not path.is_dir():
        return True
    try:
        return path.is_file() and _SIGNATURE.match(read_header(path)) is not None
    except OSError:
        return False
