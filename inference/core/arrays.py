"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[Any]
"""Floating-point values. Each use states its shape and space."""

type Pixels = NDArray[Any]
"""An image as unsigned integers, (H, W, C)."""

type Mask = NDArray[np.bool_]
