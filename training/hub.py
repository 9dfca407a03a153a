"""Pretrained models from the hub, for judging and labelling. None is in a loss."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.core.pixels import convert_to_float32
from training.batching import stacked


def from_hub(kind: str, name: str, **options: Any) -> Any:
    try:
        import transformers
    except ImportError as error:
        raise FaceturnError(f"{name}: needs faceturn's `evaluate` extra.") from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(name, **options)
    except OSError as error:
        raise FaceturnError(f"{name}: could not be downloaded.") from error


class Matcher:
    """Unit vectors for phrases and for pictures, which are alike where one describes the other."""

    SIZE = 224
    _NAME = "google/siglip-base-patch16-224"

    def __init__(self) -> None:
        self._model = from_hub("AutoModel", self._NAME)
        self._tokenizer = from_hub("AutoTokenizer", self._NAME)

    @torch.inference_mode()
    def phrases(self, texts: Sequence[str]) -> Tensor:
        tokens = self._tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt")
        return normalize(self._model.text_model(tokens.input_ids).pooler_output)

    @torch.inference_mode()
    def picture(self, cut: Pixels) -> Tensor:
        """For 8-bit RGB, `SIZE` px a side."""
        return normalize(
            self._model.vision_model(stacked([2 * convert_to_float32(cut) - 1])).pooler_output
        )[0]
