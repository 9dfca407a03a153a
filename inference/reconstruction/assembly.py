"""Reconstructing a head: from its observation to the model that the renderer draws."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import Pixels
from inference.core.face import SPINE
from inference.core.images import inpaint_push_pull, resize_square
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.reconstruction.attributes import pack_attributes
from inference.reconstruction.backdrop import Backdrop, plan_backdrop
from inference.reconstruction.fringe import build_billboard, build_fringe, paint_fringe
from inference.reconstruction.head_model import CAMERA_DISTANCE, load_head_model
from inference.reconstruction.layers import Layer, build_layers
from inference.reconstruction.lighting import estimate_light
from inference.reconstruction.meshes import Vertices
from inference.reconstruction.motion import extend_to_backdrop, solve_smooth_motion
from inference.reconstruction.observation import Observation, sample_map
from inference.reconstruction.projection import BakedLayer, TextureSource
from inference.reconstruction.surface import Surface
from inference.reconstruction.texturing import bake_layers
from inference.reconstruction.view_prior import load_view_prior
from inference.rendering.model import Geometry, Model
from inference.segmentation.classes import PixelClass
from inference.segmentation.parser import CROP_SIDE

type Map = NDArray[np.float32]

# Texels a side for each pixel of face height, and the limits of that size.
_TEXELS_PER_PIXEL, _TEXTURE_SIZES = 3.2, (288, 2048)
_MIN_DRAWN_WEIGHT = 0.002


class Anchors(NamedTuple):
    """Points of the photo that move with vertices of the skin."""

    indices: NDArray[np.intp]
    mirror_indices: NDArray[np.intp]
    offsets: NDArray[np.floating]
    """From each vertex to its point, in plane space."""

    def locate(self, points: NDArray[np.floating], mirrored: bool = False) -> NDArray[np.floating]:
        """(N, 3), given the model's posed `points`; or where their mirror images then are."""
        indices, sign = (self.mirror_indices, -1) if mirrored else (self.indices, 1)
        return points[indices] + np.pad(self.offsets * [sign, 1], [(0, 0), (0, 1)])


@dataclass(frozen=True, eq=False)
class Reconstruction:
    observation: Observation
    model: Model
    """The skin, the hair and the fringe."""
    skin: Surface
    backdrop: Backdrop
    turning_mask: Map
    """Over the observation's crop: 1 on what turns in full, 0 on what stays."""

    def anchor_points(self, points: Vertices, depth_weight: float) -> Anchors:
        """To the nearest vertices. `points` (N, 3) are plane space and depth."""
        view = self.skin.vertices @ self.observation.rotation.T
        plane = view[:, :2] / (1 - view[:, 2:] / CAMERA_DISTANCE)
        costs = ((points[:, None, :2] - plane) ** 2).sum(-1)
        nearest = (costs + (depth_weight * (points[:, 2:] - view[:, 2])) ** 2).argmin(1)
        uv_indices = np.empty(len(view), np.intp)
        uv_indices[self.skin.uv_vertex_indices] = np.arange(len(self.skin.uvs))
        mirrored = uv_indices[self.skin.mirror_indices[nearest]]
        return Anchors(uv_indices[nearest], mirrored, points[:, :2] - plane[nearest])


def get_texture_sizes(face_height: float) -> tuple[int, int]:
    """Of each texture, and of the cut of the observation's crop that they are baked from."""
    size = int(np.clip(_TEXELS_PER_PIXEL * face_height, *_TEXTURE_SIZES))
    return size, round(CROP_SIDE * size / _TEXELS_PER_PIXEL)


def reconstruct_head(observation: Observation, cut: Pixels, texture_size: int) -> Reconstruction:
    """`cut` is the observation's RGB crop. See `get_texture_sizes`."""
    head = build_layers(load_head_model(), load_view_prior(), observation)
    light = estimate_light(head.skin.surface, *head.skin_prior[:2], observation)
    source = TextureSource(observation, _remove_background(cut, observation), light)
    baked, motion = bake_layers(head, source, texture_size), solve_smooth_motion(head, observation)
    skin, hair = (
        _split_seams(layer, one, motion, observation)
        for layer, one in zip((head.skin, head.hair), baked, strict=True)
    )
    fringe = paint_fringe(observation)
    colours, visibility = (convert_to_uint8(resize_square(one, texture_size)) for one in fringe)
    model = Model(
        (skin, hair, build_fringe(fringe.colours[..., 3], motion, observation)),
        np.stack([*(one.colours for one in baked), colours]),
        np.stack([*(one.visibility for one in baked), visibility]),
        light,
        observation.rotation @ SPINE,
        CAMERA_DISTANCE,
        extend_to_backdrop(motion, head.moving_mask, observation),
        build_billboard(skin, hair, observation),
    )
    person = 1 - observation.get_probability(PixelClass.BACKGROUND, PixelClass.OCCLUDER)
    turning_mask = (motion[..., 0] * person * head.moving_mask).clip(0, 1)
    backdrop = plan_backdrop(observation, head.moving_mask)
    return Reconstruction(observation, model, head.skin.surface, backdrop, turning_mask)


def _remove_background(cut: Pixels, observation: Observation) -> Map:
    """The person's colours go on past the outline."""
    opacity = (1 - observation.get_probability(PixelClass.BACKGROUND)) ** 4
    nearby, opacity = (
        resize_square(one, len(cut))
        for one in (inpaint_push_pull(convert_to_float32(observation.image), opacity), opacity)
    )
    return nearby + opacity[..., None] * (convert_to_float32(cut) - nearby)


def _split_seams(
    layer: Layer, baked: BakedLayer, motion: Map, observation: Observation
) -> Geometry:
    """In view space, with a vertex for each UV."""
    surface, indices = layer.surface, layer.surface.uv_vertex_indices
    to_view, vertices = observation.rotation.T, surface.vertices[indices]
    is_moving = layer.skinning_weights[surface.triangles].max(1) > _MIN_DRAWN_WEIGHT
    return Geometry(
        positions=vertices @ to_view,
        normals=baked.normals[indices] @ to_view,
        shading_normals=baked.shading_normals[indices] @ to_view,
        skinning_weights=layer.skinning_weights[indices],
        smooth_motions=sample_map(motion, observation.project(vertices)),
        uvs=surface.uvs,
        matte_weights=np.zeros(len(indices)),
        stretch_limits=baked.stretch_limits[indices],
        edge_softnesses=np.full(len(indices), layer.edge_softness),
        attributes=pack_attributes(vertices @ to_view, vertices, baked.mirrored[indices]),
        triangles=surface.uv_triangles[baked.is_drawn & is_moving],
    )
