"""Boxes of the ISO base media file format, which AVIF and MP4 share.

Pillow writes AVIF only at 8 bits, and imagecodecs writes no EXIF or XMP, so those are added here.
"""

import struct
from collections.abc import Iterator

_FULL_BOX_HEADER = bytes(4)
# libavif's iloc box: version 0, with 32-bit offsets and lengths and no base offset.
_ILOC_HEADER = _FULL_BOX_HEADER + b"\x44\0"
_LOCATION = struct.Struct(">HHHII")


def make_box(box_type: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(content), box_type) + content


def add_metadata_items(data: bytes, exif: bytes, xmp: bytes) -> bytes:
    """`data` is libavif's output for one still image. The items go into a second mdat box."""
    # Each item's type and names, and its content. EXIF starts with its TIFF header's offset.
    items = {b"Exif\0": exif and bytes(4) + exif.removeprefix(b"Exif\0\0")}
    items[b"mime\0application/rdf+xml\0"] = xmp
    if not (items := {description: content for description, content in items.items() if content}):
        return data
    top = dict(_split_boxes(data))
    meta = dict(_split_boxes(top[b"meta"][4:]))
    if list(top) != [b"ftyp", b"meta", b"mdat"] or not meta[b"iloc"].startswith(_ILOC_HEADER):
        raise ValueError("libavif wrote an unexpected box layout")
    locations = [list(entry) for entry in _LOCATION.iter_unpack(meta[b"iloc"][8:])]
    entries, references = meta[b"iinf"][6:], meta.get(b"iref", _FULL_BOX_HEADER)
    offset = len(data) + 8
    for description, content in items.items():
        item_id = len(locations) + 1
        locations.append([item_id, 0, 1, offset, len(content)])
        offset += len(content)
        entries += make_box(b"infe", struct.pack(">B3xHH", 2, item_id, 0) + description)
        references += make_box(b"cdsc", struct.pack(">HH", item_id, 1) + meta[b"pitm"][4:])
    item_count = struct.pack(">H", len(locations))

    def build_meta(shift: int) -> bytes:
        shifted = (_LOCATION.pack(*head, start + shift, size) for *head, start, size in locations)
        boxes = meta | {
            b"iloc": _ILOC_HEADER + item_count + b"".join(shifted),
            b"iinf": _FULL_BOX_HEADER + item_count + entries,
            b"iref": references,
        }
        return _FULL_BOX_HEADER + b"".join(map(make_box, boxes, boxes.values()))

    top[b"meta"] = build_meta(len(build_meta(0)) - len(top[b"meta"]))
    return b"".join(
        [*map(make_box, top, top.values()), make_box(b"mdat", b"".join(items.values()))]
    )


def _split_boxes(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    offset = 0
    while offset < len(data):
        size, box_type = struct.unpack_from(">I4s", data, offset)
        yield box_type, data[offset + 8 : offset + size]
        offset += max(size, 8)
