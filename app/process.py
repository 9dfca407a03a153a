"""Settings of the whole process: the interpreter's, logging and signals."""

import contextlib
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator

ENGINE_LOG = logging.getLogger("inference")
"""One-line notices for the user: downloads, compilation and fallbacks."""


def tune_process() -> None:
    # Idle BLAS threads spin, and take a core from the network.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Full collections would otherwise take a sixth of the time of importing torch.
    gc.set_threshold(2000, 10, 100)
    # A thread that comes back from a kernel would wait 5 ms for one that is importing or painting.
    sys.setswitchinterval(1e-4)


class CallbackHandler(logging.Handler):
    def __init__(self, callback: Callable[[str], object]) -> None:
        super().__init__()
        self._callback = callback

    def emit(self, record: logging.LogRecord) -> None:
        self._callback(record.getMessage())


# A progress bar replaces `sys.stderr`, so the stream is looked up for each message.
_STDERR_HANDLER = CallbackHandler(lambda message: print(message, file=sys.stderr))


def log_to_stderr() -> None:
    ENGINE_LOG.setLevel(logging.INFO)
    ENGINE_LOG.addHandler(_STDERR_HANDLER)


@contextlib.contextmanager
def handle_termination(stop: Callable[[int], object]) -> Iterator[None]:
    """Call `stop` with the signal's number. Dying of the signal would leave temporary files."""
    names = "SIGINT", "SIGTERM", "SIGHUP"
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    previous = {
        number: signal.signal(number, lambda received, _frame: stop(received))
        for number in numbers
        if signal.getsignal(number) is not signal.SIG_IGN
    }
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
