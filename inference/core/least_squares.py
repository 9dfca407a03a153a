"""SciPy's least squares, loaded on first use, and safe beside a thread that imports torch."""

from importlib import import_module
from typing import Any


def least_squares(*arguments: Any, **options: Any) -> Any:
    from scipy import optimize

    # SciPy asks whether its arrays are tensors, which fails while torch is only half imported.
    import_module("torch")
    return optimize.least_squares(*arguments, **options)
