"""Prepared photos in compact files, from which training runs without photos or face models."""

import json
from dataclasses import astuple, dataclass
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.core.pose import Pose
from inference.io.files import atomic_write
from inference.layered.head import Head
from inference.segmentation.head_crop import HeadCrop

SHARD_SUFFIX = ".shard"


@dataclass(frozen=True, eq=False)
class Record:
    """One prepared photo, still compressed. The first four fields are its `Shot`'s."""

    name: str
    kind: str
    sitting: str
    validation: bool
    face: Face
    image: Pixels
    masks: Pixels

    def portrait(self) -> HeadCrop:
        matte, on_photo = np.split(_decode(self.masks, cv2.IMREAD_GRAYSCALE), 2)
        return HeadCrop(_decode(self.image, cv2.IMREAD_COLOR_RGB), matte, on_photo, self.face)


def compress(portrait: HeadCrop) -> tuple[Pixels, Pixels]:
    """A record's `image` and `masks`."""
    masks = np.vstack([portrait.matte, portrait.on_photo])
    return _encode(portrait.image[..., ::-1], 90), _encode(masks, 80)


def write_shard(path: Path, records: list[Record], unusable: list[str]) -> None:
    """`unusable` holds a sentence for each photo that was left out."""
    arrays: dict[str, Pixels] = {}
    entries = []
    for n, record in enumerate(records):
        face = record.face
        arrays |= {f"{n}.image": record.image, f"{n}.masks": record.masks}
        arrays[f"{n}.shape"] = np.ascontiguousarray(face.shape, np.float16)
        placement = [astuple(face.pose), face.pivot.tolist(), face.scale]
        entries.append([record.name, record.kind, record.sitting, record.validation, *placement])
    with atomic_write(path) as temporary:
        save_file(
            arrays, temporary, {"records": json.dumps(entries), "unusable": json.dumps(unusable)}
        )


def read_shard(path: Path) -> tuple[list[Record], list[str]]:
    try:
        with safe_open(path, "numpy") as shard:
            records = []
            for n, entry in enumerate(json.loads(shard.metadata()["records"])):
                name, kind, sitting, validation, pose, pivot, scale = entry
                shape = shard.get_tensor(f"{n}.shape").astype(np.float64)
                face = Face(shape, Pose(*pose), np.array(pivot), scale)
                images = shard.get_tensor(f"{n}.image"), shard.get_tensor(f"{n}.masks")
                records.append(Record(name, kind, sitting, validation, face, *images))
            return records, json.loads(shard.metadata()["unusable"])
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise FaceturnError(
            f"{path}: not a readable shard; delete it and prepare again."
        ) from error


def frontal_head(path: Path) -> Head:
    """The most frontal head in a shard, for the benchmark on a host without the face models."""
    records, _ = read_shard(path)
    if not records:
        raise FaceturnError(f"{path}: holds no photos.")
    return Head.of_portrait(min(records, key=lambda record: abs(record.face.pose.yaw)).portrait())


def _encode(pixels: Pixels, quality: int) -> Pixels:
    return cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, quality])[1].ravel()


def _decode(data: Pixels, mode: int) -> Pixels:
    return np.asarray(cv2.imdecode(data, mode))
