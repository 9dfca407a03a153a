import numpy as np
import pytest

from inference.reconstruction.meshes import (
    build_laplacian,
    compute_normals,
    list_edges,
    solve_screened,
    subdivide_quads,
    triangulate,
)

CUBE = np.indices((2, 2, 2)).reshape(3, -1).T * 2.0 - 1
QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def test_a_cube_subdivides_to_catmull_and_clarks_points():
    matrix, quads = subdivide_quads(QUADS)
    vertices = matrix @ CUBE
    assert np.allclose(vertices[:8], CUBE * 5 / 9)
    assert np.allclose(np.sort(np.abs(vertices[8:20])), [0, 0.75, 0.75])
    assert np.allclose(np.sort(np.abs(vertices[20:])), [0, 0, 1])
    assert len(vertices) - len(list_edges(quads)[0]) + len(quads) == 2
    assert ((compute_normals(vertices, triangulate(quads)) * vertices).sum(1) > 0.9).all()


def test_diffusion_along_a_chain_is_linear():
    points = np.outer(np.arange(11.0), [1, 0, 0])
    laplacian = build_laplacian(points, np.column_stack([np.arange(10), np.arange(1, 11)]))
    weights = np.r_[1e6, np.zeros(9), 1e6]
    assert solve_screened(laplacian, weights, np.r_[2.0, np.zeros(9), 7]) == pytest.approx(
        np.linspace(2, 7, 11), abs=1e-4
    )
