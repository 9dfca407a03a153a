import numpy as np
import pytest
import torch

from inference.layered.engine import Engine
from inference.networks.block import GatedDeformableBlock
from tests import photos


def run(image, pose, moves=True, opens=True):
    torch.manual_seed(0)
    block = GatedDeformableBlock(8, 4, reach=2, deformable=True, gated=True)
    return block(image, pose, None, moves, opens)


def test_offsets_and_gate_come_from_the_pose_alone():
    images, poses = torch.randn(2, 1, 8, 6, 6), torch.randn(2, 1, 4, 6, 6)
    first, other_image, other_pose = (
        run(images[a], poses[b])[2] for a, b in ((0, 0), (1, 0), (0, 1))
    )
    for name in ("learned_offsets", "gate"):
        assert torch.equal(getattr(first, name), getattr(other_image, name))
        assert not torch.equal(getattr(first, name), getattr(other_pose, name))


def test_a_shut_gate_passes_the_image_through():
    image, pose = torch.randn(1, 8, 6, 6), torch.randn(1, 4, 6, 6)
    assert torch.equal(run(image, pose, opens=False)[0], image)
    assert not torch.equal(run(image, pose)[0], image)


@pytest.mark.parametrize("model", ["default", "gdface"])
def test_every_shipped_block_responds_to_the_pose(scene, model):
    engine, states = Engine(model, "cpu"), [photos.turned(scene, yaw=yaw) for yaw in (-40, 40)]
    left, right = (engine.maps(scene.head(state), state.edit).blocks for state in states)
    assert left.learned_offsets.shape == (11, 9, 2, 32, 32)
    assert np.abs(left.learned_offsets - right.learned_offsets).mean((1, 2, 3, 4)).min() > 0.05
    assert np.abs(left.gates - right.gates).mean((1, 2)).min() > 0.01
    assert 0 <= left.gates.min() < 0.5 < left.gates.max() <= 1
