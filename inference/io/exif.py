"""Reading the tags of an EXIF block or a TIFF file's first directory."""

import contextlib
import struct
from collections.abc import Iterator
from fractions import Fraction
from typing import IO, Any

from PIL import ExifTags

from inference.io.colour import ColourSpace, make_adobe_rgb, parse_chromaticities
from inference.io.metadata import Tags

_TAG = ExifTags.Base
_INTEROPERABILITY_INDEX = 1
# `struct` codes by field type. Text stays bytes: its encoding is unstated, and 129 is EXIF 3.0's
# UTF-8 type, which Pillow skips.
_CODES = {1: "s", 2: "s", 7: "s", 129: "s", 3: "H", 4: "I", 5: "2I", 13: "I", 16: "Q", 18: "Q"}
_TEXT_TYPES, _RATIONAL = (2, 129), 5
_MAX_NUMBER_COUNT, _MAX_BYTE_COUNT = 8, 64 << 20


def read_tags(file: IO[bytes]) -> Tags:
    """`file` starts with a TIFF header. Reading stops at damage, and keeps the tags before it."""
    tags: dict[int, Any] = {}
    with contextlib.suppress(struct.error, OSError, OverflowError, ValueError):
        file.seek(0)
        header = file.read(16)
        order = "<" if header.startswith(b"II") else ">"
        word = "Q" if b"+" in header[2:4] else "I"
        (offset,) = struct.unpack_from(order + word, header, struct.calcsize(word))
        for pointer in (ExifTags.IFD.Exif, ExifTags.IFD.Interop, None):
            for tag, value in _read_directory(file, offset, order, word):
                tags.setdefault(tag, value)
            if not isinstance(offset := tags.get(pointer or 0), int):
                break
    return tags


def _read_directory(
    file: IO[bytes], offset: int, order: str, word: str
) -> Iterator[tuple[int, Any]]:
    entry = struct.Struct(f"{order}HH{word}{struct.calcsize(word)}s")
    counter = struct.Struct(order + ("Q" if word == "Q" else "H"))
    file.seek(offset)
    entry_count = min(counter.unpack(file.read(counter.size))[0], 0xFFFF)
    for tag, field_type, count, data in entry.iter_unpack(file.read(entry_count * entry.size)):
        code = _CODES.get(field_type)
        if code and tag == _TAG.IPTCNAA:
            # Photoshop declares these bytes as 32-bit integers.
            code, count = "s", count * struct.calcsize(code)
        if not code or not 0 < count <= (_MAX_BYTE_COUNT if code == "s" else _MAX_NUMBER_COUNT):
            continue
        layout = struct.Struct(order + (f"{count}s" if code == "s" else code * count))
        if layout.size > len(data):
            file.seek(struct.unpack(order + word, data)[0])
            data = file.read(layout.size)
        if len(data) < layout.size:
            continue
        values: Any = layout.unpack_from(data)
        if field_type in _TEXT_TYPES:
            values = [values[0].rstrip(b"\0")]
        elif field_type == _RATIONAL:
            values = [Fraction(a, b or 1) for a, b in zip(values[::2], values[1::2], strict=True)]
        yield tag, values[0] if len(values) == 1 else tuple(values)


def parse_colour_tags(tags: Tags) -> ColourSpace | None:
    """DCF marks Adobe RGB with the index R03; some cameras use a ColorSpace of 2."""
    if tags.get(_TAG.ColorSpace) == 1:
        return None
    if tags.get(_INTEROPERABILITY_INDEX) == b"R03" or tags.get(_TAG.ColorSpace) == 2:
        return make_adobe_rgb()
    white, primaries = tags.get(_TAG.WhitePoint), tags.get(_TAG.PrimaryChromaticities)
    if not (isinstance(white, tuple) and isinstance(primaries, tuple)):
        return None
    gamma = tags.get(_TAG.Gamma)
    return parse_chromaticities(
        white + primaries, float(gamma) if isinstance(gamma, Fraction) else None
    )
