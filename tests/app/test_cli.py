import json
import socket
import subprocess
import sys

import numpy as np
import pytest

from tests import photos


def yaw_of(path):
    return photos.face_in(photos.read(path)[..., :3]).pose.yaw


def landmarks_file(path, points):
    path.write_text(json.dumps({"landmarks": np.asarray(points).tolist()}))
    return path


def test_help_imports_nothing_heavy():
    script = "import sys, app.cli; print(*{'torch', 'numpy', 'PySide6'} & set(sys.modules))"
    assert not subprocess.check_output([sys.executable, "-c", script]).strip()


def test_a_turn_uses_no_network(faceturn, portrait, monkeypatch):
    monkeypatch.setattr(socket.socket, "__init__", lambda *_: pytest.fail("opened a socket"))
    faceturn("rotate", portrait, "--yaw", 30, "-o", portrait.with_name("out.jpg"))
    assert yaw_of(portrait.with_name("out.jpg")) == pytest.approx(30, abs=6)


def test_detect_prints_each_face(faceturn, tmp_path):
    first, second = json.loads(
        faceturn("detect", photos.written(tmp_path / "two.png", photos.group()))
    )["faces"]
    assert set(first) == {"box", "landmarks", "yaw", "pitch", "roll"}
    assert first["box"][3] - first["box"][1] > second["box"][3] - second["box"][1]
    left, top, right, bottom = second["box"]
    assert all(left < x < right and top < y < bottom for x, y in second["landmarks"])


@pytest.mark.parametrize("options", [[], ["--relative", "--yaw", 0], ["--model", "gdface"]])
def test_an_unedited_photo_comes_back_identical(faceturn, portrait, options):
    faceturn("rotate", portrait, *options, "-o", portrait.with_name("out.png"))
    assert np.array_equal(photos.read(portrait.with_name("out.png")), photos.read(portrait))


def test_relative_adds_to_the_photos_own_yaw(faceturn, portrait):
    once, twice = portrait.with_name("once.png"), portrait.with_name("twice.png")
    faceturn("rotate", portrait, "--yaw", 15, "-o", once)
    faceturn("rotate", once, "--yaw", 15, "--relative", "-o", twice)
    assert yaw_of(twice) == pytest.approx(yaw_of(once) + 15, abs=5)


def test_target_points_and_another_photo_both_give_the_pose(faceturn, portrait):
    model, by_points, by_photo = (portrait.with_name(f"{name}.png") for name in "abc")
    faceturn("rotate", portrait, "--yaw", -25, "-o", model)
    points = photos.face_in(photos.read(model)).landmarks
    file = landmarks_file(portrait.with_suffix(".json"), points)
    faceturn("rotate", portrait, "--landmarks", file, "-o", by_points)
    faceturn("rotate", portrait, "--like", model, "-o", by_photo)
    assert np.abs(photos.face_in(photos.read(by_points)).landmarks - points).max() < 4
    assert yaw_of(by_photo) == pytest.approx(yaw_of(model), abs=5)


def test_one_face_of_a_group_turns_and_can_be_cropped(faceturn, tmp_path):
    source = photos.written(tmp_path / "two.png", photos.group())
    faceturn("rotate", source, "--face", 1, "--yaw", 30, "-o", tmp_path / "out.png")
    faceturn("rotate", source, "--face", 1, "--yaw", 30, "--crop", "-o", tmp_path / "crop.png")
    (_, second) = json.loads(faceturn("detect", source))["faces"]
    columns = np.nonzero(photos.changed(photos.group(), photos.read(tmp_path / "out.png")))[1]
    assert second["box"][0] < np.median(columns) < second["box"][2]
    assert photos.read(tmp_path / "crop.png").shape[1] < 400
    assert yaw_of(tmp_path / "crop.png") == pytest.approx(30, abs=6)


def test_a_drawing_turns_from_source_points(faceturn, tmp_path):
    source = photos.written(tmp_path / "drawing.png", photos.drawing())
    assert "no face was found" in faceturn("detect", source, fails=True)
    file = landmarks_file(tmp_path / "points.json", photos.DRAWING_POINTS)
    faceturn("rotate", source, "--source-landmarks", file, "--yaw", 30, "-o", tmp_path / "out.png")
    red, green, _ = photos.read(tmp_path / "out.png").transpose(2, 0, 1)
    nose = np.nonzero((red > 200) & (green < 60))[1].mean()
    assert nose > photos.DRAWING_POINTS[2][0] + 25


