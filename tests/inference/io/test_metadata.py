"""Rights and credits, from every block that can hold them, into every format."""

import struct
import xml.etree.ElementTree as ET

import pytest
import tifffile
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from inference.io.reading import read_photo, register_heif
from inference.io.saving import save_photo
from tests import photos

PIXELS = photos.astronaut()[100:164, 150:214]
SUFFIXES = [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"]
CAPTION, CREDIT, LOCATION = "Première ligne\nsecond line", "Agence Générale “A”", "Secretville"
SOURCE_TYPES = "http://cv.iptc.org/newscodes/digitalsourcetype/"
register_heif()


def resave(source, suffix):
    """The saved file, and its XMP values by local name."""
    path = source.with_name(f"saved{suffix}")
    save_photo(read_photo(source), path, edited=True)
    assert LOCATION.encode() not in path.read_bytes()
    image = Image.open(path)
    description = ET.fromstring(image.info["xmp"]).find(".//{*}Description")
    return image, {child.tag.split("}")[1]: "|".join(child.itertext()) for child in description}


def encode_iptc(encoding):
    datasets = [(5, "Portrait"), (55, "20260501"), (60, "101500+0200"), (80, "Zoë"), (80, "Åsa")]
    datasets += [
        (90, LOCATION),
        (110, CREDIT),
        (116, "© 2026"),
        (120, CAPTION.replace("\n", "\r\n")),
    ]
    encoded = [(number, text.encode(encoding)) for number, text in datasets]
    return b"".join(struct.pack(">BBBH", 0x1C, 2, n, len(data)) + data for n, data in encoded)


def wrap_in_resource(iptc):
    return b"8BIM\x04\x04\0\0" + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)


def write_iptc_jpeg(path, iptc):
    segment = b"Photoshop 3.0\0" + wrap_in_resource(iptc)
    extra = b"\xff\xed" + (len(segment) + 2).to_bytes(2) + segment
    photos.written(path, PIXELS, format="JPEG", extra=extra)


def write_iptc_tiff(path, iptc):
    words = struct.unpack(f"<{len(iptc) // 4 + 1}I", iptc + bytes(4 - len(iptc) % 4))
    tifffile.imwrite(path, PIXELS, byteorder="<", extratags=[(33723, "I", len(words), words)])


def write_iptc_png(path, iptc):
    chunks, resource = PngInfo(), wrap_in_resource(iptc)
    chunks.add_text("Raw profile type iptc", f"\niptc\n{len(resource):8}\n{resource.hex()}\n", True)
    photos.written(path, PIXELS, format="PNG", pnginfo=chunks)


@pytest.mark.parametrize("write_source", [write_iptc_jpeg, write_iptc_tiff, write_iptc_png])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc_becomes_xmp(tmp_path, write_source, encoding):
    write_source(tmp_path / "source", encode_iptc(encoding))
    assert resave(tmp_path / "source", ".jpg")[1] == {
        "title": "Portrait",
        "DateCreated": "2026-05-01T10:15:00+02:00",
        "creator": "Zoë|Åsa",
        "Credit": CREDIT,
        "rights": "© 2026",
        "description": CAPTION,
        "DigitalSourceType": f"{SOURCE_TYPES}compositeWithTrainedAlgorithmicMedia",
    }


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_xmp_rights_and_the_generated_mark_are_kept(tmp_path, suffix):
    packet = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:r="http://ns.adobe.com/xap/1.0/rights/" xmlns:cc="http://creativecommons.org/ns#"
 xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" r:Marked="True" cc:attributionName="Zoë"
 e:DigitalSourceType="{SOURCE_TYPES}trainedAlgorithmicMedia" e:LocationCreated="{LOCATION}"
><r:UsageTerms><rdf:Alt><rdf:li xml:lang="fr">{CAPTION}</rdf:li></rdf:Alt></r:UsageTerms>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
    source = photos.written(tmp_path / "a.jpg", PIXELS, xmp=packet.encode())
    assert resave(source, suffix)[1] == {
        "Marked": "True",
        "attributionName": "Zoë",
        "UsageTerms": CAPTION,
        "DigitalSourceType": f"{SOURCE_TYPES}trainedAlgorithmicMedia",
    }


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_png_text_is_kept(tmp_path, suffix):
    chunks = PngInfo()
    chunks.add_text("Description", CAPTION, zip=True)
    chunks.add_itxt("Author", "写真家")
    chunks.add(b"tEXt", b"copyright\0" + CREDIT.encode())
    chunks.add_text("Location", LOCATION)
    image, values = resave(photos.written(tmp_path / "a.png", PIXELS, pnginfo=chunks), suffix)
    assert [values[name] for name in ("description", "creator", "rights")] == [
        CAPTION,
        "写真家",
        CREDIT,
    ]
    if suffix == ".png":
        assert (image.text["Description"], image.text["Copyright"]) == (CAPTION, CREDIT)


def test_windows_tags_and_exif_3_text_are_kept(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.XPAuthor] = "写真家\0".encode("utf-16-le")
    exif[ExifTags.Base.Copyright] = CREDIT.encode()
    # EXIF 3.0 gives UTF-8 text the field type 129.
    data = exif.tobytes().replace(b"\x82\x98\0\x02", b"\x82\x98\0\x81")
    assert data != exif.tobytes()
    image, values = resave(photos.written(tmp_path / "a.jpg", PIXELS, exif=data), ".jpg")
    assert values["creator"] == "写真家"
    assert image.getexif()[ExifTags.Base.Copyright].encode("latin-1").decode() == CREDIT


def test_a_tiffs_own_tags_are_kept(tmp_path):
    tags = [(ExifTags.Base.Copyright, "s", 0, CREDIT.encode())]
    options = {"description": CAPTION.encode(), "resolution": (300, 150), "metadata": None}
    samples = (PIXELS / 255).astype("f4")
    tifffile.imwrite(tmp_path / "a.tif", samples, photometric="rgb", extratags=tags, **options)
    image, _ = resave(tmp_path / "a.tif", ".jpg")
    for tag, text in ((ExifTags.Base.Copyright, CREDIT), (ExifTags.Base.ImageDescription, CAPTION)):
        assert image.getexif()[tag].encode("latin-1").decode() == text
    assert image.info["dpi"] == (300, 150)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File")
def test_damaged_metadata_is_no_reason_to_refuse_the_photo(tmp_path):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Artist: "A photographer", ExifTags.IFD.Exif: {36867: "2020:01:02"}})
    for size in range(6, len(exif.tobytes())):
        path = photos.written(tmp_path / "a.jpg", PIXELS, exif=exif.tobytes()[:size], xmp=b"<x")
        assert read_photo(path).pixels.shape == PIXELS.shape
