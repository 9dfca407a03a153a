"""A visibility-buffer rasterizer with back-face culling.

Each sample holds one key: its quantised depth, then its triangle's index. An atomic maximum is
then the depth test, so triangles can be drawn in any order. A triangle faces the camera if its
corners run clockwise on the screen.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from inference.rendering.runtime import launch_rows, wp

INDEX_BITS = 17
MAX_TRIANGLE_COUNT = 1 << INDEX_BITS
MAX_DEPTH = 2.0
"""Depths are clamped to within this distance of 0."""
DEPTH_STEPS_PER_UNIT = ((1 << (32 - INDEX_BITS)) - 2) / (2 * MAX_DEPTH)
_MAX_STEP = 2 * MAX_DEPTH * DEPTH_STEPS_PER_UNIT + 1.5


@wp.func
def measure_edge(start: wp.vec3, end: wp.vec3, x: float, y: float) -> float:
    """Twice the signed area."""
    return (start[0] - x) * (end[1] - y) - (start[1] - y) * (end[0] - x)


@wp.func
def get_barycentrics(a: wp.vec3, b: wp.vec3, c: wp.vec3, x: float, y: float) -> wp.vec3:
    areas = wp.vec3(measure_edge(b, c, x, y), measure_edge(c, a, x, y), measure_edge(a, b, x, y))
    return areas / wp.max(areas[0] + areas[1] + areas[2], 1e-12)


@wp.func
def get_triangle_index(key: wp.uint32) -> int:
    return int(key & wp.uint32(MAX_TRIANGLE_COUNT - 1))


@wp.func
def get_depth_step(key: wp.uint32) -> int:
    """0 where no triangle was drawn."""
    return int(key >> wp.uint32(INDEX_BITS))


@wp.func
def _intersect_edge(top: wp.vec3, slope: float, y: float) -> float:
    return top[0] + (y - top[1]) * slope


@wp.func
def _sort_by_row(one: wp.vec3, other: wp.vec3) -> tuple[wp.vec3, wp.vec3]:
    return wp.where(other[1] < one[1], other, one), wp.where(other[1] < one[1], one, other)


@wp.func
def _get_slope(top: wp.vec3, bottom: wp.vec3) -> float:
    return (bottom[0] - top[0]) / wp.max(bottom[1] - top[1], 1e-9)


@wp.kernel(module="unique", module_options={"fuse_fp": False})
def rasterize_triangles(
    vertices: wp.array[wp.vec3],
    triangles: wp.array[wp.vec3i],
    layer_indices: wp.array[int],
    first_row: int,
    keys: wp.array3d[wp.uint32],
) -> None:
    """By scanlines. Each edge is walked downwards, alike for both its triangles, so meshes have no
    cracks. vertices: sample x and y, and depth. keys: (layers, rows, columns), zeroed beforehand,
    for the rows from `first_row` on."""
    index = wp.tid()
    corners = triangles[index]
    a, b, c = vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]
    top = wp.max(int(wp.ceil(wp.min(a[1], wp.min(b[1], c[1])))), first_row)
    bottom = int(wp.floor(wp.max(a[1], wp.max(b[1], c[1]))))
    bottom, area = wp.min(bottom, first_row + keys.shape[1] - 1), measure_edge(a, b, c[0], c[1])
    if top > bottom or area <= 0.0:
        return
    normal = wp.cross(b - a, c - a) * (-DEPTH_STEPS_PER_UNIT / area)
    first, second = _sort_by_row(a, b)
    second, bottom_corner = _sort_by_row(second, c)
    top_corner, middle = _sort_by_row(first, second)
    long, upper, lower = (
        _get_slope(top_corner, bottom_corner),
        _get_slope(top_corner, middle),
        _get_slope(middle, bottom_corner),
    )
    first_step = (top_corner[2] + MAX_DEPTH) * DEPTH_STEPS_PER_UNIT + 1.5
    layer, last_column = keys[layer_indices[index]], float(keys.shape[2] - 1)
    for row in range(top, bottom + 1):
        y, samples = float(row), layer[row - first_row]
        one = _intersect_edge(top_corner, long, y)
        other = wp.where(
            y < middle[1], _intersect_edge(top_corner, upper, y), _intersect_edge(middle, lower, y)
        )
        left = int(wp.ceil(wp.max(wp.min(one, other), 0.0)))
        right = int(wp.floor(wp.min(wp.max(one, other), last_column)))
        row_step = first_step + (y - top_corner[1]) * normal[1]
        for column in range(left, right + 1):
            step = wp.clamp(row_step + (float(column) - top_corner[0]) * normal[0], 1.5, _MAX_STEP)
            wp.atomic_max(
                samples, column, (wp.uint32(int(step)) << wp.uint32(INDEX_BITS)) | wp.uint32(index)
            )


@wp.kernel
def _interpolate_attributes(
    first_row: int,
    keys: wp.array2d[wp.uint32],
    vertices: wp.array[wp.vec3],
    triangles: wp.array[wp.vec3i],
    attributes: wp.array2d[float],
    output: wp.array3d[float],
) -> None:
    band_row, column = wp.tid()
    row = first_row + band_row
    if get_depth_step(keys[row, column]) > 0:
        corners = triangles[get_triangle_index(keys[row, column])]
        a, b, c = corners[0], corners[1], corners[2]
        weights = get_barycentrics(vertices[a], vertices[b], vertices[c], float(column), float(row))
        for channel in range(attributes.shape[1]):
            values = wp.vec3(attributes[a, channel], attributes[b, channel], attributes[c, channel])
            output[row, column, channel] = wp.dot(weights, values)


@dataclass(frozen=True, eq=False)
class Fragments:
    """One mesh's nearest fragments, on the host. Maps are (H, W, ...)."""

    keys: NDArray[np.uint32]
    vertices: NDArray[np.float32]
    triangles: NDArray[np.int32]

    @cached_property
    def coverage(self) -> NDArray[np.bool_]:
        return self.keys > 0

    @cached_property
    def triangle_indices(self) -> NDArray[np.uint32]:
        return self.keys & np.uint32(MAX_TRIANGLE_COUNT - 1)

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """Just under `-MAX_DEPTH` where nothing was drawn."""
        steps = (self.keys >> np.uint32(INDEX_BITS)).astype(np.float32)
        return (steps - 1) / np.float32(DEPTH_STEPS_PER_UNIT) - np.float32(MAX_DEPTH)

    def interpolate(self, attributes: NDArray[np.floating]) -> NDArray[np.float32]:
        """Vertex attributes (V, C) as a map (H, W, C), which is 0 where nothing was drawn."""
        output = np.zeros((*self.keys.shape, attributes.shape[1]), np.float32)
        values = np.ascontiguousarray(attributes, np.float32)
        inputs = [self.keys, self.vertices, self.triangles, values, output]
        launch_rows(_interpolate_attributes, self.keys.shape, *inputs)
        return output


def check_triangle_count(count: int) -> None:
    if count > MAX_TRIANGLE_COUNT:
        raise ValueError(f"{count} triangles are over the limit of {MAX_TRIANGLE_COUNT}")


def rasterize(
    vertices: NDArray[np.floating], triangles: NDArray[np.integer], shape: tuple[int, ...]
) -> Fragments:
    """vertices: (V, 3), pixel x and y, and a depth that grows towards the camera."""
    check_triangle_count(len(triangles))
    fragments = Fragments(
        np.zeros(shape[:2], np.uint32),
        np.ascontiguousarray(vertices, np.float32),
        np.ascontiguousarray(triangles, np.int32),
    )
    layer_indices = np.zeros(len(triangles), np.int32)
    inputs = [fragments.vertices, fragments.triangles, layer_indices, 0, fragments.keys[None]]
    wp.launch(rasterize_triangles, len(triangles), inputs, device="cpu")
    return fragments
