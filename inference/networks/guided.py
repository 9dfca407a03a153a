"""The default generator: GDFace's two branches, guided by head geometry."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn

from inference.networks.block import BlockStack, Guidance, Trace
from inference.networks.layers import conv_relu
from inference.networks.maps import GEOMETRY_CHANNELS, NO_ABLATION, BlockAblation

# Crop pixels are folded 3 × 3 into channels, then halved once more for the blocks.
_FOLD = 3
STRIDE = 2 * _FOLD
# Any more would change the colour of a person's skin.
_MOST_LIGHT = 0.25


@dataclass(frozen=True)
class GuidedConfig:
    size: int = 192
    width: int = 96
    outer_width: int = 48
    pose_width: int = 24
    source_blocks: tuple[int, ...] = (0, 3, 6)
    """The blocks that sample the unturned portrait, along the guide's flow."""
    deformable: bool = True
    """Off, the blocks are plain residual ones, with no offsets and no gates."""

    @property
    def feature_size(self) -> int:
        return self.size // STRIDE

    @property
    def heatmap_size(self) -> int:
        return self.size // _FOLD


class Output(NamedTuple):
    paint: Tensor
    """(N, 3, S, S), about 0 to 1."""
    residual: Tensor
    """(N, 3, S, S): what the paint adds to the sketch, before it is scaled."""
    alpha_logit: Tensor
    """(N, 1, S, S)."""
    correction: Tensor
    """(N, 2, H, W), crop space: how much further the turned head's pixels should move."""
    light: Tensor
    """(N, 1, H, W): the logarithm of how much brighter they should be."""
    traces: list[Trace]


class GuidedGenerator(nn.Module):
    def __init__(self, config: GuidedConfig) -> None:
        super().__init__()
        self.config = config
        width, outer, pose = config.width, config.outer_width, config.pose_width
        self.fold = nn.PixelUnshuffle(_FOLD)
        self.double_pixels, self.unfold_pixels = nn.PixelShuffle(2), nn.PixelShuffle(_FOLD)
        self.source_encoder = nn.Sequential(
            conv_relu(4 * _FOLD**2, outer), conv_relu(outer, width, 2), nn.Conv2d(width, width, 1)
        )
        self.sketch_encoder = conv_relu(6 * _FOLD**2, outer)
        self.image_down = nn.Conv2d(outer, width, 3, 2, padding=1)
        self.heatmap_encoder = nn.Conv2d(10, pose, 6, 2, padding=2)
        self.geometry_encoder = nn.Conv2d(GEOMETRY_CHANNELS, pose, 1)
        self.pose_to_image = nn.Conv2d(pose, width, 1)
        self.blocks = BlockStack(
            width, pose, config.deformable, config.deformable, config.source_blocks
        )
        self.up = nn.Conv2d(width, 4 * outer, 1)
        self.decoder = conv_relu(outer, outer)
        self.to_paint = nn.Conv2d(outer, 4 * _FOLD**2, 3, padding=1)
        self.to_correction = nn.Conv2d(pose, 2, 3, padding=1)
        self.to_light = nn.Conv2d(pose, 1, 3, padding=1)
        for layer in (self.to_paint, self.to_correction, self.to_light):
            for parameter in layer.parameters():
                nn.init.zeros_(parameter)
        self.to_light.register_load_state_dict_pre_hook(_zero_if_missing)
        self.to(memory_format=torch.channels_last)

    def encode_source(self, layer: Tensor) -> Tensor:
        """Features of the unturned portrait (N, 4, S, S). They serve every frame of a photo."""
        colour, matte = layer.split([3, 1], dim=1)
        centred = torch.cat([(2 * colour - 1) * matte, matte], dim=1)
        return self.source_encoder(self.fold(centred.to(self.up.weight.dtype)))

    def forward(self, layer: Tensor, sketch: Tensor, heatmaps: Tensor, geometry: Tensor) -> Output:
        return self.paint(self.encode_source(layer), sketch, heatmaps, geometry)

    def paint(
        self,
        source: Tensor,
        sketch: Tensor,
        heatmaps: Tensor,
        geometry: Tensor,
        ablation: BlockAblation = NO_ABLATION,
    ) -> Output:
        """source: from `encode_source`. sketch: (N, 6, S, S), from `Guide.sketch`.
        heatmaps: (N, 10, S/3, S/3), source then target. geometry: (N, 11, H, W), from `Guide`."""
        dtype = self.up.weight.dtype
        flow = geometry[:, :2] * self.config.feature_size
        pose = self.heatmap_encoder(4 * heatmaps.to(dtype))
        pose = pose + self.geometry_encoder(2 * geometry.to(dtype))
        outer = self.sketch_encoder(self.fold(sketch.to(dtype)).mul_(2).sub_(1))
        image = self.image_down(outer) + self.pose_to_image(pose)
        image, pose, traces = self.blocks(image, pose, ablation, Guidance(source, flow))
        outer = self.decoder(self.double_pixels(self.up(image)).add_(outer).relu_())
        change = self.unfold_pixels(self.to_paint(outer)).float()
        # The sine of the turn, so that no turn has no correction.
        amount = geometry[:, 6:8].square().sum(1, keepdim=True).sqrt()
        return Output(
            paint=sketch[:, :3].add(change[:, :3], alpha=0.25),
            residual=change[:, :3],
            alpha_logit=change[:, 3:].add(sketch[:, 3:4], alpha=3).mul_(2).sub_(3),
            correction=0.003 * amount * self.to_correction(pose).float(),
            light=_MOST_LIGHT * (0.4 * amount * self.to_light(pose).float()).tanh(),
            traces=traces,
        )


def _zero_if_missing(layer: nn.Module, weights: dict[str, Tensor], prefix: str, *_: object) -> None:
    """Files of version 1 have no such layer, and at zero it changes nothing."""
    for name, parameter in layer.named_parameters():
        weights.setdefault(prefix + name, torch.zeros_like(parameter))
