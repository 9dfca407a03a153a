import numpy as np
import pytest
import torch

from inference.detection.earrings import SIZE
from tests import photos
from training.earrings.drawing import with_earring
from training.earrings.labelling import relabelled
from training.earrings.learning import ears_of, learn
from training.earrings.network import Finder


@pytest.fixture(scope="module")
def ears(scene):
    return list(ears_of([(photos.astronaut(), scene.faces[0])]))


def test_a_drawn_earring_lies_where_its_label_says_and_behind_the_jaw(ears):
    random, (cut, jaw, _) = np.random.default_rng(0), ears[0]
    for _ in range(20):
        drawn, opacity = with_earring(cut, jaw, random)
        change = np.abs(drawn - cut.astype(int)).max(-1)
        assert not opacity[jaw == 1].any()
        assert not opacity.any() or change[opacity > opacity.max() / 2].mean() > 10 * change.mean()


def test_the_finder_learns(ears):
    torch.manual_seed(0)
    losses = list(learn(Finder(), ears, 30, doubted=3))
    assert np.mean(losses[-8:]) < 0.85 * np.mean(losses[:8])


@pytest.mark.parametrize(
    ("verdict", "labels"), [(0.05, [True] * 2), (-0.01, []), (-0.05, [False] * 4)]
)
def test_a_find_is_an_example_a_false_alarm_or_dropped_as_the_judge_says(ears, verdict, labels):
    chance = np.zeros((SIZE, SIZE), np.float32)
    chance[25:40, 45:50] = 0.9
    kept = relabelled(ears[:1], [chance], lambda _: verdict)
    assert [ear.own is not None for ear in kept] == labels
