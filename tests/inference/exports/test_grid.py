import json
import xml.etree.ElementTree as ET

import pytest

from tests import photos


@pytest.mark.parametrize(
    ("options", "titles"),
    [
        ("--yaw -20 --yaw 45", {"source", "-20°", "45°"}),
        ("--model default --model capg", {"source", "default", "capg", "30°"}),
    ],
)
def test_the_grid_is_labelled_and_file_names_stay_text(faceturn, tmp_path, options, titles):
    names = ["$x^2$ <b>&.png", "plain.png"]
    paths = [photos.written(tmp_path / name, photos.astronaut()) for name in names]
    faceturn("grid", *paths, *options.split(), "-o", tmp_path / "grid.svg")
    root = ET.parse(tmp_path / "grid.svg")
    assert {text.text for text in root.iterfind(".//{*}text")} == titles | set(names)
    assert len(root.findall(".//{*}image")) == 6


@pytest.mark.parametrize("name", ["bell\a\x1b[0m.png", "\ufffe]]>.png", "latin\udce9.png"])
def test_any_file_name_gives_valid_svg(faceturn, tmp_path, name):
    path = photos.written(tmp_path / name, photos.astronaut())
    faceturn("grid", path, "--yaw", 10, "-o", tmp_path / "grid.svg")
    labels = [text.text for text in ET.parse(tmp_path / "grid.svg").iterfind(".//{*}text")]
    assert sum(label.endswith(".png") and "\ufffd" in label for label in labels) == 1
    faceturn("offsets", path, "--yaw", 10, "--block", 1, "-o", tmp_path / "offsets.svg")
    record = ET.parse(tmp_path / "offsets.svg").findtext(".//{*}description")
    assert json.loads(record)["photo"] == name
