"""Loading an engine on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from inference.layered.engine import Engine


def load_engine(model: str, device: str) -> "Engine":
    """For callers that must not import torch until they need it."""
    from inference.layered.engine import Engine

    return Engine(model, device)
