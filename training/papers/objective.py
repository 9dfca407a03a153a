"""The losses of GDFace (Eq. 7 to 11) and of CAPG-GAN (Eq. 2 to 7)."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.block import Trace
from inference.networks.capg import CAPGConfig
from inference.networks.gdface import FAR_BLOCKS, Synthesis
from training.batching import moved
from training.data.shards import Record
from training.objective import Objective, Scored, Supply, Validation, upkeep_loss
from training.papers.discriminators import Couple, agent, residual_discriminator
from training.papers.pairs import PairBatch, Pairs, collate
from training.presets import Preset
from training.recognisers.base import Identity, Recogniser

_VALIDATION_PAIRS = 64


def pixel_loss(images: Sequence[Tensor], target: Tensor) -> Tensor:
    """GDFace Eq. 8 at its one scale, and CAPG-GAN Eq. 2 over its three."""
    errors = [F.l1_loss(image, F.adaptive_avg_pool2d(target, image.shape[-1])) for image in images]
    return torch.stack(errors).mean()


def variation_loss(image: Tensor) -> Tensor:
    """CAPG-GAN Eq. 6, which GDFace also uses: a sum over each image."""
    return (image.diff(dim=2).abs().sum() + image.diff(dim=3).abs().sum()) / len(image)


def shape_loss(positions: Tensor, target: Tensor) -> Tensor:
    """GDFace Eq. 10, over the part of the UV map that the mesh covers."""
    wanted, mask = target.split([3, 1], dim=1)
    return ((positions - wanted).abs() * mask).mean() / mask.mean()


def flow_loss(traces: Sequence[Trace], target: Tensor) -> Tensor:
    """Pretraining only. Pixels alone teach an offset nothing until it is nearly right."""
    flow, weight = target.split([2, 1], dim=1)
    errors = [(traces[n].learned_offsets.mean(1) - flow).abs() * weight for n in FAR_BLOCKS]
    return torch.stack(errors).mean() / weight.mean()


def landmark_loss(image: Tensor, target: Tensor, pose: Tensor) -> Tensor:
    """Pretraining only: colour and edges around the target's landmarks.

    The pixel loss is mostly outline and hair, so alone it leaves the features where they were.
    """
    near = F.adaptive_avg_pool2d(pose.sum(1, keepdim=True), 32)
    near = F.avg_pool2d(F.avg_pool2d(near, 5, 1, 2), 3, 1, 1)
    weight = F.interpolate(near / near.mean(), image.shape[2:])[..., 1:, 1:]
    error = image - target
    edges = error.diff(dim=2)[..., 1:].abs() + error.diff(dim=3)[..., 1:, :].abs()
    return (weight * (error[..., 1:, 1:].abs() + edges)).mean()


def gdface_identity_loss(got: Identity, wanted: Identity) -> Tensor:
    """Eq. 9: the pooled features' L1 distance, summed over channels."""
    return (got.pooled - wanted.pooled).abs().sum(1).mean()


def capg_identity_loss(got: Identity, wanted: Identity) -> Tensor:
    """Eq. 5: the squared distances of the pooled features and of the embeddings."""
    distances = [(a - b).square().sum() for a, b in zip(got, wanted, strict=True)]
    return torch.stack(distances).sum() / len(got.embedding)


class PaperObjective(Objective):
    def __init__(self, preset: Preset, recogniser: Recogniser, teacher: str) -> None:
        super().__init__()
        self._preset, self._teacher = preset, teacher
        self._is_capg = isinstance(preset.network, CAPGConfig)
        self.recogniser = recogniser

    def supply(self, records: Sequence[Record]) -> Supply:
        return self._pairs(records)

    def _pairs(self, records: Sequence[Record]) -> Pairs:
        preset = self._preset
        return Pairs(records, preset.network.size, preset.real_share, self._teacher, self._is_capg)

    def new_discriminator(self) -> nn.Module:
        build = agent if self._is_capg else residual_discriminator
        return Couple(build, self._preset.discriminator_width, set(self._preset.losses))

    def generator_losses(
        self, generator: nn.Module, discriminator: nn.Module | None, batch: PairBatch
    ) -> Scored:
        output: Synthesis = generator(batch.source, batch.heatmaps)
        image, pose = output.images[-1], batch.heatmaps[:, 5:]
        losses = {
            "pixel": pixel_loss(output.images, batch.target),
            "variation": variation_loss(image),
        }
        if "landmarks" in self._preset.losses:
            losses["landmarks"] = landmark_loss(image, batch.target, pose)
        if output.positions is not None:
            losses["shape"] = shape_loss(output.positions, batch.positions)
            losses["flow"] = flow_loss(output.traces, batch.flow)
            losses["upkeep"] = upkeep_loss(output.traces)
        if "identity" in self._preset.losses:
            with torch.no_grad():
                wanted = self.recogniser(batch.target / 2 + 0.5, batch.landmarks)
            distance = capg_identity_loss if self._is_capg else gdface_identity_loss
            losses["identity"] = distance(self.recogniser(image / 2 + 0.5, batch.landmarks), wanted)
        if discriminator is not None:
            for name, logits in discriminator(image, batch.source, pose).items():
                losses[name] = F.softplus(-logits).mean()
        return Scored(losses, (image.detach(), batch.target, batch.source, pose))

    def discriminator_loss(self, discriminator: nn.Module, shown: tuple[Tensor, ...]) -> Tensor:
        """GDFace Eq. 7; CAPG-GAN Eq. 3 and 4."""
        fake, real, *conditions = shown
        verdicts = discriminator(torch.cat([fake, real]), *(torch.cat([c, c]) for c in conditions))
        halves = (logits.chunk(2) for logits in verdicts.values())
        return torch.stack([(F.softplus(a) + F.softplus(-b)).mean() for a, b in halves]).sum()

    def validate(self, generator: nn.Module, records: Sequence[Record]) -> Validation:
        """On real pairs if there are any. The strips show the source, the model, and the target."""
        pairs, random = self._pairs(records), np.random.default_rng(0)
        if pairs.has_real_pairs():
            batch = collate([pairs.real_pair(random) for _ in range(_VALIDATION_PAIRS)])
        else:
            batch = next(pairs.batches(random, self._preset.batch_size))
        batch = moved(batch, next(generator.parameters()).device)
        image = generator(batch.source, batch.heatmaps).images[-1]
        strips = torch.cat([batch.source, image, batch.target], dim=3) / 2 + 0.5
        error = float(F.l1_loss(image, batch.target)) / 2
        return Validation(error, list(strips.permute(0, 2, 3, 1).cpu().numpy()))
