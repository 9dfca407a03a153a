"""The main window: it lays out the views and joins them to the document."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QStackedWidget, QVBoxLayout, QWidget

import assets
from app import jobs
from app.document import Document
from app.exports import Exports
from app.gestures import Gestures
from app.inputs import Inputs, local_files
from app.live import LiveView
from app.menus import Menus
from app.models_menu import ModelMenu
from app.outputs import Outputs
from app.recovery_offers import RecoveryOffers
from app.status import Status
from app.worker import Worker
from inference.core.errors import NoFaceError
from inference.networks.models import DEFAULT_MODEL, model_name
from widgets.inspector import Inspector
from widgets.notice import Notice
from widgets.panes import Panes
from widgets.pose_controls import PoseControls
from widgets.theme import configure_graphs
from widgets.tool_bar import Tool, ToolBar
from widgets.welcome import Welcome

if TYPE_CHECKING:
    from inference.layered.engine import Engine


class MainWindow(QMainWindow):
    def __init__(self, model: str = DEFAULT_MODEL, device: str = "auto") -> None:
        super().__init__()
        configure_graphs()
        self._lay_out()
        self._may_close = False
        self._last_failure: object = None
        self.worker, self.document = Worker(self), Document(self)
        document, worker = self.document, self.worker
        self.gestures = Gestures(document, worker, self.panes, self.controls, self.tools)
        self.live = LiveView(document, worker, self.panes.results, self.inspector)
        self.outputs = Outputs(self, document, self.live, worker)
        self.exports = Exports(self, document, self.live, worker, self.inspector.controls)
        self.inputs = Inputs(self, document, worker, self.outputs)
        self.model_menus = [
            ModelMenu(title, self, worker, device, optional=bool(pane))
            for pane, title in enumerate(("&Use", "&Compare with"))
        ]
        self._menus = Menus(self)
        self._connect()
        self._enable_actions()
        self._first_model = model
        # Once the window is up, and after any photo that was given with it.
        QTimer.singleShot(0, self, lambda: self.model_menus[0].choose(model))
        self.offers.offer_edits(self.inputs.recovery.list_orphans(), self.inputs.recover)

    def _lay_out(self) -> None:
        self.setWindowTitle("faceturn")
        self.setWindowIcon(QIcon(str(assets.FOLDER / "icon.svg")))
        self.setAcceptDrops(True)
        self.notice, self.welcome = Notice(), Welcome()
        self.panes, self.controls = Panes(), PoseControls()
        self._editor = _stacked(self.panes, self.controls)
        self._editor.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._editor.setAccessibleName("Photo and result; the arrow keys turn the head")
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self._editor)
        self.offers = RecoveryOffers()
        self.setCentralWidget(_stacked(_stacked(self.offers, self.notice), self._pages))
        self.tools, self.status = ToolBar(self), Status()
        self.addToolBar(self.tools)
        self.setStatusBar(self.status)
        self.inspector = Inspector(self.panes.results[0])
        self.dock = QDockWidget("Inside the network", self)
        self.dock.setObjectName("inspector")
        self.dock.setWidget(self.inspector)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.hide()
        self.tools.hide()
        self.resize(QSize(1320, 700).boundedTo(self.screen().availableSize() * 0.97))
        self.restoreGeometry(_setting("geometry"))

    def _connect(self) -> None:
        self.welcome.open.clicked.connect(self.inputs.ask_to_open)
        self.welcome.sample.clicked.connect(self.inputs.open_sample)
        self.worker.failed.connect(self._on_failure)
        self.inputs.opening.connect(self.status.showMessage)
        self.inputs.opened.connect(self._on_opened)
        self.inputs.recovery.adopted.connect(self.offers.withdraw_offer)
        self.document.started.connect(self._on_started)
        self.document.changed.connect(self._on_change)
        for done in (self.outputs.done, self.exports.done):
            done.connect(lambda text: self.status.showMessage(text, 8000))
        self.exports.failed.connect(self.notice.report)
        self.live.shown.connect(
            lambda shown: self.status.show_device(shown.request.engine.device_name)
        )
        self.live.head_known.connect(self._on_head_known)
        self.inspector.hovered.connect(self.status.showMessage)
        self.inspector.controls.switched.connect(self.status.show_switches)
        for pane, menu in enumerate(self.model_menus):
            menu.loaded.connect(partial(self._on_engine, pane))

    def _on_opened(self, opened: jobs.Opened) -> None:
        if self._last_failure == "open":
            self.notice.hide()
        if self.document.scene is None:
            self._pages.setCurrentWidget(self._editor)
            self.tools.show()
            self.dock.show()
            if not self.restoreState(_setting("layout")):
                self.resizeDocks(
                    [self.dock], [round(0.29 * self.width())], Qt.Orientation.Horizontal
                )
        # Qt reads [*] as the place for the unsaved mark, and a doubled one as itself.
        self.setWindowTitle(
            f"{opened.scene.photo.path.name.replace('[*]', '[*][*]')}[*] – faceturn"
        )
        self.panes.show_photo(opened.levels)

    def _on_started(self) -> None:
        document = self.document
        if len(document.states) == 1:
            self.gestures.fit_head()
        else:
            self.panes.fit_photo()
        guessed = (
            document.scene and not document.scene.first_faces and not document.state.changes_photo
        )
        self.tools.choose(Tool.POINTS if guessed else Tool.HANDLES)
        self._enable_actions()
        self._editor.setFocus()

    def _on_engine(self, pane: int, engine: "Engine | None") -> None:
        self.panes.results[pane].setVisible(engine is not None)
        if engine:
            self.panes.results[pane].title.setText(f"Result: {model_name(engine.model)}")
            self.status.show_device(engine.device_name)
        self.live.set_engine(pane, engine)
        self._enable_actions()

    def _on_change(self) -> None:
        assert self.document.scene
        if self.isWindowModified() != self.document.has_unsaved_work:
            self.setWindowModified(not self.isWindowModified())
        self.inspector.plot.marker.setValue(self.document.state.edit.pose.yaw)
        self.status.show_outside(self.document.state, self.document.scene.photo.pixels.shape)

    def _on_head_known(self, facts: jobs.HeadFacts) -> None:
        self.controls.mark_yaws(*facts.good_yaws)
        self.panes.photo.show_mask(facts.turning_mask, facts.crop)

    def _on_failure(self, key: object, error: Exception) -> None:
        self.status.clearMessage()
        self._last_failure = key
        offer = None
        if isinstance(error, NoFaceError) and key == "open":
            offer = (
                "Place the points myself",
                partial(self.inputs.open, error.path, needs_face=False),
            )
        self.notice.report(str(error), offer)
        if key is self.model_menus[0] and not self.live.engines[0]:
            self.status.device.setText("No model is loaded")
            if self._first_model != DEFAULT_MODEL:
                self._first_model = DEFAULT_MODEL
                self.model_menus[0].choose(DEFAULT_MODEL)

    def _enable_actions(self) -> None:
        for action in self._menus.need_photo:
            action.setEnabled(bool(self.document.scene and self.live.engines[0]))

    def event(self, event: QEvent) -> bool:
        """B shows the original for as long as it is held."""
        if (
            isinstance(event, QKeyEvent)
            and event.key() == Qt.Key.Key_B
            and not event.isAutoRepeat()
        ):
            self.panes.show_original(event.type() != QEvent.Type.KeyRelease)
        elif event.type() == QEvent.Type.WindowDeactivate:
            self.panes.show_original(False)
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if local_files(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.inputs.open(local_files(event.mimeData())[0])

    def closeEvent(self, event: QCloseEvent) -> None:
        event.setAccepted(self._may_close)
        if not self._may_close:
            # A save that is under way must land, or fail in view, before anything is asked.
            self.outputs.when_saved(partial(self.inputs.after_asking, self.shut_down))

    def shut_down(self) -> None:
        """Close without asking."""
        QSettings().setValue("geometry", self.saveGeometry())
        if self.document.scene:
            QSettings().setValue("layout", self.saveState())
        self.worker.stop()
        self.inputs.recovery.close()
        self._may_close = True
        QTimer.singleShot(0, self, self.close)


def _setting(name: str) -> QByteArray:
    value = QSettings().value(name)
    return value if isinstance(value, QByteArray) else QByteArray()


def _stacked(top: QWidget, bottom: QWidget) -> QWidget:
    """Whichever of the two can grow takes the spare height."""
    both = QWidget()
    layout = QVBoxLayout(both)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in (top, bottom):
        layout.addWidget(widget, isinstance(widget, Panes | QStackedWidget))
    return both
