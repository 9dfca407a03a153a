"""An edit as layers to finish elsewhere: the head, what is behind it, and where it is painted."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from inference.core.pixels import convert_to_float32
from inference.editing.state import FaceEditState
from inference.exports.options import layer_paths
from inference.exports.subject import Export, Subject
from inference.io.colour import SRGB
from inference.io.files import Transaction
from inference.io.saving import stage_photo
from inference.layered.compositing.composite import separate
from inference.pipeline.scene import WHOLE_PHOTO, Region, back_to_front


def export_layers(subject: Subject, path: Path, states: Sequence[FaceEditState]) -> Export:
    """Three PNG files of the photo's size, beside `path`. Head over background is the result."""
    with Transaction() as transaction:
        yield from stage_layers(transaction, subject, path, states, WHOLE_PHOTO)


def stage_layers(
    transaction: Transaction,
    subject: Subject,
    path: Path,
    states: Sequence[FaceEditState],
    region: Region,
) -> Export:
    scene, photo, paths = subject.scene, subject.scene.photo, layer_paths(path)
    for target in paths:
        subject.check(target, [".png"])
    peak, shape = np.iinfo(photo.pixels.dtype).max, photo.pixels.shape[:2]
    heads, background = np.zeros((*shape, 4), photo.pixels.dtype), photo.pixels.copy()
    painted = np.zeros((*shape, 3), np.uint8)
    chosen = back_to_front(states) or [subject.state]
    for n, state in enumerate(chosen):
        yield n / len(chosen)
        head, plate = scene.head(state), scene.plate(state)
        guide, painting = subject.engine.paint(head, state.edit, subject.ablation)
        layers = separate(head, plate, guide, painting)
        layers.behind.paste(background)
        under, alpha = convert_to_float32(heads[plate.region]), layers.head[..., 3:]
        total = alpha + under[..., 3:] * (1 - alpha)
        colour = under[..., :3] + (layers.head[..., :3] - under[..., :3]) * alpha / np.maximum(
            total, 1e-6
        )
        heads[plate.region] = np.dstack([colour, total]) * peak + 0.5
        painted[plate.region] = np.maximum(
            painted[plate.region], layers.painted[..., None] * 255 + 0.5
        )
    mask = replace(photo, pixels=painted, grey=True, colour_space=SRGB)
    images = replace(photo, pixels=heads), replace(photo, pixels=background), mask
    for target, image in zip(paths, images, strict=True):
        stage_photo(transaction, replace(image, pixels=image.pixels[region]), target, edited=True)
