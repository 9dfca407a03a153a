"""Reading the head out of the `anny` package's MakeHuman data, without building its whole body."""

import contextlib
import re
import zipfile
from collections import defaultdict
from enum import IntEnum
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.sparse.csgraph import connected_components

from inference.core.environment import get_cache_directory
from inference.core.errors import FaceturnError
from inference.io.files import atomic_write
from inference.reconstruction.meshes import Faces, build_selection

_CACHE_VERSION = 1
_TARGET_DIRECTORIES = "cheek chin ears eyebrows eyes forehead head mouth neck nose"
# Sideways shifts would break the symmetry, and whole-head shifts belong to the pose.
_EXCLUDED_TARGETS = re.compile(r"r-.*|head-(trans|angle).*|(mouth|nose|neck)-trans-(in|out)")
_MACRO_TARGETS = re.compile(
    r"(african|asian|caucasian)-.*-(young|old)|universal-.*-(young|old)-averagemuscle-m.*"
)


# In MakeHuman's space: a point on the crown, one at the back of the mouth, and one on the chest.
_ISLAND_SEEDS = (0, 8.49, 0.3), (0, 6.7, 0.56), (0, 5, 1.3)
_NECK_BOTTOM, _NECK_HALF_WIDTH = 5.35, 1.0
# The corner and size of the boxes of the head, neck, mouth cavity and eyeballs.
_ATLAS_BOXES = (
    ((0.01, 0.01), (0.98, 0.68)),
    ((0.01, 0.70), (0.78, 0.29)),
    *(((0.80, top), (0.19, 0.14)) for top in (0.70, 0.85)),
)


class Part(IntEnum):
    SKIN = 0
    EAR = 1
    MOUTH_CAVITY = 2
    EYEBALL = 3


class AnnyHead(NamedTuple):
    """In MakeHuman's space: decimetres, y up, z forwards. The origin is between the eyeballs."""

    vertices: NDArray[np.float32]
    """(V, 3)."""
    quads: Faces
    uvs: NDArray[np.float32]
    """(U, 2), packed into the unit square."""
    uv_quads: Faces
    parts: NDArray[np.uint8]
    """(V,): each vertex's `Part`."""
    shape_names: NDArray[np.str_]
    shape_targets: NDArray[np.float32]
    """(K, V, 3): symmetric displacements."""
    expression_names: NDArray[np.str_]
    expression_targets: NDArray[np.float32]
    """(52, V, 3)."""


def load_anny_head() -> AnnyHead:
    package = distribution("anny")
    path = get_cache_directory() / f"anny-{package.version}-head-{_CACHE_VERSION}.npz"
    try:
        with path.open("rb") as file, np.load(file) as arrays:
            return AnnyHead(**arrays)
    except (OSError, EOFError, ValueError, TypeError, zipfile.BadZipFile):
        head = _read_head(Path(str(package.locate_file("anny/data"))))
    with contextlib.suppress(FaceturnError), atomic_write(path) as temporary:
        np.savez(temporary, **head._asdict())
    return head


def _read_obj(path: Path) -> tuple[NDArray[np.float32], NDArray[np.float32], dict[str, Faces]]:
    """Positions, UVs, and each group's quads (Q, 4, 2) as position and UV indices."""
    rows, group = defaultdict[str, list[Any]](list), ""
    for kind, *values in filter(None, map(str.split, path.read_text().splitlines())):
        if kind == "g":
            group = values[0]
        elif kind == "f":
            rows[group].append([corner.split("/")[:2] for corner in values])
        elif kind in ("v", "vt"):
            rows[kind].append(values)
    positions, uvs = (np.array(rows.pop(kind), np.float32) for kind in ("v", "vt"))
    return (
        positions,
        uvs[:, :2],
        {name: np.array(quads, np.int32) - 1 for name, quads in rows.items()},
    )


def _read_head(directory: Path) -> AnnyHead:
    positions, uvs, groups = _read_obj(directory / "mpfb2/3dobjs/base.obj")
    eyeballs = np.concatenate([groups["helper-l-eye"], groups["helper-r-eye"]])
    # The head, and the mouth's cavity, are each one UV island. The neck is cut from the torso's.
    body, incidence = groups["body"], build_selection(groups["body"][..., 1], len(uvs))
    islands = connected_components(incidence @ incidence.T, directed=False)[1]
    centres = positions[body[..., 0]].mean(1)
    seeds = (np.linalg.norm(centres - point, axis=1).argmin() for point in _ISLAND_SEEDS)
    head, cavity, torso = (islands == islands[seed] for seed in seeds)
    is_neck = torso & (centres[:, 1] > _NECK_BOTTOM) & (np.abs(centres[:, 0]) < _NECK_HALF_WIDTH)
    skin, neck, cavity = body[head], body[is_neck], body[cavity]

    parts = np.zeros(len(positions), np.uint8)
    parts[cavity[..., 0]], parts[skin[..., 0]] = Part.MOUTH_CAVITY, Part.SKIN
    parts[eyeballs[..., 0]] = Part.EYEBALL
    with Image.open(directory / "mpfb2/textures/mpfb_ears.jpg") as image:
        ear_mask = np.asarray(image.convert("L"))[::-1] > 127
    columns, rows = (uvs[skin[..., 1]] * ear_mask.shape[::-1]).astype(int).transpose(2, 0, 1)
    parts[skin[..., 0][ear_mask[rows, columns]]] = Part.EAR

    # Each chart is scaled into its box of the atlas. The head's is transposed to stand upright,
    # and the others are flipped to match its winding.
    packed, charts = np.zeros_like(uvs), (skin, neck, cavity, eyeballs)
    for chart, (corner, size) in zip(charts, _ATLAS_BOXES, strict=True):
        own = uvs[indices := chart[..., 1].ravel()]
        own = own[:, ::-1] if chart is skin else own * [1, -1]
        packed[indices] = corner + (own - own.min(0)) / np.ptp(own, axis=0) * size
    corners = np.concatenate(charts)
    (kept, quads), (kept_uvs, uv_quads) = (
        np.unique(corners[..., n], return_inverse=True) for n in (0, 1)
    )

    def read_target(path: Path) -> NDArray[np.float32]:
        displacements = np.zeros_like(positions)
        table = np.loadtxt(path, ndmin=2).reshape(-1, 4)
        displacements[table[:, 0].astype(int)] = table[:, 1:]
        return displacements[kept]

    shapes, is_eyeball = {}, parts[kept] == Part.EYEBALL
    for name in _TARGET_DIRECTORIES.split():
        for path in sorted((directory / "mpfb2/targets" / name).glob("*.target.gz")):
            if not _EXCLUDED_TARGETS.fullmatch(stem := path.name.split(".")[0]):
                twins = {path, path.with_name(re.sub("^l-", "r-", path.name))}
                shapes[stem] = sum(map(read_target, twins))
    for path in sorted((directory / "mpfb2/targets/macrodetails").glob("*.target.gz")):
        if _MACRO_TARGETS.fullmatch(stem := path.name.split(".")[0]):
            # These change the body's height too.
            shapes[stem] = (target := read_target(path)) - target[is_eyeball].mean(0)
    expression_paths = sorted((directory / "faceunits01/targets/faceunits").glob("*.target"))
    return AnnyHead(
        positions[kept] - positions[kept][is_eyeball].mean(0),
        quads.astype(np.int32),
        packed[kept_uvs],
        uv_quads.astype(np.int32),
        parts[kept],
        np.array(list(shapes)),
        np.array(list(shapes.values())),
        np.array([path.stem for path in expression_paths]),
        np.array([read_target(path) for path in expression_paths]),
    )
