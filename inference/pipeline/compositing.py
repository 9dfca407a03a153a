"""Finishing a frame at the plate's resolution, whole or as layers."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.pixels import convert_to_float32
from inference.editing.edit import Edit
from inference.pipeline.coarse import DEFAULT_SIZE, CoarseRender
from inference.pipeline.earrings import hang_earrings
from inference.pipeline.gaze import direct_gaze
from inference.pipeline.plate import Patch, Plate
from inference.rendering.model import PlaneMap
from inference.rendering.posing import Posed

# Behind a head that is more opaque than this, the background layer is the inpainted one.
_OPAQUE = 0.97


class PosedHead(NamedTuple):
    """An edit, as far as it goes without a resolution."""

    edit: Edit
    posed: Posed
    coarse: CoarseRender
    overlay: PlaneMap | None
    """A network's colours. See `Renderer.draw_picture`."""


class Layers(NamedTuple):
    """Over the plate's region. `head` over `background` is the frame."""

    head: NDArray[np.float32]
    """Colour and straight alpha, from 0 to 1."""
    background: Patch
    synthesized: NDArray[np.float32]


def render_geometry(plate: Plate, edit: Edit) -> Patch:
    """A frame with no network at all: the baseline that the network must beat."""
    head, posed = plate.head, plate.head.pose(edit)
    coarse = head.get_coarse_renderer(DEFAULT_SIZE).render(posed, head.get_mesh_pose(edit.pose), 2)
    return composite_frame(plate, PosedHead(edit, posed, coarse, None))


def composite_frame(plate: Plate, head: PosedHead) -> Patch:
    edit, posed, coarse, overlay = head
    if edit.pose == plate.head.face.pose and not np.any(edit.displacements):
        return Patch(plate, plate.original, np.zeros(plate.original.shape[:2], bool))
    patch = Patch(plate, *plate.get_renderer(posed.model.device).draw_picture(posed, overlay))
    direct_gaze(patch, edit, posed)
    if plate.earrings:
        hang_earrings(patch, edit.pose, posed.get_points(), coarse.gbuffer)
    if plate.foreground_mask is not None:
        left, top, width, height = cv2.boundingRect(plate.foreground_mask)
        box = np.s_[top : top + height, left : left + width]
        pixels, weights = (
            patch.pixels[box],
            convert_to_float32(plate.foreground_mask[box])[..., None],
        )
        pixels[:] = pixels + weights * (np.float32(plate.original[box]) - pixels) + 0.5
        patch.changed[box] &= plate.foreground_mask[box] < 255
    return patch


def separate_layers(plate: Plate, head: PosedHead) -> Layers:
    patch = composite_frame(plate, head)
    gbuffer = plate.get_renderer(head.posed.model.device).draw_gbuffer(head.posed)
    kept = 1 if plate.foreground_mask is None else 1 - convert_to_float32(plate.foreground_mask)
    frame, backdrop = convert_to_float32(patch.pixels), convert_to_float32(plate.images.backdrop)
    alpha = (gbuffer.colour[..., 3] * kept * plate.images.opacity).clip(0, 1)[..., None]
    # The head's colour is solved from the frame, and the background is whatever that leaves.
    colour = ((frame - (1 - alpha) * backdrop) / np.maximum(alpha, 1e-3)).clip(0, 1)
    colour[..., 3] = 1
    remainder = (frame - alpha * colour) / np.maximum(1 - alpha, 1e-4)
    behind = np.where(alpha > _OPAQUE, backdrop, remainder.clip(0, 1))
    background = Patch(
        plate, (behind * 65535 + 0.5).astype(np.uint16), patch.changed | (alpha[..., 0] > 0)
    )
    return Layers(
        np.dstack([colour[..., :3], alpha]), background, (gbuffer.hidden * kept).clip(0, 1)
    )
