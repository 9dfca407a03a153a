"""Moving a head's surface by an edit."""

import functools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import MIRRORED_LANDMARKS, landmarks_of
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import device_of, empty, empty_maps, to_host, zeros
from inference.core.pose import Pose
from inference.editing.edit import Edit
from inference.layered.geometry.edges import spare_edges
from inference.layered.geometry.layout import GRID
from inference.layered.geometry.moving import Points, move
from inference.layered.geometry.raster import cover
from inference.layered.geometry.surface import Surface
from inference.layered.geometry.wear import stretches, unseen_of

if TYPE_CHECKING:
    from inference.core.kernels.device import Device

_SKULL_CENTRE = np.array([0, -0.3, -0.11])
# In crop space, with room for the margin.
_DEPTHS = -3.0, 2.0


@dataclass(frozen=True, eq=False)
class Sheet:
    """A surface after an edit. Fields are (GRID, GRID)."""

    surface: Surface
    moved: Points
    """In crop space."""
    unseen: Floats
    opened: Floats
    """1 on what the photo has edge-on, and a large turn brings round."""
    flipped: bool = False
    """It is seen in a mirror, about the spine."""

    @functools.cached_property
    def points(self) -> Floats:
        """(GRID, GRID, 3), on the host."""
        x, y, z = map(to_host, self.moved)
        return cv2.merge([2 * float(self.surface.face.spine[0]) - x if self.flipped else x, y, z])

    def cover(self, matrix: Floats, shape: tuple[int, int]) -> Floats:
        """Its keys, as in `raster`, through a map (2, 3) from crop space to pixels."""
        if self.flipped:
            matrix = matrix @ [[-1, 0, 2 * self.surface.face.spine[0]], [0, 1, 0], [0, 0, 1]]
        points = self.moved.x, self.moved.y, self._layered
        return cover(self.surface.mesh, points, matrix, _DEPTHS, shape, device_of(self.unseen))

    def cover_crop(self, size: int) -> Floats:
        return self.cover(np.array([[size, 0, -0.5], [0, size, -0.5]]), (size, size))

    @functools.cached_property
    def _layered(self) -> Floats:
        (depths,) = empty_maps(self.unseen, 1)
        _subtract(depths, self.moved.z, self.surface.beside)
        return depths


@per_pixel
def _subtract(i: int, j: int, result: Floats, first: Floats, second: Floats) -> None:
    result[i, j] = first[i, j] - second[i, j]


def turn(
    surface: Surface, edit: Edit, device: "Device | None" = None, flipped: bool = False
) -> Sheet:
    """Move a surface by an edit whose pose is in crop space."""
    face, pose = surface.face, edit.pose
    before, after = (face.project(_SKULL_CENTRE, one)[:2] for one in (face.pose, pose))
    was, now = (_skull_outline(one, surface.bulk) for one in (face.pose, pose))
    outline = now @ np.linalg.inv(was)
    solid, turned = solidity(surface, pose), pose.angle_to(face.pose)
    beyond = max(turned - abs(face.pose.yaw), 0) if surface.veiled else turned
    steps = face.scale * pose.rotation @ np.array(edit.displacements, np.float64).T
    moved = Points(*(empty(device, GRID, GRID) for _ in range(3)))
    move(
        moved,
        surface.places,
        surface.motion,
        face.turn_to(pose),
        surface.expression if steps.any() else zeros(steps.shape[1], GRID, GRID),
        steps,
        np.column_stack([outline, after - outline @ before]),
        face.spine,
        # Perspective brings a side view nearer to its real front. The other way, it loses likeness.
        solid / face.scale,
        solid,
        smoothstep(surface.bulk, 1.45, 1.25),
        smoothstep(math.cos(math.radians(beyond)), 0.2, 0.85),
    )
    side, replaced = surface.ears.opening(pose), surface.ears.replaced(pose)
    ear = surface.ears.places[side]
    spare_edges(moved, surface.firmness, surface.free, ear, 1 - replaced)
    if hairline := surface.hairlines.get(side):
        hairline.hang(surface.places, moved, float(abs(pose.yaw - face.pose.yaw)), face.scale)

    worn, opened = stretches(moved, surface.fabric, solid, turned)
    lost = 0.0 if flipped else far_half_lost(face.pose, pose)
    unseen = unseen_of(
        worn, moved, surface.places, surface.fabric, ear, replaced, solid, lost, face.scale
    )
    return Sheet(surface, moved, unseen, opened, flipped)


def turn_mirrored(surface: Surface, edit: Edit, device: "Device | None") -> Sheet:
    """The same edit on the head's mirror image, whose features are moved to the real ones."""
    face, flip = surface.face, np.array([-1, 1, 1])
    landmarks = landmarks_of(face.shape)
    steps = (landmarks + edit.displacements)[list(MIRRORED_LANDMARKS)] * flip - landmarks
    pose = Pose(-edit.pose.yaw, edit.pose.pitch, -edit.pose.roll)
    return turn(surface, Edit(pose, tuple(map(tuple, steps))), device, flipped=True)


def far_half_lost(before: Pose, after: Pose) -> float:
    """A side view's far eye and cheek give way all together: patch by patch, they would double."""
    side = np.sign(before.yaw)
    # The far cheek faces about 35° outwards.
    was, now = (np.cos(np.radians(min(side * pose.yaw + 35, 85))) for pose in (before, after))
    return smoothstep(now / was, 1.9, 2.6)


def solidity(surface: Surface, pose: Pose) -> float:
    """1 where a side view turns far towards the front. A hat or big hair is no solid skull."""
    before = surface.face.pose
    turned = smoothstep(before.turn_frontwards(pose), 10, 40)
    # In a profile, what is bulky is a bun or a ponytail.
    compact = max(smoothstep(surface.bulk, 1.47, 1.45), smoothstep(abs(before.yaw), 60, 70))
    return turned * smoothstep(abs(before.yaw), 20, 38) * compact


@functools.lru_cache(maxsize=8)
def _skull_outline(pose: Pose, bulk: float) -> Floats:
    """(2, 2): the map from a circle to the skull's outline at this pose."""
    # An ellipsoid, this much longer than wide. Its outline is a circle, drawn out along its axis.
    # Big hair and hats are rounder than a skull.
    length = 1.22 + 0.12 * math.sin(math.radians(pose.yaw)) ** 2
    length, axis = 1 + (length - 1) * smoothstep(bulk, 1.5, 0.95), pose.rotation[:2, 2]
    longer = (length**2 - 1) / (1 + math.sqrt(1 + (length**2 - 1) * (axis @ axis)))
    return (np.eye(2) + longer * np.outer(axis, axis)) @ Pose(roll=pose.roll).rotation[:2, :2]
