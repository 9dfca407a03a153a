import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from inference.core.errors import FaceturnError
from inference.editing.edit import drag
from inference.editing.edit_file import write_edit
from inference.editing.strokes import Brush, Stroke
from inference.io.photo import convert_depth
from inference.io.reading import register_heif
from inference.io.saving import save_photo
from inference.pipeline.saved_edits import open_edit
from inference.pipeline.scene import Scene
from tests import photos


def saved_edit(folder, pixels):
    scene = Scene.open(photos.written(folder / "photo.png", pixels))
    states = [photos.turned(scene, n, yaw=25 - 50 * n) for n in range(len(scene.faces))]
    face, states[-1] = states[0].face, states[-1].keeping_gaze(True)
    states[0] = replace(
        states[0],
        edit=drag(face, states[0].edit, 3, face.landmarks[3] - [0, 5]),
        strokes=(Stroke(Brush.RESTORE, 9.0, ((150.0, 80.0), (190.0, 90.0))),),
    )
    write_edit(folder / "edit.json", scene.photo.path, scene.fingerprint, states)
    return scene, states


def test_an_edit_renders_the_same_after_its_folder_moves(engine, tmp_path):
    scene, states = saved_edit(tmp_path / "before", photos.group())
    (tmp_path / "before").rename(tmp_path / "after")
    reopened, again = open_edit(tmp_path / "after" / "edit.json")
    assert len(again) == 2
    assert np.array_equal(reopened.result(engine, again), scene.result(engine, states))


def test_a_changed_photo_is_noticed_but_a_retagged_one_is_not(tmp_path):
    saved_edit(tmp_path, photos.astronaut())
    photos.written(tmp_path / "photo.png", photos.astronaut(), dpi=(72, 72))
    assert open_edit(tmp_path / "edit.json")[1][0].edit.pose.yaw == 25
    photos.written(tmp_path / "photo.png", photos.astronaut() // 2 * 2)
    with pytest.raises(FaceturnError, match=r"photo\.png has changed"):
        open_edit(tmp_path / "edit.json")


def test_a_version_1_file_opens_whole(scene, portrait):
    path = portrait.with_name("edit.json")
    steps = [[0, 0, 0], [0, 0, 0], [0, 0, 0], [0, -0.03, 0], [0, 0, 0]]
    face = {
        "landmarks": scene.faces[0].landmarks.round(1).tolist(),
        "placed": False,
        "yaw": 12.5,
        "pitch": -4,
        "roll": 3,
        "displacements": steps,
        "strokes": [{"brush": "stay", "radius": 6, "points": [[1, 2], [3, 4]]}],
    }
    content = {"format": "faceturn edit", "version": 1, "photo": portrait.name, "faces": [face]}
    path.write_text(json.dumps(content), encoding="utf-8-sig")
    (state,) = open_edit(path)[1]
    assert (state.edit.pose.yaw, state.edit.pose.pitch, state.edit.pose.roll) == (12.5, -4, 3)
    assert np.array_equal(state.edit.displacements, steps)
    assert state.strokes == (Stroke(Brush.STAY, 6, ((1, 2), (3, 4))),)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "newer faceturn"),
        ('"yaw": 25', '"yaw": NaN', '"yaw" holds a value that is missing, NaN'),
        ('"yaw": 25', '"yaw": 125', "a yaw of 125.0° is outside"),
        ('"restore"', '"smudge"', "a stroke needs"),
        ('"photo.png"', '"gone.png"', "gone.png: no such file"),
        ("}]}", "", "not valid JSON"),
        ('"yaw"', '"Yaw"', 'unknown key "Yaw"; expected "yaw"'),
        ('"pixels_sha256"', '"sha"', 'unknown key "sha"'),
        ('"radius"', '"size": 1, "radius"', 'unknown key "size"'),
        ('"yaw": 25', '"yaw": 25, "yaw": 5', 'the key "yaw" is repeated'),
        ('"placed": false', '"placed": "true"', '"placed" must be true or false'),
        ('"faces"', " " * (4 << 20) + '"faces"', "over the limit of 4 MB"),
    ],
    ids=[
        "newer",
        "nan",
        "range",
        "brush",
        "no photo",
        "cut short",
        "face key",
        "top key",
        "stroke key",
        "repeated key",
        "placed",
        "large",
    ],
)
def test_a_bad_edit_names_its_cause(tmp_path, old, new, cause):
    saved_edit(tmp_path, photos.astronaut())
    path = tmp_path / "edit.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(FaceturnError, match=f"edit.json: .*{cause}"):
        open_edit(path)


def write_entries(photo_path, *faces, **fields):
    content = {"format": "faceturn edit", "version": 1, "photo": photo_path.name, "faces": faces}
    path = photo_path.with_name("edit.json")
    path.write_text(json.dumps(content | fields))
    return path


@pytest.mark.parametrize("factor", [0.7, 1.3])
def test_an_edit_of_a_resized_photo_is_refused(scene, tmp_path, factor):
    resized = photos.written(tmp_path / "photo.png", photos.scaled(photos.astronaut(), factor))
    entry = {"landmarks": scene.faces[0].landmarks.tolist(), "yaw": 25}
    with pytest.raises(FaceturnError, match=r"no face was found at its landmarks .* photo\.png"):
        open_edit(write_entries(resized, entry))
    assert open_edit(write_entries(resized, entry | {"placed": True}))[1][0].face.placed


def test_two_entries_for_one_face_are_refused(scene, portrait):
    entry = {"landmarks": scene.faces[0].landmarks.tolist()}
    with pytest.raises(FaceturnError, match="mean the same face"):
        open_edit(write_entries(portrait, entry | {"yaw": 5}, entry | {"yaw": 9}))


@pytest.mark.parametrize("yaw", [-85, 85])
def test_an_earlier_reading_of_a_profile_binds_to_the_detected_face(engine, scene, tmp_path, yaw):
    """Before 0.5.0 a profile could be read a sixth smaller, and at another position and roll."""
    path = photos.written(
        tmp_path / "profile.png", scene.result(engine, [photos.turned(scene, yaw=yaw)])
    )
    (face,) = Scene.open(path).faces
    points = face.pivot + (face.landmarks - face.pivot) / 1.16 + 0.05 * face.scale
    entry = {"landmarks": points.tolist(), "placed": False, "yaw": 0, "roll": face.pose.roll + 48}
    reopened, (state,) = open_edit(write_entries(path, entry))
    assert state.face is reopened.faces[0] and not state.face.placed
    assert (state.edit.pose.yaw, state.edit.pose.roll) == (0, entry["roll"])


def test_a_0_6_edit_of_a_10_bit_photo_opens(scene, tmp_path):
    """Its digest is of the 8 bits that Pillow decodes."""
    path = tmp_path / "photo.heic"
    save_photo(
        replace(scene.photo, pixels=convert_depth(scene.photo.pixels, np.uint16)), path, False
    )
    register_heif()
    digest = hashlib.sha256(Image.open(path).convert("RGB").tobytes()).hexdigest()
    entry = {"landmarks": scene.faces[0].landmarks.tolist(), "yaw": 25}
    reopened, (state,) = open_edit(write_entries(path, entry, pixels_sha256=digest))
    assert reopened.fingerprint != digest and state.edit.pose.yaw == 25
