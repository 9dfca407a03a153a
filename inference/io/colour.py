"""Colour spaces. However a file states its own, it becomes an ICC profile and the samples stay.

imagecodecs is imported on use, as a host that trains from shards may lack it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import Pixels

_D65, _ILLUMINANT_C = (0.3127, 0.329), (0.31, 0.316)
_NTSC = (*_D65, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07)
_P3_PRIMARIES = 0.68, 0.32, 0.265, 0.69, 0.15, 0.06
SRGB_CHROMATICITIES = (*_D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
"""CIE x and y of white, red, green and blue."""
# ITU-T H.273 code points. Any other, such as 2 for "unspecified", is read as sRGB's.
_CHROMATICITIES = {
    4: (*_ILLUMINANT_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: _NTSC,
    7: _NTSC,
    8: (*_ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3_PRIMARIES),
    12: (*_D65, *_P3_PRIMARIES),
    22: (*_D65, 0.63, 0.34, 0.295, 0.605, 0.155, 0.077),
}
_TRANSFERS: dict[int, str | float] = {
    **dict.fromkeys((1, 6, 7, 11, 12, 14, 15), "rec709"),
    4: 2.2,
    5: 2.8,
    8: 1.0,
}
_PQ, _HLG = 16, 18
SRGB_CICP = 1, 13
# ITU-R BT.2408's HDR reference white, in cd/m², and the fraction of it where the roll-off starts.
_REFERENCE_WHITE, _KNEE = 203, 0.5


@dataclass(frozen=True)
class ColourSpace:
    profile: bytes | None = None
    """An RGB or a grey ICC profile. None is sRGB."""
    cicp: tuple[int, int] | None = None
    """The H.273 primaries and transfer function that `profile` was made from."""

    @cached_property
    def rgb_profile(self) -> bytes | None:
        """For `Photo.pixels`, in which grey is three equal channels."""
        return self.get_profile("rgb")

    @cached_property
    def is_srgb(self) -> bool:
        """Within one 8-bit level."""
        cube = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).T.copy() * np.uint8(51)
        return not self.profile or np.abs(self._transform(cube) - cube.astype(int)).max() <= 1

    def get_profile(self, colour_model: Literal["rgb", "gray"]) -> bytes | None:
        """`profile`, or one with its tone curve if it is for the other colour model."""
        if not self.profile or get_colour_model(self.profile) == colour_model:
            return self.profile
        import imagecodecs

        ramp = np.linspace(0, 65535, 1024).round().astype(np.uint16)[None]
        luminance = imagecodecs.cms_transform(
            np.dstack([ramp] * 3) if colour_model == "gray" else ramp,
            self.profile,
            imagecodecs.cms_profile("gray", gamma=1.0),
            intent="relative_colorimetric",
        )
        return _build_profile(SRGB_CHROMATICITIES, luminance.ravel(), colour_model)

    def convert_to_srgb(self, pixels: Pixels) -> Pixels:
        """RGB or RGBA, at the same depth."""
        return pixels if self.is_srgb else self._transform(pixels)

    def _transform(self, pixels: Pixels) -> Pixels:
        rgb = convert_to_srgb(pixels[..., :3], self.rgb_profile, "rgb")
        return np.dstack([rgb, pixels[..., 3:]])


SRGB = ColourSpace()


def get_colour_model(profile: bytes | None) -> str | None:
    """`rgb`, `gray`, `cmyk` and so on; None for a missing or damaged profile."""
    import imagecodecs

    try:
        return imagecodecs.cms_info(profile)["colorspace"] if profile else None
    except imagecodecs.CmsError:
        return None


def parse_icc(profile: bytes | None, is_grey: bool) -> ColourSpace | None:
    """None if the profile does not apply to the photo's channels."""
    return (
        ColourSpace(profile) if get_colour_model(profile) in ("rgb", is_grey and "gray") else None
    )


def parse_cicp(primaries: int, transfer: int) -> ColourSpace | None:
    """None if the code points mean sRGB or are unspecified."""
    curve = _make_hdr_curve(transfer) if transfer in (_PQ, _HLG) else _TRANSFERS.get(transfer)
    if primaries not in _CHROMATICITIES and curve is None:
        return None
    chromaticities = _CHROMATICITIES.get(primaries, SRGB_CHROMATICITIES)
    profile = _build_profile(chromaticities, "srgb" if curve is None else curve)
    return ColourSpace(profile, (int(primaries), int(transfer)))


def parse_chromaticities(
    chromaticities: Sequence[float] | None, gamma: float | None
) -> ColourSpace | None:
    """From PNG's cHRM and gAMA, or TIFF's tags. A `gamma` near 2.2 stands for sRGB's curve."""
    values = np.array(chromaticities or (), float)
    has_primaries = values.shape == (8,) and bool(np.all((values > 0) & (values < 1)))
    has_primaries = has_primaries and np.abs(values - SRGB_CHROMATICITIES).max() > 0.002
    has_gamma = gamma is not None and 0.1 < gamma < 10
    if not has_primaries and (not has_gamma or abs((gamma or 0) - 2.2) < 0.03):
        return None
    chosen = values.tolist() if has_primaries else SRGB_CHROMATICITIES
    return ColourSpace(_build_profile(chosen, gamma if gamma and has_gamma else "srgb"))


def make_adobe_rgb() -> ColourSpace:
    import imagecodecs

    return ColourSpace(imagecodecs.cms_profile("adobergb"))


def convert_to_srgb(samples: NDArray[Any], profile: bytes | None, colour_model: str) -> Pixels:
    """With Little CMS, keeping the data type. Without a profile, CMYK is inverted RGB."""
    import imagecodecs

    if colour_model == "cmyk" and get_colour_model(profile) != "cmyk":
        peak = np.iinfo(samples.dtype).max
        white = (peak - samples[..., 3:]) / np.float32(peak)
        return ((peak - samples[..., :3]) * white + 0.5).astype(samples.dtype)
    return imagecodecs.cms_transform(
        np.ascontiguousarray(samples),
        imagecodecs.cms_profile("lab4") if colour_model == "lab" else profile,
        imagecodecs.cms_profile("srgb"),
        colorspace=colour_model,
        planar=False,
    )


def _build_profile(
    chromaticities: Sequence[float],
    curve: str | float | NDArray[Any],
    colour_model: Literal["rgb", "gray"] = "rgb",
) -> bytes:
    """`curve` is a named transfer function, a gamma or a look-up table."""
    import imagecodecs

    options: dict[str, Any] = {"gamma" if isinstance(curve, float) else "transferfunction": curve}
    if colour_model == "rgb":
        options |= {"whitepoint": chromaticities[:2], "primaries": chromaticities[2:]}
    return imagecodecs.cms_profile(colour_model, **options)


def _make_hdr_curve(transfer: int) -> NDArray[np.uint16]:
    """The ITU-R BT.2100 EOTF, with a Reinhard roll-off so that highlights fit an SDR display."""
    signal = np.linspace(0, 1, 4096)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        ratio = np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)
        luminance = 10000 * ratio ** (1 / 0.1593017578125)
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        luminance = 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    relative = luminance / _REFERENCE_WHITE
    excess = np.maximum(relative - _KNEE, 0)
    mapped = relative - excess + excess / (1 + excess / (1 - _KNEE))
    return (65535 * mapped).round().astype(np.uint16)
