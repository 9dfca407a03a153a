"""The parser's labels, loss, augmentation and training."""

import numpy as np
import pytest
import torch

from inference.core.face import Face, mean_face
from inference.core.pose import Pose
from inference.segmentation.classes import PixelClass as Class
from inference.segmentation.network import ParserNetwork
from training.parsing.augmentation import Batch, augment_batch
from training.parsing.evaluation import compute_ious
from training.parsing.labelling import label_sample
from training.parsing.labels import ANY_CLASS, encode_classes, write_label
from training.parsing.learning import Dataset, compute_loss, train_parser
from training.parsing.samples import SAMPLE_SIZE, Sample, read_sample, write_sample
from training.parsing.teacher import Proposal

FACE = Face(mean_face(), Pose(), np.array([0.5, 0.5]), 1 / 2.8)
Y, X = (np.indices((SAMPLE_SIZE,) * 2) / SAMPLE_SIZE - 0.5) / FACE.scale
TRUTH = np.select(
    [
        np.hypot(X / 0.42, (Y + 0.07) / 0.53) < 1,
        np.hypot(X / 0.55, (Y + 0.45) / 0.5) < 1,
        (Y > 0.7) & (abs(X) < 1),
        (Y > 0) & (abs(X) < 0.25),
    ],
    [Class.SKIN, Class.HAIR, Class.CLOTHING, Class.SKIN],
)
COLOURS = np.zeros((len(Class), 3), np.uint8)
COLOURS[[Class.BACKGROUND, Class.SKIN, Class.HAIR, Class.CLOTHING]] = [
    [90, 140, 90],
    [220, 160, 130],
    [50, 30, 20],
    [40, 60, 200],
]
ABSENT = dict.fromkeys(["headwear", "headscarf", "bald", "glasses", "beard", "moustache"], False)


def make_sample(is_validation=False):
    arrays = COLOURS[TRUTH], np.ones(TRUTH.shape, bool), TRUTH > 0
    return Sample(
        "a.png", is_validation, *arrays, FACE, np.zeros((0, 21, 2), np.float32), np.zeros(4)
    )


def propose_true_masks(prompt):
    x, y = (np.reshape(prompt.positive_points, (-1, 2))[0] * SAMPLE_SIZE).astype(int)
    return [Proposal(TRUTH[y, x] == TRUTH, 0.9), Proposal(TRUTH > 0, 0.95)]


def test_the_labeller_names_a_teachers_masks():
    label = label_sample(make_sample(), ABSENT, propose_true_masks)
    assert (label >> TRUTH & 1).mean() > 0.995
    for pixel_class in np.unique(TRUTH):
        assert (label == encode_classes(pixel_class))[pixel_class == TRUTH].mean() > 0.85


def test_a_teacher_that_finds_only_the_person_teaches_no_part():
    label = label_sample(make_sample(), ABSENT, lambda _: [Proposal(TRUTH > 0, 0.95)])
    assert (label >> TRUTH & 1).mean() > 0.995


def test_only_a_class_that_the_label_rules_out_costs_anything():
    def measure_loss(predicted, label):
        logits = 30.0 * torch.eye(len(Class))[predicted].view(1, -1, 1, 1)
        return compute_loss(logits, torch.full((1, 1, 2, 2), float(label))).item()

    either = encode_classes(Class.HAIR, Class.HEADWEAR)
    assert measure_loss(Class.HAIR, either) == measure_loss(Class.HEADWEAR, either) == 0
    assert measure_loss(Class.SKIN, either) > 3 and measure_loss(Class.SKIN, ANY_CLASS) == 0


def test_iou_ignores_what_a_partial_label_allows():
    hair, either = encode_classes(Class.HAIR), encode_classes(Class.HAIR, Class.SKIN)
    label = np.uint16([hair, hair, either, encode_classes(Class.EAR), ANY_CLASS])
    predicted = np.array([Class.HAIR, Class.SKIN, Class.HAIR, Class.HAIR, Class.HAIR])
    assert compute_ious([(predicted, label)]) == pytest.approx({Class.HAIR: 1 / 3, Class.EAR: 0})


def test_augmented_labels_stay_on_their_pixels():
    torch.manual_seed(0)
    is_skin = torch.tensor(TRUTH == Class.SKIN).expand(32, 1, -1, -1)
    labels = torch.where(is_skin, 1 << Class.SKIN, 1 << Class.CLOTHING).float()
    images, labels = augment_batch(Batch(is_skin.float().expand(-1, 3, -1, -1), labels), None, 128)
    is_bright = images.mean(1, keepdim=True) > 0.25
    assert is_bright[labels == 1 << Class.SKIN].float().mean() > 0.97
    assert is_bright[labels == 1 << Class.CLOTHING].float().mean() < 0.03
    assert (labels == 1 << Class.OCCLUDER).any()


def test_training_lowers_the_loss_and_leaves_out_validation_samples(tmp_path, monkeypatch):
    paths = [tmp_path / f"{index}.npz" for index in range(3)]
    for index, path in enumerate(paths):
        write_sample(path, make_sample(is_validation=index == 0))
        write_label(path, (1 << TRUTH).astype(np.uint16))
    assert np.abs(read_sample(paths[0]).image.astype(int) - COLOURS[TRUTH]).mean() < 2
    torch.manual_seed(0)
    dataset, ticks = Dataset(paths, torch.device("cpu")), iter(range(10**6))
    monkeypatch.setattr("training.parsing.learning.monotonic", lambda: next(ticks))
    losses = torch.stack(list(train_parser(ParserNetwork(), dataset, 40, 4, 64)))
    assert len(dataset) == 2 and losses[-5:].mean() < 0.75 * losses[:5].mean()