def test_a_batch_names_its_bad_files_and_finishes_the_rest(faceturn, tmp_path):
    for name in ("a/same.png", "b/same.png", "b/same-2.png"):
        photos.written(tmp_path / name, photos.astronaut())
    photos.written(tmp_path / "a" / "cup.jpg", photos.faceless())
    (tmp_path / "a" / "broken.jpg").write_text("not a photo")
    sources = [tmp_path / name for name in ("a", "gone.jpg", "b")]
    lines = faceturn("rotate", *sources, "--yaw", 20, "-o", f"{tmp_path}/new/", fails=True)
    assert [line.split("/")[-1].split(" (")[0] for line in lines.splitlines()] == [
        "broken.jpg: not a photo that faceturn reads",
        "cup.jpg: no face was found in this photo.",
        "gone.jpg: no such file.",
    ]
    assert {p.name for p in (tmp_path / "new").iterdir()} == {f"same{n}.png" for n in ("", -2, -3)}


def test_a_file_is_replaced_only_on_request_and_a_source_never(faceturn, portrait):
    other = photos.written(portrait.with_name("other.png"), photos.hopper())
    assert "already exists" in faceturn("rotate", portrait, "-o", other, fails=True)
    for command in (["rotate", "--like", other], ["sweep"], ["offsets"], ["grid", other]):
        target = other if len(command) > 1 else portrait
        error = faceturn(*command, portrait, "--overwrite", "-o", target, fails=True)
        assert "is a source photo" in error
    assert np.array_equal(photos.read(other), photos.hopper())
    faceturn("rotate", portrait, "--overwrite", "-o", other)
    assert np.array_equal(photos.read(other), photos.astronaut())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--yaw", 91], "a yaw of 91.0° is outside -90° to 90°"),
        (["--pitch", "nan"], "a pitch of nan"),
        (["--roll", "inf"], "a roll of inf"),
        (["--face", 1], "has no face 1; it has 1 face"),
        (["--model", "nope"], "nope: no such model"),
    ],
)
def test_a_bad_option_is_one_sentence(faceturn, portrait, options, cause):
    error = faceturn("rotate", portrait, *options, "-o", portrait.with_name("o.png"), fails=True)
    assert cause in error and len(error.splitlines()) == 1
    assert not portrait.with_name("o.png").exists()


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[np.nan, 1]] * 5, "NaN"),
        ([[1, 2]] * 4, "five [x, y] points"),
        ([[9000, 9000]] * 5, "beyond where any pose"),
    ],
)
def test_bad_landmarks_are_named(faceturn, portrait, points, cause):
    file = landmarks_file(portrait.with_name("points.json"), points)
    output = portrait.with_name("o.png")
    error = faceturn("rotate", portrait, "--landmarks", file, "-o", output, fails=True)
    assert "points.json" in error and cause in error


def test_keep_gaze_changes_a_turn_and_nothing_else(faceturn, portrait, tmp_path):
    def rotated(name, *options):
        faceturn("rotate", portrait, "-o", tmp_path / name, *options)
        return photos.read(tmp_path / name)

    free, kept = rotated("a.png", "--yaw", 25), rotated("b.png", "--yaw", 25, "--keep-gaze")
    assert 0 < photos.changed(free, kept).mean() < 0.01
    assert not photos.changed(rotated("c.png", "--keep-gaze"), photos.astronaut()).any()


def test_the_benchmarks_contenders_agree(faceturn, portrait):
    results = json.loads(faceturn("bench", portrait, "--json", "--turns", 1, "--device", "cpu"))
    assert all(results["frame_ms"][name] for name in ("faceturn", "torchvision", "onnxruntime"))
    assert results["max_error"]["faceturn_float32"] < 1e-3
    assert results["max_error"]["onnxruntime"] < 1e-3


def test_a_photo_opens_while_torch_is_half_imported(portrait, engine, scene):
    """The editor imports torch on another thread, and some libraries look for it in sys.modules."""
    profile = scene.result(engine, [photos.turned(scene, yaw=85)])
    program = """
import importlib, pathlib, sys, threading
sys.path.insert(0, str(pathlib.Path(sys.argv[1]).parent))
threading.Thread(target=importlib.import_module, args=["torch"], daemon=True).start()
from app.jobs import open_file
for name in sys.argv[1:]:
    scene = open_file(pathlib.Path(name)).scene
    scene.place(scene.faces[0].landmarks)
"""
    slow_torch = """
import importlib, time
while len(importlib._bootstrap._module_locks["torch"]().waiters) < 1:
    time.sleep(0.01)
class Tensor: ...
"""
    portrait.with_name("torch.py").write_text(slow_torch)
    paths = portrait, photos.written(portrait.with_name("profile.png"), profile)
    subprocess.run([sys.executable, "-c", program, *paths], check=True)
