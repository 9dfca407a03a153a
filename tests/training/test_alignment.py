import numpy as np
import torch

from inference.core.images import resize_square
from inference.core.pixels import convert_to_float32
from tests import photos
from training.batching import stacked
from training.guided.alignment import alignment_losses
from training.guided.batches import Batch
from training.recognisers.dlib import DlibRecogniser

BLANK = Batch._make([None] * len(Batch._fields))


def test_each_loss_is_least_for_the_correction_that_undoes_a_shift(scene):
    coarse_image = np.dstack(
        [
            resize_square(convert_to_float32(photos.astronaut()), 192),
            np.ones((192, 192, 2)) * [1, 0],
        ]
    )
    shift = torch.tensor([6 / 192, 0]).view(1, 2, 1, 1).expand(1, 2, 32, 32)
    batch = BLANK._replace(
        coarse_image=stacked([coarse_image]),
        target=stacked([np.roll(coarse_image, 6, axis=1)]),
        drift=torch.cat([shift, torch.ones(1, 1, 32, 32)], dim=1),
        landmarks=torch.tensor(scene.faces[0].landmarks[None] / 400 + [6 / 192, 0]),
        recognisable=torch.tensor([True]),
    )
    recogniser = DlibRecogniser().eval()
    right, none, wrong = (
        alignment_losses(n * shift, shift[:, 1:], batch, recogniser) for n in (1, 0, -1)
    )
    for name in ("drift", "match", "likeness"):
        assert 4 * right[name] < none[name] < wrong[name]


def test_the_outline_loss_is_least_when_the_mattes_meet():
    coarse_image = np.zeros((192, 192, 5), np.float32)
    coarse_image[50:140, 60:130, 3] = 1
    target = np.dstack([np.roll(coarse_image[..., :4], 6, axis=1), np.ones((192, 192))])
    shift = torch.tensor([6 / 192, 0]).view(1, 2, 1, 1).expand(1, 2, 32, 32)
    drift = torch.cat([shift, stacked([resize_square(coarse_image, 32)[..., 3:4]])], dim=1)
    batch = BLANK._replace(
        coarse_image=stacked([coarse_image]), target=stacked([target]), drift=drift
    )
    right, none, wrong = (
        alignment_losses(n * shift, shift[:, 1:], batch, None)["outline"] for n in (1, 0, -1)
    )
    assert 4 * right < none < wrong


def test_the_light_loss_is_least_at_a_part_of_the_gain_between_the_views():
    coarse_image = np.dstack(
        [
            resize_square(convert_to_float32(photos.astronaut()), 192),
            np.ones((192, 192, 2)) * [1, 0],
        ]
    )
    target, colours = coarse_image.copy(), coarse_image[..., :3]
    target[..., :3] *= 1.5 / (1 + 0.5 * colours.mean(-1, keepdims=True))
    drift = torch.tensor([0.0, 0, 1]).view(1, 3, 1, 1).expand(1, 3, 32, 32)
    batch = BLANK._replace(
        coarse_image=stacked([coarse_image]), target=stacked([target]), drift=drift
    )
    gains = np.array([0.8, 1, 1.13, 1.5])
    losses = [alignment_losses(drift[:, :2], drift[:, 2:] * np.log(g), batch, None) for g in gains]
    assert gains[np.argmin([loss["light"] for loss in losses])] == 1.13
