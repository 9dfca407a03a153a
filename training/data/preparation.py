"""Turning a folder of photos into shards, a piece at a time, and never twice."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.detection.finding import find_faces
from inference.detection.profiles import fit_profile
from inference.io.reading import read_photo
from inference.layered.matte import cut_head_crop
from training.data.layouts import Shot, list_shots
from training.data.shards import SHARD_SUFFIX, Record, compress, write_shard
from training.data.sittings import MAX_MESH_YAW

_SHARD_PHOTOS = 100
_MAX_PITCH = 35.0
_MAX_ASKED = (60, 30)
_MIN_FACE_PIXELS = 60


@dataclass(frozen=True)
class PlannedShard:
    path: Path
    shots: tuple[Shot, ...] = ()
    size: int = 0

    def prepare(self) -> None:
        """Write the shard, unless it is there."""
        if self.path.exists():
            return
        records, unusable = [], []
        for _, sitting in groupby(self.shots, key=lambda shot: shot.sitting):
            frontal = None
            for shot in sorted(sitting, key=lambda shot: shot.asked != (0, 0)):
                try:
                    record, face = _prepare(shot, frontal, self.size)
                except FaceturnError as error:
                    unusable.append(str(error))
                    continue
                records.append(record)
                frontal = face if shot.asked == (0, 0) else frontal
        write_shard(self.path, records, unusable)


def plan_shards(data: Path, cache: Path, size: int, multipie_setting: int) -> list[PlannedShard]:
    """The shards for a folder of photos, each a mix of its sets; or the shards that it holds."""
    if ready := sorted(data.glob(f"*{SHARD_SUFFIX}")):
        return [PlannedShard(path) for path in ready]
    # A shard's name comes from its photos' sizes and dates, so a changed photo is prepared anew.
    return [
        PlannedShard(
            cache / f"{_digest([_stamp(shot) for shot in shots])}-{size}{SHARD_SUFFIX}", shots, size
        )
        for shots in _batches(list_shots(data, multipie_setting))
    ]


def _batches(shots: list[Shot]) -> Iterator[tuple[Shot, ...]]:
    batch: list[Shot] = []
    for _, sitting in groupby(sorted(shots, key=lambda s: _digest(s.sitting)), lambda s: s.sitting):
        batch += sitting
        if len(batch) >= _SHARD_PHOTOS:
            yield tuple(batch)
            batch = []
    if batch:
        yield tuple(batch)


def _stamp(shot: Shot) -> tuple[object, ...]:
    status = shot.path.lstat()
    return shot.name, shot.validation, status.st_size, status.st_mtime_ns


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _prepare(shot: Shot, frontal: Face | None, size: int) -> tuple[Record, Face]:
    yaw, pitch = shot.asked or (0, 0)
    is_profile = shot.kind in ("london", "multipie") and abs(yaw) > _MAX_ASKED[0]
    if not is_profile and (abs(yaw) > _MAX_ASKED[0] or abs(pitch) > _MAX_ASKED[1]):
        raise FaceturnError(f"{shot.name}: turned too far for the face mesh.")
    image = read_photo(shot.path).rgb8
    if is_profile:
        face, others = (
            frontal
            and fit_profile(image, frontal, (yaw,) if shot.kind == "london" else (yaw, -yaw)),
            [],
        )
        if face is None:
            raise FaceturnError(
                f"{shot.name}: the sitter's frontal face does not fit this profile."
            )
    else:
        if not (faces := find_faces(image)):
            raise FaceturnError(f"{shot.name}: no face was found.")
        face, *others = faces
        if abs(face.pose.yaw) > MAX_MESH_YAW or abs(face.pose.pitch) > _MAX_PITCH:
            raise FaceturnError(f"{shot.name}: turned too far for the face mesh.")
        if face.scale < _MIN_FACE_PIXELS:
            raise FaceturnError(f"{shot.name}: the face is under {_MIN_FACE_PIXELS} px tall.")
    _, portrait = cut_head_crop(image, face, size, others)
    labels = shot.name, shot.kind, shot.sitting, shot.validation
    return Record(*labels, portrait.face, *compress(portrait)), face
