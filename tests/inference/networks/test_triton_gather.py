"""The Triton kernels, in Triton's interpreter where there is no GPU."""

import pytest
import torch

from inference.networks.deform import sample_columns
from tests.inference.networks.test_deform import arguments

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


@pytest.fixture
def kernels():
    pytest.importorskip("triton")
    from inference.networks import triton_gather

    return triton_gather


def channels_last(features, offsets):
    both = features.permute(0, 2, 3, 1), offsets.permute(0, 3, 4, 1, 2)
    return [tensor.detach().contiguous().to(DEVICE) for tensor in both]


@pytest.mark.parametrize(("spread", "channels"), [(0.4, 8), (6, 40)])
def test_values_and_gradients_match_plain_torch(kernels, spread, channels):
    features, offsets, *_ = arguments(spread, channels)
    wanted, inputs = sample_columns(features, offsets), channels_last(features, offsets)
    got = torch.full(wanted.shape, float("nan"), device=DEVICE)
    kernels.gather(*inputs, got)
    torch.testing.assert_close(got.cpu(), wanted, atol=1e-4, rtol=1e-4)

    push = torch.randn(wanted.shape, generator=torch.Generator().manual_seed(1))
    gradients = [torch.zeros_like(tensor) for tensor in inputs]
    kernels.scatter(*inputs, push.to(DEVICE), *gradients)
    expected = channels_last(*torch.autograd.grad(wanted, (features, offsets), push))
    torch.testing.assert_close(gradients, expected, atol=1e-3, rtol=1e-3)


def test_a_wild_offset_samples_nothing(kernels):
    features, offsets = channels_last(*arguments(1)[:2])
    got = torch.ones((*offsets.shape[:4], features.shape[3]), device=DEVICE)
    kernels.gather(features, torch.full_like(offsets, float("nan")), got)
    assert not got.any()
