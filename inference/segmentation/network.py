"""The parser's network: a U-Net whose encoder is MobileNetV3-Large (Howard et al. 2019)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.segmentation.classes import PixelClass

_STEM_WIDTH = 16
# For each stride from 2 to 32, its blocks' kernel size, expanded width, output width and
# squeeze-and-excitation width.
_STAGES = (
    ((3, 16, 16, 0),),
    ((3, 64, 24, 0), (3, 72, 24, 0)),
    ((5, 72, 40, 24), (5, 120, 40, 32), (5, 120, 40, 32)),
    ((3, 240, 80, 0), (3, 200, 80, 0), (3, 184, 80, 0), (3, 184, 80, 0),
     (3, 480, 112, 120), (3, 672, 112, 168)),
    ((5, 672, 160, 168), (5, 960, 160, 240), (5, 960, 160, 240)),
)  # fmt: skip
_FIRST_HARDSWISH_STAGE = 3
_DECODER_WIDTHS = 16, 32, 48, 80, 112


def _make_convolution(
    inputs: int,
    outputs: int,
    kernel_size: int,
    activation: type[nn.Module],
    stride: int = 1,
    groups: int = 1,
) -> nn.Sequential:
    convolution = nn.Conv2d(
        inputs, outputs, kernel_size, stride, kernel_size // 2, groups=groups, bias=False
    )
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation(inplace=True))


class _SqueezeExcitation(nn.Sequential):
    def __init__(self, width: int, squeezed_width: int) -> None:
        reduce, expand = nn.Conv2d(width, squeezed_width, 1), nn.Conv2d(squeezed_width, width, 1)
        super().__init__(reduce, nn.ReLU(), expand, nn.Hardsigmoid())

    def forward(self, features: Tensor) -> Tensor:
        return features * super().forward(features.mean((2, 3), keepdim=True))


class _InvertedResidual(nn.Sequential):
    def __init__(
        self,
        inputs: int,
        layout: tuple[int, int, int, int],
        stride: int,
        activation: type[nn.Module],
    ) -> None:
        kernel_size, expanded, outputs, squeezed = layout
        super().__init__(
            _make_convolution(inputs, expanded, 1, activation)
            if expanded > inputs
            else nn.Identity(),
            _make_convolution(expanded, expanded, kernel_size, activation, stride, expanded),
            _SqueezeExcitation(expanded, squeezed) if squeezed else nn.Identity(),
            _make_convolution(expanded, outputs, 1, nn.Identity),
        )
        self.has_shortcut = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        output = super().forward(features)
        return output + features if self.has_shortcut else output


class ParserNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder, width = nn.ModuleList(), nn.ModuleList(), _STEM_WIDTH
        for index, layouts in enumerate(_STAGES):
            activation = nn.Hardswish if index >= _FIRST_HARDSWISH_STAGE else nn.ReLU
            stage = (
                nn.Sequential()
                if index
                else nn.Sequential(_make_convolution(3, width, 3, nn.Hardswish, 2))
            )
            for layout in layouts:
                stage.append(_InvertedResidual(width, layout, 1 if len(stage) else 2, activation))
                width = layout[2]
            self.encoder.append(stage)
            decoder_width, coarser_width = (*_DECODER_WIDTHS, 0)[index : index + 2]
            self.decoder.append(
                nn.Sequential(
                    _make_convolution(width + coarser_width, decoder_width, 1, nn.ReLU),
                    _make_convolution(decoder_width, decoder_width, 3, nn.ReLU),
                )
            )
        self.classifier = nn.Conv2d(_DECODER_WIDTHS[0], len(PixelClass), 1)

    def forward(self, images: Tensor) -> Tensor:
        """images: (N, 3, H, W), RGB from 0 to 1. Returns class logits (N, 9, H / 2, W / 2)."""
        skips = [(images - 0.45) / 0.225]
        for stage in self.encoder:
            skips.append(stage(skips[-1]))
        features = self.decoder[-1](skips.pop())
        for stage in self.decoder[-2::-1]:
            upsampled = F.interpolate(features, scale_factor=2.0, mode="bilinear").to(
                features.dtype
            )
            features = stage(torch.cat([skips.pop(), upsampled], 1))
        return self.classifier(features)
