"""Resampling square images, and filling their unknown parts smoothly."""

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.kernels import filters
from inference.core.kernels.compiling import serial
from inference.core.kernels.placing import device_of, to_host

BROAD = 48


def blur(image: Floats, sigma: float) -> Floats:
    if device_of(image):
        return filters.blur(image, sigma)
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def resize_square(image: Floats, size: int) -> Floats:
    """A square image at another size."""
    if device_of(image):
        return filters.resized(image, size)
    method = cv2.INTER_AREA if size < len(image) else cv2.INTER_LINEAR
    return cv2.resize(image, (size, size), interpolation=method)


def dilated(image: Floats, shape: Floats, sign: float = 1.0) -> Floats:
    """The largest value under an odd, square, 8-bit `shape`; or with a `sign` of -1, the least."""
    if device_of(image):
        return filters.dilated(image, shape, sign)
    return cv2.dilate(image, shape) if sign > 0 else cv2.erode(image, shape)


def sample(image: Floats, points: Floats) -> Floats:
    """A square image at crop-space `points` (H, W, 2). The result is on the host."""
    image, pixels = to_host(image), to_host(points) * np.float32(len(image))
    pixels -= np.float32(0.5)
    return cv2.remap(image, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def sample_at(image: Floats, points: Floats) -> Floats:
    """The same for a list of points (K, 2 or more)."""
    return sample(image, points[None, :, :2].astype(np.float32))[0]


def inpaint_push_pull(image: Floats, known: Floats, relaxations: int = 0) -> Floats:
    """A square (S, S, C) image with its colours spread from where `known` (S, S) is 1.

    The spread soon sinks to the image's mean. `relaxations` draw it taut, like a membrane.
    """
    weighted = np.empty((*known.shape, image.shape[2] + 1), np.float32)
    _weigh(weighted, *(np.ascontiguousarray(one, np.float32) for one in (image, known)))
    pyramid: list[Floats] = [weighted]
    while len(pyramid[-1]) > 1:
        pyramid.append(cv2.pyrDown(pyramid[-1]))
    filled: Floats = pyramid[-1][..., :-1] / max(float(pyramid[-1][0, 0, -1]), 1e-9)
    for level in reversed(pyramid[: max(len(pyramid) - 1, 1)]):
        finest = level is weighted
        filled = cv2.pyrUp(filled, dstsize=level.shape[1::-1]).reshape(*level.shape[:2], -1)
        _keep_known(filled, level, 1.0 if finest else 4.0)
        for _ in range(0 if finest else relaxations):
            filled = blur(filled, 1.0).reshape(filled.shape)
            _keep_known(filled, level, 4.0)
    return filled


@serial
def _weigh(weighted: Floats, image: Floats, known: Floats) -> None:
    for y in range(len(image)):
        for x in range(image.shape[1]):
            weighted[y, x, -1] = known[y, x]
            for c in range(image.shape[2]):
                weighted[y, x, c] = image[y, x, c] * known[y, x]


@serial
def _keep_known(filled: Floats, weighted: Floats, gain_factor: float) -> None:
    """In place. A pixel's own colour is trusted by its weight, times the `boldness`."""
    for y in range(len(filled)):
        for x in range(filled.shape[1]):
            weight = weighted[y, x, -1]
            if weight > 0:
                trust = np.float32(min(gain_factor * weight, 1))
                gain = trust / max(weight, np.float32(1e-9))
                for c in range(filled.shape[2]):
                    filled[y, x, c] += gain * weighted[y, x, c] - trust * filled[y, x, c]


def signed_distance(mask: Floats) -> Floats:
    """Pixels from a mask's outline: positive inside, negative outside."""
    inside = mask.astype(np.uint8)
    inward, outward = (cv2.distanceTransform(m, cv2.DIST_L2, 5) for m in (inside, 1 - inside))
    limit = np.float32(sum(mask.shape))
    return np.where(mask, np.minimum(inward, limit) - 0.5, 0.5 - np.minimum(outward, limit))
