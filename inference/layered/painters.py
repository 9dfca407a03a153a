"""Each kind of generator behind one interface: given a head and a guide, it paints."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import cv2
import numpy as np
import torch
from torch import Tensor

from inference.core.arrays import Floats
from inference.core.crop import measure_edge_distance
from inference.core.easing import smoothstep
from inference.core.images import blur, sample
from inference.core.kernels.device import Device
from inference.core.kernels.placing import Resident, device_of, to_host
from inference.editing.closeup import closeup, on_backdrop
from inference.editing.edit import Edit, target_landmarks
from inference.editing.heatmaps import heatmaps
from inference.layered.compositing.grain import PAINT_SIZE
from inference.layered.compositing.painting import Painting
from inference.layered.compositing.restraint import restrained
from inference.layered.geometry.guide import Guide
from inference.layered.head import Head
from inference.networks.block import Trace
from inference.networks.capg import CAPGGenerator
from inference.networks.gdface import GDFaceGenerator, Synthesis
from inference.networks.guided import GuidedGenerator
from inference.networks.maps import NO_ABLATION, BlockAblation, BlockMaps, Maps
from inference.networks.recording import Recorded, is_fast_cuda
from inference.networks.weights import Generator


class Source(NamedTuple):
    """A head as one generator needs it: its layer (S, S, 4), and the network's own input."""

    layer: Floats
    tensor: Tensor


class Painter(ABC):
    size = PAINT_SIZE
    """The resolution of the guide that it needs."""

    def __init__(self, generator: Generator) -> None:
        self._like = next(generator.parameters())
        self._sources: WeakKeyDictionary[Head, Source] = WeakKeyDictionary()

    def source(self, head: Head) -> Source:
        if head not in self._sources:
            layer = head.portrait.layer(self.size)
            self._sources[head] = Source(layer, self._encode(head, layer))
        return self._sources[head]

    @abstractmethod
    def _encode(self, head: Head, layer: Floats) -> Tensor: ...

    @abstractmethod
    def paint(
        self, head: Head, guide: Guide, ablation: BlockAblation
    ) -> tuple[Painting, Callable[[], Maps]]: ...

    def _tensor(self, image: Floats) -> Tensor:
        if isinstance(image, Resident):
            return image.tensor[None].permute(0, 3, 1, 2)
        batch = torch.from_numpy(np.ascontiguousarray(image, np.float32)[None])
        return batch.permute(0, 3, 1, 2).to(self._like.device)


