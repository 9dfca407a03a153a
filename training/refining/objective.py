"""What the 3D head's network is trained to do: align a render with a real photo, and shade it."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor, nn

from inference.networks.guided import Output
from inference.pipeline.refining import compute_shading
from training.data.shards import Record
from training.guided.alignment import alignment_losses
from training.guided.batches import Batch, ExampleSource
from training.guided.objective import Inpainting, inpaint_target
from training.objective import Scored, upkeep_loss
from training.refining.examples import MeshExamples


class Refining(Inpainting):
    def make_examples(self, records: Sequence[Record], guessed_share: float = 0) -> ExampleSource:
        return MeshExamples(records, self._config)

    def get_layer(self, output: Output, batch: Batch) -> tuple[Tensor, Tensor]:
        image = batch.coarse_image
        shading = compute_shading(output, batch.geometry)
        gains = F.interpolate(shading, image.shape[2:], mode="bilinear").exp()
        return image[:, :3] * gains, image[:, 3:4]

    def generator_losses(
        self, generator: nn.Module, discriminator: nn.Module | None, batch: Batch
    ) -> Scored:
        output = inpaint_target(generator, batch)
        weights = batch.coarse_image[:, 4:5] * batch.target[:, 4:]
        shaded, real = self.get_layer(output, batch)[0], batch.target[:, :3]
        errors = F.avg_pool2d(((shaded + 0.1) / (real + 0.1)).log() * (weights + 0.02), 3).abs()
        losses = {
            "colour": errors.mean() / (weights.mean() + 0.01),
            "upkeep": upkeep_loss(output.traces),
            **alignment_losses(output.correction, output.light, batch, self.recogniser),
        }
        return Scored(losses, ())
