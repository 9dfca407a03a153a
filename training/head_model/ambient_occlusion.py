"""Baking a mesh's ambient occlusion, by shadow mapping from many directions."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from inference.reconstruction.meshes import Faces, Vertices, compute_normals
from inference.rendering.rasterizer import rasterize

_DIRECTION_COUNT, _SHADOW_MAP_SIZE, _SHADOW_BIAS = 400, 512, 0.006
# The radiance from straight below, relative to that from straight above.
_FLOOR_RADIANCE = 0.25


def bake_ambient_occlusion(vertices: Vertices, triangles: Faces) -> NDArray[np.float64]:
    """The irradiance of each head-space vertex, relative to an unoccluded vertical surface's."""
    normals, irradiance, reference = (
        compute_normals(vertices, triangles),
        np.zeros(len(vertices)),
        0.0,
    )
    for rotation in Rotation.random(_DIRECTION_COUNT, rng=0).as_matrix():
        direction = rotation[2]
        radiance = np.interp(direction[1], [-1, 1], [1, _FLOOR_RADIANCE])
        screen, offset = (
            (points @ rotation.T) * [_SHADOW_MAP_SIZE / 2.8, _SHADOW_MAP_SIZE / 2.8, 1]
            + [_SHADOW_MAP_SIZE / 2, _SHADOW_MAP_SIZE / 2, 0]
            for points in (vertices, vertices + _SHADOW_BIAS * normals)
        )
        columns, rows = offset[:, :2].round().astype(int).clip(0, _SHADOW_MAP_SIZE - 1).T
        is_lit = (
            rasterize(screen, triangles, (_SHADOW_MAP_SIZE,) * 2).depth[rows, columns]
            < offset[:, 2] + _SHADOW_BIAS
        )
        irradiance += radiance * is_lit * (normals @ direction).clip(0)
        reference += radiance * np.hypot(direction[0], direction[2]) / np.pi
    return irradiance / reference
