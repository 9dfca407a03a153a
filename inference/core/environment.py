"""The cache directory, and the environment variables that libraries read when they are imported."""

import os
import sys
from pathlib import Path

_TELEMETRY_OPT_OUTS = {
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_XET_TELEMETRY_ENABLED": "false",
    "DO_NOT_TRACK": "1",
}


def get_cache_directory() -> Path:
    """It holds only what faceturn can download or compile again, and may not exist yet."""
    if override := os.environ.get("FACETURN_CACHE_DIR"):
        return Path(override)
    variable, default = {
        "win32": ("LOCALAPPDATA", "~/AppData/Local"),
        "darwin": ("XDG_CACHE_HOME", "~/Library/Caches"),
    }.get(sys.platform, ("XDG_CACHE_HOME", "~/.cache"))
    # Unlike `Path.expanduser`, this does not raise for a user who has no home directory.
    return Path(os.path.expanduser(os.environ.get(variable) or default), "faceturn")  # noqa: PTH111


def configure_libraries() -> None:
    os.environ.update(_TELEMETRY_OPT_OUTS)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(get_cache_directory() / "kernels"))
