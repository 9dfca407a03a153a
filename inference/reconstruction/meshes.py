"""Geometry processing on polygon meshes: normals, Laplacians and subdivision."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import splu

type Vertices = NDArray[np.floating]
"""(V, 3)."""
type Faces = NDArray[np.int32]
"""Vertex indices: (T, 3) for triangles, (Q, 4) for quads."""


def normalise(vectors: Vertices) -> Vertices:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def triangulate(quads: Faces) -> Faces:
    return quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def compute_normals(vertices: Vertices, triangles: Faces) -> Vertices:
    """Area-weighted unit normals at the vertices."""
    a, b, c = vertices[triangles.T]
    weighted = np.cross(b - a, c - a).repeat(3, axis=0)
    sums = [np.bincount(triangles.ravel(), axis, len(vertices)) for axis in weighted.T]
    return normalise(np.column_stack(sums))


def compute_vertex_areas(vertices: Vertices, triangles: Faces) -> NDArray[np.float64]:
    """A third of the area of each vertex's triangles."""
    a, b, c = vertices[triangles.T]
    return (
        np.bincount(triangles.ravel(), np.linalg.norm(np.cross(b - a, c - a), axis=1).repeat(3)) / 6
    )


def list_edges(faces: Faces) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
    """The unique edges (E, 2), and for each face the edge that starts at each of its corners."""
    pairs = np.sort(np.stack([faces, np.roll(faces, -1, 1)], -1), -1).reshape(-1, 2)
    _, first, inverse = np.unique(pairs @ [1 << 32, 1], return_index=True, return_inverse=True)
    return pairs[first], inverse.reshape(faces.shape)


def build_selection(
    indices: NDArray[np.integer], column_count: int, weights: NDArray[np.floating] | None = None
) -> sparse.csr_array:
    """The matrix whose row i is the weighted sum, by default the mean, of columns `indices[i]`."""
    row_count, width = indices.shape
    values = np.full(indices.size, 1 / width) if weights is None else weights.ravel()
    coordinates = np.arange(row_count).repeat(width), indices.ravel()
    return sparse.csr_array((values, coordinates), (row_count, column_count))


def build_laplacian(vertices: Vertices, edges: NDArray[np.integer]) -> sparse.csr_array:
    """The graph Laplacian, with weights inverse to edge length and of median 1."""
    lengths = np.linalg.norm(np.subtract(*vertices[edges.T]), axis=1)
    weights = np.sqrt(np.median(lengths) / np.maximum(lengths, 0.2 * np.median(lengths)))
    incidence = build_selection(edges, len(vertices), weights[:, None] * [1, -1])
    return sparse.csr_array(incidence.T @ incidence)


def solve_symmetric(
    matrix: sparse.sparray, right_side: NDArray[np.floating]
) -> NDArray[np.float64]:
    """For a sparse positive definite matrix."""
    options = {"SymmetricMode": True}
    factors = splu(sparse.csc_array(matrix), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
    return factors.solve(right_side.astype(np.float64))


def solve_screened(
    stiffness: sparse.sparray, weights: NDArray[np.floating], targets: NDArray[np.floating]
) -> NDArray[np.float64]:
    """Minimise xᵀ·stiffness·x + Σ weights·(x − targets)², for targets (V,) or (V, C)."""
    return solve_symmetric(stiffness + sparse.diags_array(weights + 1e-9), (weights * targets.T).T)


def subdivide_quads(quads: Faces, is_smooth: bool = True) -> tuple[sparse.csr_array, Faces]:
    """One Catmull-Clark step, or a bilinear one: the matrix that gives the new vertices, and quads.

    The old vertices keep their indices. Those on a boundary keep their positions too.
    """
    vertex_count = int(quads.max()) + 1
    edges, quad_edges = list_edges(quads)
    centres, midpoints = build_selection(quads, vertex_count), build_selection(edges, vertex_count)
    old, edge_points = sparse.eye_array(vertex_count), midpoints
    if is_smooth:

        def average(incidence: sparse.csr_array) -> sparse.sparray:
            return sparse.diags_array(1 / incidence.sum(0)) @ incidence.T

        is_inner_edge = np.bincount(quad_edges.ravel()) == 2
        around_edge = average(build_selection(quad_edges, len(edges))) @ centres
        edge_points = midpoints + sparse.diags_array(is_inner_edge / 2) @ (around_edge - midpoints)
        is_inner = ~np.isin(np.arange(vertex_count), edges[~is_inner_edge])
        pull = average(centres) @ centres + 2 * average(midpoints) @ midpoints - 3 * old
        old = old + sparse.diags_array(is_inner / np.bincount(edges.ravel())) @ pull
    edge_indices = quad_edges + vertex_count
    centre_indices = np.arange(len(quads))[:, None].repeat(4, 1) + vertex_count + len(edges)
    children = np.stack([quads, edge_indices, centre_indices, np.roll(edge_indices, 1, 1)], -1)
    matrix = sparse.csr_array(sparse.vstack([old, edge_points, centres]))
    return matrix, children.reshape(-1, 4).astype(np.int32)
