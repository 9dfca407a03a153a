"""OpenCV's filters for maps on a device, where it cannot reach. `filling` chooses between them."""

from functools import cache

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import device_of, empty


def blur(image: Floats, sigma: float) -> Floats:
    return _weighted(image, _gaussian(len(image), sigma))


def resized(image: Floats, size: int) -> Floats:
    return _weighted(image, _resizing(len(image), size))


def dilated(image: Floats, shape: Floats, sign: float) -> Floats:
    result = empty(device_of(image), *image.shape)
    _dilate(result, image, shape, sign)
    return result


def _weighted(image: Floats, taps: tuple[Floats, Floats]) -> Floats:
    """Both axes at once: on maps this small, a launch costs more than the taps."""
    size = len(taps[0])
    result = empty(device_of(image), size, size, *image.shape[2:])
    _filter(result.reshape(size, size, -1), image.reshape(len(image), len(image), -1), *taps)
    return result


def _banded(matrix: Floats) -> tuple[Floats, Floats]:
    """For each row of a filter's matrix: the columns that it reads, and their weights."""
    columns = np.argsort(matrix == 0, axis=1, stable=True)[:, : (matrix != 0).sum(1).max()]
    return columns.astype(np.int32), np.take_along_axis(matrix, columns, axis=1)


@cache
def _gaussian(size: int, sigma: float) -> tuple[Floats, Floats]:
    """By filtering the identity, so that the weights are OpenCV's own."""
    eye = np.eye(size, dtype=np.float32)
    return _banded(cv2.GaussianBlur(eye, (1, 0), sigma, borderType=cv2.BORDER_REPLICATE))


@cache
def _resizing(before: int, after: int) -> tuple[Floats, Floats]:
    method = cv2.INTER_AREA if after < before else cv2.INTER_LINEAR
    eye = np.eye(before, dtype=np.float32)
    return _banded(cv2.resize(eye, (before, after), interpolation=method))


@per_pixel
def _filter(y: int, x: int, result: Floats, image: Floats, taps: Floats, weights: Floats) -> None:
    for c in range(image.shape[2]):
        total = 0.0
        for down in range(taps.shape[1]):
            for across in range(taps.shape[1]):
                weight = weights[y, down] * weights[x, across]
                total += weight * image[taps[y, down], taps[x, across], c]
        result[y, x, c] = total


@per_pixel
def _dilate(y: int, x: int, result: Floats, image: Floats, shape: Floats, sign: float) -> None:
    reach, most = len(shape) // 2, sign * image[y, x]
    for row in range(max(y - reach, 0), min(y + reach + 1, image.shape[0])):
        for column in range(max(x - reach, 0), min(x + reach + 1, image.shape[1])):
            if shape[row - y + reach, column - x + reach]:
                most = max(most, sign * image[row, column])
    result[y, x] = sign * most
