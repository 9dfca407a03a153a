"""Each showing of an example differs: it is recoloured, and perhaps mirrored, on the device."""

import torch
from torch import Tensor

from inference.core.face import MIRRORED_LANDMARKS
from inference.networks.recording import constant
from training.guided.batches import Batch
from training.relighting import luma, relight

# The studio sets have little grey, blond or red hair.
_DYES = (
    (0.75, 0.75, 0.76),
    (0.55, 0.54, 0.53),
    (0.85, 0.83, 0.8),
    (0.72, 0.58, 0.4),
    (0.55, 0.3, 0.16),
)
_DYED_SHARE = 0.35
_MIRRORED_GEOMETRY = (-1, 1, 1, -1, 1, 1, -1, 1, -1, 1, 1)


def vary(batch: Batch) -> Batch:
    count, device = len(batch.skin), batch.skin.device
    studio, skin = batch.studio.view(-1, 1, 1, 1), batch.skin.view(-1, 1, 1, 1)
    dye = constant(_DYES, device)[torch.randint(len(_DYES), (count,), device=device)]
    dye = dye[..., None, None] * (0.7 + 0.4 * torch.rand_like(skin))
    dyed = batch.dark_hair * (studio & (torch.rand_like(skin) < _DYED_SHARE))
    colours = []
    for image, hair in zip(batch[:3], dyed.split(1, dim=1), strict=True):
        shade = (luma(image[:, :3]) / skin).clamp(max=0.5)
        colours.append(image[:, :3].lerp((0.35 + 1.7 * shade) * dye, hair))
    source, coarse_image, target = (image.clone() for image in batch[:3])
    source[:, :3], coarse_image[:, :3], target[:, :3] = relight(colours, 0.5 + 0.5 * studio)
    batch = batch._replace(source=source, coarse_image=coarse_image, target=target)
    return mirrored(batch, torch.rand(count, device=device) < 0.5)


def mirrored(batch: Batch, which: Tensor) -> Batch:
    """The batch with the examples in `which` (N,) as a mirror shows them."""
    device = which.device
    order = constant(MIRRORED_LANDMARKS, device)
    x, y = batch.landmarks[:, order].unbind(-1)
    flipped = {name: getattr(batch, name).flip(3) for name in Batch._fields[:7]}
    flipped["geometry"] *= constant(_MIRRORED_GEOMETRY, device)[:, None, None]
    flipped["drift"][:, 0] *= -1
    flipped["heatmaps"] = flipped["heatmaps"][:, torch.cat([order, order + 5])]
    flipped["landmarks"] = torch.stack([1 - x, y], dim=-1)
    for name, new in flipped.items():
        chosen = new.where(which.view(-1, *[1] * (new.ndim - 1)), getattr(batch, name))
        flipped[name] = chosen.to(memory_format=torch.channels_last) if new.ndim == 4 else chosen
    return batch._replace(**flipped)
