"""Asking where to write, and how well."""

from collections.abc import Iterable
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths
from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from app.recovery import data_folder
from app.sample import sample_photo


def ask_path(
    window: QWidget, source: Path, title: str, word: str, suffixes: Iterable[str]
) -> Path | None:
    """It suggests the source's name with `word` added, and the first of the `suffixes`."""
    folder, suffixes = source.parent, list(suffixes)
    if folder in (sample_photo().parent, data_folder("pasted")):
        pictures = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.PicturesLocation)
        folder = Path(str(QSettings().value("folder", pictures)))
    filters = [f"{suffix[1:].upper()} (*{suffix})" for suffix in suffixes]
    start = folder / f"{source.stem}-{word}{suffixes[0]}"
    name, chosen = QFileDialog.getSaveFileName(window, title, str(start), ";;".join(filters))
    if not name or Path(name).suffix.lower() in suffixes:
        return Path(name) if name else None
    # The dialog asked about replacing the name as typed, so a completed name must be new.
    path = Path(name + suffixes[filters.index(chosen) if chosen in filters else 0])
    while path.exists():
        path = path.with_stem(f"{path.stem} copy")
    return path


def quality() -> int:
    from inference.io.saving import DEFAULT_QUALITY

    return int(str(QSettings().value("quality", DEFAULT_QUALITY)))


def ask_quality(window: QWidget) -> None:
    text = "Quality of JPEG, HEIC and AVIF, from 1 to 100"
    chosen, accepted = QInputDialog.getInt(window, "Quality", text, quality(), 1, 100)
    if accepted:
        QSettings().setValue("quality", chosen)
