"""One request applied to many photos, of which any may fail."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from app.commands.options import check_new
from app.output_names import list_outputs, plan_destinations
from inference.core.arrays import Floats
from inference.core.errors import FaceturnError
from inference.detection.finding import require_faces
from inference.editing.edit_file import EDIT_SUFFIX, photo_of_edit
from inference.editing.requests import Angles, TargetPoints
from inference.editing.state import FaceEditState, changes_photo
from inference.io.files import Transaction
from inference.io.json_files import read_landmarks
from inference.io.reading import read_photo
from inference.io.saving import check_destination, stage_photo
from inference.pipeline.saved_edits import open_edit
from inference.pipeline.scene import WHOLE_PHOTO, Scene

if TYPE_CHECKING:
    from inference.layered.engine import Engine

Request = Angles | TargetPoints


class _ModelError(FaceturnError):
    """It would be the same for every photo, so it ends the batch."""


def choose_request(angles: Angles, landmarks: Path | None, like: Path | None) -> Request:
    if sum([angles != Angles(), landmarks is not None, like is not None]) > 1:
        raise FaceturnError(
            f"{landmarks or like}: give only one of angles, --landmarks and --like."
        )
    if landmarks:
        return TargetPoints(landmarks, read_landmarks(landmarks))
    return Angles.like(require_faces(read_photo(like)).faces[0].pose) if like else angles


@dataclass(frozen=True)
class Batch:
    request: Request
    load_engine: Callable[[], "Engine"]
    quality: int
    source_points: Floats | None = None
    face: int = 0
    crop: bool = False
    layers: bool = False
    overwrite: bool = False
    keeps_gaze: bool = False

    @cached_property
    def _engine(self) -> "Engine":
        """Loaded late, so that bad input is refused before torch's slow import."""
        try:
            return self.load_engine()
        except FaceturnError as error:
            raise _ModelError(str(error)) from error

    def run(
        self,
        sources: Sequence[Path],
        output: str,
        also_read: Sequence[Path],
        report: Callable[[FaceturnError], None],
        on_saved: Callable[[Path, Sequence[Path]], None] = lambda photo, outputs: None,
    ) -> Generator[float, None, int]:
        """Returns how many failed. No file that it reads, nor `also_read`, is ever overwritten."""
        photos = [photo_of_edit(source) if _is_edit(source) else source for source in sources]
        failures, destinations = 0, plan_destinations(photos, output, self.layers)
        with ThreadPoolExecutor(1) as reader:
            opening = (reader.submit(self._open, source) for source in sources)
            following = None
            for n, destination in enumerate(destinations):
                yield n / len(sources)
                current, following = following or next(opening), None
                try:
                    scene, states = current.result()
                    # The next photo is read and searched while this one is turned. That waits for
                    # a first success, because loading the detector silences standard error.
                    following = next(opening, None)
                    outputs = list_outputs(destination, self.layers)
                    self._turn(scene, states, outputs, [*photos, *also_read])
                    on_saved(photos[n], outputs)
                except _ModelError:
                    raise
                except FaceturnError as error:
                    report(error)
                    failures += 1
        return failures

    def _turn(
        self,
        scene: Scene,
        states: Sequence[FaceEditState],
        outputs: Sequence[Path],
        protected: Sequence[Path],
    ) -> None:
        for path in outputs:
            check_destination(path, protected)
            check_new(path, self.overwrite)
        region = scene.get_head_region(states[0]) if self.crop else WHOLE_PHOTO
        with Transaction() as transaction:
            result = scene.render_photo(self._engine, states, region=region)
            stage_photo(transaction, result, outputs[0], changes_photo(states), self.quality)
            if self.layers:
                from inference.exports.layers import stage_layers
                from inference.exports.subject import Subject

                subject = Subject(self._engine, scene, states[0])
                for _ in stage_layers(transaction, subject, outputs[0], states, region):
                    pass

    def _open(self, source: Path) -> tuple[Scene, Sequence[FaceEditState]]:
        if _is_edit(source):
            placed = self.source_points is not None or self.face
            if self.request != Angles() or placed or self.keeps_gaze:
                raise FaceturnError(
                    f"{source}: a saved edit has its own faces and angles; leave those options out."
                )
            return open_edit(source)
        scene = Scene.open(source, needs_face=self.source_points is None)
        face = (
            scene.face(self.face) if self.source_points is None else scene.place(self.source_points)
        )
        return scene, [
            FaceEditState(face, self.request.edit(face, source)).keeping_gaze(self.keeps_gaze)
        ]


def _is_edit(path: Path) -> bool:
    return path.suffix.lower() == EDIT_SUFFIX
