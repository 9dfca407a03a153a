"""What a recogniser is, and how faces are aligned for it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.recording import constant


class Identity(NamedTuple):
    pooled: Tensor
    """(N, ...): the output of the last pooling layer."""
    embedding: Tensor
    """(N, D), compared by cosine."""


class Recogniser(nn.Module):
    """Subclasses set the three attributes and write `describe`."""

    name: str
    chip: tuple[int, int]
    """The width and height of its input."""
    template: tuple[tuple[float, float], ...]
    """Where the five landmarks belong in the chip, in pixels."""

    def describe(self, chips: Tensor) -> Identity:
        """chips: (N, 3, H, W), RGB from 0 to 1."""
        raise NotImplementedError

    def forward(self, images: Tensor, landmarks: Tensor) -> Identity:
        """images: (N, 3, H, W), RGB from 0 to 1. landmarks: (N, 5, 2), in their pixels."""
        (width, height), device = self.chip, images.device
        wanted, found = (
            constant(tuple(map(tuple, self.template)), device).float(),
            landmarks.float().to(device),
        )
        centre = wanted.mean(0)
        u, v = (wanted - centre).T / (wanted - centre).square().sum()
        # The least-squares similarity is [[a, -b], [b, a]].
        a = (found[..., 0] * u + found[..., 1] * v).sum(1).view(-1, 1, 1)
        b = (found[..., 1] * u - found[..., 0] * v).sum(1).view(-1, 1, 1)
        x = torch.arange(width, device=device) - centre[0]
        y = torch.arange(height, device=device)[:, None] - centre[1]
        points = torch.stack([a * x - b * y, b * x + a * y], -1) + found.mean(1)[:, None, None]
        grid = (2 * points + 1) / constant(images.shape[:1:-1], device) - 1
        chips = F.grid_sample(images.float(), grid, padding_mode="border", align_corners=False)
        return self.describe(chips.contiguous(memory_format=torch.channels_last))
