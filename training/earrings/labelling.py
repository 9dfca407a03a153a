"""Real earrings as examples: a first finder outlines them, and a zero-shot model checks each."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep
from inference.detection.earrings import by_the_lobe
from training.earrings.learning import Ear
from training.hub import Matcher

_THINGS = ("an earring", "an ear", "hair", "a cheek and neck", "a beard", "a scarf")
_YES, _NO = 0.002, -0.02


class Judge:
    def __init__(self) -> None:
        self._matcher = Matcher()
        self._texts = self._matcher.phrases([f"a close-up of {thing}" for thing in _THINGS])

    def __call__(self, cut: Pixels) -> float:
        """How much more a patch looks like an earring than like anything else."""
        size = Matcher.SIZE, Matcher.SIZE
        large = cv2.resize(cut[4:84, 12:92], size, interpolation=cv2.INTER_CUBIC)
        earring, *others = (self._texts @ self._matcher.picture(large)).tolist()
        return float(earring - max(others))


def relabelled(
    ears: Sequence[Ear], chances: Sequence[Floats], judge: Callable[[Pixels], float]
) -> list[Ear]:
    """Without those in doubt, and with the real earrings and the false alarms several times."""
    kept = []
    for ear, chance in zip(ears, chances, strict=True):
        if np.count_nonzero(chance > 0.4) < 4:
            kept.append(ear)
        elif (verdict := judge(ear.cut)) < _NO:
            kept += 4 * [ear]
        elif verdict > _YES and (own := by_the_lobe(chance)).any():
            kept += 2 * [ear._replace(own=smoothstep(own, 0.1, 0.6))]
    return kept
