"""Make `assets/earrings.onnx` from the training portraits and London's training people.

python scripts/train_earrings.py DATA
"""

import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import torch
from rich.progress import track

from inference.core.arrays import Pixels
from inference.core.face import Face
from inference.detection.earrings import MODEL, SIZE, chances
from inference.detection.finding import Search
from inference.io.reading import read_photo
from training.data.layouts import list_shots
from training.earrings.labelling import Judge, relabelled
from training.earrings.learning import ears_of, learn
from training.earrings.network import Finder

_STEPS = 3500


def photos(root: Path) -> Iterator[tuple[Pixels, Face]]:
    for shot in track(list_shots(root), "Reading"):
        is_wanted = shot.kind == "portraits" or (shot.kind == "london" and "neutral" in shot.name)
        if is_wanted and not shot.validation:
            image = read_photo(shot.path).rgb8
            yield from ((image, face) for face in Search(image).faces[:1])


def export(finder: Finder) -> None:
    patch = torch.zeros(1, 3, SIZE, SIZE)
    torch.onnx.export(finder.eval(), (patch,), MODEL, opset_version=13, dynamo=False)


if __name__ == "__main__":
    torch.manual_seed(0)
    finder, ears = Finder(), list(ears_of(photos(Path(sys.argv[1]))))
    deque(track(learn(finder, ears, _STEPS, doubted=3), total=_STEPS), 0)
    export(finder)
    ears = relabelled(ears, [chances(ear.cut) for ear in ears], Judge())
    deque(track(learn(finder, ears, _STEPS, doubted=0), total=_STEPS), 0)
    export(finder)
