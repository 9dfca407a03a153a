"""Colour spaces that a file states in some other way than by an ICC profile."""

import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from inference.io.reading import read_photo, register_heif
from inference.io.saving import save_photo
from tests import colours, photos

# Flat saturated patches, which lossy formats keep and a wrong gamut moves far.
PATCHES = np.uint8([[[220, 60, 50], [60, 190, 80], [70, 90, 210], [200, 150, 120]]])
EXPECTED = PATCHES.repeat(64, 0).repeat(64, 1)
LINEAR = colours.decode_srgb(EXPECTED)
DISPLAY_P3 = colours.encode_srgb(LINEAR @ colours.TO_DISPLAY_P3.T)
ADOBE_RGB = colours.encode_gamma(LINEAR @ colours.TO_ADOBE_RGB.T, 2.2)
register_heif()


def write_png(path, pixels, **chunks):
    info = PngInfo()
    for name, data in chunks.items():
        info.add(name.encode(), data)
    return photos.written(path.with_suffix(".png"), pixels, pnginfo=info)


def write_exif_adobe_rgb(path, suffix):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.ColorSpace: 0xFFFF, ExifTags.IFD.Interop: {1: "R03"}}
    return photos.written(path.with_suffix(suffix), ADOBE_RGB, exif=exif.tobytes(), quality=98)


def write_avif(path, pixels, **options):
    path.with_suffix(".avif").write_bytes(imagecodecs.avif_encode(pixels, **options))
    return path.with_suffix(".avif")


NCLX = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 6}
ADOBE_CHRM = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
SOURCES = {
    "HEIC nclx": lambda path: photos.written(
        path.with_suffix(".heic"), DISPLAY_P3, quality=95, full_range_flag=1, **NCLX
    ),
    "AVIF nclx": lambda path: write_avif(path, DISPLAY_P3, primaries=12, transfer=13),
    "cICP": lambda path: write_png(path, DISPLAY_P3, cICP=bytes([12, 13, 0, 1])),
    "cICP, limited range": lambda path: write_png(
        path, np.uint8(16.5 + DISPLAY_P3 / 255 * 219), cICP=bytes([12, 13, 0, 0])
    ),
    "gAMA": lambda path: write_png(
        path, colours.encode_gamma(LINEAR, 1), gAMA=(100000).to_bytes(4)
    ),
    "cHRM": lambda path: write_png(path, ADOBE_RGB, gAMA=(45455).to_bytes(4), cHRM=ADOBE_CHRM),
    "sRGB over gAMA": lambda path: write_png(path, EXPECTED, gAMA=(100000).to_bytes(4), sRGB=b"\0"),
    "EXIF in JPEG": lambda path: write_exif_adobe_rgb(path, ".jpg"),
    "EXIF in PNG": lambda path: write_exif_adobe_rgb(path, ".png"),
}


def resave(source, suffix):
    path = source.with_name(f"saved{suffix}")
    save_photo(read_photo(source), path, edited=True)
    return path


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp", ".heic", ".avif"])
def test_a_colour_managed_viewer_shows_the_same_colours(tmp_path, source, suffix):
    path = resave(SOURCES[source](tmp_path / "source"), suffix)
    # Pillow ignores nclx, so those formats pass through one more.
    path = resave(path, ".tif") if suffix in (".heic", ".avif") else path
    assert colours.measure_error(colours.read_as_srgb(path), EXPECTED) < 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif", ".bmp"])
@pytest.mark.parametrize("has_profile", [True, False])
def test_a_grey_photo_keeps_its_tone_curve(tmp_path, suffix, has_profile):
    linear = colours.encode_gamma(LINEAR[..., 1], 1)
    if has_profile:
        profile = imagecodecs.cms_profile("gray", gamma=1.0)
        source = photos.written(tmp_path / "a.png", linear, icc_profile=profile)
    else:
        source = write_png(tmp_path / "a", linear, gAMA=(100000).to_bytes(4))
    actual = colours.read_as_srgb(resave(source, suffix))
    assert colours.measure_error(actual, EXPECTED[..., 1:2]) < 1.5


def test_the_usual_gamma_chunk_means_srgb(tmp_path):
    source = write_png(tmp_path / "a", EXPECTED, gAMA=(45455).to_bytes(4))
    assert "icc_profile" not in Image.open(resave(source, ".png")).info


# The signal of an 18% grey card, by ITU-R BT.2408.
@pytest.mark.parametrize(("transfer", "grey_signal"), [(16, 0.38), (18, 0.38)], ids=["PQ", "HLG"])
def test_an_hdr_photo_stays_hdr_or_is_tone_mapped(tmp_path, transfer, grey_signal):
    samples = np.full((64, 64, 3), round(1023 * grey_signal), np.uint16)
    source = write_avif(tmp_path / "a", samples, bitspersample=10, primaries=9, transfer=transfer)
    nclx = pillow_heif.open_heif(resave(source, ".heic")).info["nclx_profile"]
    assert (nclx["color_primaries"], nclx["transfer_characteristics"]) == (9, transfer)
    assert b"cICP" + bytes([9, transfer, 0, 1]) in resave(source, ".png").read_bytes()
    shown = colours.decode_srgb(colours.read_as_srgb(resave(source, ".jpg")))
    assert shown.mean() == pytest.approx(26 / 203, abs=0.01)


def test_a_damaged_profile_is_dropped(tmp_path):
    source = photos.written(tmp_path / "a.jpg", EXPECTED, icc_profile=b"not a profile" * 20)
    assert colours.measure_error(colours.read_as_srgb(resave(source, ".png")), EXPECTED) < 2
