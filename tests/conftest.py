import os
import sys

import pytest
import torch
from hypothesis import settings

from app.launch import undo_opencv_qt_paths
from inference.layered.engine import Engine
from tests import photos

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["TRITON_INTERPRET"] = str(int(not torch.cuda.is_available()))
undo_opencv_qt_paths()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def engine():
    return Engine("default", "cpu")


@pytest.fixture(scope="session")
def scene():
    return photos.scene_of(photos.astronaut())


@pytest.fixture
def portrait(tmp_path):
    return photos.written(tmp_path / "portrait.png", photos.astronaut())


@pytest.fixture
def faceturn(monkeypatch, capsys):
    """Runs a command in this process. Returns its output, or its error if it is meant to fail."""
    from app.cli import main

    def run(*arguments, fails=False, returns_stderr=False):
        monkeypatch.setattr(sys, "argv", ["faceturn", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        code, (out, err) = stopped.value.code, capsys.readouterr()
        err += code if isinstance(code, str) else ""
        assert bool(code) == fails, err
        return err if fails or returns_stderr else out

    return run
