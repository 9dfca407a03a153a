"""A GPU that keeps a frame's maps as tensors, and runs kernels on them."""

import weakref
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from inference.core.kernels.compiling import PerPixel
from inference.core.kernels.placing import Resident

type Launch = Callable[[PerPixel, int, int, tuple[Any, ...]], None]
"""Runs a kernel over a height and a width, on arguments whose arrays are `Pointer`s."""


class Pointer:
    """A contiguous tensor as CUDA's libraries take it. They read this four times as fast."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.__cuda_array_interface__ = {
            "shape": tuple(tensor.shape),
            "typestr": _as_numpy(tensor.dtype),
            "data": (tensor.data_ptr(), False),
            "version": 3,
        }


class Device:
    def __init__(self, device: torch.device, launch: Launch) -> None:
        self._device, self._launch = device, launch
        self._sent: dict[int, Pointer] = {}

    def empty(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return Resident(torch.empty(shape, dtype=_as_torch(dtype), device=self._device), self)

    def holding(self, tensor: Tensor) -> Any:
        return Resident(tensor, self)

    def launch(self, kernel: PerPixel, height: int, width: int, values: tuple[Any, ...]) -> None:
        self._launch(kernel, height, width, tuple(map(self._placed, values)))

    def _placed(self, value: Any) -> Any:
        if isinstance(value, Resident):
            return Pointer(value.tensor)
        if isinstance(value, np.ndarray):
            if id(value) not in self._sent:
                tensor = torch.from_numpy(value).to(self._device, non_blocking=True, copy=True)
                self._sent[id(value)] = Pointer(tensor.contiguous())
                weakref.finalize(value, self._sent.pop, id(value))
            return self._sent[id(value)]
        return value._make(map(self._placed, value)) if hasattr(value, "_make") else value


@cache
def _as_torch(dtype: Any) -> torch.dtype:
    return torch.from_numpy(np.empty(0, dtype)).dtype


@cache
def _as_numpy(dtype: torch.dtype) -> str:
    return torch.empty(0, dtype=dtype).numpy().dtype.str
