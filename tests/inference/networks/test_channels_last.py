import copy

import pytest
import torch

from inference.networks.channels_last import rearrange
from inference.networks.guided import GuidedConfig, GuidedGenerator
from inference.networks.maps import BlockAblation


@pytest.mark.parametrize("config", [GuidedConfig(size=48), GuidedConfig(size=36, width=16)])
@pytest.mark.parametrize(
    "ablation", [BlockAblation(), BlockAblation(frozenset({0, 2}), frozenset({1}))]
)
@torch.inference_mode()
def test_the_rearranged_network_is_the_same_function(config, ablation):
    torch.manual_seed(0)
    plain = GuidedGenerator(config)
    for layer in (plain.to_paint, plain.to_correction, plain.to_light):
        layer.weight.normal_(0, 0.05)
    # Offsets that leave the image, and steps that saturate the tanh.
    plain.blocks[1].from_pose.weight.mul_(60)
    fused = copy.deepcopy(plain)
    rearrange(fused)
    assert ("steer" in vars(fused.blocks[0])) == (config.width == 96)
    shapes = (
        (4, config.size),
        (6, config.size),
        (10, config.heatmap_size),
        (11, config.feature_size),
    )
    layer, *rest = (torch.rand(1, channels, side, side) for channels, side in shapes)
    wanted, got = (net.paint(net.encode_source(layer), *rest, ablation) for net in (plain, fused))
    torch.testing.assert_close(got, wanted, atol=2e-4, rtol=1e-4)
