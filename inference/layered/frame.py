"""What the engine hands back for an edit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from inference.editing.edit import Edit
from inference.networks.maps import Maps

if TYPE_CHECKING:
    from inference.layered.compositing.patch import Patch


@dataclass(frozen=True, eq=False)
class Frame:
    edit: Edit
    patch: "Patch"
    collect_maps: Callable[[], Maps]

    @cached_property
    def maps(self) -> Maps:
        """Copied off the device only when they are asked for."""
        return self.collect_maps()
