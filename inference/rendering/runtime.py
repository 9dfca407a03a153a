"""Warp's settings, and launches on several cores. Modules with kernels import `wp` from here."""

import functools
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import warp as wp

from inference.core.environment import get_cache_directory
from inference.core.native_log import silence_native_log

wp.config.log_level = wp.LOG_WARNING
wp.config.enable_backward = False
wp.config.kernel_cache_dir = str(get_cache_directory() / "warp")
with silence_native_log():
    wp.init()

__all__ = ["launch_rows", "map_bands", "wp"]

# A CPU works on bands of at most this many pixels. That also bounds the memory.
_BAND_PIXELS = 150_000


@functools.cache
def _get_threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.cpu_count(), "warp")


def map_bands(
    function: Callable[[int, int], None], shape: Sequence[int], kernels: Sequence[Any], device: str
) -> None:
    """Call `function`, which launches `kernels`, with the first and the end row of each band.

    A launch on the CPU uses one thread, so the bands share as many threads as OpenCV has.
    """
    thread_count = cv2.getNumThreads() if device == "cpu" else 0
    round_count = math.ceil(shape[0] * shape[1] / (_BAND_PIXELS * max(thread_count, 1)))
    band_count = min(shape[0], max(1, thread_count * round_count))
    rows = np.linspace(0, shape[0], band_count + 1).round().astype(int).tolist()
    # Threads must not race to compile a module.
    for kernel in kernels:
        wp.load_module(kernel.module, device)
    bands = iter(list(pairwise(rows)))

    def consume_bands() -> None:
        for first, end in bands:
            function(first, end)

    others = [_get_threads().submit(consume_bands) for _ in range(thread_count - 1)]
    consume_bands()
    for future in others:
        future.result()


def launch_rows(kernel: Any, shape: Sequence[int], *inputs: Any) -> None:
    """On the CPU, over an image. `kernel` takes its band's first row, and then `inputs`."""

    def launch_band(first: int, end: int) -> None:
        wp.launch(kernel, (end - first, shape[1]), [first, *inputs], device="cpu")

    map_bands(launch_band, shape, [kernel], "cpu")
