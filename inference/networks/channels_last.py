"""The same layers, rearranged for a CPU that keeps each pixel's channels together."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.block import GatedDeformableBlock
from inference.networks.fused_block import FusedBlock
from inference.networks.guided import GuidedGenerator


class _Fold(nn.PixelUnshuffle):
    """Whole pixels stay together, so the channels come in another order."""

    def forward(self, image: Tensor) -> Tensor:
        step = self.downscale_factor
        cells = image.permute(0, 2, 3, 1).unflatten(2, (-1, step)).unflatten(1, (-1, step))
        return cells.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)


class _Unfold(nn.PixelShuffle):
    """The reverse of `_Fold`."""

    def forward(self, image: Tensor) -> Tensor:
        step = self.upscale_factor
        cells = image.permute(0, 2, 3, 1).unflatten(3, (step, step, -1))
        return cells.transpose(2, 3).flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


@torch.no_grad()
def rearrange(generator: nn.Module) -> None:
    """For inference only: afterwards the weights are not in the order that files have."""
    if isinstance(generator, GuidedGenerator):
        step = generator.fold.downscale_factor
        generator.fold = _Fold(step)
        for name in ("source_encoder.0.0", "sketch_encoder.0"):
            _reorder(generator.get_parameter(f"{name}.weight").transpose(0, 1), step)
        generator.double_pixels = _unfolding(generator.up, generator.double_pixels)
        generator.unfold_pixels = _unfolding(generator.to_paint, generator.unfold_pixels)
        for block in generator.blocks:
            assert isinstance(block, GatedDeformableBlock)
            FusedBlock.take_over(block, generator.config.feature_size)
    for layer in generator.modules():
        if isinstance(layer, nn.Conv2d) and layer.kernel_size == layer.stride == (1, 1):
            _as_product(layer)


def _unfolding(conv: nn.Conv2d, shuffle: nn.PixelShuffle) -> _Unfold:
    """What takes the place of the shuffle after a convolution, whose filters it reorders."""
    for parameter in conv.parameters():
        _reorder(parameter, shuffle.upscale_factor)
    return _Unfold(shuffle.upscale_factor)


def _reorder(channels: Tensor, step: int) -> None:
    channels.copy_(channels.unflatten(0, (-1, step**2)).transpose(0, 1).flatten(0, 1).clone())


def _as_product(conv: nn.Conv2d) -> None:
    """A convolution's library takes longer to set one of these up than to multiply."""
    matrix, bias = conv.weight.flatten(1).contiguous(), conv.bias

    def forward(features: Tensor) -> Tensor:
        return F.linear(features.permute(0, 2, 3, 1), matrix, bias).permute(0, 3, 1, 2)

    conv.forward = forward  # type: ignore[method-assign, assignment]
