"""Initialising the parser's encoder from an ImageNet classifier."""

from pathlib import Path

from safetensors.torch import load_file
from torch import nn

from inference.segmentation.network import ParserNetwork

ENCODER_NAME = "timm/mobilenetv3_large_100.ra_in1k"
_BLOCK_LAYERS = (
    "conv_pw",
    "bn1",
    "conv_dw",
    "bn2",
    "se.conv_reduce",
    "se.conv_expand",
    "conv_pwl",
    "bn3",
)
# The first block has no expansion, so timm names its layers differently.
_FIRST_BLOCK_LAYERS = "conv_dw", "bn1", "conv_pw", "bn2"


def initialise_encoder(network: ParserNetwork, path: Path) -> None:
    """From `ENCODER_NAME`'s safetensors file."""
    weights = load_file(path)
    blocks = sorted(
        {".".join(name.split(".")[:3]) for name in weights if name.startswith("blocks")}
    )
    names = ["conv_stem", "bn1", *(f"{blocks[0]}.{layer}" for layer in _FIRST_BLOCK_LAYERS)]
    names += [f"{block}.{layer}" for block in blocks[1:-1] for layer in _BLOCK_LAYERS]
    layers = [m for m in network.encoder.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
    for layer, name in zip(layers, (n for n in names if f"{n}.weight" in weights), strict=True):
        layer.load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})
