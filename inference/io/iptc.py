"""IPTC-IIM records, as the XMP properties that replaced them."""

import re
from collections import defaultdict

from inference.io.xmp import Properties, make_property

# Datasets of record 2, the application record.
_PROPERTIES = {
    5: "dc:title",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_DATES_AND_TIMES = {(55, 60): "photoshop:DateCreated", (62, 63): "xmp:CreateDate"}
_PHOTOSHOP_RESOURCE = b"8BIM\x04\x04"


def decode_text(data: bytes) -> str:
    """Text of a field whose writers use either UTF-8 or Windows-1252, and seldom say which."""
    try:
        return data.decode().rstrip("\0")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace").rstrip("\0")


def parse_iptc(data: bytes) -> Properties:
    """`data` holds the datasets themselves, or Photoshop image resources that include them."""
    if not data.startswith(b"\x1c"):
        # The resource's ID is followed by a Pascal string of even size, and a 32-bit length.
        resource = data.partition(_PHOTOSHOP_RESOURCE)[2]
        data = resource[(resource[0] + 2) // 2 * 2 + 4 :] if resource else b""
    values, offset = defaultdict(list), 0
    while data[offset : offset + 1] == b"\x1c" and offset + 5 <= len(data):
        record, dataset = data[offset + 1 : offset + 3]
        size, offset = int.from_bytes(data[offset + 3 : offset + 5]), offset + 5
        if size & 0x8000:
            end = offset + (size & 0x7FFF)
            size, offset = int.from_bytes(data[offset:end]), end
        if record == 2 and size:
            values[dataset].append(decode_text(data[offset : offset + size]))
        offset += size
    properties: Properties = {}
    for dataset in _PROPERTIES.keys() & values.keys():
        properties |= make_property(_PROPERTIES[dataset], values[dataset])
    for (date_dataset, time_dataset), name in _DATES_AND_TIMES.items():
        if date := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", "".join(values[date_dataset][:1])):
            text = "-".join(date.groups()).replace("-00", "")
            if time := re.match(
                r"(\d\d)(\d\d)(\d\d)(?:(.\d\d)(\d\d))?", "".join(values[time_dataset])
            ):
                text += f"T{time[1]}:{time[2]}:{time[3]}" + (
                    f"{time[4]}:{time[5]}" if time[4] else ""
                )
            properties |= make_property(name, [text])
    return properties
