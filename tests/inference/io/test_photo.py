"""Reading and saving: pixels, depth, orientation and metadata."""

import errno
import struct
import zlib
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import ExifTags, Image, ImageCms, ImageOps

from inference.core.errors import FaceturnError
from inference.io.formats import FORMATS
from inference.io.reading import read_photo, register_heif
from inference.io.saving import save_photo
from tests import photos

TAG = ExifTags.Base
PIXELS = photos.astronaut()[100:164, 150:246]
DEEP = np.random.default_rng(0).integers(0, 65536, (20, 30, 4), np.uint16)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
LOSSLESS = (".png", ".webp", ".tif", ".bmp")
register_heif()


def resaved(source, path, edited=True, **options):
    save_photo(read_photo(source), path, edited, **options)
    return path


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_is_read_and_written(tmp_path, suffix):
    path = resaved(photos.written(tmp_path / "a.png", PIXELS), tmp_path / f"b{suffix.upper()}")
    assert Image.open(path).format == FORMATS[suffix]
    error = np.abs(read_photo(path).pixels.astype(int) - PIXELS).mean()
    assert error == 0 if suffix in (*LOSSLESS, ".tiff") else error < 3


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_shown_and_saved_upright(tmp_path, suffix, orientation):
    image = Image.fromarray(PIXELS)
    image.getexif()[TAG.Orientation] = orientation
    upright = np.array(ImageOps.exif_transpose(image))
    image.save(tmp_path / f"a{suffix}", exif=image.getexif().tobytes())
    saved = Image.open(resaved(tmp_path / f"a{suffix}", tmp_path / "b.png"))
    assert saved.getexif().get(TAG.Orientation, 1) == 1
    assert np.abs(np.array(saved).astype(int) - upright).mean() < 6


@pytest.mark.parametrize(
    ("mode", "suffix", "saved_as"),
    [
        ("L", ".png", "L"),
        ("LA", ".png", "LA"),
        ("LA", ".tif", "LA"),
        ("RGBA", ".tif", "RGBA"),
        ("P", ".png", "RGB"),
        ("CMYK", ".tif", "RGB"),
        ("RGBA", ".png", "RGBA"),
    ],
)
def test_every_mode_keeps_its_look(tmp_path, mode, suffix, saved_as):
    image = Image.fromarray(np.dstack([PIXELS, PIXELS[..., 0]]) if "A" in mode else PIXELS)
    image.convert(mode).save(tmp_path / f"a{suffix}")
    saved = Image.open(resaved(tmp_path / f"a{suffix}", tmp_path / f"b{suffix}"))
    assert saved.mode == saved_as
    assert np.array_equal(saved.convert("RGBA"), image.convert(mode).convert("RGBA"))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("pixels", [DEEP[..., 0], DEEP[..., :3], DEEP], ids=["grey", "rgb", "rgba"])
def test_sixteen_bits_are_kept(tmp_path, suffix, pixels):
    cv2.imwrite(str(tmp_path / "a.png"), pixels)
    once = resaved(tmp_path / "a.png", tmp_path / f"b{suffix}")
    twice = resaved(once, tmp_path / "c.png")
    assert np.array_equal(cv2.imread(str(twice), cv2.IMREAD_UNCHANGED), pixels)


def test_a_sixteen_bit_tiff_is_turned_upright(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", DEEP[..., :3], extratags=[(274, "H", 1, 6, True)])
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, np.rot90(DEEP[..., :3], -1))


def test_the_content_decides_the_format_whatever_the_path(tmp_path):
    path = photos.written(tmp_path / "写真 é [1]" / "señor.JPG", PIXELS, format="PNG")
    assert np.array_equal(photos.read(resaved(path, path.with_name("顔.png"))), PIXELS)


