"""CUDA graphs. These networks are so small that launching their kernels is most of their time."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor


def is_fast_cuda(device: torch.device) -> bool:
    """Whether to use graphs and Triton. They are off by default until they have run on a GPU."""
    return device.type == "cuda" and os.environ.get("FACETURN_FAST_CUDA") == "1"


class Recorded[T]:
    """A function of tensors on a CUDA device, replayed as one graph after its first calls.

    It must not wait for the device, and its arguments keep their shapes. Each replay writes over
    the result of the one before.
    """

    def __init__(self, function: Callable[..., T], warmup_count: int = 1) -> None:
        """A recording cannot compile, tune or make state, so `rehearsals` run as they are."""
        self._function, self._rehearsals = function, warmup_count
        self._stream = torch.cuda.Stream()
        self._graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, *arguments: Tensor) -> T:
        if self._rehearsals:
            self._rehearsals -= 1
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                result = self._function(*arguments)
            self._stream.synchronize()
            return result
        if self._graph is None:
            self._arguments = [argument.clone() for argument in arguments]
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._result = self._function(*self._arguments)
            self._graph = graph
        for kept, argument in zip(self._arguments, arguments, strict=True):
            kept.copy_(argument)
        self._graph.replay()
        return self._result


@cache
def constant(values: tuple[Any, ...], device: torch.device) -> Tensor:
    """Numbers that go to a device only once, as a recording cannot copy from the host."""
    with torch.inference_mode(False):
        return torch.tensor(values, device=device)
