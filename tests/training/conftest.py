import shutil

import pytest
import torch
from safetensors.torch import save_file
from torchvision.models import resnet18, vgg

from tests import photos
from training.data.preparation import plan_shards


@pytest.fixture(scope="session")
def views(engine, tmp_path_factory):
    """Files of two people, each at -45°, at 0° and at 45°."""
    folder, paths = tmp_path_factory.mktemp("views"), {}
    for person, pixels in enumerate((photos.astronaut(), photos.scaled(photos.hopper(), 2 / 3))):
        scene = photos.scene_of(pixels)
        for yaw in (-45, 0, 45):
            view = scene.result(engine, [photos.turned(scene, yaw=yaw)])
            paths[person, yaw] = photos.written(folder / f"{person}_{yaw}.jpg", view, quality=92)
    return paths


@pytest.fixture(scope="session")
def tree(views):
    """Lays views out under a folder, from names and (person, yaw) pairs."""

    def lay_out(root, names):
        for name, view in names.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(views[view], root / name)
        return root

    return lay_out


@pytest.fixture(scope="session")
def london(tree, tmp_path_factory):
    """Sitter 001 is for training; 005 and 013 are among the validation people."""
    sides = {"left_3quarter": -45, "front": 0, "right_3quarter": 45}
    names = {
        f"london/{sitter}/neutral_{side}.jpg": (person, yaw)
        for sitter, person in (("001", 0), ("005", 0), ("013", 1))
        for side, yaw in sides.items()
    }
    return tree(tmp_path_factory.mktemp("data"), names)


@pytest.fixture(scope="session")
def shards(london, tmp_path_factory):
    """With untrained loss networks, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("shards")
    for shard in plan_shards(london, folder, 224, 2):
        shard.prepare()
    torch.manual_seed(0)
    weights = {k: v for k, v in resnet18().state_dict().items() if not k.startswith("layer4")}
    save_file(weights, folder / "resnet18-features.safetensors")
    layers = vgg.make_layers(vgg.cfgs["D"][:11])
    save_file(layers.state_dict(prefix="features."), folder / "vgg16-features.safetensors")
    return folder
