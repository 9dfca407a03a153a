"""The facts about a photo that survive an edit: who made it, its rights, caption and date.

Only these are carried over. Location, serial numbers and thumbnails of the old face are not.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from inference.io.iptc import decode_text, parse_iptc
from inference.io.xmp import Properties, build_packet, make_property, parse_packet

type Tags = Mapping[int, Any]
"""EXIF tags of the image, camera and interoperability directories together. Text is bytes."""

_TAG = ExifTags.Base
_KEPT_TAGS = (_TAG.Copyright, _TAG.Artist, _TAG.ImageDescription, _TAG.DateTime)
_KEPT_CAMERA_TAGS = (_TAG.DateTimeOriginal, _TAG.OffsetTimeOriginal)
# Windows Explorer's tags, in UTF-16; then EXIF 3.0's ImageTitle and Photographer.
_WINDOWS_TAGS = {
    _TAG.XPTitle: "dc:title",
    _TAG.XPAuthor: "dc:creator",
    _TAG.XPSubject: "dc:description",
}
_EXIF_3_TAGS = {0xA436: "dc:title", 0xA437: "dc:creator"}
_RESOLUTION_TAGS = (_TAG.XResolution, _TAG.YResolution, _TAG.ResolutionUnit)
_INCH, _CENTIMETRE = 2, 3
# PNG keywords that are kept, each with the XMP property that carries it into other formats.
_PNG_KEYWORDS = {
    "Title": "dc:title",
    "Author": "dc:creator",
    "Description": "dc:description",
    "Copyright": "dc:rights",
    "Disclaimer": "xmpRights:UsageTerms",
    "Creation Time": None,
}


@dataclass(frozen=True, eq=False)
class Metadata:
    tags: dict[int, bytes] = field(default_factory=dict)
    properties: Properties = field(default_factory=dict)
    png_text: dict[str, str] = field(default_factory=dict)

    def build_exif(self, dpi: tuple[float, float] | None) -> bytes:
        """WebP, HEIC and AVIF have no other field for the print resolution."""
        exif = Image.Exif()
        exif.update({tag: text for tag, text in self.tags.items() if tag in _KEPT_TAGS})
        # In the camera's directory Pillow infers a tag's type from its value's.
        if camera_tags := self.tags.keys() & _KEPT_CAMERA_TAGS:
            exif[ExifTags.IFD.Exif] = {
                t: self.tags[t].decode("ascii", "ignore") for t in camera_tags
            }
        if dpi:
            exif.update(zip(_RESOLUTION_TAGS, (*dpi, _INCH), strict=True))
        return exif.tobytes() if exif else b""

    def build_xmp(self, is_synthesized: bool) -> bytes:
        return build_packet(self.properties, is_synthesized)

    def build_png_chunks(self, is_synthesized: bool, description: str | None = None) -> PngInfo:
        chunks, replaced = PngInfo(), {"Description": description} if description else {}
        for keyword, text in (self.png_text | replaced).items():
            chunks.add_text(keyword, text)
        if packet := self.build_xmp(is_synthesized):
            chunks.add_itxt("XML:com.adobe.xmp", packet.decode())
        return chunks


def collect_metadata(
    tags: Tags, xmp: bytes | str, iptc: bytes, png_text: Mapping[str, str] | None = None
) -> Metadata:
    """Where they disagree, XMP overrules IPTC, which overrules PNG text and EXIF."""
    texts = {tag: value for tag, value in tags.items() if isinstance(value, bytes)}
    keywords = {
        k.title(): text for k, text in (png_text or {}).items() if k.title() in _PNG_KEYWORDS
    }
    values = [
        *(
            (name, texts.get(tag, b"").decode("utf-16-le", "ignore"))
            for tag, name in _WINDOWS_TAGS.items()
        ),
        *((name, decode_text(texts.get(tag, b""))) for tag, name in _EXIF_3_TAGS.items()),
        *((_PNG_KEYWORDS[keyword], text) for keyword, text in keywords.items()),
    ]
    properties: Properties = {}
    for name, text in values:
        if name and text.rstrip("\0"):
            properties |= make_property(name, [text.rstrip("\0")])
    kept = {int(tag): texts[tag] for tag in (*_KEPT_TAGS, *_KEPT_CAMERA_TAGS) if tag in texts}
    return Metadata(kept, properties | parse_iptc(iptc) | parse_packet(xmp), keywords)


def get_print_resolution(tags: Tags, dpi: tuple[Any, Any] | None) -> tuple[float, float] | None:
    """Dots per inch along the upright photo's x and y. `dpi` is from the format's own header."""
    values: list[Any] = [*dpi, _INCH] if dpi else [tags.get(tag) for tag in _RESOLUTION_TAGS]
    x, y, unit = values
    if not all(isinstance(n, Real) and 1 < float(n) < 65535 for n in (x, y)):
        return None
    if tags.get(_TAG.Orientation) in (5, 6, 7, 8):
        x, y = y, x
    factor = 2.54 if unit == _CENTIMETRE else 1
    return factor * float(x), factor * float(y)
