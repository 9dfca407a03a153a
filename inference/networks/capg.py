"""CAPG-GAN's pose-guided generator (its Eq. 1): a U-Net on an image and ten heatmaps."""

from dataclasses import dataclass
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.gdface import Synthesis
from inference.networks.layers import conv_relu, upsample
from inference.networks.maps import NO_ABLATION, BlockAblation


@dataclass(frozen=True)
class CAPGConfig:
    size: int = 128
    widths: tuple[int, ...] = (32, 64, 96, 128, 128)
    """The channels after each halving."""


class CAPGGenerator(nn.Module):
    def __init__(self, config: CAPGConfig) -> None:
        super().__init__()
        self.config = config
        widths = config.widths
        self.down = nn.ModuleList(
            nn.Sequential(conv_relu(a, b, 2), conv_relu(b, b)) for a, b in pairwise((13, *widths))
        )
        self.up = nn.ModuleList(upsample(a, b, 1) for a, b in pairwise(widths[::-1]))
        self.merge = nn.ModuleList(
            nn.Sequential(conv_relu(2 * width, width), conv_relu(width, width))
            for width in widths[-2::-1]
        )
        # The decoder's last three scales each give an image, for the multi-scale loss of Eq. 2.
        self.to_images = nn.ModuleList(
            [nn.Conv2d(widths[1], 3, 1), nn.Conv2d(widths[0], 3, 1), upsample(widths[0], 3)]
        )
        self.to(memory_format=torch.channels_last)

    def forward(
        self, image: Tensor, heatmaps: Tensor, ablation: BlockAblation = NO_ABLATION
    ) -> Synthesis:
        """As `GDFaceGenerator`. There are no blocks to switch."""
        skips = [torch.cat([image, 4 * heatmaps], dim=1)]
        for down in self.down:
            skips.append(down(skips[-1]))
        scales = [skips.pop()]
        for up, merge in zip(self.up, self.merge, strict=True):
            scales.append(merge(torch.cat([F.relu(up(scales[-1])), skips.pop()], dim=1)))
        heads = zip(self.to_images, (scales[-2], scales[-1], scales[-1]), strict=True)
        return Synthesis([head(features).float() for head, features in heads], None, [])
