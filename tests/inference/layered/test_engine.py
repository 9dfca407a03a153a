import numpy as np
import pytest
import torch

from inference.core.errors import FaceturnError
from inference.layered import engine as engine_module
from inference.layered.engine import Engine
from inference.networks import hardware
from inference.networks.hardware import has_bfloat16, has_int8, pick_device
from tests import photos


@pytest.mark.parametrize(
    ("cuda", "mps", "wanted"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_picked(monkeypatch, cuda, mps, wanted):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda device: "a card")
    monkeypatch.setattr(hardware, "_probe_device", lambda device: None)
    assert pick_device().type == wanted


@pytest.fixture
def unsupported_card(monkeypatch):
    """torch lists a card, and its first kernel fails."""
    create_ones = torch.ones

    def fail_on_cuda(*size, device=None, **options):
        if device and torch.device(device).type == "cuda":
            raise RuntimeError("CUDA error: no kernel image is available\nSearch for more.")
        return create_ones(*size, device=device, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch, "ones", fail_on_cuda)


def test_auto_falls_back_to_the_cpu_and_says_so(unsupported_card, faceturn, portrait):
    output = portrait.with_name("out.png")
    messages = faceturn("rotate", portrait, "--yaw", 20, "-o", output, returns_stderr=True)
    assert "Running on the CPU" in messages and "no kernel image is available)" in messages
    assert photos.face_in(photos.read(output)).pose.yaw == pytest.approx(20, abs=6)
    assert Engine().device_name.startswith("CPU, as torch cannot run on the GPU")


def test_a_named_card_without_kernels_is_an_error(unsupported_card):
    with pytest.raises(FaceturnError, match=r"cuda: torch .* cannot run on it \(CUDA error"):
        pick_device("cuda")


def test_an_absent_device_is_named():
    with pytest.raises(FaceturnError, match="cuda:99: no such device"):
        pick_device("cuda:99")


def test_a_gpu_without_bfloat16_keeps_to_float32(monkeypatch):
    monkeypatch.setattr(
        torch.cuda, "is_bf16_supported", lambda including_emulation: including_emulation
    )
    assert not has_bfloat16(torch.device("cuda")) and not has_bfloat16(torch.device("mps"))


@pytest.mark.parametrize("bfloat16", [True, False], ids=["bfloat16", "int8"])
def test_reduced_precision_stays_above_45_db(monkeypatch, scene, bfloat16):
    if not (bfloat16 or has_int8(torch.device("cpu"))):
        pytest.skip("this processor computes in float32")
    monkeypatch.setattr(engine_module, "has_bfloat16", lambda device: bfloat16)
    state = photos.turned(scene, yaw=45)
    reduced, exact = (
        scene.result(Engine(device="cpu", exact=exact), [state]) for exact in (False, True)
    )
    changed = photos.changed(exact, scene.photo.pixels)
    assert 0 < np.mean((reduced / 255 - exact / 255)[changed] ** 2) < 10**-4.5


def test_work_goes_on_on_the_cpu_when_the_gpu_is_full(engine, scene):
    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    failing, state = Engine(device="cpu"), photos.turned(scene, yaw=20)
    failing.device, failing.painter.paint = torch.device("cuda"), full
    assert np.array_equal(scene.result(failing, [state]), scene.result(engine, [state]))
    assert failing.device_name == "CPU, as the GPU ran out of memory"
