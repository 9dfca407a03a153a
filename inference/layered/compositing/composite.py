"""Putting a turned head back into its photo, at the photo's own resolution."""

from typing import NamedTuple

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep
from inference.core.images import sample, sample_at
from inference.core.kernels.compiling import per_pixel, single
from inference.core.kernels.placing import device_of, empty, empty_maps, to_host
from inference.core.kernels.sampling import grey
from inference.core.kernels.texels import FULL
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.editing.iris import slide_iris
from inference.layered.compositing.finishing import finished
from inference.layered.compositing.folds import bands
from inference.layered.compositing.painting import Painting
from inference.layered.compositing.patch import EDGE, Patch, restore
from inference.layered.compositing.plate import Plate
from inference.layered.compositing.shading import Photo, Turned, cell_states, shade
from inference.layered.compositing.shifts import shifts_of
from inference.layered.earring_drawing import draw
from inference.layered.earring_hanging import hung
from inference.layered.geometry.gaze import glances
from inference.layered.geometry.guide import Guide
from inference.layered.geometry.raster import chart_spot
from inference.layered.head import Head

# In face heights. No lens draws an edge as sharply as the sheet folds.
_LENS_BLUR = 1 / 500
_NO_PERSON_LAYER = np.empty((0, 0, 4), np.uint16)


class Layers(NamedTuple):
    """Over the plate's region. `head` over `behind` is the frame."""

    head: Floats
    """Colour and straight alpha, from 0 to 1."""
    behind: Patch
    painted: Floats


def composite(
    head: Head, plate: Plate, guide: Guide, painting: Painting, person: Pixels = _NO_PERSON_LAYER
) -> Patch:
    """If `person` is given, it is filled with the turned person alone, premultiplied."""
    crop, (sheet, lights) = plate.crop, painting.applied_to(guide)
    shifts = shifts_of(guide, painting, head.give, plate)
    to_paint = single(cv2.invertAffineTransform(crop.matrix(len(painting.paint))))
    face_height, device = sheet.surface.face.scale * crop.side, device_of(lights)
    shaded = empty(device, *plate.image.shape, dtype=plate.image.dtype)
    state = empty(device, *plate.matte.shape, dtype=np.uint8)
    layers = (
        Photo(plate.image, plate.background, plate.matte),
        Turned(
            cell_states(sheet, lights, crop), sheet.unseen, lights, guide.shares.insists, to_paint
        ),
        finished(head, plate, guide, painting, shifts.light),
        shifts,
    )
    for band in bands(sheet, crop, state.shape):
        shape = len(band.keys) - 2, state.shape[1]
        shade(shaded, state, person, band, *layers, face_height, over=shape)
    soft = max(0.5, _LENS_BLUR * face_height)
    eyes = glances(guide, lambda: head.irises, painting.insists is not None)
    in_front = _in_front(plate, guide)
    if soft >= 1 or eyes or plate.earrings:
        shaded, state = to_host(shaded), to_host(state)
    if soft >= 1:
        reach = np.ones((2 * int(soft) + 1,) * 2, np.uint8)
        edges = cv2.dilate((state == EDGE).view(np.uint8), reach)
        state = np.maximum(state, edges * np.uint8(EDGE))
    for glance in eyes:
        points = np.vstack([glance.upper, glance.lower, glance.iris])
        points = crop.to_photo(points + sample_at(painting.correction, points)[:, :2])
        upper, lower = np.split(points[:-1], 2)
        for layer in (shaded, person):
            slide_iris(layer, upper, lower, points[-1], crop.unit_matrix[:, :2] @ glance.slide)
    for lifted in plate.earrings:
        state[lifted.box] = np.maximum(state[lifted.box], lifted.hole > 0)
    for earring in hung(plate.earrings, guide, sheet, painting):
        draw(earring, guide, crop, (shaded, person), state)
    if in_front is not None:
        restore(shaded, state, in_front, plate.original)
    return Patch(plate, shaded, state, soft)


def _in_front(plate: Plate, guide: Guide) -> Pixels | None:
    """8-bit: where the photo itself lies over the turned head."""
    hands = guide.sheet.surface.hands
    if hands is None or plate.hands is None:
        return plate.restored
    covered = plate.crop.paste(
        convert_to_uint8(sample(hands.covers, guide.shown.source)), plate.hands.shape
    )
    shown = cv2.subtract(plate.hands, covered)
    return shown if plate.restored is None else np.maximum(shown, plate.restored)


def separate(head: Head, plate: Plate, guide: Guide, painting: Painting) -> Layers:
    person = np.zeros(plate.image.shape, np.uint16)
    patch = composite(head, plate, guide, painting, person)
    sheet = painting.applied_to(guide)[0]
    keys = sheet.cover(plate.crop.unit_matrix, plate.matte.shape)
    moves, unseen = empty_maps(keys, 2)
    _drawn(moves, keys, smoothstep(sheet.surface.follow, 0, 0.1))
    _drawn(unseen, keys, sheet.unseen)
    insists = plate.crop.paste(guide.shares.insists, plate.matte.shape)
    moves, unseen = np.maximum(moves, smoothstep(insists, 0, 0.1)), np.maximum(unseen, insists)
    in_front = _in_front(plate, guide)
    kept = 1 if in_front is None else 1 - convert_to_float32(in_front)
    layer = convert_to_float32(person)
    colour = (layer / np.maximum(layer[..., 3:], 1e-4)).clip(0, 1)
    alpha = layer[..., 3:] * (moves * kept).clip(0, 1)[..., None]
    folds = (patch.state == EDGE) & (alpha[..., 0] > 0.97)
    colour[folds, :3] = convert_to_float32(patch.region())[folds, :3]
    # The background is whatever the head leaves of the frame, stray hairs and all.
    left = (convert_to_float32(patch.shaded) - alpha * colour) / np.maximum(1 - alpha, 1e-4)
    behind = np.where(alpha > 0.97, convert_to_float32(plate.background), left.clip(0, 1))
    behind = (behind * FULL + 0.5).astype(np.uint16)
    changed = ((patch.state > 0) | (alpha[..., 0] > 0)).astype(np.uint8)
    painted = (unseen * layer[..., 3] * kept).clip(0, 1)
    return Layers(np.dstack([colour[..., :3], alpha]), Patch(plate, behind, changed), painted)


@per_pixel
def _drawn(y: int, x: int, drawn: Floats, keys: Floats, field: Floats) -> None:
    drawn[y, x] = grey(field, chart_spot(keys[y, x])) if keys[y, x] else 0.0
