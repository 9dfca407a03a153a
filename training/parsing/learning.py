"""Training the parser on partial labels."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import monotonic

import numpy as np
import torch
from torch import Tensor

from inference.core.allocator import reuse_freed_memory
from inference.segmentation.classes import PixelClass
from inference.segmentation.network import ParserNetwork
from training.parsing.augmentation import Batch, augment_batch
from training.parsing.labels import ANY_CLASS, encode_classes, read_label
from training.parsing.samples import read_sample

_PEAK_LEARNING_RATE, _ENCODER_RATE_FACTOR, _WARMUP_FRACTION = 3e-3, 0.3, 0.03
# The q of generalised cross-entropy (Zhang and Sabuncu 2018), which discounts wrong labels.
_ROBUSTNESS = 0.3
# The loss weights of small classes. Photos that show the rare ones are also drawn more often.
_CLASS_WEIGHTS = {PixelClass.EAR: 4, PixelClass.FACIAL_HAIR: 2, PixelClass.GLASSES: 2}
_RARE_CLASSES = PixelClass.FACIAL_HAIR, PixelClass.HEADWEAR, PixelClass.OCCLUDER
_RARE_SAMPLING_WEIGHT = 3


class Dataset:
    """The labelled training samples, in the device's memory."""

    def __init__(self, sample_paths: Sequence[Path], device: torch.device) -> None:
        with ThreadPoolExecutor() as threads:
            pairs = [pair for pair in threads.map(_read_training_pair, sample_paths) if pair]
        self._images, self._labels = (
            torch.stack(parts).to(device) for parts in zip(*pairs, strict=True)
        )
        shows = {
            pixel_class: (self._labels == int(encode_classes(pixel_class))).flatten(1).any(1)
            for pixel_class in _RARE_CLASSES
        }
        self._weights = torch.where(
            torch.stack([*shows.values()]).any(0), _RARE_SAMPLING_WEIGHT, 1.0
        )
        self._hand_weights = shows[PixelClass.OCCLUDER].float()
        self._has_hands = bool(self._hand_weights.any())

    def __len__(self) -> int:
        return len(self._images)

    def draw_batch(self, batch_size: int, size: int) -> Batch:
        hands = self._select(self._hand_weights, batch_size) if self._has_hands else None
        return augment_batch(self._select(self._weights, batch_size), hands, size)

    def _select(self, weights: Tensor, batch_size: int) -> Batch:
        indices = torch.multinomial(weights, batch_size, replacement=True)
        return Batch(self._images[indices] / 255, self._labels[indices].float())


def _read_training_pair(path: Path) -> tuple[Tensor, Tensor] | None:
    if (sample := read_sample(path)).is_validation:
        return None
    label = (read_label(path) * sample.valid_mask).astype(np.int16)
    return torch.from_numpy(sample.image).permute(2, 0, 1), torch.from_numpy(label)[None]


def compute_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """Of the probability that the classes in each pixel's label have together."""
    # A logit covers 2 × 2 labels, of which a random one is its target.
    row, column = torch.randint(2, (2,)).tolist()
    bits, logits = labels[..., row::2, column::2].int(), logits.float()
    is_allowed = (bits >> torch.arange(len(PixelClass), device=bits.device)[:, None, None]) & 1
    probability = (logits.softmax(1) * is_allowed).sum(1, keepdim=True).clamp(min=1e-6)
    weights = (bits != int(ANY_CLASS)).float()
    for pixel_class, weight in _CLASS_WEIGHTS.items():
        weights = weights.masked_fill(bits == int(encode_classes(pixel_class)), weight)
    return (weights * (1 - probability**_ROBUSTNESS)).sum() / (
        _ROBUSTNESS * weights.sum().clamp(min=1)
    )


def train_parser(
    network: ParserNetwork, dataset: Dataset, seconds: float, batch_size: int, size: int
) -> Iterator[Tensor]:
    """Yields each step's loss. The learning rate follows a cosine over `seconds` of wall time."""
    reuse_freed_memory()
    decoder = [*network.decoder.parameters(), *network.classifier.parameters()]
    groups = [{"params": [*network.encoder.parameters()]}, {"params": decoder}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.03, fused=True)
    network.train().to(memory_format=torch.channels_last)
    start = monotonic()
    while (progress := (monotonic() - start) / seconds) < 1:
        rate = min(progress / _WARMUP_FRACTION, (1 + math.cos(math.pi * progress)) / 2)
        for group, factor in zip(optimiser.param_groups, (_ENCODER_RATE_FACTOR, 1), strict=True):
            group["lr"] = _PEAK_LEARNING_RATE * rate * factor
        images, labels = dataset.draw_batch(batch_size, size)
        with torch.autocast(images.device.type, torch.bfloat16, enabled=images.is_cuda):
            logits = network(images.contiguous(memory_format=torch.channels_last))
        loss = compute_loss(logits, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        yield loss.detach()
