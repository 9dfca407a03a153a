"""The one thread that does all heavy work, so that the window never waits."""

import threading
import traceback
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from inference.core.errors import FaceturnError


@dataclass(eq=False)
class _Job:
    key: Hashable
    function: Callable[[], Any]
    done: Callable[[Any], object]
    progress: Callable[[float], None] | None
    steps: Generator[float, None, Any] | None = None
    cancelled: bool = False


class Worker(QObject):
    """Jobs have keys, and a new job replaces a waiting one with its key: the latest request wins.

    A job that returns a generator is run a step at a time, and other jobs go between its steps.
    Callbacks run on the window's thread.
    """

    failed = Signal(object, object)
    """A job's key, and a `FaceturnError`."""
    _call = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._queue: list[_Job] = []
        self._unfinished: list[_Job] = []
        self._wake = threading.Condition()
        self._stopping = False
        self._call.connect(self._run_here, Qt.ConnectionType.QueuedConnection)
        self._thread = threading.Thread(target=self._loop, name="faceturn worker", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        """Whether any job has yet to report back."""
        return bool(self._unfinished)

    def submit(
        self,
        key: Hashable,
        function: Callable[[], Any],
        done: Callable[[Any], object],
        progress: Callable[[float], None] | None = None,
    ) -> None:
        """A job with this key that is under way still reports, unless it runs in steps."""
        if self._stopping:
            return
        job = _Job(key, function, done, progress)
        with self._wake:
            for earlier in self._unfinished:
                if earlier.key == key and (earlier in self._queue or earlier.steps):
                    earlier.cancelled = True
            self._unfinished.append(job)
            self._queue.append(job)
            self._wake.notify()

    def cancel(self, key: Hashable) -> None:
        for job in self._unfinished:
            job.cancelled |= job.key == key

    def stop(self) -> None:
        """Drop what is waiting, let what is running tidy up, and end the thread."""
        with self._wake:
            for job in self._unfinished:
                job.cancelled = True
            self._stopping = True
            self._wake.notify()
        self._thread.join()

    def _loop(self) -> None:
        while True:
            with self._wake:
                self._wake.wait_for(lambda: self._queue or self._stopping)
                if not self._queue:
                    return
                job = self._queue.pop(0)
            self._advance(job)

    def _advance(self, job: _Job) -> None:
        try:
            if job.cancelled:
                if job.steps:
                    job.steps.close()
                return self._finish(job, lambda: None)
            if job.steps is None:
                result = job.function()
                if not isinstance(result, Generator):
                    return self._finish(job, lambda: job.done(result))
                job.steps = result
            share = next(job.steps)
        except StopIteration as finished:
            value = finished.value
            return self._finish(job, lambda: job.done(value))
        except Exception as error:
            failure = error
            if not isinstance(error, FaceturnError):
                traceback.print_exc()
                failure = FaceturnError(f"Something went wrong inside faceturn: {error!r}.")
            return self._finish(
                job, lambda: self.failed.emit(job.key, failure.with_traceback(None))
            )
        self._call.emit(lambda: job.progress and not job.cancelled and job.progress(share))
        with self._wake:
            self._queue.append(job)

    def _finish(self, job: _Job, report: Callable[[], object]) -> None:
        def on_window_thread() -> None:
            self._unfinished.remove(job)
            if not job.cancelled:
                report()

        self._call.emit(on_window_thread)

    def _run_here(self, call: Callable[[], None]) -> None:
        call()
