"""Reading a torch checkpoint without running any code in it, in either of torch's formats."""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch


def read_checkpoint(path: Path) -> Any:
    """Tensors may come back as arrays."""
    if zipfile.is_zipfile(path):
        return torch.load(path, "cpu", weights_only=True)
    # torch loads the format from before its 1.6 only by trusting the file.
    with path.open("rb") as file:
        readers = [_OldFormat(file, path.stat().st_size) for _ in range(5)]
        _magic, _protocol, _system, content, order = (reader.load() for reader in readers)
        for storage in map(readers[3].storages.__getitem__, order):
            file.read(8)
            if file.readinto(storage) != storage.nbytes:
                raise EOFError(path)
    return content


def _view(storage: Any, offset: int, shape: Any, strides: Any, *_: object) -> Any:
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, offset * size, [n * size for n in strides])


class _OldFormat(pickle.Unpickler):
    """Five pickles, and then the bytes of the storages that their tensors are views of."""

    def __init__(self, file: BinaryIO, length: int) -> None:
        super().__init__(file)
        self._length = length
        self.storages: dict[str, Any] = {}

    def find_class(self, module: str, name: str) -> Any:
        return {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": _view,
            "torch.FloatStorage": "<f4",
            "torch.LongStorage": "<i8",
        }[f"{module}.{name}"]

    def persistent_load(self, saved: Any) -> Any:
        _, kind, key, _device, count, *_ = saved
        if kind not in ("<f4", "<i8") or count > self._length:
            raise pickle.UnpicklingError(saved)
        return self.storages.setdefault(key, np.zeros(count, kind))
