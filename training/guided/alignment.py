"""The losses that teach the corrections of flow and light. They come from real pairs alone."""

import torch
import torch.nn.functional as F
from torch import Tensor

from training.guided.batches import Batch
from training.recognisers.base import Recogniser

_BACKDROP = 0.75
# Every real pair is from one studio. At 0.75 of its light, a face loses likeness and washes out.
_STUDIO_SHARE = 0.3


def alignment_losses(
    correction: Tensor, light: Tensor, batch: Batch, recogniser: Recogniser | None
) -> dict[str, Tensor]:
    """Optical flow finds the large errors; the pixels and the recogniser settle the features."""
    drift, trusted = batch.drift.split([2, 1], dim=1)
    drift_error = F.smooth_l1_loss(correction, drift, reduction="none", beta=0.002)
    coarse_image, real = (
        _BACKDROP + image[:, 3:4] * (image[:, :3] - _BACKDROP)
        for image in (batch.coarse_image, batch.target)
    )
    moved, matte = _moved(
        torch.cat([coarse_image, batch.coarse_image[:, 3:4]], 1), correction
    ).split([3, 1], 1)
    # Optical flow finds little on a plain outline, so the mattes are compared too.
    outline = F.adaptive_avg_pool2d(matte - batch.target[:, 3:4], trusted.shape[2:]).abs()
    near = F.max_pool2d(trusted, 5, 1, 2) * (1 - F.max_pool2d(_still(batch, trusted), 5, 1, 2))
    gap = (moved - real).mean(1, keepdim=True)
    # The light differs between two views, so only fine differences count.
    fine = gap - _enlarged(F.avg_pool2d(gap, 8), gap)
    mismatch = F.adaptive_avg_pool2d(fine.abs(), trusted.shape[2:])
    area = trusted.mean() + 0.01
    losses = {
        "drift": (drift_error * trusted).mean() / area,
        "match": (mismatch * trusted).mean() / area,
        "outline": (outline * near).mean() / area,
        "bending": _roughness(correction),
        "light": _light_loss(light, moved.detach(), real, batch),
    }
    if recogniser is not None:
        # Under half are recognisable, and a recorded step needs shapes that never change.
        known = batch.recognisable.byte().argsort(descending=True)[: (len(real) + 1) // 2]
        points = batch.landmarks[known] * real.shape[-1] - 0.5
        with torch.no_grad():
            wanted = recogniser(real[known], points).embedding.float()
        shaded = moved * _enlarged(light, real).exp()
        got = recogniser(shaded.index_select(0, known), points).embedding.float()
        distances = (1 - F.cosine_similarity(got, wanted)) * batch.recognisable[known]
        losses["likeness"] = distances.sum() / len(real)
    return losses


def _still(batch: Batch, trusted: Tensor) -> Tensor:
    """1 on the sketch's neck and shoulders, and beyond the real photo's edge."""
    matte, reached = (
        F.adaptive_avg_pool2d(maps, trusted.shape[-1])
        for maps in (batch.coarse_image[:, 3:4], batch.target[:, 4:])
    )
    return ((matte > 0.9) & (trusted < 0.02) | (reached < 0.9)).float()


def _light_loss(light: Tensor, moved: Tensor, real: Tensor, batch: Batch) -> Tensor:
    """A turn carries the photo's shading with it, where a real head would turn under the light."""
    # In logits, as `lit` eases a gain.
    before, after = (image.mean(1, keepdim=True).logit(0.04) for image in (moved, real))
    both = (
        batch.coarse_image[:, 3:4] * batch.target[:, 3:4] * (1 - 0.8 * batch.coarse_image[:, 4:5])
    )
    both = both * (batch.drift[:, 2:].amax((2, 3), keepdim=True) > 0)
    error = F.smooth_l1_loss(
        _enlarged(light, real), _STUDIO_SHARE * (after - before), reduction="none", beta=0.1
    )
    return (error * both).mean() / (both.mean() + 0.01) + 4 * _roughness(light)


def _roughness(maps: Tensor) -> Tensor:
    return torch.stack([maps.diff(2, axis).square().mean() for axis in (2, 3)]).sum()


def _enlarged(maps: Tensor, like: Tensor) -> Tensor:
    return F.interpolate(maps, like.shape[2:], mode="bilinear")


def _moved(image: Tensor, correction: Tensor) -> Tensor:
    line = (torch.arange(image.shape[-1], device=image.device) + 0.5) / image.shape[-1]
    places = torch.stack(torch.meshgrid(line, line, indexing="xy")) - _enlarged(correction, image)
    grid = 2 * places.permute(0, 2, 3, 1) - 1
    return F.grid_sample(image, grid, padding_mode="border", align_corners=False)
