"""How the background gives way when a person's outline moves a little."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from inference.core.arrays import Floats
from inference.core.crop import get_pixel_centres, measure_edge_distance
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import device_of, empty, zeros
from inference.core.pose import Pose
from inference.editing.strokes import Brush
from inference.layered.geometry.moving import Points
from inference.layered.geometry.sheet import Sheet
from inference.layered.geometry.surface import Surface
from inference.segmentation.head_crop import HeadCrop

NODES = 48
# In face heights: how far the background follows the outline, and over what distance it settles.
_GIVE, _SETTLE = 0.02, 0.2


class Give:
    """The background near the outline moves with it, up to a limit.

    A small turn is then one continuous warp of the photo, which no fault in the matte can tear.
    """

    def __init__(self, surface: Surface, portrait: HeadCrop) -> None:
        self._scale = surface.face.scale
        rim = np.argwhere((surface.distance < 0) & (surface.distance > -0.025))
        self._rim = np.ascontiguousarray(rim[:: 1 + len(rim) // 256])
        before = surface.points[*self._rim.T, :2]
        nodes = get_pixel_centres(NODES).reshape(-1, 2)
        distance = (cdist(nodes, before) / self._scale).astype(np.float32)
        weights = 1 / np.square(distance + 0.02) ** 3
        fade = smoothstep(distance.min(1, initial=_SETTLE), _SETTLE, 0.04)
        fade *= smoothstep(measure_edge_distance(nodes), 0.015, 0.06)
        fade *= smoothstep(blur(portrait.brushed(Brush.STAY, NODES), 1), 0.1, 0).ravel()
        self._weights = (weights * (fade / (weights.sum(1) + 1e-9))[:, None]).astype(np.float32)

    def field(self, sheet: Sheet, pose: Pose) -> Floats:
        """(N, N, 2): how far the background moves, in crop space."""
        # A large turn leaves the background where it was, with its straight lines straight.
        share = smoothstep(pose.angle_to(sheet.surface.face.pose), 20, 6)
        if share == 0 or not len(self._rim):
            return zeros(NODES, NODES, 2)
        device = device_of(sheet.unseen)
        steps, field = empty(device, 2, len(self._rim)), empty(device, NODES, NODES, 2)
        limits = share, _GIVE * self._scale
        _follow(
            steps, self._rim, sheet.moved, sheet.surface.places, *limits, over=(1, len(self._rim))
        )
        _spread(field, steps, self._weights)
        return field


@per_pixel
def _follow(
    _: int,
    n: int,
    steps: Floats,
    rim: Floats,
    after: Points,
    before: Points,
    share: float,
    most: float,
) -> None:
    i, j = rim[n, 0], rim[n, 1]
    dx, dy = after.x[i, j] - before.x[i, j], after.y[i, j] - before.y[i, j]
    excess = (dx * dx + dy * dy) / (most * most)
    share /= math.sqrt(math.sqrt(1.0 + excess * excess))
    steps[0, n], steps[1, n] = share * dx, share * dy


@per_pixel
def _spread(y: int, x: int, field: Floats, steps: Floats, weights: Floats) -> None:
    node, dx, dy = y * NODES + x, 0.0, 0.0
    for n in range(steps.shape[1]):
        dx, dy = dx + weights[node, n] * steps[0, n], dy + weights[node, n] * steps[1, n]
    field[y, x, 0], field[y, x, 1] = dx, dy
