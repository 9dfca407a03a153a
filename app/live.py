"""Keeps the result panes and the inspector showing the document as it is now."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QTimer, Signal

from app import jobs
from app.document import Document
from app.worker import Worker
from inference.editing.state import FaceEditState
from inference.networks.maps import NO_ABLATION, BlockAblation
from widgets.inspector import Inspector
from widgets.result_pane import ResultPane

if TYPE_CHECKING:
    from inference.exports.subject import Subject
    from inference.layered.engine import Engine

# While the hand moves, a face is drawn at most this tall; the rest of the zoom follows at rest.
_LIVE_FACE_PIXELS = 340
_REST_MS = 160


class LiveView(QObject):
    shown = Signal(object)
    """`jobs.RenderResult`, for the chosen face in the first pane."""
    head_known = Signal(object)
    """`jobs.HeadFacts`, for the chosen face."""

    def __init__(
        self, document: Document, worker: Worker, panes: list[ResultPane], inspector: Inspector
    ) -> None:
        super().__init__(document)
        self._document, self._worker = document, worker
        self._panes, self._inspector = panes, inspector
        self.engines: list[Engine | None] = [None] * len(panes)
        self.ablation = NO_ABLATION
        # For each of the worker's keys, what its last job was about.
        self._asked: dict[Any, Any] = {}
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._on_rest)
        document.started.connect(self._forget)
        document.changed.connect(self.refresh)
        inspector.needs_changed.connect(self.refresh)
        inspector.controls.switched.connect(self._switch)
        panes[0].view_changed.connect(self._rest.start)

    @property
    def settled(self) -> bool:
        return not (self._worker.busy or self._rest.isActive())

    def subject(self) -> "Subject":
        from inference.exports.subject import Subject

        assert self.engines[0] and self._document.scene
        return Subject(self.engines[0], self._document.scene, self._document.state, self.ablation)

    def set_engine(self, pane: int, engine: "Engine | None") -> None:
        self.engines[pane] = engine
        self.refresh()

    def refresh(self) -> None:
        if not self._inspector.isVisible():
            self._inspector.show_maps(None)
        self._request_frames(at_rest=False)
        self._rest.start()

    def _forget(self) -> None:
        for key in self._asked:
            self._worker.cancel(key)
        self._asked = {}
        for pane in self._panes:
            pane.keep_patches(0)
        self._inspector.forget_point()

    def _switch(self, ablation: BlockAblation) -> None:
        self.ablation = ablation
        self.refresh()

    def _ask(
        self, key: Any, about: object, function: Callable[[], Any], done: Callable[[Any], object]
    ) -> bool:
        is_new = self._asked.get(key) != about
        if is_new:
            self._asked[key] = about
            self._worker.submit(key, function, done)
        return is_new

    def _request_frames(self, at_rest: bool) -> None:
        document, scene = self._document, self._document.scene
        for pane, engine in enumerate(self.engines):
            # Undo may have taken away a face that the user added.
            for face in range(len(document.states), 1 + max(self._panes[pane].patches, default=0)):
                self._asked.pop((pane, face), None)
            self._panes[pane].keep_patches(len(document.states))
            for face, state in enumerate(document.states):
                last, chosen = self._asked.get((pane, face)), face == document.chosen
                if not (engine and scene and (chosen or last or state.changes_photo)):
                    continue
                same = last and (last.engine, last.state, last.ablation) == (
                    engine,
                    state,
                    self.ablation,
                )
                scale = (
                    last.scale if last and same and not at_rest else self.scale_for(state, at_rest)
                )
                with_maps = chosen and pane == 0 and self._inspector.isVisible()
                request = jobs.Request(engine, scene, state, self.ablation, scale, with_maps)
                self._ask(
                    (pane, face),
                    request,
                    partial(jobs.render, request),
                    partial(self._show, pane, face),
                )

    def scale_for(self, state: FaceEditState, at_rest: bool) -> float:
        """In steps, so that a small change of zoom keeps the same plate."""
        wanted = self._panes[0].zoom
        if not at_rest:
            wanted = min(wanted, _LIVE_FACE_PIXELS / state.face.scale)
        return min(1.0, 2 ** (math.ceil(6 * math.log2(max(wanted, 1e-3))) / 6))

    def _show(self, pane: int, face: int, shown: jobs.RenderResult) -> None:
        if face >= len(self._document.states):
            self._asked.pop((pane, face), None)
            return
        self._panes[pane].show_patch(face, shown.image, shown.rect, shown.request.state.face.scale)
        if pane == 0 and face == self._document.chosen:
            if shown.maps and self._inspector.isVisible():
                self._inspector.show_maps(shown.maps)
            self.shown.emit(shown)

    def _on_rest(self) -> None:
        if not (self._document.scene and self.engines[0]):
            return
        self._request_frames(at_rest=True)
        subject = self.subject().at_yaw(0)
        state, plot = subject.state, self._inspector.plot
        facts = partial(jobs.head_facts, subject.scene, state)
        self._ask("head", (state.face, state.strokes), facts, self.head_known.emit)
        rest = partial(jobs.smaller_faces, subject.scene)
        self._ask("smaller faces", subject.scene, rest, self._document.add_found)
        if self._inspector.shows_plot:
            from inference.exports.gates import measure_gates

            if self._ask("gate plot", subject, partial(measure_gates, subject), plot.show_means):
                plot.show_means(None)
