"""Running the head parser."""

import functools
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file

import assets
from inference.segmentation.network import ParserNetwork

WEIGHTS_PATH = assets.FOLDER / "parser.safetensors"
CROP_SIDE = 2.8
"""The width of the parser's crop, in face heights. It is upright, and centred on the pivot."""
INPUT_SIZE = 320
PADDING_LEVEL = 128
"""The grey level that the parser sees beyond the photo's edge."""


@functools.cache
def load_parser(path: Path = WEIGHTS_PATH) -> ParserNetwork:
    network = ParserNetwork()
    network.load_state_dict(load_file(path))
    return network.eval().to(memory_format=torch.channels_last)


@torch.inference_mode()
def parse_crop(network: ParserNetwork, image: NDArray[np.uint8], size: int) -> NDArray[np.float32]:
    """Class probabilities (size, size, 9) of a square RGB crop, averaged with its mirror's."""
    pixels = torch.tensor(image).permute(2, 0, 1)[None] / 255
    pixels = torch.nn.functional.interpolate(pixels, INPUT_SIZE, mode="bilinear", antialias=True)
    plain, mirrored = network(torch.cat([pixels, pixels.flip(3)]))
    logits = torch.nn.functional.interpolate(
        (plain + mirrored.flip(2))[None] / 2, size, mode="bicubic"
    )
    return logits[0].permute(1, 2, 0).softmax(2).contiguous().numpy()
