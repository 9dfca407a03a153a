"""Make `assets/view_prior.npz` from the neutral views of London's training people.

python -m scripts.measure_view_prior LONDON
"""

import sys
from itertools import groupby
from pathlib import Path

import numpy as np
from rich.progress import track

from inference.core.arrays import Pixels
from inference.core.face import Face
from inference.detection.finding import Search
from inference.io.reading import read_photo
from inference.reconstruction.head_model import load_head_model
from inference.reconstruction.observing import observe_photo
from inference.reconstruction.view_prior import VIEW_PRIOR_PATH
from training.data.layouts import Shot, list_shots
from training.head_model.multiview import (
    fit_person,
    learn_prior,
    measure_profile_errors,
)

type Views = list[tuple[Pixels, Face]]


def read_people(shots: list[Shot]) -> list[Views]:
    """Those whose five views all have a face. The frontal view sorts first."""
    people = []
    for _, sitting in groupby(shots, lambda shot: shot.sitting):
        images = [read_photo(shot.path).rgb8 for shot in sitting]
        views = [(image, face) for image in images for face in Search(image).faces[:1]]
        people += [views] * (len(views) == len(images))
    return people


def main(data_directory: Path) -> None:
    shots = [shot for shot in list_shots(data_directory) if shot.sitting.endswith("neutral")]
    training, validation = (
        read_people([shot for shot in shots if shot.validation == flag]) for flag in (False, True)
    )
    model = load_head_model()
    fits = [
        fit_person(model, [observe_photo(*view) for view in views])
        for views in track(training, "Fitting")
    ]
    prior = learn_prior(model, fits)
    np.savez_compressed(
        VIEW_PRIOR_PATH,
        **{name: array.astype(np.float16) for name, array in prior._asdict().items()},
    )
    errors = [
        measure_profile_errors(model, prior, [observe_photo(*view) for view in views])
        for views in validation
    ]
    print(f"Fitted {len(training)} people. Profile error of {len(validation)} others:")
    for name in errors[0]:
        print(f"{name}: {np.mean([person[name] for person in errors]):.4f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
