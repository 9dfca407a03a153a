import pytest
import torch
from torchvision.ops import deform_conv2d

from inference.networks.deform import deform_conv, sample_columns


def arguments(spread, channels=8):
    random = torch.Generator().manual_seed(0)
    shapes = ((2, channels, 7, 9), (2, 9, 2, 7, 9), (5, channels, 3, 3), (5,))
    features, offsets, weight, bias = (torch.randn(s, generator=random) for s in shapes)
    return [t.requires_grad_() for t in (features, offsets * spread, weight, bias)]


def reference(features, offsets, weight, bias):
    return deform_conv2d(features, offsets.flip(2).flatten(1, 2), weight, bias, padding=1)


def on_any_device(features, offsets, weight, bias):
    columns = sample_columns(features, offsets)
    return torch.einsum("nhwkc,ock->nohw", columns, weight.flatten(2)) + bias[:, None, None]


@pytest.mark.parametrize("operator", [deform_conv, on_any_device])
@pytest.mark.parametrize("spread", [0.4, 6], ids=["inside", "leaving the image"])
def test_values_and_gradients_match_torchvision(operator, spread):
    inputs = arguments(spread)
    got, wanted = operator(*inputs), reference(*inputs)
    torch.testing.assert_close(got, wanted, atol=1e-4, rtol=1e-4)
    push = torch.randn(got.shape, generator=torch.Generator().manual_seed(1))
    gradients = (torch.autograd.grad(output, inputs, push) for output in (got, wanted))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_bfloat16_is_close_to_float32():
    features, offsets, weight, bias = arguments(2)
    got = deform_conv(features.bfloat16(), offsets, weight.bfloat16(), bias.bfloat16())
    wanted = reference(features, offsets, weight, bias)
    assert (got - wanted).norm() < 0.01 * wanted.norm()


@pytest.mark.parametrize("offset", [float("nan"), float("inf"), -1e30])
def test_a_wild_offset_samples_nothing(offset):
    features, offsets, weight, bias = arguments(1)
    got = deform_conv(features, torch.full_like(offsets, offset), weight, bias)
    torch.testing.assert_close(got, bias[:, None, None].expand_as(got))
