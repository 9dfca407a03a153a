from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pytest
import torch

from inference.core.images import sample_at
from inference.editing.heatmaps import heatmaps
from inference.networks.guided import GuidedConfig
from training.batching import made_alongside
from training.data.shards import read_shard
from training.guided.batches import ExampleSupply, collate
from training.guided.examples import Examples, make_example, stretch_crops
from training.guided.variation import mirrored, vary
from training.pool import Pool

CPU, CONFIG = torch.device("cpu"), GuidedConfig()


class Numbered(NamedTuple):
    image: torch.Tensor
    number: torch.Tensor


def numbered(*numbers):
    number = torch.tensor(numbers)
    return Numbered(number.view(-1, 1, 1, 1) + torch.arange(12.0).view(1, 3, 2, 2), number)


@pytest.fixture(scope="module")
def records(shards):
    everyone = [record for path in shards.glob("*.shard") for record in read_shard(path)[0]]
    return sorted((r for r in everyone if not r.validation), key=lambda r: r.face.pose.yaw)


def pair(source, target):
    return collate([make_example(source, target, CONFIG, True, True)], CONFIG)


def test_a_pool_gives_whole_examples_and_drops_its_oldest():
    torch.manual_seed(0)
    pool = Pool(numbered(0, 1), 4 * (12 * 2 + 8), CPU)
    assert set(pool.draw(99).number.tolist()) == {0, 1}
    pool.add(numbered(2, 3))
    pool.add(numbered(4, 5))
    drawn = pool.draw(99)
    assert set(drawn.number.tolist()) == {2, 3, 4, 5}
    assert torch.equal(drawn.image, numbered(*drawn.number.tolist()).image)


def test_a_mirrored_example_is_the_example_of_the_mirrored_photos(records):
    portraits = [records[n].portrait() for n in (1, 2)]
    flipped = [
        type(p)(*(m[:, ::-1].copy() for m in (p.image, p.matte, p.on_photo)), p.face.mirrored())
        for p in portraits
    ]
    batch, wanted = pair(*portraits), pair(*flipped)
    got = mirrored(batch, torch.tensor([True]))
    for name in ("coarse_image", "target", "geometry", "heatmaps", "landmarks"):
        miss, unmirrored = (
            (getattr(one, name) - getattr(wanted, name)).abs().mean() for one in (got, batch)
        )
        assert miss < 0.2 * unmirrored, name
    torch.testing.assert_close(mirrored(batch, torch.tensor([False])), batch)


def test_variation_recolours_the_images_of_an_example_alike(records):
    batch = pair(records[1].portrait(), records[2].portrait())
    batch = batch._replace(
        target=batch.coarse_image[:, :5], dark_hair=batch.dark_hair[:, [0, 1, 1]]
    )
    torch.manual_seed(0)
    varied = vary(type(batch)(*(torch.cat([part] * 8) for part in batch)))
    torch.testing.assert_close(varied.target, varied.coarse_image[:, :5])
    assert varied.coarse_image[:, :3].mean((1, 2, 3)).std() > 0.02
    assert varied.coarse_image[:, 3].mean((1, 2)).std() < 1e-5


def test_a_stretched_face_stays_on_its_stretched_photo(records):
    portrait = records[2].portrait()
    spots = heatmaps(portrait.face.landmarks, len(portrait.matte), 0.005).max(0)
    marked = type(portrait)(portrait.image, np.uint8(255 * spots), portrait.on_photo, portrait.face)
    (long,) = stretch_crops([marked], 1.2)
    assert sample_at(long.matte.astype(np.float32), long.face.landmarks).min() > 180
    assert np.abs(long.face.landmarks - portrait.face.landmarks).max() > 0.01


def test_a_guessed_example_has_paint_but_no_real_target(records):
    examples = Examples([replace(records[1], kind="portraits")], CONFIG, guessed_share=1)
    example = examples.draw(np.random.default_rng(0))
    assert example.guessed and example.coarse_image[..., 4].sum() > 100 and not example.drift.any()
    np.testing.assert_array_equal(example.target[..., :4], example.coarse_image[..., :4])


def test_other_processes_can_make_the_examples(records):
    supply = ExampleSupply(Examples(records, CONFIG), CONFIG)
    batches = list(islice(made_alongside(supply, 2, (0,), CPU), 4))
    assert {batch.coarse_image.shape for batch in batches} == {(2, 6, 192, 192)}
    assert len({float(batch.target.sum()) for batch in batches}) > 1
