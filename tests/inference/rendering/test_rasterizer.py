import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Polygon
from scipy.spatial import Delaunay

from inference.rendering.rasterizer import MAX_TRIANGLE_COUNT, rasterize

PIXELS = np.indices((32, 40))[::-1].reshape(2, -1).T


def orient(points, triangles):
    (ax, ay), (bx, by) = (
        points[triangles[:, n], :2].T - points[triangles[:, 0], :2].T for n in (1, 2)
    )
    return np.where((ax * by > ay * bx)[:, None], triangles, triangles[:, ::-1])


@given(st.integers(0, 10**6))
def test_coverage_matches_matplotlib_and_back_faces_are_culled(seed):
    vertices = np.random.default_rng(seed).uniform(-10, 50, (3, 3)).astype(np.float32)
    triangles = orient(vertices, np.array([[0, 1, 2]]))
    expected = Polygon(vertices[:, :2]).contains_points(PIXELS).reshape(32, 40)
    assert np.array_equal(rasterize(vertices, triangles, (32, 40)).coverage, expected)
    assert not rasterize(vertices, triangles[:, ::-1], (32, 40)).coverage.any()


@given(st.integers(0, 10**6))
def test_a_mesh_has_no_cracks_and_interpolates_a_plane_exactly(seed):
    """Its vertices lie on pixel centres, so that many edges pass through others."""
    inner = np.unique(np.random.default_rng(seed).integers(0, 32, (30, 2)), axis=0)
    points = np.vstack([inner, [[-1, -1], [41, -1], [41, 33], [-1, 33]]]).astype(float)
    vertices = np.column_stack([points, points @ [0.02, -0.03]])
    fragments = rasterize(vertices, orient(points, Delaunay(points).simplices), (32, 40))
    assert fragments.coverage.all()
    assert np.allclose(fragments.interpolate(points).reshape(-1, 2), PIXELS, atol=1e-3)
    assert np.allclose(fragments.depth.ravel(), PIXELS @ [0.02, -0.03], atol=2e-4)


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_the_nearer_triangle_wins_in_any_order(order):
    corners = np.array([[-1, -1], [99, -1], [-1, 99]])
    slopes = [np.column_stack([corners, sign * (corners[:, 0] - 19.5) / 100]) for sign in (-1, 1)]
    fragments = rasterize(np.vstack(slopes), np.arange(6).reshape(2, 3)[order], (32, 40))
    assert (fragments.triangle_indices == np.array(order).repeat(20)).all()


def test_too_many_triangles_are_refused():
    with pytest.raises(ValueError, match="over the limit"):
        rasterize(np.zeros((3, 3)), np.zeros((MAX_TRIANGLE_COUNT + 1, 3), int), (4, 4))
