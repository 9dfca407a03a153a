"""Putting lifted earrings back, on a frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.images import sample
from inference.core.kernels.placing import to_host
from inference.layered.earring_hanging import Hung
from inference.layered.geometry.guide import Guide


def draw(hung: Hung, guide: Guide, crop: Crop, layers: Sequence[Pixels], state: Pixels) -> None:
    """In place, over premultiplied RGBA layers on which `crop` lies. See `Patch` for `state`."""
    lifted, surface = hung.lifted, guide.sheet.surface
    was, now = crop.to_photo(np.array([lifted.hook, hung.hook]))
    axes = crop.axes[:2, :2]
    turn = axes @ np.diag([hung.flip, 1]) @ axes.T
    matrix = np.column_stack([turn, now + turn @ (_corner(lifted.box) - was)])
    x, y = matrix @ [*(np.array(lifted.hole.shape[::-1]) - 1) / 2, 1]
    box = Crop((x, y), np.hypot(*lifted.hole.shape)).bounds(state.shape)
    if not state[box].size:
        return
    matrix[:, 2] -= _corner(box)
    size = state[box].shape[::-1]

    # What the fill got wrong belongs to the old place.
    apart = np.float32(
        smoothstep(np.linalg.norm(hung.hook - lifted.hook) / surface.face.scale, 0.003, 0.03)
    )
    kept = 1 - apart * smoothstep(lifted.opacity, 0.3, 0)
    colour, opacity = (
        cv2.warpAffine(one, matrix, size, flags=cv2.INTER_CUBIC)
        for one in (lifted.colour * kept[..., None], lifted.opacity * kept)
    )
    share = np.full_like(opacity, hung.share)
    if hung.behind:
        face = smoothstep(sample(surface.from_face, guide.shown.source), 0.014, 0.004)
        if guide.hull:
            turned = smoothstep(guide.edit.pose.angle_to(surface.face.pose), 8, 18)
            face = np.maximum(face, turned * to_host(guide.hull.opacity))
        placing = crop.matrix(len(face)) - np.column_stack([np.zeros((2, 2)), _corner(box)])
        share *= 1 - apart * hung.behind * cv2.warpAffine(face, placing, size)
    colour, opacity = colour * share[..., None], opacity * share
    for layer in layers:
        if layer.size:
            peak = np.iinfo(layer.dtype).max
            layer[box] = (colour * peak + (1 - opacity[..., None]) * layer[box] + 0.5).clip(0, peak)
    state[box][(opacity > 0.3) | ((state[box] == 0) & colour.any(-1))] = 1


def _corner(box: tuple[slice, slice]) -> Floats:
    return np.array([box[1].start, box[0].start])
