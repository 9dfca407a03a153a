"""The morphable head: anny's mesh and targets, under our shape prior, in head space."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

import assets
from inference.reconstruction.anny_data import AnnyHead, Part, load_anny_head
from inference.reconstruction.meshes import (
    Faces,
    Vertices,
    build_laplacian,
    build_selection,
    list_edges,
    solve_screened,
    subdivide_quads,
    triangulate,
)

PRIOR_PATH = assets.FOLDER / "head_prior.npz"
CAMERA_DISTANCE = 20.0
"""In face heights, about 3.6 m. A photo seldom states its own, and a nearer one loses likeness."""
_MODE_COUNT = 60
# Each eyeball vertex is tied to this many of the nearest skin vertices.
_TIE_COUNT = 3
_EAR_SCREENING = 2e-3


class HeadPrior(NamedTuple):
    """What `scripts/measure_head_prior.py` measures."""

    mean_weights: NDArray[np.float32]
    """(K,): of anny's shape targets."""
    weight_covariance: NDArray[np.float32]
    """(K, K)."""
    to_head_space: NDArray[np.float32]
    """(3, 4): an affine map from anny's space."""
    landmark_vertices: NDArray[np.int32]
    landmark_weights: NDArray[np.float32]
    """Both (468, 3): each face mesh point's barycentric position on the subdivided mesh."""
    landmark_bias: NDArray[np.float32]
    """(468, 3): what the face mesh reads for the mean face, less the model's landmarks."""
    ambient_occlusion: NDArray[np.float16]
    """At each vertex of the subdivided mean head: the irradiance, relative to a bare wall's."""


@dataclass(frozen=True, eq=False)
class Topology:
    """A control mesh is fitted; its Catmull-Clark subdivision is textured and rendered."""

    control_triangles: Faces
    control_parts: NDArray[np.uint8]
    subdivision: sparse.csr_array
    """From control vertices to vertices."""
    triangles: Faces
    uvs: NDArray[np.float64]
    uv_triangles: Faces
    parts: NDArray[np.uint8]
    mirror_indices: NDArray[np.intp]
    """Each vertex's counterpart on the other side. A control vertex's is a control vertex."""
    laplacian: sparse.csr_array
    """Of the control mesh, with its eyeballs tied on."""

    @staticmethod
    def from_anny(head: AnnyHead) -> "Topology":
        """Head space has y down, which reverses the winding."""
        subdivision, quads = subdivide_quads(head.quads[:, ::-1])
        uv_subdivision, uv_quads = subdivide_quads(head.uv_quads[:, ::-1], is_smooth=False)
        vertices = subdivision @ head.vertices
        (loose,), (skin,) = (
            np.nonzero(head.parts == Part.EYEBALL),
            np.nonzero(head.parts == Part.SKIN),
        )
        nearest = KDTree(head.vertices[skin]).query(head.vertices[loose], _TIE_COUNT)[1]
        ties = np.column_stack([loose.repeat(_TIE_COUNT), skin[nearest].ravel()])
        parts = head.parts[subdivision.argmax(axis=1)]
        mirror_indices = KDTree(vertices).query(vertices * [-1, 1, 1])[1]
        return Topology(
            triangulate(head.quads[:, ::-1]),
            head.parts,
            subdivision,
            triangulate(quads),
            uv_subdivision @ head.uvs,
            triangulate(uv_quads),
            parts,
            mirror_indices,
            build_laplacian(
                head.vertices.astype(np.float64), np.vstack([list_edges(head.quads)[0], ties])
            ),
        )


@dataclass(frozen=True, eq=False)
class HeadModel:
    """Control vertices are `mean`, plus weighted identity modes and expressions."""

    topology: Topology
    mean: Vertices
    identity_modes: NDArray[np.float32]
    """(60, V, 3), for standard normal weights."""
    expression_names: tuple[str, ...]
    expressions: NDArray[np.float32]
    """(52, V, 3), for weights from 0 to 1."""
    landmark_matrix: sparse.csr_array
    """From control vertices to the face mesh's 468 points."""
    landmark_bias: NDArray[np.float32]
    ambient_occlusion: NDArray[np.float64]

    @staticmethod
    def build(head: AnnyHead, prior: HeadPrior) -> "HeadModel":
        topology, linear = Topology.from_anny(head), prior.to_head_space[:, :3].T
        variances, directions = np.linalg.eigh(prior.weight_covariance)
        factors = (directions * np.sqrt(variances.clip(0)))[:, ::-1][:, :_MODE_COUNT]
        weights = np.vstack([prior.mean_weights, factors.T])
        offsets = _smooth_ears(np.tensordot(weights, head.shape_targets, 1), head, topology)
        mean = head.vertices + offsets[0]
        selection = build_selection(
            prior.landmark_vertices, len(topology.parts), prior.landmark_weights
        )
        return HeadModel(
            topology,
            (mean @ linear + prior.to_head_space[:, 3]).astype(np.float64),
            (offsets[1:] @ linear).astype(np.float32),
            tuple(head.expression_names.tolist()),
            head.expression_targets @ linear,
            selection @ topology.subdivision,
            prior.landmark_bias,
            prior.ambient_occlusion.astype(np.float64),
        )


def _smooth_ears(offsets: Vertices, head: AnnyHead, topology: Topology) -> Vertices:
    """Low-pass `offsets` (N, V, 3) on and around the ears, whose folds the targets would crease."""
    laplacian = topology.laplacian
    is_near = abs(laplacian @ laplacian) @ (head.parts == Part.EAR) > 0
    columns = offsets.transpose(1, 0, 2).reshape(len(is_near), -1)
    smoothed = solve_screened(
        laplacian @ laplacian, np.where(is_near, _EAR_SCREENING, 1e3), columns
    )
    return smoothed.reshape(len(is_near), -1, 3).transpose(1, 0, 2)


@functools.cache
def load_head_model() -> HeadModel:
    with np.load(PRIOR_PATH) as arrays:
        return HeadModel.build(load_anny_head(), HeadPrior(**arrays))
