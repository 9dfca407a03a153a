"""MobileFaceNet (Chen et al. 2018), from a checkpoint that the user holds. For evaluation."""

import pickle
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_weights

from inference.core.errors import FaceturnError
from training.recognisers.base import Identity, Recogniser
from training.recognisers.checkpoints import read_checkpoint

_BOTTLENECKS = 15
_HALVING_BOTTLENECKS = (0, 5, 12)


class MobileFaceNet(Recogniser):
    name = "mobilefacenet"
    chip = (96, 112)
    template = ((30.29, 51.70), (65.53, 51.50), (48.03, 71.74), (33.55, 92.37), (62.73, 92.20))

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            saved = read_checkpoint(path)["net_state_dict"]
            weights = {name: torch.as_tensor(value) for name, value in saved.items()}

            def named(name: str, stride: int = 1) -> nn.Module:
                return _unit(weights, f"{name}.conv", f"{name}.bn", f"{name}.prelu", stride)

            def numbered(block: int, first: int, stride: int) -> nn.Module:
                conv, norm, slope = (f"blocks.{block}.conv.{first + n}" for n in range(3))
                return _unit(weights, conv, norm, slope, stride)

            self.stem = nn.Sequential(named("conv1", 2), named("dw_conv1"))
            self.bottlenecks = nn.ModuleList(
                nn.Sequential(
                    numbered(n, 0, 1),
                    numbered(n, 3, 1 + (n in _HALVING_BOTTLENECKS)),
                    numbered(n, 6, 1),
                )
                for n in range(_BOTTLENECKS)
            )
            self.pool = nn.Sequential(named("conv2"), named("linear7"))
            self.project = named("linear1")
        except (
            OSError,
            LookupError,
            TypeError,
            ValueError,
            RuntimeError,
            EOFError,
            pickle.UnpicklingError,
        ) as error:
            raise FaceturnError(f"{path}: not a readable MobileFaceNet checkpoint.") from error
        self.requires_grad_(False).to(memory_format=torch.channels_last)

    def describe(self, chips: Tensor) -> Identity:
        x = self.stem((255 * torch.cat([chips, chips.flip(3)]) - 127.5) / 128)
        for n, bottleneck in enumerate(self.bottlenecks):
            x = bottleneck(x) if n in _HALVING_BOTTLENECKS else x + bottleneck(x)
        pooled = self.pool(x)
        plain, mirrored = self.project(pooled).flatten(1).float().chunk(2)
        return Identity(pooled[: len(chips)].float(), plain + mirrored)


def _unit(weights: dict[str, Tensor], conv: str, norm: str, slope: str, stride: int) -> nn.Module:
    """A convolution with its batch norm folded in, then a PReLU if the checkpoint has one."""
    filters = weights[f"{conv}.weight"]
    outputs, inputs, height, width = filters.shape
    groups = outputs if inputs == 1 else 1
    layer = nn.Conv2d(
        inputs * groups, outputs, (height, width), stride, int(height == 3), groups=groups
    )
    mean, variance, gain, shift = (
        weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
    )
    layer.weight, layer.bias = fuse_conv_bn_weights(
        filters, None, mean, variance, 1e-5, gain, shift
    )
    if f"{slope}.weight" not in weights:
        return layer
    activation = nn.PReLU(outputs)
    activation.load_state_dict({"weight": weights[f"{slope}.weight"]})
    return nn.Sequential(layer, activation)
