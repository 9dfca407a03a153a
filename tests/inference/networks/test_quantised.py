import numpy as np
import pytest
import torch

from inference.benchmark.baselines import torchvision_operator
from inference.networks.byte_product import packed
from inference.networks.hardware import has_int8
from inference.networks.quantised import quantised_operator

pytestmark = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="needs AVX2")


@pytest.mark.parametrize("channels", [32, 96])
def test_bytes_agree_with_torchvision(channels):
    torch.manual_seed(0)
    features, offsets = torch.randn(1, channels, 6, 8), 3 * torch.randn(1, 9, 2, 6, 8)
    weight, bias = torch.randn(channels, channels, 3, 3), torch.randn(channels)
    wanted = torchvision_operator(features, offsets, weight, bias)
    got = quantised_operator(weight)(features, offsets, weight, bias)
    assert (got - wanted).std() < 0.04 * wanted.std()


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_worst_case_does_not_overflow(sign):
    """Every input is as large as it can be, and has the sign of its weight."""
    torch.manual_seed(0)
    weight = torch.rand(32, 32, 3, 3) ** torch.linspace(0, 8, 32).view(-1, 1, 1, 1)
    features, bias = torch.full((1, 32, 3, 4), float(sign)), torch.zeros(32)
    got = quantised_operator(weight)(features, torch.zeros(1, 9, 2, 3, 4), weight, bias)
    filters = packed(weight.permute(0, 2, 3, 1).flatten(1).numpy())
    exact = sign * filters.weights.sum((1, 2, 4)).ravel() * filters.steps
    np.testing.assert_allclose(got[0, :, 1, 1], exact, rtol=1e-5)
