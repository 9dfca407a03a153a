"""Head and edit in, frame out."""

import hashlib
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import torch

from inference.core.allocator import reuse_freed_memory
from inference.core.kernels.device import Device
from inference.editing.edit import Edit
from inference.layered.compositing.composite import composite
from inference.layered.compositing.grain import PAINT_SIZE
from inference.layered.compositing.painting import Painting
from inference.layered.compositing.patch import Patch
from inference.layered.compositing.plate import Plate
from inference.layered.frame import Frame
from inference.layered.geometry.guide import Guide
from inference.layered.head import Head
from inference.layered.painters import GuidedPainter, PaperPainter
from inference.networks.channels_last import rearrange
from inference.networks.guided import GuidedGenerator
from inference.networks.hardware import choose_device, fall_back_to_cpu, has_bfloat16, has_int8
from inference.networks.maps import NO_ABLATION, BlockAblation, Maps
from inference.networks.models import DEFAULT_MODEL, model_path
from inference.networks.quantised import quantise
from inference.networks.recording import is_fast_cuda
from inference.networks.weights import load_generator


class Engine:
    def __init__(
        self, model: str | Path = DEFAULT_MODEL, device: str = "auto", exact: bool = False
    ) -> None:
        """`exact` keeps to float32 on hardware that is faster in bfloat16 or int8."""
        reuse_freed_memory()
        self.model, self._exact = str(model), exact
        self.device, self.device_name = choose_device(device)
        try:
            self.painter = self._load()
        except RuntimeError as error:
            self._leave_gpu(error)
        self.digest = hashlib.sha256(model_path(model).read_bytes()).hexdigest()

    def render(
        self, head: Head, plate: Plate, edit: Edit, ablation: BlockAblation = NO_ABLATION
    ) -> Frame:
        def frame() -> Frame:
            guide, painting, maps = self._run(head, edit, ablation, self.kernels)
            return Frame(edit, composite(head, plate, guide, painting), maps)

        return self._on_any_device(frame)

    def paint(
        self, head: Head, edit: Edit, ablation: BlockAblation = NO_ABLATION
    ) -> tuple[Guide, Painting]:
        """A frame's two halves, on the host, before they are composited."""
        return self._on_any_device(lambda: self._run(head, edit, ablation))[:2]

    def maps(self, head: Head, edit: Edit, ablation: BlockAblation = NO_ABLATION) -> Maps:
        """A frame's maps without its picture."""
        return self._on_any_device(lambda: self._run(head, edit, ablation))[2]()

    def _on_any_device[T](self, function: Callable[[], T]) -> T:
        try:
            return function()
        except RuntimeError as error:
            self._leave_gpu(error)
        return function()

    @torch.inference_mode()
    def _run(
        self, head: Head, edit: Edit, ablation: BlockAblation, kernels: Device | None = None
    ) -> tuple[Guide, Painting, Callable[[], Maps]]:
        guide = head.guide(edit, self.painter.size, kernels)
        painting, maps = self.painter.paint(head, guide, ablation)
        return guide, painting.in_grey() if head.is_grey else painting, maps

    def _load(self) -> GuidedPainter | PaperPainter:
        generator, self.precision = load_generator(self.model).to(self.device), "float32"
        self.kernels = kernels_on(self.device) if isinstance(generator, GuidedGenerator) else None
        """Where the guide and compositing run, if not on the CPU."""
        # Only the default network has nearly all of its work in layers that int8 can do.
        in_int8 = has_int8(self.device) and not self._exact
        in_int8 &= isinstance(generator, GuidedGenerator) or not has_bfloat16(self.device)
        if has_bfloat16(self.device) and not (self._exact or in_int8):
            generator, self.precision = generator.bfloat16(), "bfloat16"
        if self.device.type == "cpu":
            rearrange(generator)
        if in_int8:
            quantise(generator)
            self.precision = "int8 and float32"
        return (
            GuidedPainter(generator)
            if isinstance(generator, GuidedGenerator)
            else PaperPainter(generator)
        )

    def _leave_gpu(self, error: RuntimeError) -> None:
        """Go on on the CPU if the error is the GPU's lack of memory. MPS has no class for that."""
        if self.device.type == "cpu" or "out of memory" not in str(error):
            raise error
        self.device, self.device_name = fall_back_to_cpu("the GPU ran out of memory")
        self.painter = self._load()


def render_geometry(head: Head, plate: Plate, edit: Edit) -> Patch:
    """A frame with no network at all: the baseline that the network must beat."""
    guide = head.guide(edit, PAINT_SIZE)
    painting = Painting.of_layer(guide.sketch(head.portrait.layer(PAINT_SIZE)))
    return composite(head, plate, guide, painting)


def kernels_on(device: torch.device) -> Device | None:
    """None where the guide and compositing must stay on the CPU."""
    if not (is_fast_cuda(device) and find_spec("numba_cuda_mlir")):
        return None
    from inference.core.kernels.cuda import launch

    return Device(device, launch)
