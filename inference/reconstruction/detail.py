"""Fine detail for hidden surfaces, by texture bombing with patches of the photo.

A surface has a chart, in face heights: s runs round the head from its side, t runs down from the
crown, and the third coordinate's sign is the side. Each cell of a grid on the chart copies a
high-pass patch from about its own height, so that stubble, creases and curls go on where they are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.images import blur, resize_square
from inference.reconstruction.hair import SKULL_CENTRE, get_shell_coordinates
from inference.reconstruction.meshes import Vertices
from inference.reconstruction.observation import CAMERA, SIZE
from inference.rendering.runtime import launch_rows, wp
from inference.rendering.sampling import sample_bicubic

type Image = NDArray[np.float32]

_CANDIDATE_COUNT = 400
# It restores the contrast that the high-pass, the soft limit and resampling take from grain.
_FILTER_GAIN = 1.2
_STRAND_ASPECT, _MIN_COHERENCE = 3.5, 0.35
_CHART_ORIGIN, _CHART_EXTENT = np.array([-1.3, 0]), np.array([2.6, 2.8])
# The chart distances, across and down, that cost a patch one unit of its score.
_SEARCH_SCALES = np.array([0.6, 0.12])
# Hair on the dome sweeps backwards by this much for each unit of t.
_SWEEP, _SWEEP_LENGTH = 0.45, 1.3


class DetailStyle(NamedTuple):
    cell_side: float
    """In face heights. A patch is two cells wide."""
    high_pass_sigma: float
    has_strands: bool
    outlier_limit: float
    """In standard deviations. Stronger detail is a feature, and would be seen to repeat."""
    contrast_penalty: float
    max_deviation: float = 0.8
    """Relative to the local mean."""


def get_chart(points: Vertices) -> NDArray[np.float64]:
    azimuths, lengths = get_shell_coordinates(points).T
    radii = np.hypot(*(points - SKULL_CENTRE)[:, ::2].T).clip(0.25, 0.6)
    return np.column_stack([(np.abs(azimuths) - np.pi / 2) * radii, lengths, points[:, 0]])


@dataclass(frozen=True, eq=False)
class Exemplar:
    """One material's detail in the photo, and a patch of it for each cell."""

    image: NDArray[np.uint16]
    """The ratio to the local mean, halved, and the mask."""
    patches: Image
    """(2, rows, columns, 4): the centre, and the pixels for a face height across the patch."""
    cell_size: tuple[float, float]
    sweep: float

    def synthesize(self, chart: Image, weights: Image, detail: Image) -> None:
        """Add relative deviations, times `weights` (S, S), to `detail` (S, S, 3) in place."""
        size, origin = wp.vec2(*self.cell_size), wp.vec2(*_CHART_ORIGIN)
        inputs = [self.image, self.patches, origin, size, self.sweep, chart, weights, detail]
        launch_rows(_blend_patches, weights.shape, *inputs)


