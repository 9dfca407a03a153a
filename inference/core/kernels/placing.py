"""Where a frame's maps are: in NumPy arrays, or resident on a device.

A kernel runs where its output is. Arrays that it reads are sent there once, so they must not change
afterwards.
"""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from inference.core.arrays import Floats

if TYPE_CHECKING:
    from torch import Tensor

    from inference.core.kernels.device import Device


@dataclass(frozen=True, eq=False, slots=True)
class Resident:
    """It stands in for an array, but only kernels and `to_host` can read it."""

    tensor: "Tensor"
    device: "Device"

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape)

    def __len__(self) -> int:
        return len(self.tensor)

    def reshape(self, *shape: int) -> "Resident":
        return Resident(self.tensor.view(shape), self.device)


def device_of(image: Any) -> "Device | None":
    return image.device if isinstance(image, Resident) else None


def empty(device: "Device | None", *shape: int, dtype: Any = np.float32) -> Floats:
    return device.empty(shape, dtype) if device else np.empty(shape, dtype)


def empty_maps(like: Floats, count: int, *channels: int) -> list[Floats]:
    """Of the same height and width, and in the same place."""
    return [empty(device_of(like), *like.shape[:2], *channels) for _ in range(count)]


def to_host(image: Any) -> Floats:
    return image.tensor.cpu().numpy() if isinstance(image, Resident) else image


@cache
def zeros(*shape: int) -> Floats:
    """What a kernel reads in place of a map that is absent. It is shared, so never write to it."""
    return np.zeros(shape, np.float32)
