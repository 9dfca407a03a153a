"""A head's depth: its skull's, bent to meet the mesh. Lengths are in face heights."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import splu

from inference.core.arrays import Floats, Mask
from inference.core.easing import smoothstep
from inference.core.face import SPINE
from inference.core.images import blur, signed_distance
from inference.layered.geometry.layout import Layout, nearest
from inference.layered.geometry.skull import Skull

_RIM_DEPTH = -0.11  # The outline of a head lies a little behind its pivot.
_NECK_DEPTH = 0.08  # The front of the neck, well behind the chin.


def relief(layout: Layout, skull: Skull, draped: Floats) -> tuple[Floats, Floats, Floats]:
    """Each vertex's depth, the depth of the outline nearest to it, and how much it slides.

    `draped` is 1 on a side whose ear is covered.
    """
    face, cell, x, y, outward, person, distance, core, known, from_face, nearest_face = layout[:11]
    side_view = layout.side_view
    # Where the face is itself the outline, as the far cheek of a side view is, it keeps its depth.
    lower = smoothstep(y, 0.12, 0.28)
    thick = smoothstep(from_face * (1 + 0.7 * lower), 0.03, 0.09)
    ahead = outward @ face.pose.rotation[:2, 2]
    # So does a side view's near ear.
    near_side = smoothstep(ahead, -0.22, -0.35) * (not layout.veiled)
    near_ear = near_side * smoothstep(from_face, 0.07, 0.03)
    thick = np.maximum(thick, (1 - lower) * smoothstep(ahead, 0.45, 0.15) * (1 - near_ear))
    middle, dome = skull.depths()
    # Along the crown a steep rim would make a box of the profile.
    dome *= 1 - 0.3 * (1 - side_view) * smoothstep(y, -0.55, -0.9)
    upright = blur(middle + dome, 0.02 / cell) - smoothstep(distance, 0.06, 0) * 0.3
    # Seen from the front, the ears and the hair beside them stand behind the skull's widest part.
    middle += (1 - side_view) * (_RIM_DEPTH - middle)
    rim_depth = known[nearest_face] + thick * (middle - known[nearest_face])
    # Hair and neck look much the same from every side, so their outline stays the outline.
    rounded = [smoothstep(y, -0.27, -0.46), smoothstep(from_face, 0.13, 0.22), lower, draped]
    rim_slide = np.maximum.reduce(rounded) * thick
    _, nearest_rim = nearest(ndimage.binary_dilation(person) & ~person)
    rim_depth, rim_slide = rim_depth[nearest_rim], rim_slide[nearest_rim]

    # The cranium is round; beside the face a straight slope spreads the stretch evenly.
    roundness = 0.35 + 0.65 * smoothstep(y, -0.25, -0.55)
    dome *= roundness + side_view * (1 - roundness)
    between = _Membrane(person & ~core)
    depth = dome + between.solve(np.where(core, known - dome, rim_depth))
    slide = between.solve(np.where(core, 0, rim_slide)).clip(0) ** 1.3
    # The neck starts well behind the jaw, and a bare ear well behind the cheek.
    neck = lower * smoothstep(from_face, 0.02, 0.12)
    beside = smoothstep(np.abs(x - (face.pose.rotation @ SPINE)[0]), 0.1, 0.45)
    depth += neck * (np.minimum(depth, _NECK_DEPTH + beside * (middle - _NECK_DEPTH)) - depth)
    bare_ear = (1 - rim_slide) * (1 - lower) * smoothstep(from_face, 0.0, 0.04)
    depth += 0.6 * bare_ear * (1 - side_view) * (rim_depth - depth)
    # An ear may be larger than the mean one, and must not fall off its edge.
    by_ear = near_side * smoothstep(np.abs(y + 0.05), 0.26, 0.18)
    by_ear *= smoothstep(from_face, 0.11, 0.05)
    depth += by_ear * (known[nearest_face] - depth)
    slide *= 1 - by_ear
    depth = np.where(person, depth, rim_depth).astype(np.float32)

    # Smooth away the mesh's facets, the steps along its edge, and its ridge across the forehead.
    depth = blur(depth, 0.7)
    depth += smoothstep(signed_distance(core) * cell, 0.08, 0.03) * (
        blur(depth, 0.025 / cell) - depth
    )
    inside = smoothstep(distance, 0.0, 0.06) + 1e-3
    smooth = blur(depth * inside, 0.05 / cell) / blur(inside, 0.05 / cell)
    depth += smoothstep(y, -0.35, -0.52) * inside * (smooth - depth)
    # The mesh rounds a forehead off too soon.
    depth += smoothstep(y, -0.32, -0.5) * (1 - side_view) * np.maximum(upright - depth, 0)

    return depth, rim_depth, slide


class _Membrane:
    """Laplace's equation on the free pixels of a grid, with the others held."""

    def __init__(self, free: Mask) -> None:
        line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (len(free), len(free)))
        self._free = free
        self._rows = sparse.kronsum(line, line, format="csr")[free.ravel()]
        self._factors = splu(self._rows[:, free.ravel()].tocsc(), permc_spec="MMD_AT_PLUS_A")

    def solve(self, held: Floats) -> Floats:
        values = np.where(self._free, 0.0, held)
        values[self._free] = self._factors.solve(-self._rows @ values.ravel())
        return values
