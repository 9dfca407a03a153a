"""GDFace's generator (its Figure 2): an image and ten heatmaps in, a face and its UV map out."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from inference.networks.block import BlockStack, Trace
from inference.networks.layers import conv_relu, upsample
from inference.networks.maps import NO_ABLATION, BlockAblation

FAR_BLOCKS = (1, 2)
"""Pretraining teaches these blocks the true flow of the face."""


@dataclass(frozen=True)
class GDFaceConfig:
    size: int = 128
    width: int = 64
    pose_width: int = 24
    deformable: bool = True
    gated: bool = True


class Synthesis(NamedTuple):
    """What either paper's generator returns."""

    images: list[Tensor]
    """(N, 3, s, s) from -1 to 1, at each scale that the paper supervises; full size last."""
    positions: Tensor | None
    """The UV position map, (N, 3, S/4, S/4)."""
    traces: list[Trace]


class GDFaceGenerator(nn.Module):
    def __init__(self, config: GDFaceConfig) -> None:
        super().__init__()
        self.config = config
        width, half, pose = config.width, config.width // 2, config.pose_width
        self.image_branch = nn.Sequential(conv_relu(3, half, 2), nn.Conv2d(half, width, 4, 2, 1))
        self.pose_branch = nn.Sequential(conv_relu(10, pose, 2), conv_relu(pose, pose, 2))
        # Heatmaps are empty away from the landmarks; a coarse pass carries the pose everywhere.
        self.pose_context = nn.Sequential(
            conv_relu(pose, pose, 2),
            conv_relu(pose, 2 * pose, 2),
            conv_relu(2 * pose, 2 * pose),
            conv_relu(2 * pose, 2 * pose),
            nn.Conv2d(2 * pose, pose, 3, padding=1),
            nn.Upsample(scale_factor=4, mode="bilinear"),
        )
        self.blocks = BlockStack(width, pose, config.deformable, config.gated, FAR_BLOCKS)
        self.decoder = nn.Sequential(upsample(width, half), nn.ReLU(inplace=True))
        self.to_image = upsample(half, 3)
        self.to_positions = nn.Sequential(
            conv_relu(half, 16, 2),
            conv_relu(16, 16, 2),
            nn.AdaptiveAvgPool2d(4),
            nn.Flatten(),
            nn.Linear(256, 64),
            nn.ReLU(inplace=True),
            nn.Linear(64, 3 * 16**2),
            nn.Unflatten(1, (3, 16, 16)),
            nn.Upsample(config.size // 4, mode="bilinear"),
        )
        self.to(memory_format=torch.channels_last)

    def forward(
        self, image: Tensor, heatmaps: Tensor, ablation: BlockAblation = NO_ABLATION
    ) -> Synthesis:
        """image: (N, 3, S, S), from -1 to 1. heatmaps: (N, 10, S, S), source then target."""
        pose = self.pose_branch(8 * heatmaps)
        features, _, traces = self.blocks(
            self.image_branch(image), pose + self.pose_context(pose), ablation
        )
        decoded = self.decoder(features)
        return Synthesis(
            [self.to_image(decoded).float()], self.to_positions(decoded).float(), traces
        )
