"""Which photos a data folder holds, who is in each, and who is kept for validation."""

import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from inference.core.errors import FaceturnError
from inference.io.formats import is_photo_file

_LONDON = re.compile(r"(neutral|smiling)_(front|(left|right)_(3quarter|profile))")
_LONDON_YAW = {"3quarter": 45, "profile": 90}
_LONDON_VALIDATION = frozenset("005 013 022 032 042 066 087 100 112 121 129 138".split())  # noqa: SIM905
_POINTING = re.compile(r"person(\d\d)(\d)\d\d([+-]\d+)([+-]\d+)")
_POINTING_VALIDATION = frozenset({"05", "12"})
_PEOPLE_FOLDER = "people"
# Subject, session, recording, camera and illumination.
MULTIPIE = re.compile(r"(\d{3})_(\d\d)_(\d\d)_(\d{3})_(\d\d)")
# The thirteen cameras at head height, in order round the subject, 15° apart.
_CAMERAS = (
    "110",
    "120",
    "090",
    "080",
    "130",
    "140",
    "051",
    "050",
    "041",
    "190",
    "200",
    "010",
    "240",
)
MULTIPIE_ANGLES = {camera: 15 * abs(n - 6) for n, camera in enumerate(_CAMERAS)}
MULTIPIE_LAST_TRAINING_SUBJECT = {1: 150, 2: 200}
_CELEBA_PARTITION = "list_eval_partition.txt"


@dataclass(frozen=True)
class Shot:
    """One photo of a data set."""

    path: Path
    name: str
    """The path within the data folder."""
    kind: str
    """london, pointing04, multipie, people or portraits."""
    sitting: str
    """Photos of one sitting show one person with one look, so any two make a real pair."""
    validation: bool
    asked: tuple[float, float] | None = None
    """The yaw and pitch asked of the sitter, if the name says. Multi-PIE's yaw has no sign."""


def list_shots(root: Path, multipie_setting: int = 2) -> list[Shot]:
    """Every photo under `root`. Where a set names no validation people, the first of each ten
    portraits or people, in order of name, is one."""
    if not root.is_dir():
        raise FaceturnError(f"{root}: no such folder.")
    paths = sorted(
        filter(is_photo_file, root.rglob("*")), key=lambda path: (path.parent, path.name)
    )
    if not paths:
        raise FaceturnError(f"{root}: holds no photos.")
    shots, people = [], 0
    for folder, files in groupby(paths, key=lambda path: path.parent):
        is_person = folder.resolve().parent.name == _PEOPLE_FOLDER
        partition = _celeba_partition(folder)
        for index, path in enumerate(files):
            rank = people if is_person else index
            held_out = partition.get(path.stem, rank % 10 == 0)
            shots.append(_describe(root, path, held_out, is_person, multipie_setting))
        people += is_person
    return shots


def _celeba_partition(folder: Path) -> dict[str, bool]:
    """By stem: whether CelebA's own split, which keeps people apart, holds a photo out."""
    places = (folder, folder.parent, folder.parent.parent / "Eval")
    for path in (place / _CELEBA_PARTITION for place in places):
        if path.is_file():
            rows = (line.split() for line in path.read_text("utf-8-sig", "replace").splitlines())
            return {Path(row[0]).stem: row[-1] != "0" for row in rows if row}
    return {}


def _describe(
    root: Path, path: Path, held_out: bool, is_person: bool, multipie_setting: int
) -> Shot:
    name = path.relative_to(root).as_posix()
    folder = path.parent.relative_to(root).as_posix()
    if london := _LONDON.fullmatch(path.stem):
        yaw = _LONDON_YAW.get(london[4], 0) * (-1 if london[3] == "left" else 1)
        held_out = path.parent.name in _LONDON_VALIDATION
        return Shot(path, name, "london", f"{folder}/{london[1]}", held_out, (yaw, 0))
    if pointing := _POINTING.fullmatch(path.stem):
        person, series, tilt, pan = pointing.groups()
        held_out = person in _POINTING_VALIDATION
        sitting = f"{folder}/{person}-{series}"
        return Shot(path, name, "pointing04", sitting, held_out, (-int(pan), int(tilt)))
    if multipie := MULTIPIE.fullmatch(path.stem):
        subject, session, recording, camera, light = multipie.groups()
        held_out = int(subject) > MULTIPIE_LAST_TRAINING_SUBJECT[multipie_setting]
        # The two other cameras look down from above, at about 45° to the side.
        asked = (MULTIPIE_ANGLES[camera], 0) if camera in MULTIPIE_ANGLES else (45, -30)
        return Shot(
            path, name, "multipie", f"{subject}-{session}-{recording}-{light}", held_out, asked
        )
    if is_person:
        return Shot(path, name, "people", folder, held_out)
    return Shot(path, name, "portraits", name, held_out)
