"""Training the earring finder."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator

from inference.core.allocator import reuse_freed_memory
from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.framing import place_in_crop
from inference.core.images import blur
from inference.detection.earrings import SIZE, as_input, patch_of, sides_in_view
from inference.detection.hands import measure_face_insets
from training.earrings.drawing import with_earring
from training.earrings.network import Finder

_BATCH, _WEARING = 24, 0.6


class Ear(NamedTuple):
    """A patch with the face on its left."""

    cut: Pixels
    jaw: Floats
    """1 where the face would hide an earring."""
    own: Floats | None = None
    """The opacity of a real one, model-labelled."""


def ears_of(photos: Iterable[tuple[Pixels, Face]]) -> Iterator[Ear]:
    for image, face in photos:
        for side in sides_in_view(face):
            crop = patch_of(face, side)
            jaw = smoothstep(measure_face_insets(place_in_crop(crop, face), SIZE), -0.005, 0.01)
            jaw *= side * face.pose.yaw > -12
            yield Ear(crop.cut(image, SIZE)[:, ::side], jaw[:, ::side])


def example(ear: Ear, random: Generator) -> tuple[Pixels, Floats]:
    cut = ear.cut
    opacity: Floats = np.zeros((SIZE, SIZE), np.float32)
    if ear.own is not None:
        opacity = ear.own
    elif random.random() < _WEARING:
        cut, opacity = with_earring(cut, ear.jaw, random)
    matrix: Floats = cv2.getRotationMatrix2D(
        (SIZE / 2,) * 2, random.normal(0, 5), random.uniform(0.95, 1.1)
    )
    matrix[:, 2] += random.normal(0, 1.5, 2)
    cut, opacity = (
        cv2.warpAffine(one, matrix, (SIZE, SIZE), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        for one in (cut, opacity)
    )
    grey = 1 if random.random() < 0.06 else random.normal(0, 0.2)
    noise = random.uniform(0, 4) * random.standard_normal((SIZE, SIZE, 1), np.float32)
    cut = cv2.transform(cut.astype(np.float32), np.eye(3) * (1 - grey) + grey / 3) + noise
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 100))]
    _, data = cv2.imencode(".jpg", cut.clip(0, 255).astype(np.uint8), quality)
    return np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR)), opacity.clip(0, 1)


def learn(finder: Finder, ears: Sequence[Ear], steps: int, doubted: int) -> Iterator[float]:
    """Gives each step's loss. An ear may wear an earring that no label shows, so in each batch
    the `doubted` worst inventions count for little."""
    random, optimiser = np.random.default_rng(0), torch.optim.AdamW(finder.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 8e-3, steps, pct_start=0.08)
    reuse_freed_memory()
    finder.train()
    for _ in range(steps):
        chosen = random.integers(len(ears), size=_BATCH)
        cuts, opacities = map(
            np.stack, zip(*(example(ears[n], random) for n in chosen), strict=True)
        )
        logits, wanted = finder(torch.from_numpy(as_input(cuts)))[:, 0], torch.from_numpy(opacities)
        missed = (F.softplus(-logits) * wanted).sum((1, 2))
        invented = F.softplus(logits) * (1 - wanted)
        is_near = torch.from_numpy(np.stack([blur(one, 1.2) for one in opacities])) > 0.02
        near, far = ((invented * where).sum((1, 2)) for where in (is_near, ~is_near))
        trusted = far.sort().values[: _BATCH - doubted]
        loss = (missed.sum() + near.sum() + 0.9 * trusted.sum() + 0.1 * far.sum()) / _BATCH
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        yield loss.item()
