"""What the trainer needs to know about a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.core.arrays import Floats
from inference.networks.block import Trace
from training.data.shards import Record

_LEAST_MEAN_GATE = 0.3


class Scored(NamedTuple):
    losses: dict[str, Tensor]
    """Unweighted, by the names in the preset."""
    shown: tuple[Tensor, ...]
    """Detached: what `Objective.discriminator_loss` needs of this step."""


class Validation(NamedTuple):
    error: float
    """The mean difference from real photos, from 0 to 1."""
    strips: list[Floats]
    """Rows of pictures for a contact sheet, from 0 to 1."""


def upkeep_loss(traces: Sequence[Trace]) -> Tensor:
    """Keeps every block in use: its gate not shut everywhere, its offsets no longer than needed."""
    shut = [F.relu(_LEAST_MEAN_GATE - trace.gate.float().mean()) for trace in traces]
    stray = [trace.learned_offsets.square().mean() for trace in traces]
    return torch.stack(shut).sum() + 0.003 * torch.stack(stray).mean()


class Supply(ABC):
    """An endless source of batches. It is pickled to the loader's processes."""

    passes = 1
    """How often a process that must make its own examples shows each."""

    @abstractmethod
    def batches(self, random: np.random.Generator, size: int) -> Iterator[Any]:
        """Named tuples of tensors."""


class Objective(nn.Module, ABC):
    """Holds the frozen networks that its losses use."""

    @abstractmethod
    def supply(self, records: Sequence[Record]) -> Supply: ...

    def varied(self, batch: Any) -> Any:
        """The batch with the random changes that are made on the device."""
        return batch

    @abstractmethod
    def new_discriminator(self) -> nn.Module: ...

    @abstractmethod
    def generator_losses(
        self, generator: nn.Module, discriminator: nn.Module | None, batch: Any
    ) -> Scored:
        """Calls `generator` once, and `discriminator` at most once. Never waits for a GPU."""

    @abstractmethod
    def discriminator_loss(self, discriminator: nn.Module, shown: tuple[Tensor, ...]) -> Tensor: ...

    @abstractmethod
    def validate(self, generator: nn.Module, records: Sequence[Record]) -> Validation: ...
