"""Scoring the parser against the teacher's labels."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inference.segmentation.classes import PixelClass
from training.parsing.labels import Label, encode_classes

VALIDATION_SET_PATH = Path(__file__).with_name("validation_set.txt")
"""Held-out photos whose labels showed no wrong region when a model looked at them."""


def compute_ious(pairs: Iterable[tuple[NDArray[np.integer], Label]]) -> dict[PixelClass, float]:
    """Over all pairs of predicted classes and label, for the classes that the labels show.

    A prediction that a partial label allows counts neither way; one that it rules out is wrong.
    """
    intersections, unions, areas = np.zeros((3, len(PixelClass)))
    for predicted, label in pairs:
        for pixel_class in PixelClass:
            bit, is_predicted = encode_classes(pixel_class), predicted == pixel_class
            is_certain = label == bit
            areas[pixel_class] += is_certain.sum()
            intersections[pixel_class] += (is_certain & is_predicted).sum()
            unions[pixel_class] += (is_certain | is_predicted & (label & bit == 0)).sum()
    return {c: float(intersections[c] / unions[c]) for c in PixelClass if areas[c]}
