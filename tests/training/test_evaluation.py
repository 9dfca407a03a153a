import csv
import json

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from inference.core.face import Face, mean_face
from inference.core.pose import Pose
from tests import photos
from training.evaluation.judges import side_patch
from training.evaluation.methods import Turned, embed
from training.evaluation.metrics import percent_of, verification
from training.evaluation.readers import read_protocol
from training.recognisers.base import Identity, Recogniser
from training.recognisers.dlib import DlibRecogniser


@pytest.fixture
def evaluate(faceturn, tmp_path):
    def run(protocol, data, *options):
        out = tmp_path / "report"
        table = faceturn("evaluate", protocol, "--data", data, "--out", out, *options)
        summary = json.loads((out / "summary.json").read_text())
        figures = {
            name: {column: estimate["value"] for column, estimate in row.items()}
            for name, row in summary["figures"].items()
        }
        rows = list(csv.DictReader((out / "images.csv").read_text().splitlines()))
        return figures, summary["no_face_found"], rows, table

    return run


def test_verification_matches_two_known_normals():
    random, same = np.random.default_rng(0), np.arange(40000) % 2 == 0
    figures = verification(random.normal(2.0 * same), same, np.arange(40000) // 4000)
    for name, wanted in (("accuracy", 84.13), ("EER", 15.87), ("AUC", 92.14)):
        assert figures[name].low < wanted < figures[name].high < wanted + 1


class BufferRecogniser(Recogniser):
    """A plug-in whose only tensor is a buffer."""

    name, chip, template = "buffer", DlibRecogniser.chip, DlibRecogniser.template

    def __init__(self):
        super().__init__()
        self.register_buffer("gain", torch.ones(3))

    def describe(self, chips):
        return Identity(chips, chips.mean((2, 3)) * self.gain)


@pytest.mark.parametrize("make_recogniser", [DlibRecogniser, BufferRecogniser])
def test_embedding_keeps_every_tensor_on_the_recognisers_device(
    monkeypatch, scene, make_recogniser
):
    """Like a GPU, torch's meta device refuses operands on the CPU; MPS also has no float64."""

    class RejectFloat64(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            assert not (getattr(result, "is_meta", False) and result.dtype == torch.float64)
            return result

    recogniser, copied_from = make_recogniser().to("meta"), []
    monkeypatch.setattr(
        torch.Tensor,
        "cpu",
        lambda tensor: copied_from.append(tensor.device.type) or torch.zeros(tensor.shape),
    )
    with RejectFloat64():
        embeddings = embed(recogniser, [Turned(scene.photo.rgb8, scene.faces[0].landmarks)] * 2)
    assert copied_from == ["meta"] and len(embeddings) == 2


def test_a_rate_has_wilsons_interval():
    rate = percent_of([True] * 8 + [False] * 2)
    assert (rate.value, rate.low, rate.high) == pytest.approx((80, 49.02, 94.33), abs=0.01)


def test_london_is_ranked_beside_unturned_photos_and_gates_are_plotted(evaluate, london, tmp_path):
    figures, failures, rows, table = evaluate("london", london)
    assert figures == {"rank-1 ±45°": {"unturned": 100, "default": 100}}
    assert failures == {"unturned": 0, "default": 0} and len(rows) == 12
    assert "the one that trained" in table
    gates = (tmp_path / "report" / "gates-default.csv").read_text().splitlines()
    assert gates[0].startswith("source yaw,block 1,") and gates[1].startswith("0,")


def test_another_methods_outputs_are_scored(evaluate, london, tree, tmp_path):
    swapped = {
        path.relative_to(london).with_suffix(".jpeg"): (int("005" in path.parts), 0)
        for path in london.rglob("*.jpg")
    }
    outputs = tree(tmp_path / "outputs", swapped)
    photos.written(outputs / "london/005/neutral_front.jpeg", photos.faceless())
    figures, failures, _, _ = evaluate("london", london, "--outputs", outputs)
    assert figures["rank-1 ±45°"] == {"unturned": 100, "outputs": 0}
    assert failures == {"unturned": 0, "outputs": 1}


def test_multipie_keeps_to_each_setting(evaluate, tree, tmp_path):
    names = {
        f"{subject}/{subject}_{session}_01_{camera}_07.png": (person, yaw)
        for subject, person, session in (
            ("100", 0, "01"),
            ("160", 0, "01"),
            ("210", 1, "01"),
            ("300", 0, "03"),
        )
        for camera, yaw in (("051", 0), ("080", 45), ("081", 45))
    }
    root = tree(tmp_path / "pie", names | {"210/210_01_02_080_07.png": (1, 45)})
    for setting, people in ((1, ["160", "210"]), (2, ["210", "300"])):
        protocol = read_protocol(f"multipie-{setting}", root)
        assert list(protocol.gallery) == people
        assert [probe[:2] for probe in protocol.probes] == [(person, 45) for person in people]
    assert evaluate("multipie-2", root)[0] == {"rank-1 ±45°": {"unturned": 100, "default": 100}}


def test_lfw_and_a_name_that_a_spreadsheet_would_run(evaluate, tree, tmp_path):
    names = {
        f"{name}/{name}_000{n}.jpg": (person, yaw)
        for person, name in enumerate(("=A", "B"))
        for n, yaw in ((1, 0), (2, 45))
    }
    root = tree(tmp_path / "lfw", names)
    (root / "pairs.txt").write_text("2\t1\n=A\t1\t2\n=A\t1\tB\t2\nB\t1\t2\nB\t1\t=A\t2\n")
    figures, _, rows, _ = evaluate("lfw", root)
    assert figures["LFW AUC"] == {"unturned": 100, "default": 100}
    assert rows[0]["image"] == "./=A/=A_0001.jpg"


def test_cfp_pairs_fronts_with_fronts_and_with_profiles(tree, tmp_path):
    root = tmp_path / "cfp"
    for view, folder, yaw in (("F", "frontal", 0), ("P", "profile", 45)):
        names = {f"Data/Images/00{person}/{folder}/01.jpg": (person, yaw) for person in (0, 1)}
        tree(root, names)
        split = root / "Protocol" / "Split" / f"F{view}" / "03"
        split.mkdir(parents=True)
        (split / "same.txt").write_text("1,1\n")
        (split / "diff.txt").write_text("1,2\n")
        lines = [f"{n + 1} ../{name}\n" for n, name in enumerate(names)]
        (root / "Protocol" / f"Pair_list_{view}.txt").write_text("".join(lines))
    pairs = read_protocol("cfp", root).lists["frontal-profile"]
    assert [(a.name, b.name, same, fold) for a, b, same, fold in pairs] == [
        ("000/frontal/01.jpg", "001/profile/01.jpg", False, 3),
        ("000/frontal/01.jpg", "000/profile/01.jpg", True, 3),
    ]
    assert all(pair.second.path.is_file() for pair in pairs)


def test_ijba_takes_the_boxed_face_of_each_photo(evaluate, tree, tmp_path):
    root = tree(tmp_path / "ijba", {"img/her.jpg": (0, 45)})
    photos.written(root / "img" / "two.jpg", photos.group())
    distances = []
    for left in (470, 110):
        (root / "verify_metadata_1.csv").write_text(
            "TEMPLATE_ID,SUBJECT_ID,FILE,FACE_X,FACE_Y,FACE_WIDTH,FACE_HEIGHT\n"
            f"1,7,img/two.jpg,{left},90,140,160\n2,7,img/her.jpg,130,100,150,170\n"
        )
        (figure,) = evaluate("ijba", root, "--overwrite")[0].values()
        distances.append(figure["default"])
    assert distances[0] < 0.6 * distances[1]


def test_quality_reports_the_network_beside_geometry(evaluate, tree, tmp_path):
    data = tree(tmp_path / "data", {"portraits/a.jpg": (0, 0)})
    figures, _, _, _ = evaluate("quality", data)
    assert set(figures["portraits at ±30°: yaw error (°)"]) == {"geometry", "default"}
    assert figures["portraits at ±30°: yaw read (°)"]["default"] == pytest.approx(30, abs=5)


@pytest.mark.parametrize("yaw", [-45, 45])
def test_the_side_patch_lies_beside_the_nearer_cheek(yaw):
    face = Face(mean_face(), Pose(yaw), np.array([300.0, 300.0]), 210)
    x, y = face.mesh[234 if yaw > 0 else 454, :2].round().astype(int)
    image = np.zeros((600, 600, 3), np.uint8)
    image[y - 1 : y + 2, x - 1 : x + 2] = 255
    patch = side_patch(image, face)
    assert patch.shape == (210, 168, 3)
    dot = np.argwhere(patch[..., 0] > 127).mean(0)
    assert dot == pytest.approx([105, 84 + np.sign(yaw) * 0.17 * 210], abs=2)


def test_a_users_own_recogniser_plugs_in(evaluate, london, tmp_path):
    (tmp_path / "mine.py").write_text(
        """
import torch
from training.recognisers.base import Identity, Recogniser

class Colours(Recogniser):
    name, chip = "mine", (32, 32)
    template = ((10, 12), (22, 12), (16, 18), (11, 24), (21, 24))

    def describe(self, chips):
        pooled = torch.nn.functional.avg_pool2d(chips, 8).flatten(1)
        return Identity(pooled, pooled)

def recogniser():
    return Colours()
"""
    )
    table = evaluate("london", london, "--recogniser", tmp_path / "mine.py")[3]
    assert "recogniser: mine\n" in table and "rank-1 ±45°" in table
