"""The newest examples, kept on the device. One costs more to make than to learn from."""

from typing import Any

import torch
from torch import Tensor


class Pool:
    """Takes and gives batches: named tuples of tensors, whose images are channels last."""

    def __init__(self, first: Any, budget: int, device: torch.device) -> None:
        """`budget` is in bytes."""
        self._kind, self._added = type(first), 0
        parts = [_stored(part) for part in first]
        batches = max(1, budget // sum(part.nbytes for part in parts))
        self._capacity = batches * len(first[0])
        self._parts = [p.new_empty((self._capacity, *p.shape[1:]), device=device) for p in parts]
        self.add(first)

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, batch: Any) -> None:
        """A batch as long as the first. When the pool is full, it replaces the oldest."""
        start = self._added % self._capacity
        for kept, part in zip(self._parts, batch, strict=True):
            kept[start : start + len(part)] = _stored(part)
        self._added += len(batch[0])

    def draw(self, count: int) -> Any:
        chosen = torch.randint(len(self), (count,), device=self._parts[0].device)
        drawn = (part.index_select(0, chosen) for part in self._parts)
        return self._kind(*(p.permute(0, 3, 1, 2).float() if p.ndim == 4 else p for p in drawn))


def _stored(part: Tensor) -> Tensor:
    return part.permute(0, 2, 3, 1).half() if part.ndim == 4 else part
