"""What the worker runs. The engine is imported here, on first use, after the window is up."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from inference.core.arrays import Floats
from inference.core.crop import Crop
from inference.core.face import Face, landmarks_of, mean_face
from inference.core.pose import Pose
from inference.editing.state import FaceEditState, with_the_rest
from inference.networks.maps import BlockAblation, Maps
from widgets.picture import halvings, region_rect, screen_image

if TYPE_CHECKING:
    from inference.exports.subject import Subject
    from inference.layered.engine import Engine
    from inference.pipeline.scene import Scene


@dataclass(frozen=True, eq=False)
class Opened:
    scene: "Scene"
    states: tuple[FaceEditState, ...]
    levels: list[QImage]


@dataclass(frozen=True)
class Request:
    """All that a frame depends on."""

    engine: "Engine"
    scene: "Scene"
    state: FaceEditState
    ablation: BlockAblation
    scale: float
    with_maps: bool


@dataclass(frozen=True, eq=False)
class RenderResult:
    request: Request
    image: QImage
    rect: QRectF
    maps: Maps | None


@dataclass(frozen=True, eq=False)
class HeadFacts:
    good_yaws: tuple[float, float]
    turning_mask: Floats
    crop: Crop


def open_file(path: Path, needs_face: bool = True) -> Opened:
    """A photo, or a saved edit. A photo with no face gets one in its middle, to be corrected."""
    from inference.editing.edit_file import EDIT_SUFFIX
    from inference.pipeline.saved_edits import open_edit
    from inference.pipeline.scene import Scene

    if path.suffix.lower() == EDIT_SUFFIX:
        scene, states = open_edit(path)
    else:
        scene = Scene.open(path, needs_face)
        height, width = scene.photo.pixels.shape[:2]
        states = with_the_rest((), scene.first_faces) or (
            FaceEditState.none_on(scene.place(points_in(QRectF(0, 0, width, height)))),
        )
    # These two leave the interpreter free. The fingerprint is wanted at the first edit.
    with ThreadPoolExecutor(1) as beside:
        levels = beside.submit(
            lambda: halvings(screen_image(scene.photo.rgb8, scene.photo.colour_space.rgb_profile))
        )
        beside.submit(lambda: scene.fingerprint)
        scene.head(states[0])
    return Opened(scene, states, levels.result())


def points_in(rect: QRectF) -> Floats:
    """The five landmarks of a frontal face in the middle of a rectangle."""
    middle = np.array([rect.center().x(), rect.center().y()])
    return middle + 0.4 * min(rect.width(), rect.height()) * landmarks_of(mean_face())[:, :2]


def pose_like(path: Path, face: Face) -> Pose:
    from inference.detection.finding import require_faces
    from inference.editing.requests import Angles
    from inference.io.reading import read_photo

    return Angles.like(require_faces(read_photo(path)).faces[0].pose).edit(face, path).pose


def render(request: Request) -> RenderResult:
    scene = request.scene
    frame = scene.render(request.engine, request.state, request.scale, request.ablation)
    image = screen_image(frame.patch.for_screen(), scene.photo.colour_space.rgb_profile)
    maps = frame.maps if request.with_maps else None
    return RenderResult(request, image, region_rect(frame.patch.plate.region), maps)


def smaller_faces(scene: "Scene") -> Generator[float, None, list[Face]]:
    """What the rest of the search adds."""
    yield from scene.search.go_on()
    return [face for face in scene.faces if face not in scene.first_faces]


def head_facts(scene: "Scene", state: FaceEditState) -> HeadFacts:
    head = scene.head(state)
    return HeadFacts(head.good_yaws, head.turning_mask(), head.crop)


def result_image(subject: "Subject", states: tuple[FaceEditState, ...]) -> QImage:
    from inference.io.photo import convert_depth

    pixels = subject.scene.result(subject.engine, states, subject.ablation)
    return screen_image(
        convert_depth(pixels, np.uint8), subject.scene.photo.colour_space.rgb_profile
    )
