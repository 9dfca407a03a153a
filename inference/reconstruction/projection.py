"""Projective texturing: what the photo shows of a surface, in that surface's texture."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.easing import smoothstep
from inference.core.images import signed_distance
from inference.core.pixels import convert_to_uint8, convert_to_uint16
from inference.reconstruction.hair import get_radial_directions
from inference.reconstruction.layers import Layer
from inference.reconstruction.meshes import normalise
from inference.reconstruction.observation import CAMERA, Observation
from inference.reconstruction.projection_kernels import blend_photo, measure_visibilities
from inference.rendering.lighting import LightMap
from inference.rendering.rasterizer import rasterize
from inference.rendering.runtime import launch_rows, wp

type Image = NDArray[np.float32]
type VertexValues = NDArray[np.floating]

# In face heights: the distances from a mask's edge over which pixels stop being mixtures.
_MASK_MARGINS = 0.002, 0.018
# The yaws between which the near half's mirror image comes to replace the far half.
_MIRROR_YAWS = 18, 32
_MIRRORED_STRETCH = 1.25
"""The magnification at which the texture replaces the photo where it is mirrored."""
_GUTTER = 4
"""Texels."""


@dataclass(frozen=True, eq=False)
class TextureSource:
    observation: Observation
    foreground: Image
    """The head's colours over the observation's crop, at the texture's density."""
    light: LightMap

    @cached_property
    def texels(self) -> NDArray[np.uint16]:
        """`foreground` as kernels sample it."""
        return convert_to_uint16(cv2.cvtColor(self.foreground, cv2.COLOR_RGB2RGBA))


class BakedLayer(NamedTuple):
    """See `Textures` and `Geometry`. Limits and normals are at the surface's vertices."""

    colours: NDArray[np.uint8]
    visibility: NDArray[np.uint8]
    stretch_limits: VertexValues
    normals: VertexValues
    shading_normals: VertexValues
    mirrored: VertexValues
    """How far a vertex's texture is its mirror image's."""
    is_drawn: NDArray[np.bool_]
    """(T,): False for a transparent triangle, which would hide its own layer's farther ones."""


class Visibility(NamedTuple):
    """How the photo shows some points of a layer. All but the first are from 0 to 1."""

    facing: Image
    unoccluded: Image
    visibility: Image
    """Unoccluded, and of the layer's own classes."""
    purity: Image
    """Visible, and away from the edge of those classes."""


