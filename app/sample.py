"""The editor's sample photo."""

from importlib.util import find_spec
from pathlib import Path


def sample_photo() -> Path:
    """A public-domain portrait of Grace Hopper, from matplotlib's package."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return Path(package.origin).parent / "mpl-data" / "sample_data" / "grace_hopper.jpg"
