"""Opening a saved edit: its photo, and the detected face that each of its entries means."""

from pathlib import Path

import numpy as np

from inference.core.arrays import Floats
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.editing.edit_file import read_edit, read_face_entry
from inference.editing.state import FaceEditState
from inference.io.fingerprint import compute_0_6_fingerprint
from inference.pipeline.scene import Scene

# The mean distance, in face heights, up to which saved landmarks mean a detected face. Releases
# read a profile's size and position differently, so it is wider from `_PROFILE_YAW` degrees on.
_MAX_DISTANCE, _MAX_PROFILE_DISTANCE, _PROFILE_YAW = 0.12, 0.2, 55


def open_edit(path: Path) -> tuple[Scene, tuple[FaceEditState, ...]]:
    """The photo, and the work on each of its faces, the unedited ones included."""
    content = read_edit(path)
    try:
        scene = Scene.open(path.parent / content["photo"], needs_face=False)
    except FaceturnError as error:
        raise FaceturnError(f"{path}: its photo did not open: {error}") from error
    digest = content.get("pixels_sha256", scene.fingerprint)
    if digest != scene.fingerprint and digest != compute_0_6_fingerprint(scene.photo.path):
        raise FaceturnError(
            f"{path}: {scene.photo.path.name} has changed since this edit was saved; "
            'remove the file\'s "pixels_sha256" to apply the edit anyway.'
        )

    def find_face(points: Floats, is_placed: bool) -> Face:
        return scene.place(points) if is_placed else _bind_face(path, scene, points)

    states = [read_face_entry(path, entry, find_face) for entry in content["faces"]]
    if len({state.face for state in states}) < len(states):
        raise FaceturnError(f'{path}: two of its "faces" mean the same face.')
    if not states and not scene.faces:
        raise FaceturnError(f"{path}: names no face, and none was found in its photo.")
    return scene, scene.with_the_rest(states)


def _bind_face(path: Path, scene: Scene, points: Floats) -> Face:
    """The detected face that the saved landmarks mean."""

    def measure_distance(face: Face) -> float:
        limit = _MAX_PROFILE_DISTANCE if abs(face.pose.yaw) > _PROFILE_YAW else _MAX_DISTANCE
        return float(np.linalg.norm(face.landmarks - points, axis=1).mean() / (limit * face.scale))

    face = min(scene.faces, key=measure_distance, default=None)
    if face is None or measure_distance(face) > 1:
        x, y = points.mean(0)
        raise FaceturnError(
            f"{path}: no face was found at its landmarks near ({x:.0f}, {y:.0f}) in "
            f"{scene.photo.path.name}, which may have been resized or cropped; "
            'if the points are right, set "placed" to true.'
        )
    return face
