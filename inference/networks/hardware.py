"""Choosing a device, and the settings that suit it."""

import functools
import logging
import warnings
from typing import NamedTuple

import numba
import torch

from inference.core.errors import FaceturnError

_LOG = logging.getLogger(__name__)


class DeviceChoice(NamedTuple):
    device: torch.device
    description: str


def choose_device(name: str = "auto") -> DeviceChoice:
    """For `auto`: the first that works of CUDA, Apple's MPS and the CPU."""
    present = ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    present += [f"cuda:{n}" for n in range(torch.cuda.device_count())] + ["cpu"]
    if name != "auto" and name not in present:
        raise FaceturnError(f"{name}: no such device here; choose from {', '.join(present)}.")
    first_fault = ""
    for device in map(torch.device, present[:-1] if name == "auto" else {name} - {"cpu"}):
        if not (fault := _probe_device(device)):
            return DeviceChoice(device, describe(device))
        if name != "auto":
            raise FaceturnError(f"{name}: torch {torch.__version__} cannot run on it ({fault}).")
        first_fault = first_fault or fault
    if first_fault:
        return fall_back_to_cpu(f"torch cannot run on the GPU ({first_fault})")
    return DeviceChoice(torch.device("cpu"), "CPU")


def pick_device(name: str = "auto") -> torch.device:
    return choose_device(name).device


def fall_back_to_cpu(reason: str) -> DeviceChoice:
    _warn_once(f"Running on the CPU, as {reason}.")
    return DeviceChoice(torch.device("cpu"), f"CPU, as {reason}")


@functools.cache
def _warn_once(message: str) -> None:
    _LOG.warning(message)


def _probe_device(device: torch.device) -> str | None:
    """The error of a small convolution. torch lists a card even if it has no kernels for it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(8, 8, 3, 3, device=device)
            torch.nn.functional.conv2d(ones, ones, padding=1).relu().cpu()
    except (RuntimeError, AssertionError) as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return None


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"CUDA ({torch.cuda.get_device_name(device)})"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def has_int8(device: torch.device) -> bool:
    """Whether the processor has AVX2, and numba has not been told to compile for another."""
    for_this_one = numba.config.ENABLE_AVX and not numba.config.CPU_NAME
    has_avx2 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and has_avx2 and bool(for_this_one)
