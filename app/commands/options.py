"""Options, checks and progress bars that several commands share."""

import contextlib
import math
import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Annotated

import typer

from inference.core.errors import FaceturnError


def finite(value: float | None) -> float | None:
    """NaN passes every range check."""
    if value is not None and math.isnan(value):
        raise typer.BadParameter("nan is not a number.")
    return value


PhotoPath = Annotated[Path, typer.Argument(metavar="PHOTO", readable=False)]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace an existing file, but never a source.")
]
Model = Annotated[
    str, typer.Option(metavar="NAME|FILE", help="default, gdface, capg or a .safetensors file.")
]
Device = Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")]
FaceIndex = Annotated[
    int, typer.Option(help="Which face, in the order that `detect` prints: 0 is the largest.")
]
Yaw = Annotated[float | None, typer.Option(help="Degrees; positive turns the nose to the right.")]
Pitch = Annotated[float | None, typer.Option(help="Degrees; positive is up.")]
Roll = Annotated[float | None, typer.Option(help="Degrees; positive is clockwise.")]
Relative = Annotated[bool, typer.Option("--relative", help="Add the angles to the photo's own.")]
KeepGaze = Annotated[
    bool, typer.Option("--keep-gaze", help="The eyes go on looking where they did.")
]
Data = Annotated[Path, typer.Option(metavar="DIR", help="A folder of photos, or of shards.")]


def require_extra(extra: str, is_needed: bool = True) -> None:
    if is_needed:
        from app.extras import install_extra

        install_extra(extra)


def check_new(path: Path, overwrite: bool) -> None:
    if not overwrite and path.resolve().exists():
        raise FaceturnError(f"{path}: already exists; pass --overwrite to replace it.")


def expand_directories(paths: list[Path]) -> list[Path]:
    """Each directory gives its photos. Its other entries are named on standard error."""
    from inference.io.formats import UNKNOWN_FORMAT, is_photo_file

    photos = []
    for path in paths:
        if not path.is_dir():
            photos.append(path)
            continue
        try:
            entries = {entry: is_photo_file(entry) for entry in sorted(path.iterdir())}
        except OSError as error:
            raise FaceturnError(f"{path}: cannot be read ({error.strerror}).") from error
        for entry, is_photo in entries.items():
            if is_photo:
                photos.append(entry)
            else:
                cause = "a folder" if entry.is_dir() else UNKNOWN_FORMAT
                print(f"{entry}: skipped, as it is {cause}.", file=sys.stderr)
        if not any(entries.values()):
            raise FaceturnError(f"{path}: holds no photos.")
    return photos


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. The bar shows only in a terminal."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(label), total=1)
        yield lambda done: bar.update(task, completed=done)


def run_with_progress[T](label: str, steps: Generator[float, None, T]) -> T:
    with progress_bar(label) as show, contextlib.closing(steps):
        while True:
            try:
                show(next(steps))
            except StopIteration as finished:
                return finished.value
