"""The status bar: progress, the device, switched-off blocks, and landmarks outside the photo."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStatusBar

from app.process import ENGINE_LOG, CallbackHandler
from inference.core.face import LANDMARK_NAMES
from inference.editing.edit import target_landmarks
from inference.editing.state import FaceEditState
from inference.networks.maps import BlockAblation
from widgets.theme import heading, plain_label


class Status(QStatusBar):
    _logged = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self._logged_message = ""
        self._logged.connect(self._show_logged_message)
        handler = CallbackHandler(self._logged.emit)
        ENGINE_LOG.addHandler(handler)
        self.destroyed.connect(lambda: ENGINE_LOG.removeHandler(handler))
        self.outside, self.ablation = heading(""), plain_label()
        self.device = plain_label("Loading the model…")
        for label in (self.outside, self.ablation, self.device):
            self.addPermanentWidget(label)

    def _show_logged_message(self, message: str) -> None:
        self._logged_message = message
        self.showMessage(message)

    def show_device(self, name: str) -> None:
        """Each frame calls this, and ends the download or compilation that was announced."""
        if self.currentMessage() == self._logged_message != "":
            self.clearMessage()
        self.device.setText(f"Running on: {name}")

    def show_switches(self, ablation: BlockAblation) -> None:
        parts = [("offsets", ablation.offsets_off), ("gate", ablation.gates_off)]
        named = [f"{what} of block {n + 1}" for what, blocks in parts for n in sorted(blocks)]
        summary = ", ".join(named) if len(named) < 4 else f"{len(named)} parts of blocks"
        self.ablation.setText(f"Switched off: {summary}  " if named else "")

    def show_outside(self, state: FaceEditState, shape: tuple[int, ...]) -> None:
        points = zip(LANDMARK_NAMES, target_landmarks(state.face, state.edit), strict=True)
        names = [name for name, (x, y) in points if not (0 <= x < shape[1] and 0 <= y < shape[0])]
        self.outside.setText(f"Outside the photo: {', '.join(names)}  " if names else "")
