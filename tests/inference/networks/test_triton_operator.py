"""The fused Triton kernel, in Triton's interpreter where there is no GPU."""

import pytest
import torch

from tests.inference.networks.test_deform import arguments, reference
from tests.inference.networks.test_triton_gather import DEVICE


@pytest.fixture
def fused():
    pytest.importorskip("triton")
    from inference.networks.triton_operator import fused_deform_conv

    return lambda *inputs: fused_deform_conv(*(one.to(DEVICE) for one in inputs)).cpu()


@pytest.mark.parametrize(("spread", "channels"), [(0.4, 8), (6, 40)])
def test_values_match_torchvision(fused, spread, channels):
    inputs = [tensor.detach() for tensor in arguments(spread, channels)]
    torch.testing.assert_close(fused(*inputs), reference(*inputs), atol=1e-4, rtol=1e-4)


def test_a_wild_offset_samples_nothing(fused):
    features, offsets, weight, bias = (tensor.detach() for tensor in arguments(1))
    got = fused(features, torch.full_like(offsets, float("nan")), weight, bias)
    torch.testing.assert_close(got, bias[:, None, None].expand_as(got))
