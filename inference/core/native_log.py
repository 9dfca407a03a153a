"""Silencing libraries whose C++ writes start-up notices straight to file descriptor 2."""

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

_LOCK = threading.RLock()


@contextlib.contextmanager
def silence_native_log() -> Iterator[None]:
    with _LOCK, Path(os.devnull).open("w") as sink:
        sys.stderr.flush()
        saved = os.dup(2)
        try:
            os.dup2(sink.fileno(), 2)
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
