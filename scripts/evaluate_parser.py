"""Print the parser's IoU for each class, on the validation set among `label_heads`' samples.

python -m scripts.evaluate_parser SAMPLES [WEIGHTS.safetensors]
"""

import sys
from pathlib import Path

from inference.segmentation.parser import load_parser, parse_crop
from training.parsing.evaluation import VALIDATION_SET_PATH, compute_ious
from training.parsing.labels import read_label
from training.parsing.samples import SAMPLE_SIZE, list_samples, read_sample

if __name__ == "__main__":
    names, network = (
        VALIDATION_SET_PATH.read_text().splitlines(),
        load_parser(*map(Path, sys.argv[2:])),
    )
    pairs = [
        (parse_crop(network, sample.image, SAMPLE_SIZE).argmax(-1), read_label(path))
        for path in list_samples(Path(sys.argv[1]))
        if (sample := read_sample(path)).name in names
    ]
    print(f"{len(pairs)} of {len(names)} photos")
    for pixel_class, iou in compute_ious(pairs).items():
        print(f"{pixel_class.name.lower()}: {iou:.3f}")
