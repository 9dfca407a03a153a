"""Naming the outputs of a batch so that none replaces another."""

import os
import unicodedata
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from inference.core.errors import FaceturnError
from inference.exports.options import layer_paths
from inference.io.formats import FORMATS


def list_outputs(destination: Path, with_layers: bool) -> list[Path]:
    return [destination, *(layer_paths(destination) if with_layers else ())]


def plan_destinations(photos: Sequence[Path], output: str, with_layers: bool) -> list[Path]:
    """A photo keeps its name unless that, or a layer's, is taken. Then it gets `-2`, `-3`, …"""
    output_directory = Path(output)
    if not (output.endswith(("/", os.sep)) or output_directory.is_dir()):
        if len(photos) > 1:
            raise FaceturnError(
                f"{output}: several photos need a folder; end its name with a slash."
            )
        return [output_directory]
    destinations, used, reserved = [], set[str](), set(map(_fold_name, photos))
    for photo in photos:
        has_suffix = photo.suffix.lower() in FORMATS
        first = output_directory / (photo.name if has_suffix else f"{photo.name}.png")
        for number in count(1):
            destination = first.with_stem(f"{first.stem}-{number}") if number > 1 else first
            names = set(map(_fold_name, list_outputs(destination, with_layers)))
            if not (names & used or (names - {_fold_name(photo)}) & reserved):
                break
        used |= names
        destinations.append(destination)
    return destinations


def _fold_name(path: Path) -> str:
    """macOS and Windows ignore case, and macOS ignores Unicode normalisation too."""
    return unicodedata.normalize("NFC", path.name).casefold()
