"""All that the user has done to one face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from inference.core.face import Face
from inference.core.pose import MAX_PITCH, Pose
from inference.editing.edit import Edit
from inference.editing.strokes import Stroke


@dataclass(frozen=True)
class FaceEditState:
    face: Face
    edit: Edit
    strokes: tuple[Stroke, ...] = ()

    @staticmethod
    def none_on(face: Face) -> "FaceEditState":
        return FaceEditState(face, Edit(face.pose))

    @property
    def changes_photo(self) -> bool:
        return replace(self.edit, keeps_gaze=False) != Edit(self.face.pose)

    @property
    def is_worth_keeping(self) -> bool:
        return self.changes_photo or bool(self.strokes) or self.face.placed

    def moved_to(self, face: Face) -> "FaceEditState":
        """The same work on a corrected reading of the face. An unturned face stays unturned."""
        if not self.changes_photo:
            return replace(self, face=face, edit=replace(self.edit, pose=face.pose))
        pose = self.edit.pose
        roll = face.pose.roll + pose.roll - self.face.pose.roll
        return replace(self, face=face).posed(
            Pose(pose.yaw, min(max(pose.pitch, -MAX_PITCH), MAX_PITCH), roll)
        )

    def keeping_gaze(self, keeps: bool) -> "FaceEditState":
        return replace(self, edit=replace(self.edit, keeps_gaze=keeps))

    def posed(self, pose: Pose) -> "FaceEditState":
        return replace(self, edit=replace(self.edit, pose=pose))


def changes_photo(states: Sequence[FaceEditState]) -> bool:
    return any(state.changes_photo for state in states)


def with_the_rest(
    states: Sequence[FaceEditState], faces: Sequence[Face]
) -> tuple[FaceEditState, ...]:
    """These works, then one for each of the faces that none of them stands for."""
    rest = [face for face in faces if not any(state.face.is_at(face) for state in states)]
    return (*states, *map(FaceEditState.none_on, rest))
