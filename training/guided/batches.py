"""Examples as a seeded stream of batches."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.pixels import LUMA
from inference.editing.heatmaps import heatmaps
from inference.networks.guided import GuidedConfig
from training.batching import stacked
from training.guided.examples import Example
from training.objective import Supply


class Batch(NamedTuple):
    """An `Example`'s arrays as (N, C, H, W), with its landmarks as heatmaps, and its flags."""

    source: Tensor
    coarse_image: Tensor
    target: Tensor
    geometry: Tensor
    drift: Tensor
    heatmaps: Tensor
    dark_hair: Tensor
    """(N, 3, S, S): where it is in the source, the sketch and the target."""
    skin: Tensor
    """(N,): how bright it is."""
    landmarks: Tensor
    """(N, 5, 2): the target's, in crop space."""
    recognisable: Tensor
    studio: Tensor
    guessed: Tensor


def collate(examples: list[Example], config: GuidedConfig) -> Batch:
    parts = [[getattr(example, name) for example in examples] for name in Batch._fields[:5]]
    maps = [heatmaps(e.landmarks, config.heatmap_size).transpose(1, 2, 0) for e in examples]
    hair, skin = zip(*map(_dark_hair, examples), strict=True)
    landmarks = torch.tensor(np.array([example.landmarks[5:] for example in examples], np.float32))
    flags = (torch.tensor([getattr(e, name) for e in examples]) for name in Batch._fields[-3:])
    return Batch._make([*map(stacked, [*parts, maps, hair]), torch.tensor(skin), landmarks, *flags])


class ExampleSource(Protocol):
    def __len__(self) -> int: ...

    def draw(self, random: np.random.Generator) -> Example: ...


class ExampleSupply(Supply):
    passes = 6

    def __init__(self, examples: ExampleSource, config: GuidedConfig) -> None:
        self._examples, self._config = examples, config

    def batches(self, random: np.random.Generator, size: int) -> Iterator[Batch]:
        while True:
            yield collate([self._examples.draw(random) for _ in range(size)], self._config)


def _dark_hair(example: Example) -> tuple[Floats, float]:
    """What is much darker than the skin, and no eye or mouth; and the skin's brightness."""
    shades = [
        image[..., :3] @ LUMA for image in (example.source, example.coarse_image, example.target)
    ]
    size, before, after = len(example.source), example.landmarks[:5], example.landmarks[5:]
    x, y = (before[:3].mean(0) * size).astype(int).clip(0, size - 1)
    skin = float(blur(shades[0], 3)[y, x]) + 1e-3
    masks = []
    for shade, points in zip(shades, (before, after, after), strict=True):
        dark, features = smoothstep(shade / skin, 0.75, 0.45), heatmaps(points, size, 0.055).sum(0)
        masks.append(dark * smoothstep(blur(dark, 2.5), 0.3, 0.6) * smoothstep(features, 0.5, 0.2))
    return np.dstack(masks), skin
