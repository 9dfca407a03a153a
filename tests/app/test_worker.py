import threading

import pytest

from app.worker import Worker


@pytest.fixture
def worker(qapp):
    worker = Worker(None)
    yield worker
    worker.stop()


def test_the_latest_request_wins(worker, qtbot):
    started, release, done = threading.Event(), threading.Event(), []
    worker.submit("frame", lambda: (started.set(), release.wait(), "first")[-1], done.append)
    started.wait()
    for n in range(20):
        worker.submit("frame", lambda n=n: n, done.append)
    release.set()
    qtbot.waitUntil(lambda: not worker.busy)
    assert done == ["first", 19]


def test_frames_go_between_the_steps_of_a_long_job(worker, qtbot):
    done = []

    def endless():
        while True:
            yield 0.5

    worker.submit("export", endless, done.append)
    worker.submit("frame", lambda: "frame", done.append)
    qtbot.waitUntil(lambda: done == ["frame"])
    worker.cancel("export")
    qtbot.waitUntil(lambda: not worker.busy)
    assert done == ["frame"]
