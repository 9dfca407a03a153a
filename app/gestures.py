"""Turns what the hand does into work on the document, and shows that work on the controls."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QRectF

from app import jobs
from app.document import Document
from app.worker import Worker
from inference.core.arrays import Floats
from inference.core.face import NOSE, Face
from inference.core.pose import MAX_PITCH, MAX_YAW, Pose
from inference.editing.edit import Edit, drag, hidden_landmarks, target_landmarks
from inference.editing.state import FaceEditState
from inference.editing.strokes import Stroke
from widgets.panes import Panes
from widgets.pose_controls import PoseControls
from widgets.tool_bar import HINTS, Tool, ToolBar

_KEY_STEP, _HEAD_VIEW = 0.005, 2.8  # Face heights.
# On a face with fewer screen pixels than this, the handles would touch each other.
_WORKABLE_FACE = 70


class Gestures(QObject):
    def __init__(
        self,
        document: Document,
        worker: Worker,
        panes: Panes,
        controls: PoseControls,
        tools: ToolBar,
    ) -> None:
        super().__init__(document)
        self._document, self._worker = document, worker
        self._panes, self._controls, self._tools = panes, controls, tools
        self._nose_at_grab = np.zeros(2)
        self._keyed_handle = NOSE
        # Source points that were moved, until the worker has made a face of them.
        self._points: Floats | None = None
        document.changed.connect(self._on_change)
        worker.failed.connect(self._on_change)
        tools.tool_changed.connect(self._on_tool)
        tools.brush_size.valueChanged.connect(self._on_tool)
        tools.split.toggled.connect(panes.set_split)
        panes.photo.dragged.connect(self._drag)
        panes.photo.released.connect(self._release)
        panes.photo.clicked.connect(self._pick_face)
        controls.changed.connect(document.change_pose)
        controls.finished.connect(document.commit)
        controls.front.clicked.connect(self.face_front)
        controls.reset.clicked.connect(self.reset)
        controls.gaze.clicked.connect(self.toggle_gaze)
        for pane in panes.all:
            pane.box.grabbed.connect(self._grab_head)
            pane.box.pulled.connect(self._pull_head)
            pane.box.released.connect(document.commit)
            pane.box.stroked.connect(self._stroke)

    def nudge(self, yaw: float, pitch: float) -> None:
        state = self._document.state
        pose, limit = state.edit.pose, max(MAX_PITCH, abs(state.face.pose.pitch))
        yaw = min(max(pose.yaw + yaw, -MAX_YAW), MAX_YAW)
        pitch = min(max(pose.pitch + pitch, -limit), limit)
        self._document.apply(state.posed(Pose(yaw, pitch, pose.roll)))

    def key_handle(self, landmark: int) -> None:
        self._keyed_handle = landmark

    def step_handle(self, x: int, y: int) -> None:
        step = _KEY_STEP * self._document.state.face.scale * np.array([x, y])
        self._drag(self._keyed_handle, self._handles()[self._keyed_handle] + step)
        self._release()

    def face_front(self) -> None:
        """Upright too, or for a head that lies on its side, square to the photo's edge."""
        state = self._document.state
        self._document.apply(state.posed(Pose(roll=90.0 * round(state.face.pose.roll / 90))))

    def reset(self) -> None:
        state = self._document.state
        self._document.apply(replace(state, edit=Edit(state.face.pose)))

    def toggle_gaze(self) -> None:
        state = self._document.state
        self._document.apply(state.keeping_gaze(not state.edit.keeps_gaze))

    def clear_strokes(self) -> None:
        self._document.apply(replace(self._document.state, strokes=()))

    def next_face(self) -> None:
        self._choose((self._document.chosen + 1) % len(self._document.states))

    def fit_head(self) -> None:
        face = self._document.state.face
        (x, y), side = face.pivot, _HEAD_VIEW * face.scale
        self._panes.fit_part(QRectF(x - side / 2, y - side / 2, side, side))

    def add_face(self) -> None:
        """In the middle of the view, for the user to drag its points into place."""
        view = self._panes.photo.box.viewRect().intersected(self._panes.photo.photo.boundingRect())
        self._tools.choose(Tool.POINTS)
        self._place(jobs.points_in(view), None)

    def match_pose(self, path: Path) -> None:
        face = self._document.state.face

        def matched(pose: Pose) -> None:
            if self._document.state.face is face:
                self._document.apply(self._document.state.posed(pose))

        self._worker.submit("match", partial(jobs.pose_like, path, face), matched)

    def _place(self, points: Floats, replaces: Face | None) -> None:
        scene, document = self._document.scene, self._document
        assert scene
        index = document.chosen

        def placed(face: Face) -> None:
            if document.scene is not scene:
                return
            if replaces is None:
                document.apply(FaceEditState.none_on(face), len(document.states))
            elif index < len(document.states):
                document.apply(document.states[index].moved_to(face), index)

        self._worker.submit(("place", replaces is None), partial(scene.place, points), placed)

    def _handles(self) -> Floats:
        state = self._document.state
        if self._tools.tool is not Tool.POINTS:
            return target_landmarks(state.face, state.edit)
        return state.face.landmarks if self._points is None else self._points

    def _drag(self, landmark: int, point: Floats) -> None:
        state = self._document.state
        if self._tools.tool is Tool.POINTS:
            self._points = self._handles().copy()
            self._points[landmark] = point
            self._show_handles()
        else:
            self._document.change_edit(drag(state.face, state.edit, landmark, point))

    def _release(self) -> None:
        if self._points is not None:
            self._place(self._points, self._document.state.face)
        self._document.commit()

    def _grab_head(self) -> None:
        state = self._document.state
        self._nose_at_grab = target_landmarks(state.face, state.edit)[NOSE]

    def _pull_head(self, step: Floats) -> None:
        state = self._document.state
        self._document.change_edit(drag(state.face, state.edit, NOSE, self._nose_at_grab + step))

    def _stroke(self, radius: float, points: tuple[tuple[float, float], ...]) -> None:
        state = self._document.state
        if brush := self._tools.tool.brush:
            self._document.apply(
                replace(state, strokes=(*state.strokes, Stroke(brush, radius, points)))
            )

    def _pick_face(self, point: Floats) -> None:
        faces = [state.face for state in self._document.states]
        distances = [np.linalg.norm(face.landmarks.mean(0) - point) / face.scale for face in faces]
        if min(distances) < 0.8:
            self._choose(int(np.argmin(distances)))

    def _choose(self, index: int) -> None:
        self._document.choose(index)
        face, pane = self._document.state.face, self._panes.photo
        if face.scale * pane.zoom < _WORKABLE_FACE or not pane.box.viewRect().contains(*face.pivot):
            self.fit_head()

    def _on_tool(self) -> None:
        self._panes.set_brush(self._tools.brush_size.value() if self._tools.tool.brush else 0)
        self._on_change()

    def _on_change(self) -> None:
        if not self._document.states:
            return
        self._points, state = None, self._document.state
        self._controls.show_pose(state.edit.pose, state.face.pose)
        self._controls.gaze.setChecked(state.edit.keeps_gaze)
        self._show_handles()
        others = [other.face.box for other in self._document.states if other is not state]
        hint = HINTS[self._tools.tool]
        if others and self._tools.tool is Tool.HANDLES:
            hint = "Click a face, or press N, to edit another"
        self._panes.photo.show_other_faces(others)
        self._panes.photo.title.setText(hint)
        (x, y), reach = state.face.pivot, 0.7 * state.face.scale
        for pane in self._panes.results:
            pane.box.head = QRectF(x - reach, y - reach, 2 * reach, 2 * reach)

    def _show_handles(self) -> None:
        state = self._document.state
        pose = state.face.pose if self._tools.tool is Tool.POINTS else state.edit.pose
        self._panes.photo.show_landmarks(
            state.face.landmarks, self._handles(), hidden_landmarks(pose)
        )
