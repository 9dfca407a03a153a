"""Make the parser's training data. Each step resumes, and only the first reads photos.

python -m scripts.label_heads prepare DATA SAMPLES
python -m scripts.label_heads classify SAMPLES
python -m scripts.label_heads label SAMPLES [--size 1024] [--part 0 --part-count 1]
"""

import json
from pathlib import Path

import numpy as np
import torch
import typer
from rich.progress import track

from app.commands.options import run_with_progress
from inference.io.files import atomic_write
from training.parsing.attributes import classify_attributes
from training.parsing.labelling import label_sample
from training.parsing.labels import get_label_path, write_label
from training.parsing.samples import list_samples, read_sample
from training.parsing.teacher import TEACHER_NAME, Teacher

_ATTRIBUTES_FILE = "attributes.json"
cli = typer.Typer(add_completion=False)


@cli.command("prepare")
def prepare_heads(data_directory: Path, sample_directory: Path) -> None:
    from training.parsing.preparation import prepare_samples

    run_with_progress("Cropping", prepare_samples(data_directory, sample_directory))


@cli.command("classify")
def classify_heads(sample_directory: Path) -> None:
    paths = list_samples(sample_directory)
    attributes = classify_attributes(np.array([read_sample(path).embedding for path in paths]))
    by_stem = {path.stem: values for path, values in zip(paths, attributes, strict=True)}
    with atomic_write(sample_directory / _ATTRIBUTES_FILE) as temporary:
        temporary.write_text(json.dumps(by_stem))


@cli.command("label")
def label_heads(
    sample_directory: Path,
    size: int = 1024,
    part: int = 0,
    part_count: int = 1,
    model: str = TEACHER_NAME,
) -> None:
    """Several processes can share the work, each with its own `part` of `part_count`."""
    attributes = json.loads((sample_directory / _ATTRIBUTES_FILE).read_text())
    teacher = Teacher(size, torch.device("cuda" if torch.cuda.is_available() else "cpu"), model)
    for path in track(list_samples(sample_directory)[part::part_count], "Labelling"):
        if path.stem in attributes and not get_label_path(path).exists():
            sample = read_sample(path)
            segment = teacher.encode_image(sample.image, sample.valid_mask)
            write_label(path, label_sample(sample, attributes[path.stem], segment))


if __name__ == "__main__":
    cli()
