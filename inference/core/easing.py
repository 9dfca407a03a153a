"""The one easing curve."""

from typing import Any

import numba
import numpy as np

from inference.core.arrays import Floats
from inference.core.kernels.caching import cached

_ZERO, _ONE, _THREE = np.float32(0), np.float32(1), np.float32(3)


def smoothstep(values: Floats | float, start: float, end: float) -> Any:
    """0 at `start`, 1 at `end`, and level at both. `start` may be the larger.

    A number gives a number, and an array one of float32.
    """
    if not isinstance(values, np.ndarray):
        return float(_eased(np.float32((values - start) / (end - start))))
    result = np.array(values, np.float32, order="C")
    _ease_all(result.reshape(-1), np.float32(start), np.float32(1 / (end - start)))
    return result


def _eased(share: Any) -> Any:
    t = min(max(share, _ZERO), _ONE)
    return t * t * (_THREE - t - t)


eased = numba.njit(inline="always")(_eased)
"""For kernels: the curve from 0 to 1."""


@cached(fastmath=True)
def _ease_all(values: Floats, start: float, gain: float) -> None:
    for n in range(len(values)):
        values[n] = eased((values[n] - start) * gain)