@pytest.mark.parametrize(
    ("suffix", "deep"),
    [(s, False) for s in (".jpg", ".png", ".tif", ".webp", ".avif", ".heic")]
    + [(".png", True), (".tif", True)],
)
def test_rights_are_kept_and_location_is_dropped(tmp_path, suffix, deep):
    exif = Image.Exif()
    exif.update({TAG.Copyright: "© Zoë".encode(), TAG.Artist: "Zoe", TAG.ImageDescription: "Hi"})
    exif[ExifTags.IFD.Exif] = {TAG.DateTimeOriginal: "2020:01:02 03:04:05"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "secret place"}
    xmp = (
        b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/'
        b'22-rdf-syntax-ns#"><rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" '
        b'p:Credit="An agency" p:City="secret place"/></rdf:RDF></x:xmpmeta>'
    )
    source = photos.written(
        tmp_path / "a.jpg", PIXELS, exif=exif, xmp=xmp, icc_profile=PROFILE, dpi=(300, 300)
    )
    photo, path = read_photo(source), tmp_path / f"b{suffix}"
    save_photo(replace(photo, pixels=DEEP[..., :3]) if deep else photo, path, edited=True)
    saved = Image.open(path)
    kept = saved.getexif()
    assert kept[TAG.Copyright].encode("latin-1").decode() == "© Zoë"
    assert (kept[TAG.Artist], kept[TAG.ImageDescription]) == ("Zoe", "Hi")
    assert {**kept, **kept.get_ifd(ExifTags.IFD.Exif)}[
        TAG.DateTimeOriginal
    ] == "2020:01:02 03:04:05"
    assert saved.info["icc_profile"] == PROFILE
    assert b"An agency" in saved.info["xmp"]
    assert b"compositeWithTrainedAlgorithmicMedia" in saved.info["xmp"]
    assert b"secret place" not in path.read_bytes() + saved.info["xmp"]
    assert ExifTags.IFD.GPSInfo not in kept
    assert read_photo(path).dpi == pytest.approx((300, 300), abs=0.01)


def test_a_thumbnail_of_the_old_face_is_dropped(tmp_path):
    thumbnail = photos.written(tmp_path / "t.jpg", PIXELS).read_bytes()
    entries = struct.pack("<HHIIHHII", 513, 4, 1, 44, 514, 4, 1, len(thumbnail))
    exif = b"Exif\0\0II*\0" + struct.pack("<IHIH", 8, 0, 14, 2) + entries + bytes(4) + thumbnail
    source = photos.written(tmp_path / "a.jpg", PIXELS, exif=exif)
    assert Image.open(source).getexif().get_ifd(ExifTags.IFD.IFD1)
    assert resaved(source, tmp_path / "b.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


def test_an_unedited_photo_is_not_marked_as_synthesized(tmp_path):
    source = photos.written(tmp_path / "a.png", PIXELS)
    assert b"Algorithmic" not in resaved(source, tmp_path / "b.jpg", edited=False).read_bytes()


def test_jpeg_quality_can_be_chosen(tmp_path):
    source = photos.written(tmp_path / "a.png", PIXELS)
    low, high = (resaved(source, tmp_path / f"{q}.jpg", quality=q) for q in (30, 98))
    assert 3 * low.stat().st_size < high.stat().st_size


@pytest.mark.parametrize(
    "spelling", ["a.png", "new/../a.png", "link.png", "hard.png", "folder/a.png"]
)
def test_a_source_is_never_overwritten(tmp_path, spelling):
    source = photos.written(tmp_path / "a.png", PIXELS)
    (tmp_path / "link.png").symlink_to(source)
    (tmp_path / "hard.png").hardlink_to(source)
    (tmp_path / "folder").symlink_to(tmp_path)
    with pytest.raises(FaceturnError, match="is a source photo"):
        resaved(source, tmp_path / spelling)


def test_a_full_disk_is_named_and_leaves_the_old_file(tmp_path, monkeypatch):
    source, old = (photos.written(tmp_path / name, PIXELS) for name in ("a.png", "b.jpg"))
    before = old.read_bytes()

    def fill(_, path, *args, **options):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Image.Image, "save", fill)
    with pytest.raises(FaceturnError, match=r"b\.jpg: cannot be written \(No space left"):
        resaved(source, old)
    assert old.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("width", "height", "limit"), [(20000, 10001, "200 megapixels"), (200001, 1, "200000 pixels")]
)
def test_too_large_a_photo_is_refused_from_its_header(tmp_path, width, height, limit):
    data = bytearray(photos.written(tmp_path / "a.png", PIXELS).read_bytes())
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(
        FaceturnError, match=f"{width} × {height} pixels is over the limit of {limit}"
    ):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".heic", ".bmp"])
