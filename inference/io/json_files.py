"""Reading the small JSON files that people write or edit."""

import json
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from inference.core.arrays import Floats
from inference.core.errors import FaceturnError

MAX_JSON_MEGABYTES = 4
_MAX_MAGNITUDE = 1e7


def read_json(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read((MAX_JSON_MEGABYTES << 20) + 1)
        if len(data) > MAX_JSON_MEGABYTES << 20:
            raise FaceturnError(f"{path}: is over the limit of {MAX_JSON_MEGABYTES} MB.")
        return json.loads(data, object_pairs_hook=_build_object)
    except OSError as error:
        raise FaceturnError(f"{path}: cannot be read ({error.strerror}).") from error
    except (ValueError, RecursionError) as error:
        raise FaceturnError(f"{path}: is not valid JSON ({error}).") from error


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).most_common(1):
        if count > 1:
            raise ValueError(f"the key {json.dumps(key)} is repeated")
    return dict(pairs)


def check_keys(path: Path, holder: Any, known_keys: Sequence[str]) -> None:
    for key in holder if isinstance(holder, dict) else ():
        if key not in known_keys:
            expected = get_close_matches(key.lower(), known_keys, 1) or known_keys
            choices = " or ".join(map(json.dumps, expected))
            raise FaceturnError(
                f"{path}: has the unknown key {json.dumps(key)}; expected {choices}."
            )


def get_flag(path: Path, holder: dict[str, Any], key: str) -> bool:
    """False if `key` is absent."""
    if not isinstance(flag := holder.get(key, False), bool):
        raise FaceturnError(f'{path}: "{key}" must be true or false.')
    return flag


def read_numbers(
    path: Path, holder: Any, key: str, shape: tuple[int, ...], expected: str
) -> Floats:
    """`holder[key]` as finite numbers of this shape, in which -1 is any length above 0."""
    try:
        values = np.array(holder[key], float)
    except (LookupError, TypeError, ValueError, OverflowError):
        values = np.empty((0,) * (len(shape) + 1))
    fits = values.ndim == len(shape) and all(
        n in (-1, m) and m for n, m in zip(shape, values.shape, strict=True)
    )
    if not fits:
        raise FaceturnError(f'{path}: "{key}" must be {expected}.')
    if not np.all(np.abs(values) < _MAX_MAGNITUDE):
        raise FaceturnError(f'{path}: "{key}" holds a value that is missing, NaN or far too large.')
    return values


def read_landmarks(path: Path) -> Floats:
    return read_numbers(path, read_json(path), "landmarks", (5, 2), "five [x, y] points")
