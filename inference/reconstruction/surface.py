"""A mesh that is ready for texturing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from inference.reconstruction.meshes import Faces, Vertices, compute_normals, solve_screened


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Vertices
    """In head space."""
    triangles: Faces
    uvs: NDArray[np.float64]
    uv_triangles: Faces
    mirror_indices: NDArray[np.intp]
    laplacian: sparse.csr_array
    """Of a control mesh, on which diffusion is solved."""
    prolongation: sparse.csr_array
    """From the control mesh's vertices to `vertices`."""

    @cached_property
    def normals(self) -> Vertices:
        return compute_normals(self.vertices, self.triangles)

    @cached_property
    def uv_vertex_indices(self) -> NDArray[np.intp]:
        """The vertex of each UV. A vertex on a seam has several UVs."""
        indices = np.zeros(len(self.uvs), np.intp)
        indices[self.uv_triangles] = self.triangles
        return indices

    def diffuse(
        self, values: NDArray[np.floating], weights: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        """Harmonic interpolation of vertex values (V,) or (V, C), from where `weights` are high."""
        totals = self.prolongation.T @ weights
        targets = (self.prolongation.T @ (weights * values.T).T).T / (totals + 1e-12)
        return self.prolongation @ solve_screened(self.laplacian, totals, targets.T)
