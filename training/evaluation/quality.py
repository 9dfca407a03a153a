"""Our own figures for the picture, on the validation people."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.detection.finding import find_faces
from inference.editing.edit import Edit, drag, target_landmarks
from inference.io.reading import read_photo
from inference.layered.head import Head
from training.data.layouts import Shot, list_shots
from training.evaluation.judges import Groups, SideOfHead
from training.evaluation.methods import UNTURNED, Method, Turned, embed
from training.evaluation.metrics import mean_of, percent_of
from training.evaluation.report import Report
from training.recognisers.base import Recogniser

_MAX_PORTRAIT_YAW = 15
_SMILE = 0.04  # Face heights.
_PATCH = 0.08


@dataclass(frozen=True, eq=False)
class _Sitter:
    shot: Shot
    head: Head
    embedding: Floats
    groups: dict[str, str]


class Quality:
    """Every result is detected afresh, so its figures do not trust the edit's own landmarks."""

    def __init__(
        self,
        methods: Sequence[Method],
        recogniser: Recogniser,
        report: Report,
        side: SideOfHead | None = None,
        groups: Groups | None = None,
    ) -> None:
        self._side, self._groups = side, groups
        self._methods, self._recogniser, self._report = methods, recogniser, report
        self._values: dict[tuple[str, str], list[float]] = defaultdict(list)
        report.failures |= dict.fromkeys([UNTURNED, *(method.name for method in methods)], 0)

    def run(self, root: Path, portraits: int) -> Generator[float, None, None]:
        """On London's validation people, and on up to `portraits` others that face the front."""
        shots = [shot for shot in list_shots(root) if shot.validation]
        london = [s for s in shots if s.kind == "london" and s.asked and abs(s.asked[0]) <= 45]
        singles = [shot for shot in shots if shot.kind == "portraits"]
        singles = singles[:: max(1, -(-len(singles) // max(portraits, 1)))][:portraits]
        if not london and not singles:
            raise FaceturnError(f"{root}: holds no validation portraits.")
        sitters = list(self._sitters(london))
        fronts = {s.shot.sitting: s for s in sitters if s.shot.asked == (0, 0)}
        gallery = {
            s.shot.path.parent: s for s in fronts.values() if s.shot.path.stem == "neutral_front"
        }
        sides = [s for s in sitters if s.shot.asked != (0, 0) and s.shot.sitting in fronts]
        for n, side in enumerate(sides):
            yield n / (len(sides) + len(singles))
            self._real_pair(fronts[side.shot.sitting], side, gallery)
        for n, sitter in enumerate(self._sitters(singles)):
            yield (len(sides) + n) / (len(sides) + len(singles))
            if abs(sitter.head.face.pose.yaw) <= _MAX_PORTRAIT_YAW:
                self._portrait(sitter)
        for figure, column in sorted(
            self._values, key=lambda key: key[0] * key[0].startswith("±30°")
        ):
            values = self._values[figure, column]
            estimate = percent_of(np.array(values) > 0) if "rank-1" in figure else mean_of(values)
            self._report.add(column, {figure: estimate})

    def _sitters(self, shots: Sequence[Shot]) -> Iterator[_Sitter]:
        for shot in shots:
            photo = read_photo(shot.path)
            if faces := find_faces(photo.rgb8):
                embedding = embed(self._recogniser, [Turned(photo.rgb8, faces[0].landmarks)])[0]
                labelled = self._groups if shot.kind == "portraits" else None
                groups = labelled.label(photo.rgb8, faces[0]) if labelled else {}
                yield _Sitter(shot, Head.prepare(photo, faces[0], faces), embedding, groups)
            else:
                self._report.failures[UNTURNED] += 1

    def _real_pair(self, front: _Sitter, side: _Sitter, gallery: dict[Path, _Sitter]) -> None:
        assert side.shot.asked
        people, known = list(gallery), np.array([sitter.embedding for sitter in gallery.values()])
        real_side = self._side and self._side.describe(side.head.photo.rgb8, side.head.face)
        for task, source, target, yaw in (
            ("front to ±45°", front, side, side.shot.asked[0]),
            ("±45° to front", side, front, 0),
        ):
            self._note(
                task,
                source,
                UNTURNED,
                {"cosine to the real view": source.embedding @ target.embedding},
            )
            for column, turned, face in self._turns(source, _at_yaw(source, yaw)):
                embedding = embed(self._recogniser, [turned])[0]
                hit = (
                    bool(people)
                    and people[int(np.argmax(known @ embedding))] == source.shot.path.parent
                )
                values = {
                    "cosine to the real view": embedding @ target.embedding,
                    "rank-1 (%)": float(hit),
                }
                if self._side and face and yaw:
                    values["side of the head"] = self._side.describe(turned.image, face) @ real_side
                self._note(task, source, column, values | _yaw_figures(face, yaw))

    def _portrait(self, sitter: _Sitter) -> None:
        own, photo = sitter.head.face, sitter.head.photo.rgb8
        for yaw in (-30, 30):
            for column, turned, face in self._turns(sitter, _at_yaw(sitter, yaw)):
                likeness = {
                    "cosine to the source": embed(self._recogniser, [turned])[0] @ sitter.embedding
                }
                figures = likeness | _yaw_figures(face, yaw)
                self._note("portraits at ±30°", sitter, column, figures)
                for trait, group in sitter.groups.items():
                    for name in figures.keys() - {"yaw read (°)"}:
                        self._values[f"±30°, {trait} {group}: {name}", column].append(figures[name])

        smile = Edit(own.pose)
        for corner in (3, 4):
            smile = drag(own, smile, corner, own.landmarks[corner] - [0, _SMILE * own.scale])
        for column, turned, face in self._turns(sitter, smile):
            if face and turned.image.shape == photo.shape:
                risen = (own.landmarks - face.landmarks)[3:, 1].mean() / (_SMILE * own.scale)
                miss = np.linalg.norm(
                    (face.landmarks - target_landmarks(own, smile))[3:], axis=1
                ).mean()
                values = {
                    "share of the pull read back": risen,
                    "miss (% of face height)": 100 * miss / own.scale,
                }
                self._note("smile", sitter, column, values)
        for column, turned, _ in self._turns(sitter, _at_yaw(sitter, own.pose.yaw + 1)):
            if turned.image.shape == photo.shape:
                damage = worst_patch(photo, turned.image, round(_PATCH * own.scale))
                self._note("1° turn", sitter, column, {"worst patch (levels of 255)": damage})

    def _turns(self, sitter: _Sitter, edit: Edit) -> Iterator[tuple[str, Turned, Face | None]]:
        plate = sitter.head.plate()
        for method in self._methods:
            turned = method.turn(sitter.head, plate, edit)
            middle = turned.landmarks.mean(0)
            face = min(
                find_faces(turned.image),
                key=lambda f: np.abs(f.landmarks.mean(0) - middle).sum(),
                default=None,
            )
            self._report.failures[method.name] += face is None
            yield method.name, turned._replace(landmarks=face.landmarks) if face else turned, face

    def _note(self, task: str, sitter: _Sitter, column: str, values: dict[str, Any]) -> None:
        values = {name: float(value) for name, value in values.items()}
        self._report.rows.append(
            {"image": sitter.shot.name, "method": column, "task": task, **values, **sitter.groups}
        )
        for name, value in values.items():
            self._values[f"{task}: {name}", column].append(value)


def _at_yaw(sitter: _Sitter, yaw: float) -> Edit:
    return Edit(replace(sitter.head.face.pose, yaw=float(yaw)))


def _yaw_figures(face: Face | None, asked: float) -> dict[str, float]:
    return (
        {"yaw error (°)": abs(face.pose.yaw - asked), "yaw read (°)": abs(face.pose.yaw)}
        if face
        else {}
    )


def worst_patch(before: Pixels, after: Pixels, side: int) -> float:
    """The largest mean difference in any square patch, once optical flow has undone the motion."""
    first, second = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (before, after))
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    matcher.setFinestScale(0)
    flow = matcher.calc(first, second, np.zeros((*first.shape, 2), np.float32))
    where = flow + np.indices(first.shape, np.float32)[::-1].transpose(1, 2, 0)
    back = cv2.remap(after, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return float(cv2.blur(cv2.absdiff(before, back).mean(-1), (side, side)).max())
