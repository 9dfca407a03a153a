"""The open photo and the work on its faces, with undo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from inference.core.face import Face
from inference.core.pose import Pose
from inference.editing.edit import Edit
from inference.editing.state import FaceEditState, with_the_rest

if TYPE_CHECKING:
    from inference.pipeline.scene import Scene

_UNDO_STEPS = 1000


@dataclass(frozen=True)
class _State:
    states: tuple[FaceEditState, ...] = ()
    chosen: int = 0


class Document(QObject):
    """A gesture calls `change` as it goes and `commit` at its end, and is one step to undo."""

    changed = Signal()
    """The chosen face, or some face's work, is another now."""
    settled = Signal()
    """A gesture has ended, or a step was undone, or the work was saved."""
    started = Signal()
    """Another photo is open. `changed` follows."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo = QUndoStack(self)
        self.undo.setUndoLimit(_UNDO_STEPS)
        self.scene: Scene | None = None
        self._state = _State()
        self._before: _State | None = None
        self._saved: tuple[FaceEditState, ...] | None = None
        self._found: Sequence[Face] = ()

    @property
    def states(self) -> tuple[FaceEditState, ...]:
        return self._state.states

    @property
    def chosen(self) -> int:
        return self._state.chosen

    @property
    def state(self) -> FaceEditState:
        return self.states[self.chosen]

    @property
    def has_unsaved_work(self) -> bool:
        return self.states != self._saved and any(state.is_worth_keeping for state in self.states)

    def start(self, scene: "Scene", states: tuple[FaceEditState, ...], saved: bool = True) -> None:
        self.scene, self._state, self._before = scene, _State(states), None
        self._saved, self._found = states if saved else None, ()
        self.undo.clear()
        for signal in (self.started, self.changed, self.settled):
            signal.emit()

    def mark_saved(self, states: tuple[FaceEditState, ...]) -> None:
        self._saved = with_the_rest(states, self._found)
        self.changed.emit()
        self.settled.emit()

    def add_found(self, faces: Sequence[Face]) -> None:
        """Faces that were found late. They are no step to undo, and no work to save."""
        self._found = faces
        self._saved = self._saved and with_the_rest(self._saved, faces)
        self._before = self._before and self._completed(self._before)
        self.restore(self._state)

    def _completed(self, state: _State) -> _State:
        return replace(state, states=with_the_rest(state.states, self._found))

    def choose(self, face: int) -> None:
        self.commit()
        self.restore(replace(self._state, chosen=face))

    def change(self, state: FaceEditState, face: int | None = None) -> None:
        """Of the chosen face unless another is given. One past the last adds a face."""
        face = self.chosen if face is None else face
        self._before = self._before or self._state
        self.restore(_State((*self.states[:face], state, *self.states[face + 1 :]), face))

    def change_edit(self, edit: Edit) -> None:
        self.change(replace(self.state, edit=edit))

    def change_pose(self, pose: Pose) -> None:
        self.change(self.state.posed(pose))

    def commit(self) -> None:
        before, self._before = self._before, None
        if before is not None and before.states != self.states:
            self.undo.push(_Step(self, before, self._state))
            self.settled.emit()

    def apply(self, state: FaceEditState, face: int | None = None) -> None:
        """A whole gesture at once."""
        self.commit()
        self.change(state, face)
        self.commit()

    def step_history(self, steps: int) -> None:
        """Undo, or redo. A gesture under way counts as a step first."""
        self.commit()
        self.undo.setIndex(self.undo.index() + steps)
        self.settled.emit()

    def restore(self, state: _State) -> None:
        if (state := self._completed(state)) != self._state:
            self._state = state
            self.changed.emit()


class _Step(QUndoCommand):
    def __init__(self, document: Document, before: _State, after: _State) -> None:
        super().__init__()
        self._document, self._before, self._after = document, before, after

    def undo(self) -> None:
        self._document.restore(self._before)

    def redo(self) -> None:
        self._document.restore(self._after)
