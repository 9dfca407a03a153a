"""Colour management by Pillow and by the standards' formulas, independent of faceturn's."""

import io

import numpy as np
from PIL import Image, ImageCms

# From linear sRGB to linear light in each space.
TO_DISPLAY_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
TO_ADOBE_RGB = np.array([[0.7151, 0.2849, 0], [0, 1, 0], [0, 0.0412, 0.9588]])


def decode_srgb(pixels):
    values = pixels / 255
    return np.where(values > 0.04045, ((values + 0.055) / 1.055) ** 2.4, values / 12.92)


def encode_srgb(linear):
    values = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return (255 * values).round().astype(np.uint8)


def encode_gamma(linear, gamma):
    return (255 * linear ** (1 / gamma)).round().astype(np.uint8)


def read_as_srgb(path):
    """What a viewer that honours ICC profiles shows."""
    with Image.open(path) as image:
        if not (profile := image.info.get("icc_profile")):
            return np.array(image.convert("RGB"))
        srgb = ImageCms.createProfile("sRGB")
        return np.array(
            ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
        )


def measure_error(actual, expected):
    """The mean absolute difference, in 8-bit levels."""
    return np.abs(actual.astype(int) - expected).mean()
