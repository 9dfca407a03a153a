"""Landmark correspondences of a head mesh, read by the face mesh off shaded renders of it."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from inference.detection.finding import find_faces
from inference.reconstruction.meshes import Faces, Vertices, compute_normals, normalise
from inference.rendering.rasterizer import rasterize

_SIZE, _PIXELS_PER_UNIT = 768, 330
_LIGHT_DIRECTIONS = normalise(
    np.array([[0, -0.5, 1], [0.4, -0.4, 1], [-0.4, -0.4, 1], [0, -0.1, 1]])
)
_SKIN, _SCLERA, _IRIS, _BACKDROP = (0.85, 0.66, 0.56), (0.85, 0.83, 0.8), (0.2, 0.13, 0.1), 0.45
_IRIS_RADIUS = 0.033
"""In face heights."""


def read_landmarks(
    vertices: Vertices, triangles: Faces, is_eyeball: NDArray[np.bool_], is_skin: NDArray[np.bool_]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """For a head in about head space: each point's skin vertices (468, 3), and their weights."""
    screen = vertices * [_PIXELS_PER_UNIT, _PIXELS_PER_UNIT, 1] + [_SIZE / 2, _SIZE / 2, 0]
    fragments = rasterize(screen, triangles, (_SIZE, _SIZE))
    positions = fragments.interpolate(vertices)
    albedo = fragments.interpolate(np.where(is_eyeball[:, None], _SCLERA, _SKIN))
    shows_eyeball = is_eyeball[triangles[fragments.triangle_indices, 0]]
    for side in (-1, 1):
        centre = vertices[is_eyeball & (side * vertices[:, 0] > 0), :2].mean(0)
        albedo[
            shows_eyeball & (np.linalg.norm(positions[..., :2] - centre, axis=-1) < _IRIS_RADIUS)
        ] = _IRIS
    normals, readings = fragments.interpolate(compute_normals(vertices, triangles)), []
    for direction in _LIGHT_DIRECTIONS:
        shading = 0.2 + 0.8 * (normals @ direction).clip(0)[..., None] ** 1.5
        image = np.where(fragments.coverage[..., None], albedo * shading, _BACKDROP)
        readings.append(find_faces((255 * image).astype(np.uint8))[0].mesh[:, :2])

    # A point that misses the skin, as on the rim of a lid or past the jaw, takes the nearest pixel
    # that shows skin within the face.
    is_target = fragments.coverage & is_skin[triangles[fragments.triangle_indices]].all(-1)
    is_target &= (positions[..., 2] > -0.05) & (
        (positions[..., 1] < 0.3) | (positions[..., 2] > 0.12 + 1.2 * (positions[..., 1] - 0.3))
    )
    is_target = ndimage.binary_erosion(is_target)
    pixels = np.argwhere(is_target)
    rows, columns = pixels[KDTree(pixels[:, ::-1]).query(np.mean(readings, axis=0))[1]].T
    corners = triangles[fragments.triangle_indices[rows, columns]]
    systems = np.concatenate([screen[corners, :2], np.ones((len(corners), 3, 1))], 2)
    targets = np.column_stack([columns, rows, np.ones(len(rows))])
    weights = np.linalg.solve(systems.transpose(0, 2, 1), targets[..., None])[..., 0]
    return corners, weights.astype(np.float32)
