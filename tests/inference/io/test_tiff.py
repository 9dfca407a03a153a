"""TIFF as photo editors save it."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from skimage.color import rgb2lab

from inference.core.errors import FaceturnError
from inference.io import tiff
from inference.io.reading import read_photo
from tests import photos

RGB = photos.astronaut()[100:140, 150:200] / 255
ALPHA = np.broadcast_to(np.linspace(0.5, 1, 50)[:, None], (40, 50, 1))


def quantise(values, dtype):
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    limits = np.iinfo(dtype)
    return (limits.min + values * (float(limits.max) - limits.min)).round().astype(dtype)


def read_normalised(path):
    pixels = read_photo(path).pixels
    return pixels / np.iinfo(pixels.dtype).max


@pytest.mark.parametrize("dtype", ["u1", "u2", "u4", "i2", "f2", "f4", "f8"])
@given(
    photometric=st.sampled_from(["rgb", "minisblack", "miniswhite", "separated"]),
    extra_samples=st.sampled_from(
        [[], ["unassalpha"], ["assocalpha"], ["unspecified"], ["unspecified", "unassalpha"]]
    ),
    is_planar=st.booleans(),
    layout=st.sampled_from([{}, {"tile": (16, 32)}, {"rowsperstrip": 7}, {"bigtiff": True}]),
    compression=st.sampled_from([None, "lzw", "zlib", "packbits"]),
    byteorder=st.sampled_from("<>"),
)
def test_every_layout_gives_the_same_photo(
    tmp_path_factory, dtype, photometric, extra_samples, is_planar, layout, compression, byteorder
):
    grey, key = RGB[..., 1:2], (1 - RGB.max(2, keepdims=True)) / 2
    colour, expected = {
        "rgb": (RGB, RGB),
        "minisblack": (grey, grey.repeat(3, 2)),
        "miniswhite": (1 - grey, grey.repeat(3, 2)),
        "separated": (np.dstack([1 - RGB / (1 - key), key]), RGB),
    }[photometric]
    extras = [ALPHA if "alpha" in kind else ALPHA[:, ::-1] for kind in extra_samples]
    samples = quantise(
        np.dstack([colour * ALPHA ** ("assocalpha" in extra_samples), *extras]), dtype
    )
    if samples.shape[2] > 1:
        layout = layout | {"planarconfig": "separate" if is_planar else "contig"}
    path = tmp_path_factory.getbasetemp() / "layout.tif"
    tifffile.imwrite(
        path,
        (np.moveaxis(samples, 2, 0) if is_planar else samples).squeeze(),
        photometric=photometric,
        extrasamples=extra_samples,
        compression=compression,
        byteorder=byteorder,
        **layout,
    )
    has_alpha = any("alpha" in kind for kind in extra_samples)
    expected = np.dstack([expected, ALPHA]) if has_alpha else expected
    actual = read_normalised(path)
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() < {"u1": 0.016, "f2": 0.002}.get(dtype, 1e-4)


@pytest.mark.parametrize("bit_depth", [1, 2, 4, 10, 12, 14])
def test_packed_samples_are_scaled_to_full_range(tmp_path, bit_depth):
    peak = 2**bit_depth - 1
    samples = (RGB[..., 1] * peak).round().astype(bool if peak == 1 else np.min_scalar_type(peak))
    tifffile.imwrite(tmp_path / "a.tif", samples, bitspersample=bit_depth, photometric="minisblack")
    assert np.abs(read_normalised(tmp_path / "a.tif")[..., 0] - samples / peak).max() < 1e-4


@pytest.mark.parametrize("photometric", ["cielab", "icclab"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lab_becomes_srgb(tmp_path, photometric, dtype):
    peak, lab = np.iinfo(dtype).max, rgb2lab(RGB)
    # scikit-image's Lab is relative to D65 and TIFF's to D50, which costs a few levels.
    samples = (lab * [peak / 100, (peak + 1) / 256, (peak + 1) / 256]).round().astype(int)
    samples[..., 1:] += (peak + 1) // 2 * (photometric == "icclab")
    tifffile.imwrite(tmp_path / "a.tif", samples.astype(dtype), photometric=photometric)
    assert np.abs(read_normalised(tmp_path / "a.tif") - RGB).mean() < 0.008


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("P", None), ("1", "group4"), ("YCbCr", None), ("YCbCr", "jpeg"), ("RGB", "jpeg")],
)
def test_palette_bilevel_and_ycbcr_match_pillow(tmp_path, mode, compression):
    path, image = tmp_path / "a.tif", Image.fromarray(quantise(RGB, np.uint8)).convert(mode)
    image.save(path, compression=compression, tiffinfo={274: 6})
    expected = np.rot90(np.array(image.convert("RGB")), -1)
    assert np.abs(read_photo(path).pixels.astype(int) - expected).mean() < 5


def test_a_profile_for_other_channels_is_ignored(tmp_path):
    cmyk = quantise(np.dstack([1 - RGB, 0 * ALPHA]), np.uint8)
    profile = imagecodecs.cms_profile("adobergb")
    tifffile.imwrite(tmp_path / "a.tif", cmyk, photometric="separated", iccprofile=profile)
    assert np.array_equal(read_normalised(tmp_path / "a.tif"), RGB)
    assert read_photo(tmp_path / "a.tif").colour_space.profile is None


def test_linear_floats_are_encoded_and_clipped(tmp_path):
    linear = np.float32([[[0.214041] * 3, [3, 1, np.inf], [-1, 0, np.nan]]])
    profile = imagecodecs.cms_profile("linearrgb")
    tifffile.imwrite(tmp_path / "a.tif", linear, photometric="rgb", iccprofile=profile)
    assert np.allclose(read_normalised(tmp_path / "a.tif")[0].T, [0.5, 1, 0], atol=1e-4)
    assert read_photo(tmp_path / "a.tif").colour_space.is_srgb


def test_bands_join_without_a_seam(tmp_path, monkeypatch):
    monkeypatch.setattr(tiff, "_BAND_PIXEL_COUNT", 300)
    tifffile.imwrite(tmp_path / "a.tif", RGB.astype(np.float32), photometric="rgb")
    assert np.abs(read_normalised(tmp_path / "a.tif") - RGB).max() < 1e-4


@pytest.mark.parametrize(
    ("samples", "options", "cause"),
    [
        (np.float32(255 * RGB), {"photometric": "rgb"}, "float samples are over 1.0"),
        (np.uint16(RGB[..., 0]), {"photometric": "cfa"}, "of CFA are not supported"),
        (np.uint8(RGB), {"extratags": [(50706, "B", 4, (1, 4, 0, 0))]}, "camera raw file"),
        (np.complex64(RGB[..., 0]), {}, "sample format is not supported"),
    ],
)
def test_what_cannot_be_shown_is_refused_with_its_cause(tmp_path, samples, options, cause):
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    with pytest.raises(FaceturnError, match=f"a.tif: .*{cause}"):
        read_photo(tmp_path / "a.tif")


@pytest.mark.parametrize("options", [{}, {"tile": (16, 16)}, {"compression": "lzw"}])
def test_missing_samples_are_never_invented(tmp_path, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, quantise(RGB, np.uint16), photometric="rgb", **options)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(FaceturnError, match="damaged or cut short"):
        read_photo(path)
