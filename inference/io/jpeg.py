"""Decoding a JPEG file that holds every pixel but lacks its end-of-image marker."""

import io
import re

from PIL import Image

_START_OF_SCAN = 0xDA
# Any marker that has a length; neither a stuffed zero, a restart nor fill.
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_COEFFICIENT_COUNT = 64
# A longer run of zeros at the end is the unwritten part of a preallocated file.
_MAX_TRAILING_ZERO_COUNT = 8


def decode_unterminated_jpeg(data: bytes) -> Image.Image:
    """Raises ValueError if pixels are missing.

    libjpeg invents missing data without failing. So the stream is decoded with two different
    paddings, which give the same pixels only if the decoder consumed none of them.
    """
    if len(data) - len(data.rstrip(b"\0")) > _MAX_TRAILING_ZERO_COUNT:
        data = data.rstrip(b"\0")
    first, second = (_decode_padded(data.rstrip(b"\xff"), fill) for fill in (b"\0", b"\xaa"))
    is_complete = _count_final_coefficients(data) == _COEFFICIENT_COUNT * len(first.getbands())
    if not is_complete or first.tobytes() != second.tobytes():
        raise ValueError("the JPEG stream lacks pixels")
    return first


def _decode_padded(data: bytes, fill: bytes) -> Image.Image:
    """The restart markers let a decoder that stopped between two intervals reach the fill."""
    padding = b"".join(fill * 256 + bytes([0xFF, 0xD0 + index]) for index in range(8))
    image = Image.open(io.BytesIO(data + padding + b"\xff\xd9"), formats=["JPEG"])
    image.load()
    return image


def _count_final_coefficients(data: bytes) -> int:
    """How many pairs of component and DCT coefficient the scans code down to the last bit."""
    coded, offset = set[tuple[int, int]](), 0
    while segment := _SEGMENT.search(data, offset):
        offset = segment.start(2) + max(2, int.from_bytes(segment[2]))
        if segment[1][0] == _START_OF_SCAN and offset <= len(data):
            _, *components, first, last, approximation = data[segment.end() : offset]
            if approximation & 0x0F == 0:
                coded |= {(c, index) for c in components[::2] for index in range(first, last + 1)}
    return len(coded)
