"""Conversion between integer pixels and floats from 0 to 1."""

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
# JPEG leaves this much colour in a black-and-white photo.
_GREY_LEVELS = 3


def is_greyscale(pixels: Pixels) -> bool:
    """For 8-bit RGB."""
    return bool(np.ptp(pixels, axis=-1).max() <= _GREY_LEVELS)


def convert_to_float32(pixels: Pixels) -> Floats:
    """Integer pixels as float32 from 0 to 1."""
    return np.multiply(pixels, np.float32(1 / np.iinfo(pixels.dtype).max), dtype=np.float32)


def convert_to_uint8(values: Floats) -> Pixels:
    return np.asarray(
        cv2.convertScaleAbs(np.maximum(values, 0, dtype=np.float32), alpha=255)
    ).reshape(values.shape)


def convert_to_uint16(values: Floats) -> Pixels:
    """An image of four channels, from 0 to 1."""
    return np.asarray(cv2.multiply(values, (65535,) * 4, dtype=cv2.CV_16U))
