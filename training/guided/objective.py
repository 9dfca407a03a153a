"""What the default model is trained to do: paint the unseen parts of a real photo.

The network gets the real target where the guide could have seen it from the source, and the
guide's sketch elsewhere. Nothing is misaligned, so the losses have no reason to prefer blur.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.guided import STRIDE, GuidedConfig, Output
from training.batching import moved
from training.data.shards import Record
from training.guided.alignment import alignment_losses
from training.guided.batches import Batch, ExampleSource, ExampleSupply, collate
from training.guided.discriminator import PatchDiscriminator
from training.guided.examples import Examples
from training.guided.perceptual import Features
from training.guided.variation import vary
from training.objective import Objective, Scored, Supply, Validation, upkeep_loss
from training.presets import Preset
from training.recognisers.base import Recogniser

_VALIDATION_EXAMPLES = 64


class Inpainting(Objective):
    def __init__(
        self, preset: Preset, config: GuidedConfig, shards: Path, recogniser: Recogniser | None
    ) -> None:
        super().__init__()
        self._preset, self._config = preset, config
        self.recogniser = recogniser
        self.features = Features(preset.classifier, shards)
        self._validation: tuple[int, Batch] | None = None

    def supply(self, records: Sequence[Record]) -> Supply:
        return ExampleSupply(self.make_examples(records, self._preset.guessed_share), self._config)

    def make_examples(self, records: Sequence[Record], guessed_share: float = 0) -> ExampleSource:
        return Examples(records, self._config, guessed_share)

    def get_layer(self, output: Output, batch: Batch) -> tuple[Tensor, Tensor]:
        """The colour and alpha that a frame takes from the output."""
        return output.paint, output.alpha_logit.sigmoid()

    def varied(self, batch: Batch) -> Batch:
        return vary(batch)

    def new_discriminator(self) -> nn.Module:
        return PatchDiscriminator(self._preset.discriminator_width, self.features.widths)

    def generator_losses(
        self, generator: nn.Module, discriminator: nn.Module | None, batch: Batch
    ) -> Scored:
        output = inpaint_target(generator, batch)
        colour, matte, reached = batch.target.split([3, 1, 1], dim=1)
        unseen = batch.coarse_image[:, 4:5] * reached
        area = unseen.mean() + 0.01
        # Colour counts a little outside the outline too, for the network may draw it wider.
        colour_error = (output.paint - colour) * (0.1 + 0.9 * matte) * (unseen + 0.02)
        # A sketch is right only in its broad colours.
        known = (~batch.guessed).float().view(-1, 1, 1, 1)
        colour_error = F.avg_pool2d(colour_error.abs(), 12) * known + F.avg_pool2d(
            colour_error, 12
        ).abs() * (1 - known)
        alpha_error = F.binary_cross_entropy_with_logits(
            output.alpha_logit, matte, reduction="none"
        )
        losses = {
            "lattice": _lattice(output.paint, unseen * matte) / area,
            "colour": colour_error.mean() / area,
            "alpha": (alpha_error * unseen * (0.3 + 0.7 * known)).mean() / area,
            "upkeep": upkeep_loss(output.traces),
            **alignment_losses(output.correction, output.light, batch, self.recogniser),
        }

        backdrop = torch.rand(len(colour), 3, 1, 1, device=colour.device)
        real = _over(backdrop, colour, matte)
        fake = torch.lerp(real, _over(backdrop, output.paint, output.alpha_logit.sigmoid()), unseen)
        fake, real, unseen = _around_the_paint(unseen, fake, real, unseen)
        area = unseen.mean() + 0.02
        with torch.no_grad():
            wanted = self.features(real)
        got = self.features(fake)
        errors = [
            ((one - want).abs().mean((1, 2, 3), True, dtype=torch.float32) * known).mean()
            / want.abs().mean(dtype=torch.float32)
            for one, want in zip(got, wanted, strict=True)
        ]
        losses["features"] = torch.stack(errors).mean() / area
        if "texture" in self._preset.losses:
            losses["texture"] = _texture(got, wanted, unseen, known)
        painted = F.avg_pool2d(unseen, 8)
        got, wanted = ([_levelled(one) for one in both[-2:]] for both in (got, wanted))
        if discriminator is not None:
            losses["adversarial"] = -(discriminator(fake, got) * painted).mean() / area
        pairs = zip((fake, *got), (real, *wanted), strict=True)
        return Scored(losses, (*(torch.cat(pair).detach() for pair in pairs), painted, known))

    def discriminator_loss(self, discriminator: nn.Module, shown: tuple[Tensor, ...]) -> Tensor:
        """The hinge loss, over the painted cells."""
        images, *features, painted, known = shown
        fake, real = discriminator(images, features).chunk(2)
        halves = (F.relu(1 + fake), painted), (F.relu(1 - real), painted * known)
        return torch.stack([(loss * at).mean() / (at.mean() + 0.02) for loss, at in halves]).sum()

    def validate(self, generator: nn.Module, records: Sequence[Record]) -> Validation:
        """The strips show the source, geometry alone, the model, and the real photo."""
        if self._validation is None or self._validation[0] != len(records):
            examples, random = self.make_examples(records), np.random.default_rng(0)
            drawn = [examples.draw(random) for _ in range(min(_VALIDATION_EXAMPLES, len(examples)))]
            self._validation = len(records), collate(drawn, self._config)
        batch = moved(self._validation[1], next(generator.parameters()).device)
        source, coarse_image, real = (
            _over(0.5, image[:, :3], image[:, 3:4]) for image in batch[:3]
        )
        outputs = (
            inpaint_target(generator, batch),
            generator(batch.source, batch.coarse_image, batch.heatmaps, batch.geometry),
        )
        inpainted, turned = (_over(0.5, *self.get_layer(out, batch)) for out in outputs)
        unseen = batch.coarse_image[:, 4:5]
        weight = unseen * batch.target[:, 4:]
        error = ((inpainted - real).abs() * weight).mean() / (weight.mean() + 1e-9)
        strips = torch.cat([source, coarse_image, coarse_image.lerp(turned, unseen), real], dim=3)
        return Validation(float(error), list(strips.permute(0, 2, 3, 1).cpu().numpy()))


def inpaint_target(generator: nn.Module, batch: Batch) -> Output:
    # What the real head has beyond the sketch, such as a ponytail, would give its outline away.
    beyond = 1 - (4 * F.avg_pool2d(batch.coarse_image[:, 3:4], 5, 1, 2)).clamp(max=1)
    shown = batch.target[:, :4].lerp(
        batch.coarse_image[:, :4], beyond.maximum(batch.coarse_image[:, 4:5])
    )
    coarse_image = torch.cat([shown, batch.coarse_image[:, 4:]], dim=1)
    return generator(batch.source, coarse_image, batch.heatmaps, batch.geometry)


def _lattice(paint: Tensor, weight: Tensor) -> Tensor:
    """The fine detail that repeats from one feature cell to the next, as no real texture does."""
    grey = paint.mean(1, keepdim=True)
    fine = (grey - F.avg_pool2d(grey, 5, 1, 2, count_include_pad=False)) * weight
    return F.avg_pool2d(F.pixel_unshuffle(fine, STRIDE), 3, 1).abs().mean()


def _levelled(features: Tensor) -> Tensor:
    """At one scale, whichever classifier they are from."""
    return F.rms_norm(features.permute(0, 2, 3, 1), features.shape[1:2], eps=1e-4).permute(
        0, 3, 1, 2
    )


def _texture(got: list[Tensor], wanted: list[Tensor], unseen: Tensor, known: Tensor) -> Tensor:
    """Compares Gram matrices, so a strand of hair counts wherever it lies."""
    errors = []
    for both in zip(got, wanted, strict=True):
        weight = F.adaptive_avg_pool2d(unseen, both[0].shape[-1]).sqrt().to(both[0].dtype)
        rows = ((one * weight).permute(0, 2, 3, 1).flatten(1, 2) for one in both)
        one, want = ((row.mT @ row).float() * known[:, 0] for row in rows)
        errors.append((one - want).abs().mean() / (want.abs().mean() + 1e-3))
    return torch.stack(errors).mean()


def _over(backdrop: Tensor | float, colour: Tensor, alpha: Tensor) -> Tensor:
    return backdrop + alpha * (colour - backdrop)


def _around_the_paint(unseen: Tensor, *images: Tensor) -> list[Tensor]:
    """Cut each image to the window, two thirds as wide, that is centred on its paint."""
    size = unseen.shape[-1]
    window = size // 24 * 16
    line = torch.arange(size, device=unseen.device)
    mass = unseen[:, 0] + 1e-6
    centres = torch.stack([(mass.sum(axis) * line).sum(1) / mass.sum((1, 2)) for axis in (1, 2)], 1)
    x, y = (centres - window / 2).clamp(0, size - window).long().T[..., None] + line[:window]
    places = (size * y[:, :, None] + x[:, None]).view(len(unseen), -1, 1)
    rows = (image.permute(0, 2, 3, 1).flatten(1, 2) for image in images)
    cuts = (row.gather(1, places.expand(-1, -1, row.shape[2])) for row in rows)
    return [cut.unflatten(1, (window, window)).permute(0, 3, 1, 2) for cut in cuts]
