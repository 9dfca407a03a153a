"""Zero-shot attributes of a head, which name the class of the teacher's unnamed masks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from training.hub import Matcher

type Attributes = dict[str, bool | None]
"""None where the evidence is inconclusive."""


class _Attribute(NamedTuple):
    """Its margin is the best cosine to a positive description, less the best to a negative one."""

    positive: tuple[str, ...]
    negative: tuple[str, ...]
    absent_below: float
    present_above: float


_HAIR = "with short hair", "with long hair"
_SHAVEN = "with a clean-shaven face", "with smooth skin"
_HATS = "hat", "cap", "beanie", "turban", "helmet", "bandana"
_ATTRIBUTES = {
    "headwear": _Attribute(
        tuple(f"wearing a {hat}" for hat in _HATS),
        (*_HAIR, "with curly hair", "with a bald head"),
        0.0,
        0.025,
    ),
    "headscarf": _Attribute(
        ("wearing a hijab", "wearing a headscarf", "wearing a hood"),
        (*_HAIR, "with a hat", "with a bald head"),
        0.015,
        0.038,
    ),
    "bald": _Attribute(
        ("with a bald head", "with a shaved head"),
        (*_HAIR, "with grey hair", "with a hat"),
        0.004,
        0.02,
    ),
    "glasses": _Attribute(
        ("wearing glasses", "wearing sunglasses"),
        ("with bare eyes", "with blue eyes"),
        -0.005,
        0.012,
    ),
    "beard": _Attribute(("with a beard", "with a goatee"), _SHAVEN, 0.008, 0.022),
    "moustache": _Attribute(("with a moustache",), _SHAVEN, 0.008, 0.018),
}


def classify_attributes(embeddings: NDArray[np.float32]) -> list[Attributes]:
    """For unit SigLIP embeddings (N, D)."""
    matcher = Matcher()

    def measure_cosines(descriptions: tuple[str, ...]) -> NDArray[np.float32]:
        """(N, descriptions, 2): for a man, then for a woman."""
        texts = [f"a photo of a {who} {text}." for text in descriptions for who in ("man", "woman")]
        return (embeddings @ matcher.phrases(texts).numpy().T).reshape(len(embeddings), -1, 2)

    results: list[Attributes] = [{} for _ in embeddings]
    as_man, as_woman = measure_cosines(("looking at the camera",))[:, 0].T
    for name, (positive, negative, low, high) in _ATTRIBUTES.items():
        pro, contra = (measure_cosines(texts).mean(2).max(1) for texts in (positive, negative))
        # Wrinkles alone raise the facial hair margins.
        margins = np.where((negative == _SHAVEN) & (as_woman > as_man), low, pro - contra)
        for result, margin in zip(results, margins, strict=True):
            result[name] = None if low + 1e-6 < margin < high else bool(margin >= high)
    return results
