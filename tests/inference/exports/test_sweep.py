import json

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from inference.exports.options import Sweep
from inference.exports.subject import Subject
from inference.exports.sweep import export_sweep
from tests import known_field as known
from tests import photos


def frames_of(path):
    if path.suffix == ".mp4":
        with av.open(path) as film:
            return [frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)]
    if path.suffix == ".png":
        return np.hsplit(photos.read(path), 13)
    return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(Image.open(path))]


def test_the_strip_has_thirteen_views_from_left_to_right(faceturn, portrait):
    path = portrait.with_name("strip.png")
    faceturn("sweep", portrait, "--size", 256, "-o", path)
    yaws = [photos.face_in(np.ascontiguousarray(view)).pose.yaw for view in frames_of(path)[4:9]]
    assert yaws == pytest.approx([-30, -15, 0, 15, 30], abs=6)
    assert json.loads(Image.open(path).info["Description"])["model"] == "default"


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_film_turns_both_ways(faceturn, portrait, suffix):
    path = portrait.with_suffix(suffix)
    faceturn("sweep", portrait, "--frames", 4, "--reach", 25, "-o", path)
    yaws = [photos.face_in(frame).pose.yaw for frame in frames_of(path)]
    assert yaws == pytest.approx([0, 25, 0, -25], abs=6)
    assert b"weights_sha256" in path.read_bytes()


@pytest.mark.parametrize("suffix", [".gif", ".mp4", ".png"])
def test_a_known_field_is_beside_the_picture(faceturn, portrait, monkeypatch, suffix):
    known.install(monkeypatch)
    path = portrait.with_name(f"sweep{suffix}")
    faceturn("sweep", portrait, "--frames", 4, "--maps", "-o", path)
    frame = frames_of(path)[1]
    pitch = len(frame) / 6
    left = round(frame.shape[1] - 4 * pitch)
    offsets, gates = (
        frame[round(row * pitch) + 3 : round((row + 1) * pitch) - 1, left + 2 :][
            :, : round(pitch) - 5
        ]
        for row in (1, 4)
    )
    for tile in (offsets, gates):
        assert known.square_in(tile) == pytest.approx(known.MIDDLE, abs=0.06)
    assert known.is_warm(known.middle_colour(offsets))


@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
def test_a_cancelled_film_leaves_no_file(engine, scene, tmp_path, suffix):
    subject = Subject(engine, scene, photos.turned(scene))
    export = export_sweep(subject, tmp_path / f"a{suffix}", Sweep(frames=8, size=64))
    assert next(done for done in export if done > 0.8) < 1
    export.close()
    assert not list(tmp_path.iterdir())
