"""Saved edits: a small JSON file that names its photo and says what was done to each face."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from inference.core.arrays import Floats
from inference.core.errors import FaceturnError
from inference.core.face import NOSE, Face
from inference.core.pose import MAX_PITCH, MAX_ROLL_CHANGE, Pose
from inference.editing.edit import MAX_DISPLACEMENT, Edit
from inference.editing.requests import Angles
from inference.editing.state import FaceEditState
from inference.editing.strokes import Brush, Stroke
from inference.io.files import atomic_write
from inference.io.json_files import (
    MAX_JSON_MEGABYTES,
    check_keys,
    get_flag,
    read_json,
    read_numbers,
)

FORMAT, VERSION = "faceturn edit", 1
EDIT_SUFFIX = ".json"
_KEYS = "format", "version", "photo", "pixels_sha256", "faces"
_FACE_KEYS = "landmarks", "placed", "yaw", "pitch", "roll", "displacements", "keeps_gaze", "strokes"
_STROKE_KEYS = "brush", "radius", "points"
# Degrees by which releases may disagree about a face's own pitch and roll, which bound an edit's.
_POSE_TOLERANCE = 20


def write_edit(
    path: Path,
    photo: Path,
    pixels_sha256: str,
    states: Sequence[FaceEditState],
    portable: bool = True,
) -> None:
    """With `portable`, the photo's path is relative, so the two files can move together."""
    location = photo.resolve()
    if portable and location.drive == path.resolve().drive:
        location = Path(os.path.relpath(location, path.resolve().parent))
    content = {
        "format": FORMAT,
        "version": VERSION,
        "photo": location.as_posix(),
        "pixels_sha256": pixels_sha256,
        "faces": [_entry(state) for state in states if state.is_worth_keeping],
    }
    text = json.dumps(content)
    if len(text) > MAX_JSON_MEGABYTES << 20:
        raise FaceturnError(
            f"{path}: these strokes need more than {MAX_JSON_MEGABYTES} MB; undo some."
        )
    with atomic_write(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def _entry(state: FaceEditState) -> dict[str, Any]:
    return {
        "landmarks": state.face.landmarks.tolist(),
        "placed": state.face.placed,
        # A face that was only brushed or placed must come back unturned, exactly.
        **(asdict(state.edit.pose) if state.edit.pose != state.face.pose else {}),
        "displacements": state.edit.displacements,
        "keeps_gaze": state.edit.keeps_gaze,
        "strokes": [asdict(stroke) for stroke in state.strokes],
    }


def photo_of_edit(path: Path) -> Path:
    """The photo that an edit file names; the file itself if it is too damaged to say."""
    try:
        return path.parent / read_json(path)["photo"]
    except (FaceturnError, LookupError, TypeError):
        return path


def read_edit(path: Path) -> dict[str, Any]:
    """Its content. Each of its `faces` is still to be checked, by `read_face_entry`."""
    content = read_json(path)
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise FaceturnError(f"{path}: is not a faceturn edit file.")
    if read_numbers(path, content, "version", (), "a number") > VERSION:
        raise FaceturnError(f"{path}: was saved by a newer faceturn; upgrade to open it.")
    check_keys(path, content, _KEYS)
    entries = content.get("faces")
    if not isinstance(content.get("photo"), str) or not isinstance(entries, list):
        raise FaceturnError(f'{path}: needs a "photo" path and a list of "faces".')
    return content


def _read_pose(path: Path, entry: Any, face: Face) -> Pose:
    angles = {
        name: float(read_numbers(path, entry, name, (), "degrees"))
        for name in ("yaw", "pitch", "roll")
        if name in entry
    }
    # The window lets a pitch stay beyond the limit if the photo's own is.
    pitch, roll = angles.get("pitch", np.inf), angles.get("roll", np.inf)
    exempt = {}
    if MAX_PITCH < abs(pitch) <= abs(face.pose.pitch) + _POSE_TOLERANCE:
        exempt["pitch"] = angles.pop("pitch")
    if 0 < abs(roll - face.pose.roll) - MAX_ROLL_CHANGE <= _POSE_TOLERANCE:
        exempt["roll"] = angles.pop("roll")
    request = Angles(angles.get("yaw"), angles.get("pitch"), angles.get("roll"))
    return replace(request.edit(face, path).pose, **exempt)


def read_face_entry(
    path: Path, entry: Any, find_face: Callable[[Floats, bool], Face]
) -> FaceEditState:
    """`find_face` takes the saved landmarks, and whether the user placed them."""
    check_keys(path, entry, _FACE_KEYS)
    points = read_numbers(path, entry, "landmarks", (5, 2), "five [x, y] points")
    face = find_face(points, get_flag(path, entry, "placed"))
    edit = Edit(_read_pose(path, entry, face))
    if "displacements" in entry:
        steps = read_numbers(path, entry, "displacements", (5, 3), "five [x, y, z] steps")
        if np.linalg.norm(steps, axis=1).max() > MAX_DISPLACEMENT + 1e-6 or steps[NOSE].any():
            raise FaceturnError(
                f"{path}: a displacement is {MAX_DISPLACEMENT} long at most, and the nose has none."
            )
        edit = replace(edit, displacements=tuple(map(tuple, steps.tolist())))
    edit = replace(edit, keeps_gaze=get_flag(path, entry, "keeps_gaze"))
    if not isinstance(strokes := entry.get("strokes", []), list):
        raise FaceturnError(f'{path}: "strokes" must be a list.')
    return FaceEditState(face, edit, tuple(_stroke(path, stroke) for stroke in strokes))


def _stroke(path: Path, entry: Any) -> Stroke:
    check_keys(path, entry, _STROKE_KEYS)
    points = read_numbers(path, entry, "points", (-1, 2), "a list of [x, y] points")
    radius = float(read_numbers(path, entry, "radius", (), "a number of pixels"))
    if entry.get("brush") not in list(Brush) or radius <= 0:
        raise FaceturnError(
            f'{path}: a stroke needs a "radius" above 0 and a "brush" of {", ".join(Brush)}.'
        )
    return Stroke(Brush(entry["brush"]), radius, tuple(map(tuple, points.tolist())))
