"""The errors that users see."""

from pathlib import Path


class FaceturnError(Exception):
    """A problem that the user can mend. The message is one sentence: the file, then the cause."""


class NoFaceError(FaceturnError):
    """The photo is readable, so the user can still place a face's points on it."""

    def __init__(self, sentence: str, path: Path) -> None:
        super().__init__(sentence)
        self.path = path
