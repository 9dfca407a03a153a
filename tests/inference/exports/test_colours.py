"""Every export shows the window's colours, and is marked as synthesized."""

import av
import imagecodecs
import numpy as np
import pypdfium2
import pytest
from PIL import Image

from inference.io.xmp import SYNTHESIZED
from tests import colours, photos
from tests.app.driving import pixels_of
from widgets.picture import screen_image

BACKDROP = np.uint8([40, 170, 70])


@pytest.fixture
def wide_gamut_portrait(tmp_path):
    """Adobe RGB, with a saturated green beside the head."""
    pixels = photos.astronaut()
    pixels[:, :100] = pixels[:, -100:] = pixels[:20] = BACKDROP
    encoded = colours.encode_gamma(colours.decode_srgb(pixels) @ colours.TO_ADOBE_RGB.T, 2.2)
    profile = imagecodecs.cms_profile("adobergb")
    shown = pixels_of(screen_image(encoded, profile))[0, 0, :3]
    assert np.abs(shown.astype(int) - BACKDROP).max() <= 2
    return photos.written(tmp_path / "portrait.png", encoded, icc_profile=profile)


def read_first_picture(path):
    if path.suffix == ".pdf":
        return pypdfium2.PdfDocument(path)[0].render(2, rev_byteorder=True).to_numpy()[..., :3]
    if path.suffix == ".mp4":
        with av.open(path) as film:
            frame = next(film.decode(video=0))
            assert (frame.colorspace, frame.color_primaries, frame.color_trc) == (1, 1, 13)
            return frame.to_ndarray(format="rgb24", src_colorspace="ITU709")
    return np.array(Image.open(path).convert("RGB"))


@pytest.mark.parametrize(
    ("command", "suffix"),
    [
        ("sweep --reach 5 --size 128", ".png"),
        ("sweep --reach 5 --frames 4", ".gif"),
        ("sweep --reach 5 --frames 4", ".mp4"),
        ("grid --yaw 5", ".png"),
        ("grid --yaw 5", ".pdf"),
        ("offsets --yaw 5 --block 1", ".png"),
    ],
)
def test_an_export_has_the_windows_colours(faceturn, wide_gamut_portrait, command, suffix):
    path = wide_gamut_portrait.with_name(f"export{suffix}")
    faceturn(*command.split(), wide_gamut_portrait, "-o", path)
    picture = read_first_picture(path).astype(int)
    is_green = picture[..., 1] > picture[..., [0, 2]].max(-1) + 50
    assert np.abs(np.median(picture[is_green], axis=0) - BACKDROP).max() <= 4
    assert SYNTHESIZED.encode() in path.read_bytes()
    if suffix != ".pdf":
        assert f"DigitalSourceType>{SYNTHESIZED}".encode() in path.read_bytes()