@pytest.mark.parametrize("share", [0, 0.02, 0.7])
def test_a_file_cut_short_is_named(tmp_path, suffix, share):
    path = photos.written(tmp_path / f"cut{suffix}", PIXELS)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(FaceturnError, match=f"cut{suffix}: "):
        read_photo(path)


@pytest.mark.parametrize("bit_depth", [10, 12])
@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize("suffix", [".heic", ".avif"])
def test_ten_and_twelve_bits_are_kept(tmp_path, suffix, mode, bit_depth):
    peak, source = 2**bit_depth - 1, tmp_path / f"a{suffix}"
    # A ramp of 64 steps that 8 bits would merge into at most 17, between black and white.
    ramp = np.tile(
        np.r_[[0] * 32, peak // 2 + np.arange(64), [peak] * 32].astype(np.uint16), (64, 1)
    )
    samples = np.dstack([ramp] * len(mode)).squeeze()
    if suffix == ".avif":
        source.write_bytes(imagecodecs.avif_encode(samples, bitspersample=bit_depth))
    else:
        options = {"quality": -1, "chroma": 444, "bit_depth": bit_depth}
        pillow_heif.encode(f"{mode};{bit_depth}", (128, 64), samples.tobytes(), source, **options)
    photo = read_photo(source)
    assert photo.pixels.shape == (64, 128, max(3, len(mode))) and photo.grey == (mode == "L")
    assert np.abs(photo.pixels / 65535 - ramp[..., None] / peak).max() < 1.5 / peak
    assert photo.pixels.max() == 65535
    for output_suffix in (".heic", ".avif"):
        saved = read_photo(resaved(source, tmp_path / f"b{output_suffix}", quality=100))
        assert saved.bit_depth == bit_depth and len(np.unique(saved.pixels[..., 1])) > 30
        assert np.abs(saved.pixels / 65535 - ramp[..., None] / peak).mean() < 0.002


def test_sixteen_bit_grey_with_alpha_stays_two_channels(tmp_path):
    samples = np.ascontiguousarray(DEEP[..., :2])
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(samples))
    assert np.array_equal(tifffile.imread(resaved(tmp_path / "a.png", tmp_path / "b.tif")), samples)
    saved = resaved(tmp_path / "b.tif", tmp_path / "c.png")
    assert np.array_equal(imagecodecs.png_decode(saved.read_bytes()), samples)


JPEG_OPTIONS = [{}, {"progressive": True}, {"restart_marker_blocks": 2}, {"subsampling": 0}]


@pytest.mark.parametrize("options", JPEG_OPTIONS)
@pytest.mark.parametrize("missing_byte_count", [1, 2])
def test_a_jpeg_without_its_end_marker_opens(tmp_path, options, missing_byte_count):
    path = photos.written(tmp_path / "a.jpg", PIXELS, **options)
    expected = photos.read(path)
    path.write_bytes(path.read_bytes()[:-missing_byte_count])
    assert np.array_equal(read_photo(path).pixels, expected)


@pytest.mark.parametrize("options", JPEG_OPTIONS)
def test_a_jpeg_cut_at_any_byte_never_gives_other_pixels(tmp_path, options):
    path = photos.written(tmp_path / "a.jpg", PIXELS[:32, :48], **options)
    expected, data = photos.read(path), path.read_bytes()
    for size in range(data.index(b"\xff\xda"), len(data)):
        path.write_bytes(data[:size])
        try:
            assert np.array_equal(read_photo(path).pixels, expected), size
        except FaceturnError:
            assert size < len(data) - 2
