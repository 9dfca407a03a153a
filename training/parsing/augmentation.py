"""Batch augmentation on the training device. What is pasted in has exact labels."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from inference.segmentation.classes import PixelClass
from inference.segmentation.parser import PADDING_LEVEL
from training.parsing.labels import ANY_CLASS, encode_classes

_BACKGROUND, _OCCLUDER = (
    int(encode_classes(c)) for c in (PixelClass.BACKGROUND, PixelClass.OCCLUDER)
)
_PADDING = 0
"""The label of pixels beyond the photo's edge."""
# The probability of each augmentation.
_NEW_BACKGROUND, _NEIGHBOUR, _HAND, _OBJECT, _CUT_EDGE = 0.3, 0.15, 0.1, 0.12, 0.15
_GREYSCALE, _BLUR, _GREY_PADDING = 0.08, 0.3, 0.6


class Batch(NamedTuple):
    images: Tensor
    """(N, 3, S, S), from 0 to 1."""
    labels: Tensor
    """(N, 1, S, S): class bits, as floats so that they can be resampled; 0 on padding."""


def augment_batch(batch: Batch, hands: Batch | None, size: int) -> Batch:
    """`hands` are as many samples that show an occluder. The result is `size` px a side."""
    random = _Random(batch.images)
    others = Batch(*(part.roll(1, 0) for part in batch))
    images, labels = _warp(batch, size, random, zoom=(0.85, 1.3), shift=0.07, degrees=12)

    def paste(layer: Tensor, mask: Tensor, probability: float, label: int) -> None:
        nonlocal images, labels
        mask = mask & random.decide(probability) & (labels != _PADDING)
        images = torch.lerp(images, layer, F.avg_pool2d(mask.float(), 3, 1, 1))
        labels = labels.masked_fill(mask, label)

    # An enlarged part of any photo serves as a texture.
    texture = _warp(others, size, random, zoom=(3, 7), shift=2, degrees=180).images
    paste(_recolour(texture, random), labels == _BACKGROUND, _NEW_BACKGROUND, _BACKGROUND)
    offset = random.draw(0.65, 1.0) * (2 * random.decide(0.5) - 1)
    neighbour = _warp(others, size, random, zoom=(0.7, 1.1), shift=0.15, degrees=15, offset=offset)
    is_person = (neighbour.labels != _PADDING) & (neighbour.labels.int() & _BACKGROUND == 0)
    paste(neighbour.images, is_person & (labels == _BACKGROUND), _NEIGHBOUR, _BACKGROUND)
    if hands:
        hand = _warp(hands, size, random, zoom=(0.8, 1.2), shift=0.15, degrees=25)
        paste(hand.images, hand.labels == _OCCLUDER, _HAND, _OCCLUDER)
    surface = _recolour(texture.roll(1, 0), random) * random.draw(0, 1.2) ** 2
    paste(surface.clamp(0, 1), _draw_object(size, random), _OBJECT, _OCCLUDER)

    x, y = _make_coordinates(size, images.device)
    beyond = (
        (y < -random.draw(0.35, 1)) | (y > random.draw(0.4, 1)) | (x.abs() > random.draw(0.4, 1.2))
    )
    is_padding = (labels == _PADDING) | (beyond & random.decide(_CUT_EDGE))
    # Most training photos are tighter than the crop, which users' photos usually fill.
    images = _degrade(_recolour(torch.where(is_padding, texture, images), random), random)
    images = images.masked_fill(is_padding & random.decide(_GREY_PADDING), PADDING_LEVEL / 255)
    return Batch(images, labels.masked_fill(is_padding, int(ANY_CLASS)))


class _Random:
    """Its values are (N, C, 1, 1), on the device of `like`."""

    def __init__(self, like: Tensor) -> None:
        self.count, self.device = len(like), like.device

    def draw(self, low: float, high: float, channel_count: int = 1) -> Tensor:
        return torch.empty(self.count, channel_count, 1, 1, device=self.device).uniform_(low, high)

    def decide(self, probability: float) -> Tensor:
        return self.draw(0, 1) < probability


def _make_coordinates(size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Pixel centres from -1 to 1: x as a row, and y as a column."""
    line = (torch.arange(size, device=device) + 0.5) * 2 / size - 1
    return line, line[:, None]


def _rotate(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    return x * angle.cos() - y * angle.sin(), x * angle.sin() + y * angle.cos()


def _warp(
    batch: Batch,
    size: int,
    random: _Random,
    zoom: tuple[float, float],
    shift: float,
    degrees: float,
    offset: Tensor | float = 0.0,
) -> Batch:
    """A random similarity, mirrored half of the time. `shift` and `offset` are in half sides."""
    x, y = _make_coordinates(size, random.device)
    x, y = x - offset + random.draw(-shift, shift), y + random.draw(-shift, shift)
    x, y = _rotate(x, y, random.draw(-1, 1) * math.radians(degrees))
    scale = random.draw(math.log(zoom[0]), math.log(zoom[1])).exp()
    grid = torch.stack([x * (2 * random.decide(0.5) - 1) / scale, y / scale], -1)[:, 0]
    return Batch(
        F.grid_sample(batch.images, grid, padding_mode="border", align_corners=False),
        F.grid_sample(batch.labels, grid, "nearest", align_corners=False),
    )


def _draw_object(size: int, random: _Random) -> Tensor:
    """A superellipse before the lower face, on a handle: a microphone, a cup or a phone."""
    x, y = _make_coordinates(size, random.device)
    x, y = _rotate(x - random.draw(-0.3, 0.3), y - random.draw(0.1, 0.5), random.draw(-1.2, 1.2))
    radius, exponent = random.draw(0.05, 0.15), random.draw(2, 5)
    head = (x / radius).abs() ** exponent + (y / radius / random.draw(1, 1.8)).abs() ** exponent < 1
    return head | ((y > 0) & (x.abs() < radius * random.draw(0.1, 0.8)))


def _recolour(images: Tensor, random: _Random) -> Tensor:
    saturation = random.draw(0.6, 1.3) * ~random.decide(_GREYSCALE)
    x, y = _make_coordinates(images.shape[-1], random.device)
    light = random.draw(0.65, 1.3) + x * random.draw(-0.35, 0.35) + y * random.draw(-0.2, 0.2)
    images = images * light * random.draw(0.88, 1.12, 3)
    grey = images.mean(1, keepdim=True)
    return (grey + saturation * (images - grey)).clamp(1e-3, 1) ** random.draw(-0.35, 0.35).exp()


def _degrade(images: Tensor, random: _Random) -> Tensor:
    """As a small or noisy face looks once it is enlarged."""
    size = images.shape[-1]
    small = F.interpolate(images, int(torch.randint(size // 5, size // 2, ())), mode="area")
    small = small + torch.randn_like(small) * random.draw(0, 0.03)
    images = torch.where(random.decide(_BLUR), F.interpolate(small, size, mode="bilinear"), images)
    return (images + torch.randn_like(images) * random.draw(0, 0.17) ** 2).clamp(0, 1)
