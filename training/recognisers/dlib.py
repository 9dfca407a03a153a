"""dlib's face recogniser (Davis King, CC0), run in torch from dlib's own file."""

import importlib.util
import re
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from inference.core.errors import FaceturnError
from inference.io.files import atomic_write
from inference.networks.recording import constant
from training.recognisers.base import Identity, Recogniser

_PACKAGE, _FILE = "face_recognition_models", "models/dlib_face_recognition_resnet_model_v1.dat"
_CACHED = "dlib-recogniser.safetensors"
# The width of each residual block, negative where it halves the resolution.
_BLOCKS = (32, 32, 32, -64, 64, 64, 64, -128, 128, 128, -256, 256, 256, -256)
_MEAN = (122.782, 117.001, 104.298)
# A layer's name, its own fields, and a version-2 tensor of shape (n, 1 or 128, 1, 1).
_LAYER = re.compile(
    rb"\x01(?:\x05con_4|\x07affine_|\x04fc_2.{5})\x01\x02(\x01.|\x02..|\x03...)\x01(.)\x01\x01\x01\x01",
    re.DOTALL,
)


class DlibRecogniser(Recogniser):
    name = "dlib"
    chip = (150, 150)
    template = ((47.7, 47.1), (100.3, 47.1), (74.0, 76.6), (50.4, 103.1), (97.7, 103.1))

    def __init__(self, cache: Path | None = None) -> None:
        """With a `cache` folder, a copy of the weights travels with the shards in it."""
        super().__init__()
        self.convs = nn.ModuleList([nn.Conv2d(3, 32, 7, 2)])
        width = 32
        for block in _BLOCKS:
            stride, padding = (2, 0) if block < 0 else (1, 1)
            self.convs.append(nn.Conv2d(width, abs(block), 3, stride, padding))
            width = abs(block)
            self.convs.append(nn.Conv2d(width, width, 3, 1, 1))
        self.project = nn.Linear(width, 128, bias=False)
        self.requires_grad_(False)
        if cache and (cache / _CACHED).exists():
            self.load_state_dict(load_file(cache / _CACHED))
        else:
            self._read_dlib_file()
            if cache:
                with atomic_write(cache / _CACHED) as temporary:
                    save_file({k: v.half() for k, v in self.state_dict().items()}, temporary)
        self.to(memory_format=torch.channels_last)

    def _read_dlib_file(self) -> None:
        # The package's own module needs pkg_resources, so only its folder is used.
        package = importlib.util.find_spec(_PACKAGE)
        if package is None or package.origin is None:
            raise FaceturnError(
                f"{_PACKAGE}: not installed; install faceturn with its `train` extra."
            )
        data = (Path(package.origin).parent / _FILE).read_bytes()
        tensors = []
        for layer in _LAYER.finditer(data):
            count = int.from_bytes(layer[1][1:], "little") * layer[2][0]
            tensors.append(torch.tensor(np.frombuffer(data, "<f4", count, layer.end())))
        self.project.weight.copy_(tensors.pop().view(-1, 128).T)
        for conv, weights, affine in zip(self.convs, tensors[::2], tensors[1::2], strict=True):
            assert isinstance(conv, nn.Conv2d) and conv.bias is not None
            gain, shift = affine.chunk(2)
            filters, bias = weights.split(conv.weight.numel())
            conv.weight.copy_(filters.view(conv.weight.shape) * gain[:, None, None, None])
            conv.bias.copy_(bias * gain + shift)

    def describe(self, chips: Tensor) -> Identity:
        x = (255 * chips - constant(_MEAN, chips.device)[:, None, None]) / 256
        x = F.max_pool2d(F.relu(self.convs[0](x)), 3, 2)
        for n, block in enumerate(_BLOCKS):
            change = self.convs[2 * n + 2](F.relu(self.convs[2 * n + 1](x)))
            if block < 0:
                # dlib adds tensors of unequal shape by padding both with zeros.
                x = F.avg_pool2d(x, 2)
                side = max(x.shape[-1], change.shape[-1])
                x, change = (
                    F.pad(t, [0, side - t.shape[3], 0, side - t.shape[2], 0, -block - t.shape[1]])
                    for t in (x, change)
                )
            x = F.relu(x + change)
        pooled = x.mean((2, 3))
        return Identity(pooled.float(), self.project(pooled).float())
