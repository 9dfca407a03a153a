"""Where the eyes look after a turn: each iris may be displaced between its lids."""

import functools

import numpy as np
from numpy.typing import NDArray

from inference.core.easing import smoothstep
from inference.editing.edit import Edit
from inference.editing.iris import slide_iris
from inference.pipeline.head import Head
from inference.pipeline.plate import Patch
from inference.reconstruction.assembly import Anchors
from inference.reconstruction.attributes import MIRRORED
from inference.rendering.posing import Posed

type Points = NDArray[np.floating]

# The mesh points round each eye, image-left first: the upper lid outwards, then the lower inwards.
_LIDS = np.array(
    [
        [133, 173, 157, 158, 159, 160, 161, 246, 33, 7, 163, 144, 145, 153, 154, 155],
        [362, 398, 384, 385, 386, 387, 388, 466, 263, 249, 390, 373, 374, 380, 381, 382],
    ]
)
_INNER, _OUTER = 0, 8
_LOWER_LID = [_INNER, *range(15, _OUTER - 1, -1)]
# In face heights: from an eyeball's centre to its iris, and an iris's largest displacement.
_EYEBALL_RADIUS, _MAX_DISPLACEMENT = 0.058, 0.04
# Further round than these yaws, the nose lies over the far eye, and would be displaced with it.
_OCCLUSION_YAWS = 52, 38


def direct_gaze(patch: Patch, edit: Edit, posed: Posed) -> None:
    """In place."""
    head, own = patch.plate.head, patch.plate.head.face.pose
    far = int(own.yaw > 0)
    near, sides = 1 - far, (-1, 1)
    mirrored = _measure_mirroring(head, far, posed)
    if not (mirrored or edit.keeps_gaze):
        return
    anchors, points = _anchor_eyes(head), posed.get_points()
    eyes, shifts = np.array([one.locate(points)[:, :2] for one in anchors]), np.zeros((2, 2))
    if edit.keeps_gaze:
        rotation = head.get_mesh_pose(edit.pose).rotation @ head.get_mesh_pose(own).rotation.T
        # The lids follow a look up or down, and they cannot be moved, so the iris goes half way.
        shifts -= _EYEBALL_RADIUS * rotation[:2, 2] * [1, 0.5]
    if mirrored:
        # A mirrored eye looks the other way, and the two would be crossed. One iris cannot cross
        # its whole eye, so unless the gaze is kept, both look ahead.
        source = np.vstack([head.face.mesh[_LIDS[near], :2], head.irises[near]])
        aside = edit.keeps_gaze * (_locate_iris(source) - _locate_ahead(sides[near] * own.yaw))
        eyes[far] += mirrored * (anchors[near].locate(points, mirrored=True)[:, :2] - eyes[far])
        for index, outwards in ((near, aside), (far, -aside)):
            error = (
                _locate_ahead(sides[index] * edit.pose.yaw) + outwards - _locate_iris(eyes[index])
            )
            shifts[index] += mirrored * error * (eyes[index, _OUTER] - eyes[index, _INNER])

    for side, eye, shift in zip(sides, patch.plate.convert_points(eyes), shifts, strict=True):
        length = float(np.linalg.norm(shift)) + 1e-9
        weight = min(1, _MAX_DISPLACEMENT / length) * smoothstep(
            side * edit.pose.yaw, *_OCCLUSION_YAWS
        )
        if weight * length > 1e-4:
            displacement = patch.plate.images.to_pixels[:, :2] @ (weight * shift)
            slide_iris(patch.pixels, eye[: _OUTER + 1], eye[_LOWER_LID], eye[-1], displacement)


def _measure_mirroring(head: Head, index: int, posed: Posed) -> float:
    """How far one eye shows the other's mirror image."""
    vertices = _anchor_lids(head, index).indices
    attributes = head.reconstruction.model.layers[0].attributes
    if attributes[vertices, MIRRORED].mean() < 0.5:
        return 0.0
    return float(1 - posed.vertices.source_weights.numpy()[vertices].mean())


@functools.lru_cache(maxsize=8)
def _anchor_lids(head: Head, index: int) -> Anchors:
    return head.reconstruction.anchor_points(
        head.convert_to_plane(head.face.mesh[_LIDS[index]]), 0.1
    )


@functools.lru_cache(maxsize=4)
def _anchor_eyes(head: Head) -> list[Anchors]:
    """Each eye's lids, then its iris."""
    lids = head.face.mesh[_LIDS]
    irises = np.column_stack([head.irises, lids[..., 2].max(1)])
    eyes = np.concatenate([lids, irises[:, None]], 1)
    return [head.reconstruction.anchor_points(head.convert_to_plane(eye), 0.1) for eye in eyes]


def _locate_iris(eye: Points) -> float:
    """From 0 at the inner corner to 1 at the outer."""
    axis = eye[_OUTER] - eye[_INNER]
    return float((eye[-1] - eye[_INNER]) @ axis / (axis @ axis + 1e-12))


def _locate_ahead(yaw: float) -> float:
    """`_locate_iris` for an eye that looks ahead, and is turned `yaw` degrees from the camera.

    The iris stands in front of the corners. The constants are the means of London's views.
    """
    return 0.535 + 0.16 * float(np.tan(np.radians(np.clip(yaw, -50, 50))))
