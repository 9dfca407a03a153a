"""A blind comparison of two directories of results: sheets of pairs, then the tally of the votes.

python -m scripts.compare_blind draw OUTPUT FIRST SECOND PHOTO...
python -m scripts.compare_blind tally OUTPUT VOTES

FIRST and SECOND hold a PNG of each photo's stem and size, from any release's `faceturn rotate`. A
pair has them in random order. VOTES has a letter for each pair, in reading order: L or R for the
better result, or T for a tie.
"""

import json
from collections import Counter
from dataclasses import replace
from itertools import batched
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image

from inference.core.framing import make_face_crop
from inference.detection.finding import require_faces
from inference.io.reading import read_photo

_KEY_FILE = "key.json"
_VIEW_SIDE, _GAP = 1.9, 6
cli = typer.Typer(add_completion=False)


@cli.command("draw")
def draw_sheets(
    output_directory: Path,
    first: Path,
    second: Path,
    photos: list[Path],
    size: int = 460,
    column_count: int = 1,
    row_count: int = 2,
) -> None:
    random, pairs, key = np.random.default_rng(), [], []
    for path in photos:
        face = require_faces(read_photo(path)).faces[0]
        view = replace(make_face_crop(face, _VIEW_SIDE, -0.1), roll=0)
        left, right = ((first, second)[index] for index in random.permutation(2))
        results = (read_photo(one / f"{path.stem}.png").rgb8 for one in (left, right))
        pair = np.hstack([view.cut(image, size, cv2.BORDER_CONSTANT) for image in results])
        pairs.append(np.pad(pair, [(0, _GAP), (0, _GAP), (0, 0)]))
        key.append({"L": str(left), "R": str(right), "T": "tie"})
    pairs += [0 * pairs[0]] * (-len(pairs) % column_count)
    rows = [np.hstack(row) for row in batched(pairs, column_count)]
    output_directory.mkdir(parents=True, exist_ok=True)
    for number, sheet in enumerate(batched(rows, row_count)):
        Image.fromarray(np.vstack(sheet)).save(output_directory / f"{number:03}.png")
    (output_directory / _KEY_FILE).write_text(json.dumps(key))


@cli.command("tally")
def tally_votes(output_directory: Path, votes: str) -> None:
    key = json.loads((output_directory / _KEY_FILE).read_text())
    for name, count in Counter(row[vote] for row, vote in zip(key, votes, strict=True)).items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    cli()
