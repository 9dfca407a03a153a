"""Each benchmark's folder layout, read into its protocol."""

import csv
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from inference.core.errors import FaceturnError
from inference.io.formats import is_photo_file
from training.data.layouts import (
    MULTIPIE,
    MULTIPIE_ANGLES,
    MULTIPIE_LAST_TRAINING_SUBJECT,
    list_shots,
)
from training.evaluation.frontalising import Item
from training.evaluation.protocols import Identification, Pair, Protocol, Similarity, Verification

_NEUTRAL_RECORDING, _FRONTAL_CAMERA, _FRONTAL_LIGHT = "01", "051", "07"


def read_london(root: Path) -> Identification:
    """The gallery is each validation person's neutral front; the probes are their other views."""
    gallery, probes = {}, []
    for shot in list_shots(root):
        if shot.kind == "london" and shot.validation and shot.asked:
            item, person = Item(shot.name, shot.path), shot.path.parent.name
            if shot.path.stem == "neutral_front":
                gallery[person] = item
            else:
                probes.append((person, abs(int(shot.asked[0])), item))
    return Identification(gallery, probes)


def read_multipie(root: Path, setting: int) -> Identification:
    gallery: dict[str, Item] = {}
    probes = []
    # In order of name, a subject's first session comes first.
    for path in sorted(filter(is_photo_file, root.rglob("*")), key=lambda path: path.name):
        if not (named := MULTIPIE.fullmatch(path.stem)):
            continue
        subject, session, recording, camera, light = named.groups()
        tested = int(subject) > MULTIPIE_LAST_TRAINING_SUBJECT[setting] and (
            setting == 2 or session == "01"
        )
        if tested and recording == _NEUTRAL_RECORDING and camera in MULTIPIE_ANGLES:
            item = Item(path.relative_to(root).as_posix(), path)
            if camera != _FRONTAL_CAMERA:
                probes.append((subject, MULTIPIE_ANGLES[camera], item))
            elif light == _FRONTAL_LIGHT:
                gallery.setdefault(subject, item)
    return Identification(gallery, probes)


def read_lfw(root: Path) -> Verification:
    files = {path.stem: path for path in filter(is_photo_file, root.rglob("*"))}

    def item(person: str, number: str) -> Item:
        stem = f"{person}_{int(number):04d}"
        path = files.get(stem, root / person / f"{stem}.jpg")
        return Item(f"{person}/{path.name}", path)

    header, *rows = (line.split() for line in _lines(_find(root, "pairs.txt")))
    pairs = []
    for n, row in enumerate(rows):
        other = row[0] if len(row) == 3 else row[2]
        pairs.append(
            Pair(item(*row[:2]), item(other, row[-1]), len(row) == 3, n // (2 * int(header[1])))
        )
    return Verification({"LFW": pairs})


def read_cfp(root: Path) -> Verification:
    protocol = _find(root, "Pair_list_F.txt").parent
    # Some copies sort the people into further folders, so only a path's last three parts count.
    files = {path.parts[-3:]: path for path in filter(is_photo_file, root.rglob("*"))}
    views = {}
    for view in "FP":
        rows = (line.split() for line in _lines(protocol / f"Pair_list_{view}.txt"))
        parts = {int(number): Path(name).parts[-3:] for number, name in rows}
        views[view] = {
            n: Item("/".join(p), files.get(p, root.joinpath(*p))) for n, p in parts.items()
        }
    lists = defaultdict(list)
    for kind, name in (("FF", "frontal-frontal"), ("FP", "frontal-profile")):
        for path in sorted((protocol / "Split" / kind).glob("*/*.txt")):
            for a, b in (map(int, line.split(",")) for line in _lines(path)):
                lists[name].append(
                    Pair(
                        views["F"][a], views[kind[1]][b], path.stem == "same", int(path.parent.name)
                    )
                )
    return Verification(dict(lists))


def read_ijba(root: Path) -> Similarity:
    splits = []
    for path in sorted(root.rglob("verify_metadata_*.csv")):
        people: dict[str, dict[Item, None]] = defaultdict(dict)
        for row in csv.DictReader(_lines(path)):
            x, y, width, height = (
                float(row[f"FACE_{part}"]) for part in ("X", "Y", "WIDTH", "HEIGHT")
            )
            # One photo may show several subjects, so each has a folder among the outputs.
            name = f"{row['SUBJECT_ID']}/{row['FILE']}"
            people[row["SUBJECT_ID"]][Item(name, root / row["FILE"], (x, y, width, height))] = None
        splits.append({person: list(items) for person, items in people.items()})
    return Similarity(splits)


_READERS: dict[str, Callable[[Path], Protocol]] = {
    "london": read_london,
    "multipie-1": partial(read_multipie, setting=1),
    "multipie-2": partial(read_multipie, setting=2),
    "lfw": read_lfw,
    "cfp": read_cfp,
    "ijba": read_ijba,
}


def read_protocol(name: str, root: Path) -> Protocol:
    if not root.is_dir():
        raise FaceturnError(f"{root}: no such folder.")
    try:
        protocol = _READERS[name](root)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise FaceturnError(f"{root}: its {name} lists cannot be read ({error!r}).") from error
    if not protocol.items or (isinstance(protocol, Identification) and not protocol.gallery):
        raise FaceturnError(f"{root}: holds no test photos in the {name} layout.")
    return protocol


def _find(root: Path, name: str) -> Path:
    for path in sorted(root.rglob(name)):
        return path
    raise FaceturnError(f"{root}: has no {name}.")


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
