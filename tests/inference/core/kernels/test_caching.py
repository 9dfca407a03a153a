import numba
import pytest

from inference.core.environment import get_cache_directory
from inference.core.kernels.caching import cached


def add_one(value):
    return value + 1


def run_kernel():
    """Whether a new dispatcher found the kernel in the cache."""
    kernel = cached()(add_one)
    assert kernel(2) == 3
    return bool(kernel.stats.cache_hits)


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "corrupt",
    [
        lambda _: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:30] + bytes(100) + data[130:],
    ],
    ids=["empty", "truncated", "zeroed"],
)
def test_a_corrupt_cache_is_rebuilt(tmp_path, monkeypatch, pattern, corrupt):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [run_kernel(), run_kernel()] == [False, True]
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(corrupt(path.read_bytes()))
    assert [run_kernel(), run_kernel()] == [False, True]


def test_kernels_are_cached_outside_the_installation():
    assert cached()(add_one).stats.cache_path.startswith(str(get_cache_directory()))
