import json
import pickle

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from inference.core.errors import FaceturnError
from inference.networks.gdface import GDFaceConfig
from inference.networks.models import SHIPPED_MODELS, model_path
from inference.networks.weights import build_generator, load_generator, save_generator


def test_a_saved_model_comes_back_with_its_configuration(tmp_path):
    made = build_generator(GDFaceConfig(size=256, width=16, gated=False))
    save_generator(tmp_path / "m.safetensors", made, 3)
    loaded = load_generator(tmp_path / "m.safetensors")
    assert loaded.config == made.config
    torch.testing.assert_close(loaded.state_dict(), made.state_dict(), atol=1e-3, rtol=1e-3)
    output = loaded(torch.zeros(1, 3, 256, 256), torch.zeros(1, 10, 256, 256))
    assert output.images[-1].shape == (1, 3, 256, 256)
    assert output.positions.shape == (1, 3, 64, 64)


def test_a_model_of_version_1_opens_whole_and_leaves_the_light_alone(tmp_path):
    shipped, path = model_path("default"), tmp_path / "m.safetensors"
    weights = {k: v for k, v in load_file(shipped).items() if not k.startswith("to_light")}
    with safe_open(shipped, "pt") as file:
        about = json.loads(file.metadata()["faceturn"]) | {"version": 1}
    save_file(weights, path, {"faceturn": json.dumps(about)})
    loaded = load_generator(path).state_dict()
    assert all(torch.equal(loaded.pop(name), weight.float()) for name, weight in weights.items())
    assert len(loaded) == 2 and not any(weight.any() for weight in loaded.values())


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    (tmp_path / "m.safetensors").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(FaceturnError, match=r"m\.safetensors: not a faceturn model"):
        load_generator(tmp_path / "m.safetensors")
    assert not (tmp_path / "sprung").exists()


def test_weights_that_would_paint_black_are_refused(tmp_path):
    made = build_generator(GDFaceConfig(width=16))
    next(made.parameters()).data[0] = float("nan")
    save_generator(tmp_path / "m.safetensors", made, 3)
    with pytest.raises(FaceturnError, match="not all finite"):
        load_generator(tmp_path / "m.safetensors")


def test_the_shipped_weights_fit_their_budget():
    assert sum(model_path(model).stat().st_size for model in SHIPPED_MODELS) < 20e6
