"""Partial labels: one bit for each class that a pixel may belong to."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.io.files import atomic_write
from inference.segmentation.classes import PixelClass

type Label = NDArray[np.uint16]


def encode_classes(*classes: PixelClass) -> np.uint16:
    return np.uint16(sum(1 << pixel_class for pixel_class in classes))


ANY_CLASS = encode_classes(*PixelClass)


def get_label_path(sample_path: Path) -> Path:
    return sample_path.with_suffix(".png")


def write_label(sample_path: Path, label: Label) -> None:
    with atomic_write(get_label_path(sample_path)) as temporary:
        cv2.imencode(".png", label, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].tofile(temporary)


def read_label(sample_path: Path) -> Label:
    data = np.fromfile(get_label_path(sample_path), np.uint8)
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_UNCHANGED), np.uint16)
