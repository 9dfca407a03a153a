"""Targets that come from the face mesh: the UV position map (Feng et al. 2018), and flow."""

import functools

import numpy as np
from scipy.spatial import Delaunay

from inference.core.arrays import Floats
from inference.core.face import mean_face
from inference.core.images import inpaint_push_pull
from inference.layered.geometry.layout import face_triangles
from inference.layered.geometry.raster import rasterise


@functools.cache
def _unwrapping(size: int) -> Floats:
    """(size, size, 468): each UV pixel's weights on the mesh. UV is the mean face on a cylinder."""
    x, y, z = mean_face().T
    uv = np.column_stack([np.arctan2(x, z + 0.2), y])
    uv = (uv - uv.min(0)) / np.ptp(uv, axis=0) * (size - 1)
    points = np.column_stack([uv, z])
    return rasterise(points, Delaunay(uv).simplices, np.eye(len(uv)), (size, size))


def position_map(mesh: Floats, size: int) -> Floats:
    """(size, size, 4) from a crop-space mesh: x, y and depth about the centre, and a mask."""
    centred = np.column_stack([mesh - [0.5, 0.5, 0], np.ones(len(mesh))]).astype(np.float32)
    return _unwrapping(size) @ centred


def flow_map(source: Floats, target: Floats, size: int) -> Floats:
    """(size, size, 3) from two crop-space meshes: pixels back to the source, and a weight."""
    values = np.column_stack([(source - target)[:, :2] * size, np.ones(len(target))])
    drawn = rasterise(target * size - 0.5, face_triangles(), values, (size, size))
    return np.dstack([inpaint_push_pull(drawn[..., :2], drawn[..., 2]), 0.05 + drawn[..., 2]])