class Projector:
    def __init__(self, layer: Layer, source: TextureSource, size: int) -> None:
        self.layer, self.source, self.surface = layer, source, layer.surface
        observation, surface = source.observation, layer.surface
        self._fragments = rasterize(
            np.pad(surface.uvs * size - 0.5, [(0, 0), (0, 1)]), surface.uv_triangles, (size, size)
        )
        facing = observation.measure_facing(surface.vertices, layer.normals)
        self._projection = np.column_stack([observation.project(surface.vertices), facing])
        interior = smoothstep(signed_distance(layer.own_mask > 0.5) / CAMERA.scale, *_MASK_MARGINS)
        self._maps = np.dstack(
            [layer.occluder_depth, observation.valid_mask, layer.own_mask, interior]
        ).astype(np.float32)
        measures = np.empty((len(facing), 3), np.float32)
        inputs = [self._maps, self._projection.astype(np.float32), measures]
        wp.launch(measure_visibilities, len(facing), inputs, device="cpu")
        self.seen = Visibility(facing.astype(np.float32), *measures.T)
        """At the vertices."""

    def interpolate(self, values: VertexValues) -> Image:
        """Vertex values (V,) or (V, C) at the texels."""
        texels = self._fragments.interpolate(
            values[self.surface.uv_vertex_indices].reshape(len(self.surface.uvs), -1)
        )
        return texels if values.ndim > 1 else texels[..., 0]

    def get_gains(self, shading_normals: VertexValues) -> VertexValues:
        """(V, 3): the photo's light, for head-space normals."""
        normals = normalise(shading_normals) @ self.source.observation.rotation.T
        lengths = np.linalg.norm(shading_normals, axis=1, keepdims=True)
        return np.exp(self.source.light.sample(normals) * lengths)

    def bake(
        self, hidden: Image, detail: Image, colours: VertexValues, shading_normals: VertexValues
    ) -> BakedLayer:
        """The photo where it is seen, else its mirror image, else the `hidden` texture.

        `detail` is the factor that gave `hidden` its fine detail, and `colours` (V, 3) the rest.
        """
        layer, surface, observation = self.layer, self.surface, self.source.observation
        mirror, gains = surface.mirror_indices, self.get_gains(shading_normals)
        texture = cv2.cvtColor(hidden, cv2.COLOR_RGB2RGBA)
        texture[..., 3] = self.interpolate(layer.hidden_opacity)
        # What asymmetry the light leaves is measured where the photo shows both sides.
        confidence = self.seen.visibility * smoothstep(self.seen.facing, 0.1, 0.52)
        ratios = np.log((colours + 0.02) / (colours[mirror] + 0.02)).clip(-0.5, 0.5)
        asymmetry = surface.diffuse(ratios, 1e-5 + 0.003 * confidence * confidence[mirror])
        # The body does not turn with the head, so it is not symmetric in head space.
        symmetry = smoothstep(
            np.minimum(layer.skinning_weights, layer.skinning_weights[mirror]), 0.3, 0.8
        )
        self._blend_photo(
            texture,
            self._projection[mirror],
            symmetry * layer.photo_weights[mirror],
            gains[mirror] * np.exp(-asymmetry / (1 - colours.clip(0, 0.7))),
            detail,
        )
        # In a side view the whole far half is replaced, as patches would not match their mirror.
        radial_normals = get_radial_directions(surface.vertices)
        radial_facing = observation.measure_facing(surface.vertices, radial_normals)
        mirrored = smoothstep(radial_facing[mirror] - radial_facing, 0.04, 0.3) * symmetry
        is_side_view = smoothstep(abs(observation.face.pose.yaw), *_MIRROR_YAWS)
        mirrored *= np.maximum(is_side_view, smoothstep(radial_facing, 0.3, 0.05))
        visibility = self._blend_photo(
            texture, self._projection, (1 - mirrored) * layer.photo_weights, gains, detail
        )

        texture[..., 3] = texture[..., 3].clip(
            *map(self.interpolate, (layer.min_opacity, layer.max_opacity))
        )
        if observation.is_grey:
            texture[..., :3] = texture[..., :3].mean(-1, keepdims=True)
        covered = self._fragments.coverage
        indices, count = self._fragments.triangle_indices[covered], len(surface.triangles)
        is_sampled = np.bincount(indices, minlength=count) > 0
        return BakedLayer(
            self._fill_gutters(texture),
            self._fill_gutters(visibility),
            layer.stretch_limits + mirrored * (_MIRRORED_STRETCH - layer.stretch_limits),
            normalise(layer.normals + mirrored[:, None] * (radial_normals - layer.normals)),
            shading_normals,
            mirrored,
            ~is_sampled | (np.bincount(indices, texture[covered, 3] > 0.3, count) > 0),
        )

    def _blend_photo(
        self,
        texture: NDArray[Any],
        projection: VertexValues,
        weights: VertexValues,
        gains: VertexValues,
        detail: Image,
    ) -> Image:
        """Blend the unlit photo, seen at `projection`, into the RGBA `texture` in place.

        It returns where the photo shows each texel.
        """
        layer, fragments = self.layer, self._fragments
        all_weights = np.column_stack([weights, layer.min_facings, layer.photo_weights])
        varyings = (
            values[self.surface.uv_vertex_indices].astype(np.float32)
            for values in (projection, 1 / gains, all_weights)
        )
        visibility = np.zeros(fragments.keys.shape, np.float32)
        mesh = fragments.keys, fragments.vertices, fragments.triangles
        maps = self._maps, layer.visible_opacity, self.source.texels, detail
        launch_rows(blend_photo, visibility.shape, *mesh, *varyings, *maps, texture, visibility)
        return visibility

    def _fill_gutters(self, texels: NDArray[Any]) -> NDArray[np.uint8]:
        """Extend the charts, so that filtering across a seam meets no empty texel."""
        packed = convert_to_uint8(texels)
        gutter, nearest = self._gutter
        packed[gutter] = packed[nearest]
        return packed

    @cached_property
    def _gutter(self) -> tuple[tuple[NDArray[np.intp], ...], tuple[NDArray[np.intp], ...]]:
        """The empty texels beside the charts, and the nearest full ones."""
        coverage = self._fragments.coverage
        distances, labels = cv2.distanceTransformWithLabels(
            (~coverage).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        gutter = np.nonzero((distances > 0) & (distances <= 2 * _GUTTER))
        nearest = np.flatnonzero(coverage)[labels[gutter].astype(np.intp) - 1]
        return gutter, np.unravel_index(nearest, coverage.shape)
