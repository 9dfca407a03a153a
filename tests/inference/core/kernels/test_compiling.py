"""Kernels: how they are called, and that set-up compiles all that a frame can need."""

import gc
from dataclasses import replace

import numba
import numpy as np
import pytest

from app.warm_up import exercise
from inference.core.kernels import filters
from inference.core.kernels.compiling import PerPixel, per_pixel, single
from inference.core.pose import Pose
from inference.editing.strokes import Brush, Stroke
from tests import photos


@per_pixel
def _count(y, x, visits, third, matrix):
    visits[y, x, 0] += matrix[1][0]
    visits[y, x, 1] = third * 0.7


@pytest.mark.parametrize("shape", [(1, 1), (31, 2), (33, 70), (100, 1)])
def test_each_pixel_is_visited_once_in_float32(shape):
    visits = np.zeros((*shape, 2))
    _count.on_cores(*shape, (visits, single(1 / 3), single(np.array([[0, 0], [2.0, 0]]))))
    assert (visits == [2, np.float32(1 / 3) * np.float32(0.7)]).all()


def kinds_called(monkeypatch, act):
    called, call = set(), PerPixel.__call__

    def noting(kernel, *arguments, **options):
        called.add((kernel, numba.typeof(tuple(map(single, arguments)))))
        call(kernel, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(PerPixel, "__call__", noting)
        act()
    return called


def test_set_up_compiles_every_kernel_for_all_that_an_edit_can_give_it(engine, monkeypatch):
    compiled = kinds_called(monkeypatch, lambda: exercise(photos.scene_of(photos.hopper()), engine))
    names = {
        f"{kernel.pixel.py_func.__module__}.{kernel.pixel.py_func.__name__}"
        for kernel in {one for one in gc.get_objects() if type(one) is PerPixel}
        - {kernel for kernel, _ in compiled}
    }
    assert not {name for name in names if not name.startswith((filters.__name__, "tests."))}

    def edit():
        scene = photos.scene_of(photos.astronaut())
        for pose in (Pose(0, 0, 0), Pose(2, 0, 0), Pose(-60, 20, 10), Pose(85, 0, 0)):
            state = photos.turned(scene).posed(pose).keeping_gaze(True)
            scene.render(engine, state, 0.5).patch.for_screen()
            result = scene.result(engine, [state])
        side = photos.scene_of(result)
        stroke = Stroke(Brush.STAY, 4, ((9, 9),))
        side.result(engine, [replace(photos.turned(side, yaw=-10), strokes=(stroke,))])

    assert kinds_called(monkeypatch, edit) <= compiled
