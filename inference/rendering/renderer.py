"""Drawing a posed model at one resolution: project, rasterize, shade."""

import functools
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.rendering.camera import map_plane_to_pixels
from inference.rendering.compositor import (
    FULL,
    RESIDUAL_SCALE,
    CompositorInputs,
    composite_pixels,
    compute_shifts,
)
from inference.rendering.model import Images, PlaneMap
from inference.rendering.posing import DeviceModel, Posed, convert_matrix
from inference.rendering.rasterizer import rasterize_triangles
from inference.rendering.runtime import map_bands, wp
from inference.rendering.shader import ShaderInputs, fill_gbuffer
from inference.rendering.skinning import Varyings, project_vertices

# The rotations, in degrees, between which a frame stops being a warp of the original.
_WARP_DEGREES = 12, 20
_NO_OVERLAY = PlaneMap(np.zeros((2, 2, 4), np.float32), Crop((0, 0), 1))


class GBuffer(NamedTuple):
    """(H, W, ...) maps of the layers alone, which are 0 beside them."""

    colour: NDArray[np.float32]
    """Premultiplied RGBA."""
    hidden: NDArray[np.float32]
    """The opacity of what the textures supply, and the source image does not."""
    depth: NDArray[np.float32]
    attributes: NDArray[np.float32]
    """These two are the nearest fragment's."""


class Picture(NamedTuple):
    pixels: NDArray[np.uint16]
    """Premultiplied RGBA."""
    changed: NDArray[np.bool_]
    """False where it is the original."""


class Renderer:
    """It keeps its images on the model's device."""

    def __init__(self, model: DeviceModel, images: Images) -> None:
        self._model, self.images, self._shape = model, images, images.source.shape[:2]
        self._source = self._share(images.source)
        self._to_plane = np.linalg.inv(np.vstack([images.to_pixels, [0, 0, 1]]))

    def draw_gbuffer(self, posed: Posed, is_antialiased: bool = True) -> GBuffer:
        attributes = self._model.attributes
        output = wp.zeros((*self._shape, 6 + attributes.shape[1]), float, self._model.device)
        self._draw(posed, is_antialiased, fill_gbuffer, attributes, output)
        maps = output.numpy()
        return GBuffer(maps[..., :4], maps[..., 4], maps[..., 5], maps[..., 6:])

    def draw_picture(self, posed: Posed, overlay: PlaneMap | None = None) -> Picture:
        """`overlay` is premultiplied RGBA. With an alpha of 0, its colour is added."""
        weight = smoothstep(math.degrees(posed.uniforms.angle), *_WARP_DEGREES[::-1])
        return self._composite(posed, overlay or _NO_OVERLAY, weight)

    @functools.cached_property
    def _residual(self) -> Any:
        """The original less the unmoved picture."""
        pixels = self._composite(self._model.pose(np.eye(3)), _NO_OVERLAY, 0).pixels
        scale = 1 / RESIDUAL_SCALE
        return self._share(cv2.addWeighted(self.images.original, scale, pixels, -scale, FULL / 2))

    @functools.cached_property
    def _still_images(self) -> tuple[Any, Any]:
        return self._share(self.images.original), self._share(self.images.backdrop)

    def _share(self, image: NDArray[Any]) -> Any:
        """A CPU uses the array's own memory."""
        return wp.array(image, dtype=wp.vec4us, device="cpu", copy=False).to(self._model.device)

    def _composite(self, posed: Posed, overlay: PlaneMap, weight: float) -> Picture:
        model, inputs = self._model, CompositorInputs()
        inputs.original, inputs.backdrop = self._still_images
        inputs.opacity, inputs.residual_weight = self.images.opacity, weight
        inputs.overlay = model.upload(overlay.values, wp.vec4)
        inputs.to_overlay = self._map_pixels_to(overlay)
        if weight:
            motion = model.model.backdrop_motion
            inputs.residual, inputs.shifts = (
                self._residual,
                wp.empty(motion.values.shape[:2], wp.vec4, model.device),
            )
            inputs.warp_weights = model.warp_weights
            inputs.to_shifts = self._map_pixels_to(motion)
            matrices = motion.window.matrix(len(motion.values)), self.images.to_pixels
            arguments = model.backdrop_motion, *map(convert_matrix, matrices), weight, inputs.shifts
            model.launch(compute_shifts, inputs.shifts.shape, posed.uniforms, *arguments)
        pixels, changed = wp.empty_like(self._source), wp.empty(self._shape, wp.uint8, model.device)
        self._draw(posed, True, composite_pixels, inputs, pixels, changed)
        return Picture(pixels.numpy(), changed.numpy().view(bool))

    def _map_pixels_to(self, image: PlaneMap) -> Any:
        return convert_matrix(map_plane_to_pixels(image.window, len(image.values)) @ self._to_plane)

    def _draw(self, posed: Posed, is_antialiased: bool, kernel: Any, *arguments: Any) -> None:
        """`kernel` takes a band's `ShaderInputs`, then `arguments`."""
        model, width, sample_count = self._model, self._shape[1], 2 if is_antialiased else 1
        vertices, varyings = (
            wp.empty(model.vertex_count, kind, model.device) for kind in (wp.vec3, Varyings)
        )
        projection = convert_matrix(self.images.to_pixels), float(sample_count), vertices, varyings
        model.launch(project_vertices, model.vertex_count, model.rest, posed.vertices, *projection)

        def draw_band(first_row: int, end_row: int) -> None:
            inputs, row_count = ShaderInputs(), end_row - first_row
            inputs.triangles, inputs.varyings = model.triangles, varyings
            inputs.colours, inputs.visibilities = model.colours, model.visibilities
            inputs.source, inputs.first_row = self._source, first_row
            shape = len(model.colours), sample_count * row_count, sample_count * width
            inputs.keys, inputs.samples_per_side = (
                wp.zeros(shape, wp.uint32, model.device),
                sample_count,
            )
            mesh = vertices, model.triangles, model.layer_indices
            first_sample = sample_count * first_row
            model.launch(
                rasterize_triangles, len(model.triangles), *mesh, first_sample, inputs.keys
            )
            model.launch(kernel, (row_count, width), inputs, *arguments)

        map_bands(draw_band, self._shape, [rasterize_triangles, kernel], model.device)
