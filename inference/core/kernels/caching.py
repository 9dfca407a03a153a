"""Keeping compiled code from one run to the next."""

import contextlib
import hashlib
import logging
import pickle
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_LOG = logging.getLogger(__name__)
_CHECKSUM_SIZE = 4


class _CheckedCacheFile(IndexDataCacheFile):
    """A damaged file is a cache miss. numba would raise, or run damaged machine code."""

    def _load_index(self) -> Any:
        try:
            return super()._load_index()
        except Exception:  # Unpickling arbitrary bytes can raise anything.
            return {}

    def save(self, key: Any, data: Any) -> None:
        """The key is stored too, as two processes can race for one file name."""
        super().save(key, (key, data))

    def load(self, key: Any) -> Any:
        stored_key, data = super().load(key) or (None, None)
        return data if stored_key == key else None

    def _save_data(self, name: str, data: Any) -> None:
        pickled = self._dump(data)
        with self._open_for_write(self._data_path(name)) as file:
            file.write(zlib.crc32(pickled).to_bytes(_CHECKSUM_SIZE) + pickled)

    def _load_data(self, name: str) -> Any:
        content = Path(self._data_path(name)).read_bytes()
        checksum, pickled = content[:_CHECKSUM_SIZE], content[_CHECKSUM_SIZE:]
        is_intact = pickled and zlib.crc32(pickled) == int.from_bytes(checksum)
        return pickle.loads(pickled) if is_intact else None


class _QuickCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba's own first imports its whole compiler, which takes longer than all the loading."""
        rtsys.initialize(context)
        if (compiled := self._load_overload(signature, context)) is None:
            _announce_compilation()
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """A full disk costs the next run a compilation, and this run nothing."""
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


@cache
def _announce_compilation() -> None:
    _LOG.info("Compiling kernels for this processor (a minute or two, once).")


def cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit`, for a function that Python calls and that frees the interpreter."""

    def compile_once(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(function, nogil=True, no_cfunc_wrapper=True, **options)
        # numba raises this if it finds no writable directory.
        with contextlib.suppress(RuntimeError):
            compiled._cache = _QuickCache(function)
        return compiled

    return compile_once


@cache
def digest(function: Any) -> str:
    """Of a function with all that it uses. numba itself notices changes to its own file only."""
    code, made_of = function.__code__, hashlib.sha256(_foundations())
    made_of.update(code.co_code + repr((code.co_consts, code.co_names)).encode())
    for value in map(function.__globals__.get, code.co_names):
        if hasattr(value, "py_func"):
            made_of.update(digest(value.py_func).encode())
        elif isinstance(value, int | float | np.number):
            made_of.update(repr(value).encode())
    return made_of.hexdigest()[:12]


@cache
def _foundations() -> bytes:
    return b"".join(
        Path(__file__).with_name(f"{n}.py").read_bytes() for n in ("compiling", "texels", "cuda")
    )
