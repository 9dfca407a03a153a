"""XMP: which properties survive an edit, and reading and writing their packet."""

import contextlib
import re
import xml.etree.ElementTree as ET
from collections.abc import Sequence

type Properties = dict[str, ET.Element]
"""By expanded XML name."""

SYNTHESIZED = "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia"
"""IPTC's digital source type for a photo that a trained model has changed."""
_WHOLLY_GENERATED = "digitalsourcetype/trainedAlgorithmicMedia"
_NAMESPACES = {
    "x": "adobe:ns:meta/",
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "cc": "http://creativecommons.org/ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
}
for _prefix, _uri in _NAMESPACES.items():
    ET.register_namespace(_prefix, _uri)
# Regular expressions for the local names that are kept, by prefix.
_KEPT_NAMES = {
    "cc": ".*",
    "dc": "contributor|creator|date|description|publisher|rights|source|title",
    "exif": "DateTimeOriginal",
    "Iptc4xmpCore": "AltTextAccessibility|CreatorContactInfo|ExtDescrAccessibility",
    "Iptc4xmpExt": "DigitalSourceType|EmbdEncRightsExpr|LinkedEncRightsExpr",
    "photoshop": "AuthorsPosition|CaptionWriter|Credit|DateCreated|Headline|Instructions|Source",
    "plus": ".*",
    "tiff": "Artist|Copyright|ImageDescription",
    "xmp": "CreateDate",
    "xmpRights": ".*",
}
_KEPT = re.compile(
    "|".join(rf"\{{{re.escape(_NAMESPACES[p])}\}}({names})" for p, names in _KEPT_NAMES.items())
)
_ARRAY_TYPES = {
    "dc:creator": "rdf:Seq",
    **dict.fromkeys(("dc:description", "dc:rights", "dc:title", "xmpRights:UsageTerms"), "rdf:Alt"),
}
_ILLEGAL_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def sanitise_text(text: str) -> str:
    """Replace each character that XML 1.0 forbids with U+FFFD."""
    return _ILLEGAL_IN_XML.sub("\ufffd", text)


def expand_name(prefixed_name: str) -> str:
    prefix, local_name = prefixed_name.split(":")
    return f"{{{_NAMESPACES[prefix]}}}{local_name}"


def make_property(prefixed_name: str, values: Sequence[str]) -> Properties:
    """Only `dc:creator` holds several values; for any other property they become lines."""
    element, array_type = ET.Element(expand_name(prefixed_name)), _ARRAY_TYPES.get(prefixed_name)
    texts = [sanitise_text(value) for value in values]
    if array_type is None:
        element.text = "\n".join(texts)
    else:
        array = ET.SubElement(element, expand_name(array_type))
        language = {"xml:lang": "x-default"} if array_type == "rdf:Alt" else {}
        for text in ["\n".join(texts)] if language else texts:
            ET.SubElement(array, expand_name("rdf:li"), language).text = text
    return {element.tag: element}


def parse_packet(packet: bytes | str) -> Properties:
    """The kept properties. A damaged packet gives none, and is no reason to refuse the photo."""
    properties: Properties = {}
    with contextlib.suppress(ET.ParseError, LookupError, ValueError):
        root = ET.fromstring(packet.rstrip(b"\0") if isinstance(packet, bytes) else packet)
        for rdf in root.iter(expand_name("rdf:RDF")):
            for description in rdf.iterfind(expand_name("rdf:Description")):
                for name, text in description.items():
                    ET.SubElement(description, name).text = text
                properties |= {
                    child.tag: child for child in description if _KEPT.fullmatch(child.tag)
                }
    return properties


def build_packet(properties: Properties, is_synthesized: bool) -> bytes:
    """A wholly generated photo keeps that stronger mark."""
    source_type = "Iptc4xmpExt:DigitalSourceType"
    own = properties.get(expand_name(source_type))
    if is_synthesized and (own is None or _WHOLLY_GENERATED not in ET.tostring(own, "unicode")):
        properties = properties | make_property(source_type, [SYNTHESIZED])
    if not properties:
        return b""
    root = ET.Element(expand_name("x:xmpmeta"))
    ET.SubElement(
        ET.SubElement(root, expand_name("rdf:RDF")),
        expand_name("rdf:Description"),
        {expand_name("rdf:about"): ""},
    ).extend(properties.values())
    header = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    return f'{header}{ET.tostring(root, "unicode")}<?xpacket end="w"?>'.encode()
