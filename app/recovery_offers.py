"""A notice for each edit that a crashed window left unsaved."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QDateTime, QLocale
from PySide6.QtWidgets import QVBoxLayout, QWidget

from widgets.notice import Notice

_MAX_VISIBLE_COUNT = 4


class RecoveryOffers(QWidget):
    """An offer stays until its edit is open in the window or the user discards it."""

    def __init__(self) -> None:
        super().__init__()
        self.notices: dict[Path, Notice] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(1)

    def offer_edits(self, orphans: Sequence[Path], recover: Callable[[Path], object]) -> None:
        for orphan in orphans:
            notice = self.notices[orphan] = Notice()
            self._layout.addWidget(notice)
            offer = "Recover it", partial(self._accept_offer, orphan, recover)
            notice.report(_describe_edit(orphan), offer, partial(self._discard_edit, orphan))
        self._update_visibility()

    def withdraw_offer(self, orphan: Path) -> None:
        if notice := self.notices.pop(orphan, None):
            notice.hide()
            notice.deleteLater()
        self._update_visibility()

    def _accept_offer(self, orphan: Path, recover: Callable[[Path], object]) -> None:
        self._update_visibility()
        recover(orphan)

    def _discard_edit(self, orphan: Path) -> None:
        orphan.unlink(missing_ok=True)
        self.withdraw_offer(orphan)

    def _update_visibility(self) -> None:
        for index, notice in enumerate(self.notices.values()):
            notice.setVisible(index < _MAX_VISIBLE_COUNT)


def _describe_edit(orphan: Path) -> str:
    from inference.editing.edit_file import photo_of_edit

    photo = photo_of_edit(orphan)
    description = f"faceturn stopped with an unsaved edit of {photo.name}, in {photo.parent}"
    with contextlib.suppress(OSError):
        modified = QDateTime.fromSecsSinceEpoch(int(orphan.stat().st_mtime))
        description += f" ({QLocale().toString(modified, QLocale.FormatType.ShortFormat)})"
    return f"{description}."
