"""One pass over a protocol's photos: find the face, frontalise it by each method, embed it."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.core.pose import Pose
from inference.detection.finding import find_faces
from inference.editing.edit import Edit
from inference.io.formats import is_photo_file
from inference.io.photo import Photo
from inference.io.reading import read_photo
from inference.layered.head import Head
from training.evaluation.methods import UNTURNED, Method, Turned, embed
from training.recognisers.base import Recogniser

OUTPUTS = "outputs"
# Where the landmarks of a well-cropped face lie, as shares of the image. Used when none is found.
_USUAL_LANDMARKS = np.array([[0.34, 0.46], [0.66, 0.46], [0.5, 0.64], [0.37, 0.82], [0.63, 0.82]])


@dataclass(frozen=True)
class Item:
    name: str
    """Its path within the data folder, as the protocol spells it."""
    path: Path
    box: tuple[float, float, float, float] | None = None
    """Left, top, width and height of the face that is meant; otherwise the most central one."""


@dataclass
class Described:
    """`yaw` is None where no face was found. Every method then gets the unturned embedding."""

    yaw: float | None
    embeddings: dict[str, Floats]
    gates: dict[str, Floats] = field(default_factory=dict)
    no_face: set[str] = field(default_factory=set)
    """The columns in which no face was found."""


def describe_all(
    items: Sequence[Item], methods: Sequence[Method], recogniser: Recogniser, outputs: Path | None
) -> Generator[float, None, dict[Item, Described]]:
    """`outputs` holds another method's results under the items' names, in any format."""
    others = _match_outputs(items, outputs) if outputs else {}
    for item in items:
        if not item.path.is_file():
            raise FaceturnError(f"{item.path}: the protocol names this photo, but it is not there.")
    described = {}
    for n, item in enumerate(items):
        yield n / len(items)
        described[item] = _describe(item, methods, recogniser, others.get(item))
    return described


def _match_outputs(items: Sequence[Item], folder: Path) -> dict[Item, Path]:
    files = {
        path.relative_to(folder).with_suffix(""): path
        for path in filter(is_photo_file, folder.rglob("*"))
    }
    for item in items:
        if Path(item.name).with_suffix("") not in files:
            raise FaceturnError(f"{folder}: has no output for {item.name}.")
    return {item: files[Path(item.name).with_suffix("")] for item in items}


def _describe(
    item: Item, methods: Sequence[Method], recogniser: Recogniser, output: Path | None
) -> Described:
    photo = read_photo(item.path)
    if item.box:
        x, y, width, height = item.box
        rows, columns = (
            slice(max(0, int(a - b / 2)), max(1, int(a + 1.5 * b)))
            for a, b in ((y, height), (x, width))
        )
        photo = replace(photo, pixels=np.ascontiguousarray(photo.pixels[rows, columns]))
    face, faces, original = _central_face(photo.rgb8)
    turned = {UNTURNED: original}
    no_face = set() if face else {UNTURNED, *(method.name for method in methods)}
    if face and methods:
        head = _with_room(photo, face, faces)
        plate, front = head.plate(), Edit(Pose(roll=face.pose.roll))
        turned |= {method.name: method.turn(head, plate, front) for method in methods}
    if output:
        found, _, turned[OUTPUTS] = _central_face(read_photo(output).rgb8)
        no_face |= set() if found else {OUTPUTS}
    embeddings = dict(zip(turned, embed(recogniser, list(turned.values())), strict=True))
    embeddings = (
        dict.fromkeys((UNTURNED, *(m.name for m in methods)), embeddings[UNTURNED]) | embeddings
    )
    gates = {name: result.gates for name, result in turned.items() if result.gates is not None}
    return Described(face.pose.yaw if face else None, embeddings, gates, no_face)


def _with_room(photo: Photo, face: Face, faces: list[Face]) -> Head:
    """Benchmarks crop a profile so tightly that half of its front would lie outside the photo."""
    room = round(0.6 * face.scale)
    pixels = cv2.copyMakeBorder(photo.pixels, room, room, room, room, cv2.BORDER_REPLICATE)
    face, *faces = (replace(one, pivot=one.pivot + room) for one in (face, *faces))
    return Head.prepare(replace(photo, pixels=pixels), face, faces)


def _central_face(image: Pixels) -> tuple[Face | None, list[Face], Turned]:
    size, faces = np.array(image.shape[1::-1]), find_faces(image)
    face = min(
        faces, key=lambda f: np.linalg.norm(f.landmarks.mean(0) - size / 2) / f.scale, default=None
    )
    return face, faces, Turned(image, face.landmarks if face else _USUAL_LANDMARKS * size)
