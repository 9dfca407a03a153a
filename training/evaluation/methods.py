"""The ways of turning a face that an evaluation compares, and how their results are described."""

from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
import torch

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.errors import FaceturnError
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.core.pose import fit_similarity
from inference.editing.closeup import closeup
from inference.editing.edit import Edit, target_landmarks
from inference.io.photo import convert_to_rgb8
from inference.layered.compositing.plate import Plate
from inference.layered.engine import Engine, render_geometry
from inference.layered.head import Head
from inference.layered.painters import PaperPainter
from inference.networks.models import model_name
from training.batching import stacked
from training.recognisers.base import Recogniser

if TYPE_CHECKING:
    from training.evaluation.mesh_method import MeshMethod

UNTURNED, GEOMETRY, MESH = "unturned", "geometry", "mesh"


class Turned(NamedTuple):
    image: Pixels
    landmarks: Floats
    """Where the edit put them, in the image's pixels."""
    gates: Floats | None = None
    """(11,): each block's mean gate."""


class Method:
    def __init__(self, model: str, device: str) -> None:
        """`model` may also be `geometry`, the guide with no network; or the 3D head, as `mesh`,
        `mesh:geometry` or `mesh:FILE`."""
        self.name = model_name(model)
        kind, _, refiner = model.partition(":")
        self._mesh = _load_mesh_method(refiner, device) if kind == MESH else None
        self._engine = None if model == GEOMETRY or self._mesh else Engine(model, device)

    def turn(self, head: Head, plate: Plate, edit: Edit) -> Turned:
        """The papers' models are judged on their own output, before any geometry touches it."""
        points, photo = target_landmarks(head.face, edit), head.photo.pixels
        if self._mesh:
            return Turned(convert_to_rgb8(self._mesh.render(head.photo, head.face, edit)), points)
        if self._engine is None:
            return Turned(convert_to_rgb8(render_geometry(head, plate, edit).over(photo)), points)
        if isinstance(painter := self._engine.painter, PaperPainter):
            image, _, output = painter.synthesise(head, edit)
            points = closeup(head.face, edit.pose).from_photo(points) * len(image) - 0.5
            gates = np.array([float(trace.gate.float().mean()) for trace in output.traces])
            return Turned(convert_to_uint8(image), points, gates if len(gates) else None)
        frame = self._engine.render(head, plate, edit)
        blocks = frame.maps.blocks
        return Turned(
            convert_to_rgb8(frame.patch.over(photo)),
            points,
            blocks.gates.mean((1, 2)) if blocks else None,
        )


def _load_mesh_method(model: str, device: str) -> "MeshMethod":
    try:
        from training.evaluation.mesh_method import MeshMethod

        return MeshMethod(model, device)
    except ImportError as error:
        raise FaceturnError(f"{MESH}: needs faceturn's `mesh` extra.") from error


@torch.inference_mode()
def embed(recogniser: Recogniser, faces: Sequence[Turned]) -> Floats:
    """(N, D) unit vectors."""
    size = 2 * max(recogniser.chip)
    images, landmarks = [], []
    for face in faces:
        # A large face is averaged down first, as the recogniser's own sampling would alias.
        scale, _, _ = fit_similarity(np.array(recogniser.template), face.landmarks)
        x, y = face.landmarks.mean(0)
        crop = Crop((x, y), scale * size)
        images.append(convert_to_float32(crop.cut(face.image, size, cv2.BORDER_CONSTANT)))
        landmarks.append(crop.from_photo(face.landmarks) * size - 0.5)
    device = next(chain(recogniser.parameters(), recogniser.buffers()), torch.empty(0)).device
    vectors = recogniser(stacked(images).to(device), torch.tensor(np.array(landmarks))).embedding
    return torch.nn.functional.normalize(vectors).cpu().numpy()
