"""Make `assets/mean_ear.npy` from the three-quarter views of London's training people.

python scripts/measure_ears.py DATA
"""

import contextlib
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

import assets
from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.detection.finding import require_faces
from inference.io.reading import read_photo
from inference.layered.geometry.ear import EAR_SHAPE, ear_matrix
from training.data.layouts import Shot, list_shots
from training.guided.examples import onto_target

_ROUNDS = (60, 50, 40, 30, 20, 16)
"""How many of the most typical ears each round keeps."""
_BACKWARDS = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP


def ears_of(shots: list[Shot]) -> Iterator[Floats]:
    """Each ear where the sitter's frontal mesh expects it, as brightness over its own."""
    for _, sitting in groupby(sorted(shots, key=lambda s: s.sitting), lambda s: s.sitting):
        photos = {shot.path.stem: read_photo(shot.path) for shot in sitting}
        front = require_faces(photos.pop("neutral_front")).faces[0]
        for photo in photos.values():
            view = require_faces(photo).faces[0]
            placed = np.vstack(
                [ear_matrix(front, view.pose, -int(np.sign(view.pose.yaw))), [0, 0, 1]]
            )
            matrix = onto_target(front, view) @ placed
            ear = cv2.warpAffine(
                convert_to_float32(photo.rgb8[..., 1]), matrix, EAR_SHAPE[::-1], flags=_BACKWARDS
            )
            yield ear / float(np.percentile(ear[28:100, 36:80], 70))


def aligned(ear: Floats, model: Floats) -> Floats:
    """Moved as a whole, then fold by fold."""
    grey = model.clip(0, 1.2)
    matrix: Floats = np.eye(2, 3, dtype=np.float32)
    with contextlib.suppress(cv2.error):
        matrix = cv2.findTransformECC(blur(grey, 2), blur(ear.clip(0, 1.2), 2), matrix)[1]
    ear = cv2.warpAffine(ear, matrix, EAR_SHAPE[::-1], None, _BACKWARDS, cv2.BORDER_REPLICATE)
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setFinestScale(0)
    start = np.zeros((*EAR_SHAPE, 2), np.float32)
    flow = matcher.calc(convert_to_uint8(grey / 1.2), convert_to_uint8(ear / 1.2), start)
    where = blur(flow, 3) + np.indices(EAR_SHAPE, np.float32)[::-1].transpose(1, 2, 0)
    return cv2.remap(ear, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def mean_ear(ears: Floats) -> Floats:
    """Of the most typical ears. It is opaque where most are lit, within an oval, off the cheek."""
    model = ears.mean(0)
    for kept in _ROUNDS:
        moved = np.array([aligned(ear, model) for ear in ears])
        typical = moved[np.argsort([np.abs(ear - model).mean() for ear in moved])[:kept]]
        model = typical.mean(0)
    lit = blur(np.percentile(moved, 25, axis=0).astype(np.float32), 1.5)
    oval = cv2.ellipse(np.zeros(EAR_SHAPE, np.uint8), (48, 62), (30, 46), 22, 0, 360, 1, -1)
    outline = cv2.morphologyEx((lit > 0.5) * oval, cv2.MORPH_CLOSE, np.ones((13, 13)))
    off_cheek = smoothstep(np.arange(EAR_SHAPE[1]), 20, 34)
    off_cheek = off_cheek * smoothstep(np.arange(EAR_SHAPE[0])[:, None], 104, 99)
    # Averaging has worn the folds down.
    return np.dstack(
        [model + 0.5 * (model - blur(model, 3)), blur(outline.astype(np.float32), 1.4) * off_cheek]
    )


if __name__ == "__main__":
    london = [
        shot
        for shot in list_shots(Path(sys.argv[1]))
        if not shot.validation and shot.path.match("neutral_*") and "profile" not in shot.path.stem
    ]
    ear = mean_ear(np.array([*ears_of(london)]))
    np.save(assets.FOLDER / "mean_ear.npy", ear.astype(np.float16))
