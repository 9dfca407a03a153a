"""The mean head and neck, closed, and grown to a person's hair. Lengths are in face heights."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

import assets
from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import blur, sample_at
from inference.core.kernels.compiling import inlined
from inference.core.pose import Pose
from inference.layered.geometry.layout import GRID, Layout, nearest
from inference.layered.geometry.moving import approach
from inference.layered.geometry.raster import rasterise

# How much thinner and thicker than London's a head of hair is believed to be.
_THINNEST, _THICKEST = -0.08, 0.3
_INSET, _DOUBT = 0.02, 7.0
_LOWEST = 0.91  # In crop space.


@dataclass(frozen=True, eq=False)
class Skull:
    """Vertex fields are (V, ...). At the photo's own pose, all of it lies inside the person."""

    face: Face
    points: Floats
    """x, y and depth in crop space."""
    follow: Floats
    hair: Floats
    """(K, 3): places in the portrait that show the scalp above and behind the ears."""

    @staticmethod
    def inside(layout: Layout) -> "Skull":
        face, distance = layout.face, blur(layout.distance.astype(np.float32), 1.0)
        shape, normals, _ = mean_skull()
        _, y, z = shape.T
        scalp = smoothstep(_on_scalp(y, z), 0, 1)
        follow = np.interp(y, [0.1, y[-1]], [1, 0])

        def placed(points: Floats) -> Floats:
            upright = face.project(points, Pose(face.pose.yaw, 0, face.pose.roll))
            return upright + follow[:, None] * (face.project(points, face.pose) - upright)

        facing = normals @ face.pose.rotation[2]
        rim = (np.abs(facing) < 0.2) & (scalp > 0.8)
        room = sample_at(distance, placed(shape)[rim])
        # What is thicker behind than on top is a ponytail or a bun.
        on_top = float(np.median(room[y[rim] <= np.quantile(y[rim], 0.4)]))
        room = room.clip(_THINNEST, np.clip(on_top + 0.1, 0.03, _THICKEST))
        known = shape[rim]
        if abs(face.pose.yaw) > 20:
            known, room = np.vstack([known, known * [-1, 1, 1]]), np.tile(room, 2)
        weights = 1 / (cdist(shape, known, "sqeuclidean") + 0.04) ** 2
        # A quiff says little about the sides, so far from the outline the mean has a say.
        thickness = weights @ room / (weights.sum(1) + _DOUBT * len(known))
        thickness *= smoothstep(y + 0.6 * z, 0.05, -0.4)
        grown = shape + normals * thickness[:, None]

        points = placed(grown)
        inwards = np.dstack(list(np.gradient(blur(distance, 2.0)))[::-1]) / layout.cell
        for _ in range(3):
            outside = np.maximum(_INSET - sample_at(distance, points), 0)
            points[:, :2] += face.scale * outside[:, None] * sample_at(inwards, points)
        beside = (scalp > 0.6) & (y > -0.6) & (z < 0.2) & (facing > 0)
        hair = placed(grown - 0.035 * normals)[beside if beside.any() else scalp > 0.6]
        return Skull(face, points, follow, hair)

    def turned(self, pose: Pose, front: float) -> Floats:
        """(V, 3), with only the share `front` of its depth before the ears, and no chin."""
        _, y, z = mean_skull()[0].T
        cut = np.maximum(z, 0) * np.interp(y, [0.1, 0.35], [1 - front, 1.4 - front])
        points = self.points - self.face.scale * cut[:, None] * self.face.pose.rotation[:, 2]
        # A long neck must still reach its collar, but not the crop's edge, where the sheet ends.
        longer = (_LOWEST - points[:, 1]).clip(0, 0.2 * self.face.scale)
        points[:, 1] += longer * smoothstep(y, y[-1] - 0.12, y[-1])
        matrix = self.face.turn_to(pose)
        # In the sheet's precision, so that one compiled kernel serves both.
        points = points.astype(np.float32)
        moved = (points @ matrix[:, :3].T + matrix[:, 3]).astype(np.float32)
        approach(points, moved, self.face.spine, 1 / self.face.scale)
        twisted = points + self.follow[:, None] * (moved - points)
        # Halfway between two far turns, the neck would be wrung thin.
        spine = self.face.spine[::2]
        before, after, between = (
            np.hypot(*(p[:, ::2] - spine).T) for p in (points, moved, twisted)
        )
        growth = (before + self.follow * (after - before)) / (between + 1e-6)
        twisted[:, ::2] = spine + (twisted[:, ::2] - spine) * np.minimum(growth, 2)[:, None]
        return twisted

    def depths(self) -> tuple[Floats, Floats]:
        """(GRID, GRID) each: the depth of its middle, and from there to its near surface."""
        pixels = self.points * GRID - [0.5, 0.5, 0]
        depth, triangles = self.points[:, 2:] / self.face.scale, mean_skull()[2]
        near, far = (
            rasterise(pixels * [1, 1, sign], triangles, depth, (GRID, GRID), np.nan)[..., 0]
            for sign in (1, -1)
        )
        # The neck is open below, where the far surface is the near one.
        _, index = nearest(near - far > 0.1)
        return blur(np.nan_to_num((near + far) / 2)[index], 2.0), np.nan_to_num(near - far) / 2


def _on_scalp(down: Any, forwards: Any) -> Any:
    """For a place in head space: from 0 to 1 across the edge of where hair would grow."""
    return (down + 0.7 * forwards + 0.2) / -0.14


on_scalp = inlined(_on_scalp)


@functools.cache
def mean_skull() -> tuple[Floats, Floats, Floats]:
    """Vertices and normals (V, 3) in head space, and triangles. By `scripts/measure_skull.py`."""
    rings = np.load(assets.FOLDER / "mean_skull.npy").astype(np.float64)
    normals = np.cross(np.gradient(rings, axis=0), np.roll(rings, 1, 1) - np.roll(rings, -1, 1))
    normals[0] = [0, -1, 0]
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    index = np.arange(rings.size // 3).reshape(rings.shape[:2])
    beside = np.roll(index, 1, 1)
    corners = [index[:-1], beside[:-1], index[1:], beside[:-1], beside[1:], index[1:]]
    triangles = np.stack(corners, -1).reshape(-1, 3).astype(np.int32)
    return rings.reshape(-1, 3), normals.reshape(-1, 3), triangles
