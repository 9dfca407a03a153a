"""When glibc's allocator gives freed memory back. On other systems these do nothing."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def reuse_freed_memory() -> None:
    """Stop it returning each large tensor to the system, only to fault it in again.

    Those faults otherwise take a quarter of the network's time.
    """
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 512 << 20)


def release_freed_memory() -> None:
    """Before work on a whole photo, so that what frames left behind does not add to its peak."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
