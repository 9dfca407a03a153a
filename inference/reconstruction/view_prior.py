"""What five views of the same people say about what one view hides."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import assets

VIEW_PRIOR_PATH = assets.FOLDER / "view_prior.npz"


class ViewPrior(NamedTuple):
    """What `scripts/measure_view_prior.py` measures."""

    identity_correction: NDArray[np.floating]
    """(61, 60): from a frontal fit's identity, and 1, to what a five-view fit adds."""
    skin_reflectance: NDArray[np.floating]
    """(V, 3): the mean colour at each vertex, relative to the median."""
    hair_probability: NDArray[np.floating]
    """(V,)."""


@functools.cache
def load_view_prior() -> ViewPrior:
    with np.load(VIEW_PRIOR_PATH) as arrays:
        return ViewPrior(**{name: array.astype(np.float64) for name, array in arrays.items()})
