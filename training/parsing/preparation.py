"""Cropping the heads of a data directory into samples."""

import hashlib
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from inference.core.framing import make_face_crop, place_in_crop
from inference.detection.finding import Search
from inference.detection.hands import find_hands
from inference.detection.silhouette import person_chance
from inference.io.reading import read_photo
from inference.segmentation.parser import CROP_SIDE
from training.data.layouts import Shot, list_shots
from training.hub import Matcher
from training.parsing.samples import SAMPLE_SIZE, SAMPLE_SUFFIX, Sample, write_sample

# The width of the view that SigLIP embeds, in face heights.
_EMBEDDED_SIDE = 2.0
# The fraction of each kind of photo that is used. The studio sets repeat a few people.
_SAMPLING_RATES = {"london": 0.5, "pointing04": 0.06}


def prepare_samples(data_directory: Path, output_directory: Path) -> Generator[float, None, None]:
    """Write a sample for each photo with a face, unless it exists. Yields the fraction done."""
    shots = {
        digest: shot
        for shot in list_shots(data_directory)
        for digest in [hashlib.sha256(shot.name.encode()).hexdigest()[:16]]
        if int(digest[-4:], 16) / 0x10000 < _SAMPLING_RATES.get(shot.kind, 1)
    }
    matcher = Matcher()
    for index, (digest, shot) in enumerate(sorted(shots.items())):
        yield index / len(shots)
        path = output_directory / f"{digest}{SAMPLE_SUFFIX}"
        if not path.exists() and (sample := _crop_sample(shot, matcher)):
            write_sample(path, sample)


def _crop_sample(shot: Shot, matcher: Matcher) -> Sample | None:
    image = read_photo(shot.path).rgb8
    if not (faces := Search(image).faces):
        return None
    face = faces[0]
    crop = make_face_crop(face, CROP_SIDE)
    person = cv2.resize(person_chance(image, face, crop), (SAMPLE_SIZE, SAMPLE_SIZE))
    hands = [crop.from_photo(joints) for joints in find_hands(image, face)]
    rows, columns = make_face_crop(face, _EMBEDDED_SIDE).bounds(image.shape)
    embedded = cv2.resize(image[rows, columns], (Matcher.SIZE,) * 2, interpolation=cv2.INTER_AREA)
    return Sample(
        shot.name,
        shot.validation,
        crop.cut(image, SAMPLE_SIZE),
        crop.inside(image.shape, SAMPLE_SIZE) > 0,
        person > 0.5,
        place_in_crop(crop, face),
        np.array(hands, np.float32).reshape(-1, 21, 2),
        matcher.picture(embedded).numpy(),
    )
