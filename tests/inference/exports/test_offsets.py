import base64
import io
import json
import re
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from PIL import Image

from inference.networks.block import GatedDeformableBlock
from tests import known_field as known
from tests import photos

SVG = "{http://www.w3.org/2000/svg}"


def test_a_reported_offset_points_at_what_the_block_sampled():
    block = GatedDeformableBlock(1, 1, reach=1, deformable=True, gated=False).requires_grad_(False)
    for parameter in block.parameters():
        parameter.zero_()
    block.from_pose.bias[:18] = torch.tensor([2.0, -1.0]).repeat(9)
    block.deform.weight[0, 0, 1, 1] = block.mix.weight[0, 0, 0, 0] = 1
    image = torch.zeros(1, 1, 8, 8)
    image[0, 0, 3, 6] = 1
    result, _, trace = block(image, torch.zeros_like(image), None, True, True)
    assert (result - image)[0, 0].nonzero().tolist() == [[4, 4]]
    assert trace.learned_offsets[0, 4, :, 4, 4].tolist() == [6 - 4, 3 - 4]


def test_the_data_has_the_documented_layout(faceturn, portrait, scene):
    path = portrait.with_suffix(".npz")
    faceturn("offsets", portrait, "--yaw", 35, "--gate-off", 2, "-o", path)
    data = np.load(path, allow_pickle=False)
    assert data["offsets"].shape == data["learned_offsets"].shape == (11, 9, 2, 32, 32)
    assert data["gates"].shape == (11, 32, 32) and not data["gates"][1].any()
    assert data["heatmaps"].shape == (10, 64, 64) and data["model"] == "default"
    record = json.loads(str(data["provenance"]))
    assert (record["edit"]["pose"]["yaw"], record["gates_off"]) == (35, [2])

    # The guide's share leads from the turned nose back to the nose in the photo.
    matrix = np.vstack([data["feature_to_photo"], [0, 0, 1]])
    x, y, _ = np.linalg.solve(matrix, [*data["target_landmarks"][2], 1])
    step = (data["offsets"] - data["learned_offsets"])[0, 0, :, round(y), round(x)]
    reached = data["feature_to_photo"] @ [*(step + np.array([x, y])), 1]
    assert step[0] < -2
    assert np.linalg.norm(reached - scene.faces[0].landmarks[2]) < 0.1 * scene.faces[0].scale


def test_a_known_field_is_in_the_data(faceturn, portrait, monkeypatch):
    known.install(monkeypatch)
    faceturn("offsets", portrait, "-o", portrait.with_suffix(".npz"))
    offsets = np.load(portrait.with_suffix(".npz"))["offsets"]
    assert offsets[known.BLOCK, 0, :, 8, 24].tolist() == [2, -1]
    assert np.count_nonzero(offsets) == 9 * 2 * 8 * 8


@pytest.mark.parametrize(("quantity", "has_sign"), [("x", known.is_warm), ("y", known.is_cool)])
@pytest.mark.parametrize("suffix", [".png", ".svg", ".pdf"])
def test_a_known_field_is_in_each_figure(
    faceturn, portrait, monkeypatch, suffix, quantity, has_sign
):
    known.install(monkeypatch)
    figures, save = [], Figure.savefig
    monkeypatch.setattr(
        Figure, "savefig", lambda self, *a, **k: (figures.append(self), save(self, *a, **k))
    )
    path = portrait.with_name(f"figure{suffix}")
    faceturn("offsets", portrait, "--quantity", quantity, "-o", path)
    if suffix == ".svg":
        images = ET.parse(path).iter(f"{SVG}image")
        links = [image.get("{http://www.w3.org/1999/xlink}href") for image in images]
        pictures = [photos.read(io.BytesIO(base64.b64decode(link[22:]))) for link in links]
        tile = [picture for picture in pictures if picture.shape[:2] == (32, 32)][known.BLOCK]
    else:
        page = photos.read(path) if suffix == ".png" else rendered_pdf(path)
        (plot,) = (p for p in figures[0].axes if p.get_title() == f"block {known.BLOCK + 1}")
        (left, bottom), (right, top) = plot.get_position().get_points() * page.shape[1::-1]
        tile = page[::-1][int(bottom) + 2 : int(top) - 1, int(left) + 2 : int(right) - 1][::-1]
    assert known.square_in(tile) == pytest.approx(known.MIDDLE, abs=0.03)
    assert has_sign(known.middle_colour(tile))


def rendered_pdf(path):
    import pypdfium2

    return np.array(pypdfium2.PdfDocument(path)[0].render(scale=3).to_pil())


def test_a_figure_has_its_size_editable_text_and_its_record(faceturn, portrait, engine):
    path = portrait.with_suffix(".svg")
    options = [
        "--show",
        "both",
        "--block",
        "3",
        "--limit",
        "5",
        "--width-mm",
        "127",
        "--font-size",
        "9",
        "--yaw",
        "20",
    ]
    faceturn("offsets", portrait, *options, "-o", path)
    root = ET.parse(path).getroot()
    texts = {text.text: text.get("style") for text in root.iter(f"{SVG}text")}
    assert root.get("width") == "360pt"
    assert {"block 3", "result, yaw 20°", "gate", "x offset (feature px)", "−4"} <= set(texts)
    assert "block 4" not in texts and re.search(r"\b9px", texts["block 3"])
    assert engine.digest in path.read_text() and str(portrait.parent) not in path.read_text()


def test_a_png_carries_its_record(faceturn, portrait):
    faceturn("offsets", portrait, "--yaw", -20, "-o", portrait.with_name("f.png"))
    record = json.loads(Image.open(portrait.with_name("f.png")).info["Description"])
    assert record["edit"]["pose"]["yaw"] == -20 and record["faceturn"]


def test_capg_says_that_it_has_no_offsets(faceturn, portrait):
    path = portrait.with_suffix(".npz")
    error = faceturn("offsets", portrait, "--model", "capg", "-o", path, fails=True)
    assert "has no offsets or gates" in error and not path.exists()
