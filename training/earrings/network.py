"""A small U-Net, from a patch around an ear to the logit of an earring's opacity."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.detection.earrings import SIZE

_WIDTHS = (8, 16, 32, 48, 64)


def _layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Finder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(_WIDTHS))
        self.first, self.last = _layer(3, _WIDTHS[0]), nn.Conv2d(_WIDTHS[0], 1, 3, padding=1)
        self.downs = nn.ModuleList(nn.Sequential(_layer(a, b, 2), _layer(b, b)) for a, b in pairs)
        self.narrows = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairs)
        self.ups = nn.ModuleList([nn.ReLU(), *(_layer(a, a) for a, _ in pairs[1:])])
        # Earrings hang from the lobe, so each place has its own odds.
        self.places = nn.Parameter(0.1 * torch.randn(1, _WIDTHS[2], SIZE // 4, SIZE // 4))
        nn.init.constant_(self.last.bias, -4)  # type: ignore[arg-type]
        self.to(memory_format=torch.channels_last)

    def forward(self, patches: Tensor) -> Tensor:
        levels = [self.first(patches)]
        for n, down in enumerate(self.downs):
            levels.append(down(levels[-1] + self.places if n == 2 else levels[-1]))
        features = levels.pop()
        for narrow, up in zip(self.narrows[::-1], self.ups[::-1], strict=True):
            features = up(levels.pop() + F.interpolate(narrow(features), scale_factor=2.0))
        return self.last(features)
