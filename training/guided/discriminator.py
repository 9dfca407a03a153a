"""Patch discriminators: one on pixels, and two on a pretrained network's features."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm


class PatchDiscriminator(nn.Module):
    """Pixels tell grain. Features tell a jaw or a hairline from a smear, within a short run."""

    def __init__(self, width: int, feature_widths: tuple[int, int]) -> None:
        super().__init__()
        self.on_pixels = _scorer(
            3, (width, 4, 2), (2 * width, 4, 2), (4 * width, 4, 2), (4 * width, 3, 1)
        )
        self.on_features = nn.ModuleList(
            [
                _scorer(feature_widths[0], (2 * width, 4, 2), (2 * width, 3, 1)),
                _scorer(feature_widths[1], (2 * width, 3, 1), (2 * width, 3, 1)),
            ]
        )
        self.register_load_state_dict_pre_hook(_from_pixels_alone)
        self.to(memory_format=torch.channels_last)

    def forward(self, image: Tensor, features: Sequence[Tensor]) -> Tensor:
        """Three scores for each 8 px cell of an image (N, 3, H, W): above 0 looks real.

        `features` are the last two of its `Features`.
        """
        scores = [scorer(one) for scorer, one in zip(self.on_features, features, strict=True)]
        return torch.cat([self.on_pixels(8 * image - 4), *scores], dim=1).float()


def _scorer(inputs: int, *shapes: tuple[int, int, int]) -> nn.Sequential:
    """Each shape is a layer's width, kernel and stride."""
    layers: list[nn.Module] = []
    for outputs, kernel, stride in shapes:
        layers += [spectral_norm(nn.Conv2d(inputs, outputs, kernel, stride, 1)), nn.LeakyReLU(0.2)]
        inputs = outputs
    return nn.Sequential(*layers, nn.Conv2d(inputs, 1, 3, padding=1))


def _from_pixels_alone(
    module: PatchDiscriminator, weights: dict[str, Tensor], prefix: str, *_: object
) -> None:
    """Checkpoints up to release 0.3 hold only `on_pixels`. The others then start afresh."""
    if prefix + "0.bias" in weights:
        for name in module.on_pixels.state_dict():
            weights[f"{prefix}on_pixels.{name}"] = weights.pop(prefix + name)
        weights.update(module.on_features.state_dict(prefix=prefix + "on_features."))
