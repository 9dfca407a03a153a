"""A trained block's steps on `block_kernels`, for one frame at a time on the CPU."""

import numpy as np
import torch
from torch import Tensor, nn

from inference.core.arrays import Floats
from inference.networks.block import POSE_STEP, GatedDeformableBlock
from inference.networks.block_kernels import (
    COLUMNS,
    ROWS,
    deform_kernel,
    merge_kernel,
    steer_kernel,
    tiled,
)

_STEPS = "steer", "follow", "operator", "merge"


class FusedBlock:
    """It keeps the weights that the block has now. The methods are as the block's own."""

    def __init__(self, block: GatedDeformableBlock) -> None:
        width, self._parts = block.mix.in_channels, block.parts
        self._steer = steer_kernel(*block.parts)
        self._deform, self._merge = deform_kernel(width), merge_kernel(width)
        matrix, bias = _as_matrix(block.from_pose)
        self._steering = (
            tiled(matrix.reshape(3, -1, len(bias))),
            bias,
            np.append(*_as_matrix(block.to_gate)),
            np.array([block.reach, POSE_STEP], np.float32),
        )
        self._deforming, self._mixing = (
            (tiled(matrix), bias) for matrix, bias in map(_as_matrix, (block.deform, block.mix))
        )

    @staticmethod
    def take_over(block: GatedDeformableBlock, feature_size: int) -> None:
        """Unless the block's sizes are not whole tiles."""
        if not (
            block.mix.in_channels % COLUMNS or sum(block.parts) % COLUMNS or feature_size % ROWS
        ):
            fused = FusedBlock(block)
            vars(block).update({name: getattr(fused, name) for name in _STEPS})

    def steer(self, pose: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (values,) = pixels_of(pose)
        shape = values.shape[:2]
        learned = np.empty((*shape, self._parts[0]), np.float32)
        gate, stepped = np.empty(shape, np.float32), np.empty_like(values)
        self._steer(values, *self._steering, learned, gate, stepped)
        learned = learned.reshape(1, *shape, -1, 2).transpose(0, 3, 4, 1, 2)
        return torch.from_numpy(learned), torch.from_numpy(gate[None, None]), features_of(stepped)

    def follow(self, learned: Tensor, flow: Tensor) -> Tensor:
        # As complex numbers: torch is slow to broadcast over pairs.
        taps = taps_of(learned).view(np.complex64) + pixels_of(flow).view(np.complex64)[..., None]
        return torch.from_numpy(taps.view(np.float32).transpose(0, 3, 4, 1, 2))

    def operator(self, features: Tensor, offsets: Tensor, _weight: Tensor, _bias: Tensor) -> Tensor:
        (values,) = pixels_of(features)
        deformed = np.empty_like(values)
        self._deform(values, taps_of(offsets)[0], *self._deforming, deformed)
        return features_of(deformed)

    def merge(self, image: Tensor, deformed: Tensor, gate: Tensor, from_source: bool) -> Tensor:
        (own,), (sampled,) = pixels_of(image), pixels_of(deformed)
        self._merge(own, sampled, np.float32(from_source), gate.numpy()[0, 0], *self._mixing)
        return features_of(sampled)


def pixels_of(features: Tensor) -> Floats:
    """(N, C, H, W) as a contiguous (N, H, W, C), with no copy if it is stored so."""
    return np.ascontiguousarray(features.numpy().transpose(0, 2, 3, 1))


def taps_of(offsets: Tensor) -> Floats:
    """The same for offsets: (N, H, W, 9, 2)."""
    return np.ascontiguousarray(offsets.numpy().transpose(0, 3, 4, 1, 2))


def features_of(pixels: Floats) -> Tensor:
    """One frame (H, W, C) as (1, C, H, W), with no copy."""
    return torch.from_numpy(pixels[None].transpose(0, 3, 1, 2))


def _as_matrix(conv: nn.Conv2d) -> tuple[Floats, Floats]:
    """The weights, with a row for each tap's each input, and the bias."""
    assert conv.bias is not None
    matrix = conv.weight.detach().permute(2, 3, 1, 0).flatten(0, 2)
    return matrix.numpy(), conv.bias.detach().numpy()
