"""The face models' cache, against a wheel of our own in a local directory."""

import hashlib
import zipfile

import pytest

from inference.core.errors import FaceturnError
from inference.detection import fetching


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETURN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path))
    return tmp_path / "cache"


@pytest.fixture
def wheel_path(tmp_path, monkeypatch):
    path, name = tmp_path / fetching.WHEEL_NAME, "mediapipe-0.10.14"
    with zipfile.ZipFile(path, "w") as wheel:
        about = "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.14\n"
        wheel.writestr(f"{name}.dist-info/METADATA", about)
        wheel.writestr(f"{name}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        for model, member in fetching._MODELS.items():
            wheel.writestr(f"mediapipe/modules/{member}.tflite", f"weights of {model}")
    monkeypatch.setattr(fetching, "_SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setattr(fetching, "_cut_up", lambda _: {"refiner": b"", "windows.json": b"[]"})
    return path


def test_the_models_are_fetched_once(cache_directory, wheel_path):
    models = fetching.load_models()
    wheel_path.unlink()
    assert models["detector"] == b"weights of detector" and fetching.load_models() == models


@pytest.mark.parametrize(
    "corrupt",
    [lambda _: b"", lambda data: data[:200], lambda data: data.replace(b"weights", b"\0" * 7)],
)
def test_a_corrupt_archive_is_rebuilt(cache_directory, wheel_path, corrupt):
    models, path = fetching.load_models(), cache_directory / fetching.ARCHIVE_NAME
    path.write_bytes(corrupt(path.read_bytes()))
    assert fetching.load_models() == models
    assert zipfile.ZipFile(path).read("hand") == b"weights of hand"


def test_offline_the_error_names_a_route_that_works(cache_directory, wheel_path):
    data = wheel_path.read_bytes()
    wheel_path.unlink()
    with pytest.raises(FaceturnError, match=f"put {fetching.WHEEL_NAME} into {cache_directory}"):
        fetching.load_models()
    cache_directory.mkdir()
    (cache_directory / fetching.WHEEL_NAME).write_bytes(data)
    assert fetching.load_models()["palms"] == b"weights of palms"


def test_an_unwritable_cache_costs_only_the_download(cache_directory, wheel_path, caplog):
    cache_directory.touch()
    assert fetching.load_models()["detector"] == b"weights of detector"
    assert "FACETURN_CACHE_DIR" in caplog.text


def test_a_wheel_that_is_not_googles_is_refused(cache_directory, wheel_path, monkeypatch):
    monkeypatch.setattr(fetching, "_SHA256", "0" * 64)
    with pytest.raises(FaceturnError, match="not the file that Google published"):
        fetching.load_models()
    assert not cache_directory.exists()
