"""Matplotlib figures at a printed size, whose text stays text."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure

from inference.exports.options import Page
from inference.io.files import atomic_write
from inference.io.metadata import Metadata
from inference.io.xmp import SYNTHESIZED

MM_PER_INCH = 25.4
DPI = 300


@contextlib.contextmanager
def drawing(
    path: Path, page: Page, aspect: float, record: str, metadata: Metadata | None = None
) -> Iterator[Figure]:
    """Yield a figure `aspect` times as tall as it is wide, then write it with its `record`.

    A figure of turned faces has `metadata`, and is marked as synthesized.
    """
    with mpl.rc_context(
        {
            "font.size": page.font_size,
            "axes.titlesize": "medium",
            "axes.titlepad": 3,
            "axes.linewidth": 0.5,
            # A dollar sign in a file name is not mathematics.
            "text.parse_math": False,
            "svg.fonttype": "none",
            "pdf.fonttype": 42,
        }
    ):
        width = page.width_mm / MM_PER_INCH
        figure = Figure(figsize=(width, width * aspect), layout="compressed")
        yield figure
        suffix = path.suffix.lower()
        options: dict[str, Any] = {
            "metadata": {"Subject" if suffix == ".pdf" else "Description": record}
        }
        if metadata and suffix == ".png":
            options = {"pil_kwargs": {"pnginfo": metadata.build_png_chunks(True, record)}}
        elif metadata:
            options["metadata"]["Keywords"] = SYNTHESIZED if suffix == ".pdf" else [SYNTHESIZED]
        with atomic_write(path) as temporary, warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="Glyph .* missing from font")
            figure.savefig(temporary, dpi=DPI, **options)
