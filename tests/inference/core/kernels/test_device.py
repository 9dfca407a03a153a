"""The path that a GPU takes. Without one, the CPU runs its kernels, on tensors that NumPy cannot
see into."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from app.warm_up import exercise
from inference.core.images import blur, dilated, resize_square
from inference.core.kernels.device import Device, Pointer
from inference.core.kernels.placing import device_of, to_host
from inference.layered.engine import Engine
from tests import photos


def as_arrays(value):
    if isinstance(value, Pointer):
        if not value.tensor.numel():
            return value.tensor.numpy()
        return np.asarray(SimpleNamespace(__array_interface__=value.__cuda_array_interface__))
    return value._make(map(as_arrays, value)) if hasattr(value, "_make") else value


@pytest.fixture
def launched():
    return {}


@pytest.fixture
def device(launched):
    def launch(kernel, height, width, values):
        launched[kernel] = values
        kernel.on_cores(height, width, tuple(map(as_arrays, values)))

    return Device(torch.device("cpu"), launch)


@pytest.mark.parametrize("channels", [(), (2,), (4,)])
def test_its_filters_are_opencvs(device, channels):
    image = np.random.default_rng(0).random((48, 48, *channels), np.float32)
    held, disc = device.holding(torch.from_numpy(image)), np.eye(5, dtype=np.uint8)
    filters = [
        (blur, 0.55),
        (blur, 2.0),
        (resize_square, 12),
        (resize_square, 32),
        (resize_square, 192),
    ]
    filters += [] if channels else [(dilated, disc), (dilated, disc, -1.0)]
    for apply, *options in filters:
        assert to_host(apply(held, *options)) == pytest.approx(apply(image, *options), abs=1e-5)


@pytest.mark.parametrize(("own", "yaw"), [(None, 10), (None, -50), (25, 0), (80, 0)])
def test_a_frame_stays_there_and_is_the_cpus(device, own, yaw):
    engine, scene = Engine("default", "cpu", exact=True), photos.scene_of(photos.hopper())
    state = photos.turned(scene, yaw=yaw)
    if own:
        state = replace(state, face=replace(state.face, pose=replace(state.face.pose, yaw=own)))
    wanted = scene.render(engine, state)
    engine.kernels = device
    got = scene.render(engine, state)
    # An iris that slides is drawn on the host, and a side view's does.
    assert own == 25 or device_of(got.patch.shaded) is device
    assert wanted.patch.state.mean() > 0.1
    assert cv2.absdiff(got.patch.region(), wanted.patch.region()).max() <= 1
    assert got.maps.painted == pytest.approx(wanted.maps.painted, abs=1e-3)


def test_what_was_sent_goes_when_its_array_does(device):
    engine, scene = Engine("default", "cpu"), photos.scene_of(photos.hopper())
    engine.kernels, kept = device, []
    for yaw in (30, 35, 40):
        scene.render(engine, photos.turned(scene, yaw=yaw))
        kept.append(len(device._sent))
    assert kept[0] == kept[2] > 0


def test_every_kernel_compiles_for_an_h100(device, launched):
    """It needs the `gpu` extra, but no GPU, and takes minutes."""
    compiler = pytest.importorskip("numba_cuda_mlir")
    from numba_cuda_mlir.numba_cuda.typing.typeof import typeof

    from inference.core.kernels.cuda import cuda, on_grid

    engine = Engine("default", "cpu")
    engine.kernels = device
    exercise(photos.scene_of(photos.hopper()), engine)
    for kernel, values in launched.items():
        signature = compiler.types.void(compiler.types.int64, compiler.types.int64, typeof(values))
        code, _ = cuda.compile_ptx(on_grid(kernel), signature, cc=(9, 0), fastmath=True)
        assert ".entry" in code and ".f64" not in code, kernel.pixel
