"""Installing an optional extra when a command first needs it."""

import importlib
import subprocess
import sys
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path

from packaging.requirements import Requirement

from inference.core.errors import FaceturnError


def install_extra(extra: str) -> None:
    """Only into the environment that `run.py` made. Any other is the user's to change."""
    if not any(Path(sys.prefix).glob("faceturn-*.stamp")):
        return
    missing = [
        f"{requirement.name}{requirement.specifier}"
        for requirement in map(Requirement, requires("faceturn") or ())
        if requirement.marker
        and requirement.marker.evaluate({"extra": extra})
        and not _is_satisfied(requirement)
    ]
    if not missing:
        return
    print(f"Installing faceturn's `{extra}` extra: {', '.join(missing)}.", file=sys.stderr)
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    if subprocess.call([*pip, *missing], stdout=sys.stderr):
        raise FaceturnError(f"{', '.join(missing)}: could not be installed.")
    importlib.invalidate_caches()


def _is_satisfied(requirement: Requirement) -> bool:
    try:
        return version(requirement.name) in requirement.specifier
    except PackageNotFoundError:
        return False
