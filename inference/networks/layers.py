"""Layers that every network here is built from."""

from torch import nn


def conv_relu(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
    nn.init.kaiming_normal_(conv.weight)
    return nn.Sequential(conv, nn.ReLU(inplace=True))


def upsample(inputs: int, outputs: int, kernel: int = 3) -> nn.Sequential:
    """Sub-pixel convolution that starts as a plain enlargement, so that it draws no chessboard."""
    conv = nn.Conv2d(inputs, 4 * outputs, kernel, padding=kernel // 2)
    conv.weight.data.copy_(conv.weight.data[::4].repeat_interleave(4, dim=0))
    assert conv.bias is not None
    nn.init.zeros_(conv.bias)
    return nn.Sequential(conv, nn.PixelShuffle(2))
