"""Head crops for the parser, stored so that labelling and training need no face models."""

from dataclasses import astuple, dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.face import Face
from inference.core.pose import Pose
from inference.io.files import atomic_write
from inference.segmentation.parser import PADDING_LEVEL

SAMPLE_SIZE = 512
SAMPLE_SUFFIX = ".npz"
_WEBP_QUALITY = 85


@dataclass(frozen=True, eq=False)
class Sample:
    """One photo's head. All coordinates are in crop space, from 0 to 1."""

    name: str
    """The photo's path within the data directory."""
    is_validation: bool
    image: NDArray[np.uint8]
    """(SAMPLE_SIZE, SAMPLE_SIZE, 3), RGB."""
    valid_mask: NDArray[np.bool_]
    """(SAMPLE_SIZE, SAMPLE_SIZE): False beyond the photo's edge."""
    person_mask: NDArray[np.bool_]
    """(SAMPLE_SIZE, SAMPLE_SIZE), from MediaPipe's segmenter. It only positions prompts."""
    face: Face
    hand_joints: NDArray[np.float32]
    """(hand_count, 21, 2)."""
    embedding: NDArray[np.float32]
    """The head's unit SigLIP embedding, for zero-shot attributes."""


def write_sample(path: Path, sample: Sample) -> None:
    face, options = sample.face, [cv2.IMWRITE_WEBP_QUALITY, _WEBP_QUALITY]
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez_compressed(
            file,
            name=sample.name,
            is_validation=sample.is_validation,
            image=cv2.imencode(".webp", sample.image[..., ::-1], options)[1],
            masks=np.packbits([sample.valid_mask, sample.person_mask], axis=-1),
            shape=face.shape.astype(np.float16),
            placement=[*astuple(face.pose), *face.pivot, face.scale],
            hand_joints=sample.hand_joints,
            embedding=sample.embedding.astype(np.float16),
        )


def read_sample(path: Path) -> Sample:
    with np.load(path) as arrays:
        yaw, pitch, roll, x, y, scale = arrays["placement"].tolist()
        valid_mask, person_mask = np.unpackbits(arrays["masks"], axis=-1).astype(bool)
        image = np.asarray(cv2.imdecode(arrays["image"], cv2.IMREAD_COLOR_RGB), np.uint8)
        image[~valid_mask] = PADDING_LEVEL
        return Sample(
            str(arrays["name"]),
            bool(arrays["is_validation"]),
            image,
            valid_mask,
            person_mask & valid_mask,
            Face(arrays["shape"].astype(float), Pose(yaw, pitch, roll), np.array([x, y]), scale),
            arrays["hand_joints"],
            arrays["embedding"].astype(np.float32),
        )


def list_samples(directory: Path) -> list[Path]:
    """File names are digests, so every prefix of the list mixes the data sets."""
    return sorted(directory.glob(f"[!.]*{SAMPLE_SUFFIX}"))
