"""A continuous motion field over the photo, which small turns follow instead of the meshes."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from inference.core.easing import smoothstep
from inference.core.face import SPINE
from inference.core.framing import place_in_crop
from inference.core.images import blur, resize_square, signed_distance
from inference.reconstruction.layers import HeadLayers
from inference.reconstruction.meshes import solve_screened
from inference.reconstruction.observation import CAMERA, SIZE, WINDOW, Observation
from inference.rendering.model import PlaneMap
from inference.rendering.rasterizer import rasterize
from inference.segmentation.classes import PixelClass

_GRID_SIZE = 128
# Screening weights, against the Laplacian's 1: the features keep their motion, and the rest yields.
_FEATURE_WEIGHT, _PLAIN_WEIGHT, _CLOTHING_WEIGHT = 6.0, 1.2, 0.6
# The cosines to the view direction between which a surface comes to keep its own depth.
_FACING_RANGE = 0.35, 0.7
# The rest are in face heights.
_BACKDROP_DISTANCES, _STILL_DISTANCES = (0.3, 0.03), (0.02, 0.1)
_FACE_INSETS, _HAND_DISTANCES = (0.1, 0.04), (0.03, 0.1)
# With no occlusion to show a turn, it would look a third smaller than it is. So all but the
# face's interior counts as this much further back.
_SETBACK, _SETBACK_INSETS = 0.085, (0.2, 0.0)
_SETBACK_YAWS = 28, 12


@functools.cache
def _make_laplacian() -> sparse.sparray:
    difference = sparse.diags_array([-1.0, 1.0], offsets=[0, 1], shape=(_GRID_SIZE - 1, _GRID_SIZE))
    return sparse.kronsum(*[difference.T @ difference] * 2)


def solve_smooth_motion(head: HeadLayers, observation: Observation) -> NDArray[np.float32]:
    """(SIZE, SIZE, 2): see `Geometry.smooth_motions`. It is a screened Poisson solution."""
    joint_depth, maps = (observation.rotation @ SPINE)[2], []
    for layer in (head.skin, head.hair):
        surface, weights = layer.surface, layer.skinning_weights
        points = observation.project(surface.vertices)
        facing = observation.measure_facing(surface.vertices, surface.normals)
        stiffness = np.full(len(facing), _PLAIN_WEIGHT)
        if layer is head.skin:
            is_face = head.skin_prior.regions[0] * smoothstep(surface.vertices[:, 2], 0.1, 0.3)
            is_feature = (1 - head.skin_prior.plainness) * is_face
            stiffness += _FEATURE_WEIGHT * np.maximum(
                is_feature, is_face * smoothstep(facing, *_FACING_RANGE) ** 2
            )
        values = np.column_stack([weights, weights * (points[:, 2] - joint_depth), stiffness])
        maps.append(rasterize(points, surface.triangles, (SIZE, SIZE)).interpolate(values))
    skin, hair = maps
    on_hair = head.hair.own_mask[..., None] * (
        (hair[..., 1:2] > skin[..., 1:2]) | (skin[..., 2:] == 0)
    )
    visible = skin + on_hair * (hair - skin)
    still = observation.get_probability(PixelClass.CLOTHING) * ~head.moving_mask
    weights = visible[..., 2:] * head.moving_mask[..., None]
    totals = weights + _CLOTHING_WEIGHT * still[..., None] + 1e-4
    grid = resize_square(np.dstack([visible[..., :2] * weights, totals]), _GRID_SIZE).reshape(-1, 3)
    solution = solve_screened(_make_laplacian(), grid[:, 2], grid[:, :2] / grid[:, 2:])
    field = solution.reshape(_GRID_SIZE, _GRID_SIZE, 2).astype(np.float32)
    setback = resize_square(
        smoothstep(_measure_face_insets(observation), *_SETBACK_INSETS), _GRID_SIZE
    )
    # In a side view the nose lies on the outline, and would be widened.
    setback *= smoothstep(abs(observation.face.pose.yaw), *_SETBACK_YAWS)
    field[..., 1] -= _SETBACK * field[..., 0] * blur(setback, 1.5)
    return np.asarray(cv2.resize(field, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC))


def _measure_face_insets(observation: Observation) -> NDArray[np.floating]:
    hull = place_in_crop(observation.crop, observation.face).rasterize_hull(SIZE)
    return signed_distance(hull) / CAMERA.scale


def extend_to_backdrop(
    motion: NDArray[np.float32], moving_mask: NDArray[np.bool_], observation: Observation
) -> PlaneMap:
    """The field fades to 0 away from what moves, and towards what must stay."""
    falloff = smoothstep(-signed_distance(moving_mask) / CAMERA.scale, *_BACKDROP_DISTANCES)
    falloff *= smoothstep(
        -signed_distance(observation.still_mask > 0.5) / CAMERA.scale, *_STILL_DISTANCES
    )
    # Handles displace the face's interior. A warp would drag a copy of a hand out from under it.
    is_hand = observation.get_probability(PixelClass.OCCLUDER) > 0.3
    weights = smoothstep(_measure_face_insets(observation), *_FACE_INSETS)
    weights *= smoothstep(-signed_distance(is_hand) / CAMERA.scale, *_HAND_DISTANCES)
    values = np.dstack([motion * falloff[..., None], weights])
    return PlaneMap(resize_square(values, _GRID_SIZE), WINDOW)