class GuidedPainter(Painter):
    def __init__(self, generator: GuidedGenerator) -> None:
        super().__init__(generator)
        self.generator, self.size = generator, generator.config.size
        self.recorded = Recorded(generator.paint) if is_fast_cuda(self._like.device) else None

    def _encode(self, head: Head, layer: Floats) -> Tensor:
        return self.generator.encode_source(self._tensor(layer))

    def inputs(self, head: Head, guide: Guide) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The arguments of `GuidedGenerator.paint` for one frame."""
        sketch, maps, geometry = map(self._tensor, self._arrays(head, guide))
        return self.source(head).tensor, sketch, maps, geometry

    def _arrays(self, head: Head, guide: Guide) -> tuple[Floats, Floats, Floats]:
        config, face = self.generator.config, head.portrait.face
        points = np.vstack([face.landmarks, target_landmarks(face, guide.edit)])
        maps = heatmaps(points, config.heatmap_size).transpose(1, 2, 0)
        return guide.sketch(self.source(head).layer), maps, guide.geometry(config.feature_size)

    def paint(
        self, head: Head, guide: Guide, ablation: BlockAblation
    ) -> tuple[Painting, Callable[[], Maps]]:
        sketch, landmark_maps, _ = arrays = self._arrays(head, guide)
        inputs = self.source(head).tensor, *map(self._tensor, arrays)
        if self.recorded and ablation == NO_ABLATION:
            output = self.recorded(*inputs)
            # The next replay writes over them, perhaps before the maps are asked for.
            traces = [trace.copy() for trace in output.traces]
        else:
            output = self.generator.paint(*inputs, ablation)  # type: ignore[call-arg, arg-type]
            traces = output.traces
        device = device_of(sketch)
        paint = restrained(_image(output.paint, output.alpha_logit, device=device), sketch, guide)

        def maps() -> Maps:
            painted = to_host(guide.shares.painted) * (to_host(paint)[..., 3] > 0)
            return Maps(head.crop, landmark_maps.transpose(2, 0, 1), painted, _block_maps(traces))

        correction = _image(output.correction, output.light, output.light, device=device)
        return Painting(paint, correction), maps


class PaperPainter(Painter):
    """The paper's generator redraws the whole face; geometry moves the hair around its crop."""

    def __init__(self, generator: GDFaceGenerator | CAPGGenerator) -> None:
        super().__init__(generator)
        self.generator = generator

    def _encode(self, head: Head, layer: Floats) -> Tensor:
        portrait = head.portrait
        sharp = on_backdrop(portrait.layer(len(portrait.image)))
        crop = closeup(portrait.face, portrait.face.pose).in_pixels(len(sharp))
        return self._tensor(2 * crop.cut(sharp, self.generator.config.size) - 1).to(
            self._like.dtype
        )

    @torch.inference_mode()
    def synthesise(
        self, head: Head, edit: Edit, ablation: BlockAblation = NO_ABLATION
    ) -> tuple[Floats, Floats, Synthesis]:
        """The network alone: its face (S, S, 3) from 0 to 1, its heatmaps, and all its output."""
        face = head.face
        before = closeup(face, face.pose).from_photo(face.landmarks)
        after = closeup(face, edit.pose).from_photo(target_landmarks(face, edit))
        maps = heatmaps(np.vstack([before, after]), self.generator.config.size)
        poses = self._tensor(maps.transpose(1, 2, 0)).to(self._like.dtype)
        output: Synthesis = self.generator(self.source(head).tensor, poses, ablation)
        return _image(output.images[-1] / 2 + 0.5).clip(0, 1), maps, output

    def paint(
        self, head: Head, guide: Guide, ablation: BlockAblation
    ) -> tuple[Painting, Callable[[], Maps]]:
        edit = guide.edit.rolled(head.crop.roll)
        image, landmark_maps, output = self.synthesise(head, edit, ablation)
        crop = closeup(head.face, edit.pose)
        where = head.crop.make_sampling_grid(self.size, crop)
        layer = guide.sketch(self.source(head).layer)[..., :4].copy()
        insists = smoothstep(measure_edge_distance(where), 0.02, 0.12)
        # Along the outline the network mixes its backdrop into the head.
        insists *= smoothstep(blur(layer[..., 3].copy(), 3), 0.7, 0.98)
        moved = np.abs(target_landmarks(head.face, edit) - head.face.landmarks).max()
        insists *= smoothstep(moved / head.face.scale, 1e-6, 0.02)
        layer[..., :3] = cv2.blendLinear(sample(image, where), layer[..., :3], insists, 1 - insists)

        def maps() -> Maps:
            return Maps(
                crop,
                landmark_maps,
                sample(insists, crop.make_sampling_grid(self.size, head.crop)),
                _block_maps(output.traces),
            )

        return Painting.of_layer(layer, insists), maps


def _block_maps(traces: list[Trace]) -> BlockMaps | None:
    if not traces:
        return None
    learned = torch.cat([trace.learned_offsets for trace in traces])
    none = torch.zeros_like(learned[:1, 0])
    guided = torch.cat([none if t.guide_offsets is None else t.guide_offsets for t in traces])
    gates = torch.cat([trace.gate for trace in traces])[:, 0].float()
    return BlockMaps(learned.cpu().numpy(), guided.cpu().numpy(), gates.cpu().numpy())


def _image(*tensors: Tensor, device: Device | None = None) -> Floats:
    """Their channels side by side, (H, W, C)."""
    joined = torch.cat([tensor[0].permute(1, 2, 0) for tensor in tensors], dim=2).contiguous()
    return device.holding(joined) if device else joined.cpu().numpy()
