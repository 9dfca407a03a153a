"""Both papers' pairs of conditional discriminators: one sees the source, the other the pose."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

_CONDITION_CHANNELS = {"adversarial_identity": 3, "adversarial_pose": 5}


def _conv(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    return spectral_norm(nn.Conv2d(inputs, outputs, kernel, stride, 1))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _conv(width, width, 3, 1), _conv(width, width, 3, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(F.leaky_relu(self.first(F.leaky_relu(x, 0.2)), 0.2))


def residual_discriminator(inputs: int, width: int) -> nn.Module:
    """GDFace: two down-sampling convolutions, then residual blocks."""
    return nn.Sequential(
        _conv(inputs, width, 4, 2),
        nn.LeakyReLU(0.2),
        _conv(width, 2 * width, 4, 2),
        *(_Residual(2 * width) for _ in range(2)),
        nn.LeakyReLU(0.2),
        nn.Conv2d(2 * width, 1, 1),
    )


def agent(inputs: int, width: int) -> nn.Module:
    """CAPG-GAN: a plain network that ends in a map of probabilities."""
    layers: list[nn.Module] = []
    for outputs in (width, 2 * width, 4 * width, 8 * width):
        layers += [_conv(inputs, outputs, 4, 2), nn.LeakyReLU(0.2)]
        inputs = outputs
    return nn.Sequential(*layers, nn.Conv2d(inputs, 1, 3, padding=1))


class Couple(nn.Module):
    def __init__(self, build: Callable[[int, int], nn.Module], width: int, names: set[str]) -> None:
        """Only the discriminators whose loss is among `names` are asked."""
        super().__init__()
        self.judges = nn.ModuleDict(
            {k: build(3 + n, width) for k, n in _CONDITION_CHANNELS.items()}
        )
        self._names = names
        self.to(memory_format=torch.channels_last)

    def forward(self, image: Tensor, source: Tensor, pose: Tensor) -> dict[str, Tensor]:
        """Maps of logits, by loss name. pose: (N, 5, S, S), the target's heatmaps."""
        return {
            name: judge(torch.cat([image, condition], dim=1)).float()
            for (name, judge), condition in zip(self.judges.items(), (source, pose), strict=True)
            if name in self._names
        }