def build_exemplar(
    image: Image, mask: Image, chart: Image, suitability: Image, style: DetailStyle
) -> Exemplar | None:
    """`image` is the observation's crop at any size. The other maps are at `SIZE`.

    `chart` is the surface's at each pixel, and `suitability` is added to a patch's score.
    """
    rows, columns = np.nonzero((mask > 0.7) & (suitability > -np.inf))
    if len(rows) < 20:
        return None
    ratio = len(image) / SIZE
    radius = style.cell_side * CAMERA.scale * ratio
    left, top, width, height = cv2.boundingRect(
        (resize_square(mask, len(image)) > 0.7).view(np.uint8)
    )
    window = np.s_[top : top + height, left : left + width]
    inside = ((resize_square(mask, len(image))[window] - 0.7) / 0.25).clip(0, 1)

    def average(values: Image, sigma: float, weights: Image = inside) -> Image:
        weighted = np.dstack([np.atleast_3d(values) * weights[..., None], weights])
        for _ in range(2):
            cv2.blur(weighted, (2 * round(1.2 * sigma) + 1,) * 2, weighted)
        return weighted[..., :-1] / (weighted[..., -1:] + 1e-4)

    mean = average(image[window], style.high_pass_sigma * CAMERA.scale * ratio)
    detail = (image[window] - mean) / (mean + 0.03)
    grey = detail.mean(-1, keepdims=True)
    limit = min(
        style.outlier_limit * 1.48 * np.median(np.abs(grey[inside > 0.3])), style.max_deviation
    )
    detail = _FILTER_GAIN * limit * np.tanh((grey + 0.4 * (detail - grey)) / (limit + 1e-6))

    random = np.random.default_rng(0)
    chosen = random.integers(len(rows), size=_CANDIDATE_COUNT)
    rows, columns = rows[chosen], columns[chosen]
    centres = ((np.column_stack([columns, rows]) + 0.5) * ratio - [left, top]).astype(int)
    centres = centres.clip(0, [width - 1, height - 1])
    dy, dx = np.gradient(np.pad(blur(grey[..., 0], max(0.04 * radius, 0.5)), 1, "edge"))
    dx, dy = dx[1:-1, 1:-1], dy[1:-1, 1:-1]
    moments = np.dstack([dx * dx - dy * dy, 2 * dx * dy, dx * dx + dy * dy, grey**2])
    real, imaginary, energy, variance = average(moments.astype(np.float32), 0.6 * radius)[
        *centres.T[::-1]
    ].T
    coverage = average(inside, 0.6 * radius, np.ones_like(inside))[*centres.T[::-1], 0]
    # The structure tensor's main axis lies across the strands.
    coherence = np.hypot(real, imaginary) / (energy + 1e-12)
    is_oriented = style.has_strands and np.median(coherence) > _MIN_COHERENCE
    across = np.exp(0.5j * np.arctan2(imaginary, real) * is_oriented) * CAMERA.scale * ratio
    contrast = np.log((variance + 1e-9) / (np.median(variance) + 1e-9)) / 2
    scores = 6 * coverage + suitability[rows, columns] + 4 * is_oriented * coherence
    scores -= style.contrast_penalty * contrast.clip(0)

    cell_size = style.cell_side * np.array([1, _STRAND_ASPECT if is_oriented else 1])
    s, t = (
        origin + np.arange(0, extent + size, size)
        for origin, extent, size in zip(_CHART_ORIGIN, _CHART_EXTENT, cell_size, strict=True)
    )
    own = chart[rows, columns]
    s_cost, t_cost = (
        np.abs(line[:, None] - own[:, axis]) / _SEARCH_SCALES[axis]
        for axis, line in enumerate((s, t))
    )
    side_cost = 0.5 * (np.sign(own[:, 2]) != np.array([-1, 1])[:, None])
    totals = (scores - side_cost[:, None, None] - t_cost[:, None] - s_cost).astype(np.float32)
    # The Gumbel-max trick draws each cell's patch from the softmax of its scores.
    picks = (totals - np.log(random.standard_exponential(totals.shape, np.float32))).argmax(-1)
    patches = np.column_stack([centres, across.real, across.imag]).astype(np.float32)[picks]
    packed = np.pad(np.dstack([detail / 2, inside]), [(1, 1), (1, 1), (0, 0)])
    packed[..., :3] += 0.5
    patches[..., :2] += 1
    return Exemplar(
        (packed * 65535).astype(np.uint16), patches, (*cell_size,), _SWEEP * float(is_oriented)
    )


@wp.kernel
def _blend_patches(
    first_row: int,
    image: wp.array2d[wp.vec4us],
    patches: wp.array3d[wp.vec4],
    origin: wp.vec2,
    cell_size: wp.vec2,
    sweep: float,
    chart: wp.array2d[wp.vec3],
    weights: wp.array2d[float],
    detail: wp.array2d[wp.vec3],
) -> None:
    """The four nearest cells' patches, blended to keep their variance (Heitz and Neyret 2018)."""
    band_row, x = wp.tid()
    y = first_row + band_row
    if weights[y, x] < 0.01:
        return
    point = chart[y, x]
    height = wp.max(1.0 - point[1] / _SWEEP_LENGTH, 0.0)
    shift = 0.5 * sweep * _SWEEP_LENGTH * (height * height - 0.3)
    position = wp.vec2(point[0] + shift, point[1]) - origin
    total, energy = wp.vec3(), float(1e-4)  # noqa: UP018
    first_column = wp.clamp(int(position[0] / cell_size[0]), 0, patches.shape[2] - 2)
    for column in range(first_column, first_column + 2):
        # Columns are staggered by the golden ratio, so that no rows of patches line up.
        down = position[1] / cell_size[1] + wp.frac(0.618 * float(column))
        top = wp.clamp(int(down), 0, patches.shape[1] - 2)
        for row in range(top, top + 2):
            u, v = position[0] / cell_size[0] - float(column), down - float(row)
            patch = patches[int(point[2] > 0.0), row, column]
            axis = wp.vec2(patch[2], patch[3])
            offset = axis * (u * cell_size[0]) + wp.vec2(-axis[1], axis[0]) * (v * cell_size[1])
            sample = sample_bicubic(image, wp.vec2(patch[0], patch[1]) + offset)
            window = wp.max(1.0 - u * u, 0.0) * wp.max(1.0 - v * v, 0.0)
            weight = window * window * wp.max(sample[3], 0.0)
            total += (2.0 * sample[:3] - wp.vec3(1.0)) * weight
            energy += weight * weight
    detail[y, x] += total * (weights[y, x] / wp.sqrt(energy))
