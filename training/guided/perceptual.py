"""The first layers of an ImageNet classifier, which judge likeness of texture and shape."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval
from torchvision.models import resnet18, vgg

from inference.core.errors import FaceturnError
from inference.io.files import atomic_write

Weights = dict[str, Tensor]


def _resnet18_stages(weights: Weights) -> list[nn.Module]:
    net = resnet18().eval()
    net.load_state_dict(weights, strict=False)
    for block in (*net.layer1, *net.layer2):
        block.conv1, block.bn1 = fuse_conv_bn_eval(block.conv1, block.bn1), nn.Identity()
        block.conv2, block.bn2 = fuse_conv_bn_eval(block.conv2, block.bn2), nn.Identity()
    stem = nn.Sequential(fuse_conv_bn_eval(net.conv1, net.bn1), nn.ReLU())
    return [stem, nn.Sequential(nn.AvgPool2d(2), net.layer1), net.layer2]


def _vgg16_stages(weights: Weights) -> list[nn.Module]:
    layers = vgg.make_layers(vgg.cfgs["D"][:11])
    nn.ModuleDict({"features": layers}).load_state_dict(weights)
    return [layers[:4], layers[4:9], layers[9:16], layers[16:]]


class Classifier(NamedTuple):
    hub_model: str
    used: tuple[str, ...]
    """The beginnings of the names of the weights that `stages` needs."""
    stages: Callable[[Weights], list[nn.Module]]
    widths: tuple[int, int]
    """Of its last two stages, which have a quarter and an eighth of the image's resolution."""


CLASSIFIERS = {
    "resnet18": Classifier(
        "timm/resnet18.a1_in1k",
        ("conv1.", "bn1.", "layer1.", "layer2."),
        _resnet18_stages,
        (64, 128),
    ),
    "vgg16": Classifier(
        "timm/vgg16.tv_in1k",
        tuple(f"features.{n}." for n in range(18)),
        _vgg16_stages,
        (256, 512),
    ),
}


def fetch_weights(name: str, folder: Path) -> Weights:
    """From `folder`, beside the shards; from the model hub the first time."""
    path, (model, used, *_) = folder / f"{name}-features.safetensors", CLASSIFIERS[name]
    if not path.exists():
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils import logging

        logging.set_verbosity_error()
        try:
            weights = load_file(hf_hub_download(model, "model.safetensors"))
        except Exception as error:  # The hub's client raises its HTTP library's errors as they are.
            raise FaceturnError(f"{path}: missing, and {model} could not be downloaded.") from error
        with atomic_write(path) as temporary:
            save_file({k: v.half() for k, v in weights.items() if k.startswith(used)}, temporary)
    return load_file(path)


class Features(nn.Module):
    def __init__(self, name: str, folder: Path) -> None:
        super().__init__()
        self.widths = CLASSIFIERS[name].widths
        self.stages = nn.ModuleList(CLASSIFIERS[name].stages(fetch_weights(name, folder)))
        self.requires_grad_(False).eval().to(memory_format=torch.channels_last)

    def forward(self, image: Tensor) -> list[Tensor]:
        """image: (N, 3, H, W), from 0 to 1."""
        features = [(image - 0.45) / 0.225]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]
