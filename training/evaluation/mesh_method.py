"""Turning a face with the 3D head, for an evaluation."""

import functools

from inference.core.arrays import Pixels
from inference.core.errors import FaceturnError
from inference.core.face import Face
from inference.editing.edit import Edit
from inference.io.photo import Photo
from inference.networks.guided import GuidedGenerator
from inference.networks.hardware import pick_device
from inference.networks.weights import load_generator
from inference.pipeline.compositing import composite_frame, render_geometry
from inference.pipeline.head import Head
from inference.pipeline.plate import Plate
from inference.pipeline.refining import WEIGHTS_PATH, refine_head


class MeshMethod:
    def __init__(self, model: str, device: str) -> None:
        """`model` is a file, `geometry` for no network, or empty for the shipped weights."""
        self._generator: GuidedGenerator | None = None
        if model != "geometry":
            generator = load_generator(model or WEIGHTS_PATH)
            if not isinstance(generator, GuidedGenerator):
                raise FaceturnError(f"{model}: the 3D head needs the default architecture.")
            self._generator = generator.to(pick_device(device))

    def render(self, photo: Photo, face: Face, edit: Edit) -> Pixels:
        plate = _prepare_plate(photo, face)
        if self._generator is None:
            return render_geometry(plate, edit).paste_into_copy(photo.pixels)
        posed_head = refine_head(self._generator, plate.head, edit)
        return composite_frame(plate, posed_head).paste_into_copy(photo.pixels)


@functools.lru_cache(maxsize=4)
def _prepare_plate(photo: Photo, face: Face) -> Plate:
    return Plate(Head.prepare(photo, face))
