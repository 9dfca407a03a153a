"""Moving a turn's stretch off the photo's edges, and onto the plain skin or hair beside them.

Stretched, a hairline, a jaw or an earring is a smear. A stretched cheek is still a cheek.
"""

from typing import Any

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from inference.core.arrays import Floats
from inference.core.crop import get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.sampling import mix
from inference.layered.geometry.layout import Layout
from inference.layered.geometry.moving import Points

# Mesh points at the outer ends of the eyes and the brows.
_CORNERS = [33, 263, 46, 276]
# An edge may be stretched this much before it resists.
_SLACK = np.float32(1.15)
_FIRMEST, _EAR = 7.0, 4.0
# In face heights: how far the stretch is passed on.
_REACH = 0.07
# Neighbouring rows shift alike.
_ROWS = cv2.getGaussianKernel(9, 2)[:, 0].astype(np.float64)


def firmness(layout: Layout, colours: Floats, collar: Floats) -> tuple[Floats, Floats]:
    """(G, G) each: how much a vertex resists a shift, and how much a sideways stretch."""
    logs = np.log(blur(colours, 0.7) + np.float32(0.08))
    contrast = np.abs(cv2.Sobel(logs, -1, 1, 0, scale=1 / 8)).max(-1)
    edges = blur(smoothstep(cv2.dilate(contrast, np.ones((3, 1))), 0.08, 0.25), 0.7)
    # Features, outline and clothes must go where the turn puts them.
    from_eyes = cdist(
        get_pixel_centres(len(colours)).reshape(-1, 2), layout.face.mesh[_CORNERS, :2]
    )
    by_eyes = smoothstep(from_eyes.min(1).reshape(edges.shape) / layout.face.scale, 0.06, 0.03)
    fixed = np.maximum(smoothstep(layout.inside_face, 0.05, 0.11), by_eyes)
    fixed = np.maximum.reduce([fixed, smoothstep(layout.distance, 0.07, 0.02), collar])
    fixed = fixed.astype(np.float32)
    return (layout.cell / _REACH) ** 2 + 2 * fixed, _FIRMEST * edges * (1 - fixed)


def spare_edges(
    points: Points, firm: tuple[Floats, Floats], free: Floats, ear: Floats, kept: float
) -> None:
    """Shift moved vertices in place, as far as they are `free` (G, G).

    `firm` is from `firmness`. The `ear` (G, G) keeps its width as a whole, if it is `kept`.
    """
    dx, dy, carry = empty_maps(points.x, 3)
    _balance(dx, dy, carry, points, *firm, ear, _EAR * kept, over=(len(dx), 1))
    _shift(points, dx, dy, free, _ROWS)


@per_pixel
def _shift(
    i: int, j: int, points: Points, dx: Floats, dy: Floats, free: Floats, weights: Any
) -> None:
    last, x, y = len(free) - 1, 0.0, 0.0
    for n in range(len(weights)):
        row = last - abs(last - abs(i + n - len(weights) // 2))
        x, y = x + weights[n] * dx[row, j], y + weights[n] * dy[row, j]
    points.x[i, j] += x * free[i, j]
    points.y[i, j] += y * free[i, j]


@per_pixel
def _balance(
    i: int,
    _: int,
    shift_x: Floats,
    shift_y: Floats,
    carries: Floats,
    points: Points,
    held: Floats,
    edges: Floats,
    ear: Floats,
    ear_firmness: float,
) -> None:
    """A row is a chain of springs, whose balance is a tridiagonal system."""
    size = len(held)
    # The spring from the vertex before, and its pull.
    left, left_x, left_y = 0.0, 0.0, 0.0
    carry, x, y, firm = 0.0, 0.0, 0.0, mix(edges[i, 0], ear_firmness, ear[i, 0])
    for j in range(size):
        after = min(j + 1, size - 1)
        dx, dy = points.x[i, after] - points.x[i, j], points.y[i, after] - points.y[i, j]
        firm, before = mix(edges[i, after], ear_firmness, ear[i, after]), firm
        edge = 0.5 * (before + firm)
        pull = edge * max(1.0 - _SLACK / (np.float32(size) * max(dx, 1e-6)), 0.0)
        anchor = held[i, j] * (1.0 - 0.995 * ear[i, j])
        pivot = 1.0 / (anchor + 1.0 + edge + left * (1.0 - carry))
        x, y = (pull * dx - left_x + left * x) * pivot, (pull * dy - left_y + left * y) * pivot
        left, left_x, left_y, carry = 1.0 + edge, pull * dx, pull * dy, (1.0 + edge) * pivot
        shift_x[i, j], shift_y[i, j], carries[i, j] = x, y, carry
    for n in range(1, size):
        j = size - 1 - n
        x, y = shift_x[i, j] + carries[i, j] * x, shift_y[i, j] + carries[i, j] * y
        shift_x[i, j], shift_y[i, j] = x, y
