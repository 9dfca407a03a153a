"""Make `assets/head_prior.npz` from GNM Head 3.0's statistics.

python -m scripts.measure_head_prior gnm_head_v3.npz
"""

import sys
from pathlib import Path

import numpy as np

from inference.reconstruction.anny_data import load_anny_head
from inference.reconstruction.head_model import PRIOR_PATH
from training.head_model.shape_prior import measure_prior

if __name__ == "__main__":
    prior, figures = measure_prior(load_anny_head(), Path(sys.argv[1]))
    np.savez_compressed(PRIOR_PATH, **prior._asdict())
    for name, value in figures.items():
        print(f"{name}: {value:.3f}")
