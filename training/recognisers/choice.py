"""Turning the `--recogniser` option into a recogniser."""

import runpy
from pathlib import Path

from inference.core.errors import FaceturnError
from training.recognisers.base import Recogniser
from training.recognisers.dlib import DlibRecogniser
from training.recognisers.mobilefacenet import MobileFaceNet

TRAINING_RECOGNISER = "dlib"


def load_recogniser(choice: str, cache: Path | None = None) -> Recogniser:
    """`dlib`, `mobilefacenet:CHECKPOINT`, or `FILE.py`, whose `recogniser()` returns one."""
    if choice == "dlib":
        return DlibRecogniser(cache).eval()
    if choice.startswith("mobilefacenet:"):
        return MobileFaceNet(Path(choice.partition(":")[2])).eval()
    if not (choice.endswith(".py") and Path(choice).is_file()):
        raise FaceturnError(
            f"{choice}: a recogniser is dlib, mobilefacenet:CHECKPOINT or a .py file."
        )
    made = runpy.run_path(choice).get("recogniser", lambda: None)()
    if not isinstance(made, Recogniser):
        raise FaceturnError(f"{choice}: needs a function recogniser() that returns a Recogniser.")
    return made.eval().requires_grad_(False)
