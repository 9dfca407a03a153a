"""Random colour changes, without which a model learns one studio."""

from collections.abc import Sequence

import torch
from torch import Tensor

from inference.core.pixels import LUMA
from inference.networks.recording import constant


def luma(colours: Tensor) -> Tensor:
    """(N, 3, H, W) as (N, 1, H, W)."""
    weights = constant(tuple(LUMA.tolist()), colours.device)
    return (colours * weights[:, None, None]).sum(1, keepdim=True)


def relight(colours: Sequence[Tensor], strength: Tensor) -> list[Tensor]:
    """A change of exposure, tint, saturation and side light for each example, alike in all of its
    images (N, 3, S, S). `strength` is (N, 1, 1, 1)."""

    def normal(mean: float, deviation: float, channels: int = 1) -> Tensor:
        noise = torch.randn(len(strength), channels, 1, 1, device=strength.device)
        return strength * (mean + deviation * noise)

    coloured = torch.rand_like(strength) > 0.07
    saturation, gamma = normal(0.15, 0.3).exp() * coloured, normal(0.12, 0.25).exp()
    line = torch.linspace(-1, 1, colours[0].shape[-1], device=strength.device)
    light = (normal(-0.08, 0.2) + normal(0, 0.07, 3) * coloured + normal(0, 0.35) * line).exp()
    return [(luma(c).lerp(c, saturation) * light).clamp(1e-4, 1) ** gamma for c in colours]
