"""From numpy examples to batches on a device."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import Any

import cv2
import numba
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from inference.core.arrays import Floats
from training.objective import Supply
from training.pool import Pool

_HOST_BYTES = 400 << 20
# How many examples a pool should hold before any is shown often.
_VARIED = 256
_SENT_AT_ONCE = 8


def stacked(images: Sequence[Floats]) -> Tensor:
    """(H, W, C) arrays as (N, C, H, W), channels last in memory."""
    return torch.from_numpy(np.stack(images, dtype=np.float32)).permute(0, 3, 1, 2)


def moved(batch: Any, device: torch.device) -> Any:
    return type(batch)(*(part.to(device, non_blocking=True) for part in batch))


def made_in_turn(
    supply: Supply, size: int, seed: tuple[int, ...], device: torch.device
) -> Iterator[Any]:
    """Batches from this process, which makes a few examples between its steps."""
    random = np.random.default_rng(seed)
    if supply.passes == 1:
        yield from (moved(batch, device) for batch in supply.batches(random, size))
    fresh = supply.batches(random, 1)
    pool = Pool(next(fresh), _HOST_BYTES, device)
    for first in count(0, size):
        for shown in range(first, first + size):
            if shown % supply.passes == 0 or (len(pool) < _VARIED and shown % 2 == 0):
                pool.add(next(fresh))
        yield pool.draw(size)


def made_alongside(
    supply: Supply, size: int, seed: tuple[int, ...], device: torch.device
) -> Iterator[Any]:
    """Batches for a GPU, which never waits: other processes add examples as fast as they can."""
    fresh = _from_workers(supply, seed)
    free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0
    pool = Pool(next(fresh), max(_HOST_BYTES, free // 3), device)
    for _ in range(min(_VARIED, 8 * size) // _SENT_AT_ONCE):
        pool.add(next(fresh))
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, fresh)
        while True:
            if coming.done():
                pool.add(coming.result())
                coming = reader.submit(next, fresh)
            yield pool.draw(size)


class _Seeded(IterableDataset[Any]):
    def __init__(self, supply: Supply, seed: tuple[int, ...]) -> None:
        self._supply, self._seed = supply, seed

    def __iter__(self) -> Iterator[Any]:
        cv2.setNumThreads(1)
        numba.set_num_threads(1)
        worker = get_worker_info()
        random = np.random.default_rng([*self._seed, worker.id if worker else 0])
        for batch in self._supply.batches(random, _SENT_AT_ONCE):
            yield type(batch)(*(part.half() if part.ndim == 4 else part for part in batch))


def _from_workers(supply: Supply, seed: tuple[int, ...]) -> Iterator[Any]:
    share = (os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Spawned, the workers would import torch one after another.
    method = "forkserver" if "forkserver" in multiprocessing.get_all_start_methods() else "spawn"
    multiprocessing.set_forkserver_preload([type(supply).__module__])
    loader = DataLoader(
        _Seeded(supply, seed),
        None,
        num_workers=max(1, share - 1),
        multiprocessing_context=method,
        in_order=False,
    )
    return iter(loader)
