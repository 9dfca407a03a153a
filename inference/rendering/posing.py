"""A model on its device, and its vertices in one pose. Neither depends on a frame's resolution."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from inference.core.easing import smoothstep
from inference.rendering.billboard import BillboardInputs, measure_silhouettes, place_billboard
from inference.rendering.camera import map_plane_to_pixels
from inference.rendering.model import Geometry, Model, PlaneMap
from inference.rendering.rasterizer import check_triangle_count
from inference.rendering.runtime import wp
from inference.rendering.skinning import (
    PosedVertices,
    PoseUniforms,
    RestVertices,
    correct_vertices,
    skin_vertices,
)

# The turns out of the image plane between which vertices come to move as solids.
_PARALLAX_DEGREES = 13, 29


def convert_matrix(affine: NDArray[Any]) -> Any:
    """(2, 3) as a kernel's 3 × 3."""
    return wp.mat33(*affine.ravel(), 0, 0, 1)


class DeviceModel:
    def __init__(self, model: Model, device: str = "cpu") -> None:
        self.model, self.device = model, device
        geometry, upload = Geometry.concatenate(model.layers), self.upload
        check_triangle_count(len(geometry.triangles))
        self.vertex_count = len(geometry.positions)
        self.rest = rest = RestVertices()
        rest.positions = upload(geometry.positions, wp.vec3)
        rest.normals = upload(geometry.normals, wp.vec3)
        rest.shading_normals = upload(geometry.shading_normals, wp.vec3)
        rest.skinning_weights = upload(geometry.skinning_weights, float)
        rest.smooth_motions = upload(geometry.smooth_motions, wp.vec2)
        rest.stretch_limits = upload(geometry.stretch_limits, float)
        rest.edge_softnesses = upload(geometry.edge_softnesses, float)
        to_camera = [0, 0, model.camera_distance] - geometry.positions
        plane_points = geometry.positions[:, :2] * model.camera_distance / to_camera[:, 2:]
        rest.plane_points = upload(plane_points, wp.vec2)
        rest.facings = upload((geometry.normals * to_camera).sum(1) / to_camera[:, 2], float)
        strengths = np.linalg.norm(geometry.shading_normals, axis=1, keepdims=True)
        log_gains = model.light.sample(geometry.shading_normals / (strengths + 1e-9)) * strengths
        rest.log_gains = upload(log_gains, wp.vec3)
        counts = [len(layer.triangles) for layer in model.layers]
        self.layer_indices = upload(np.arange(len(counts)).repeat(counts), int)
        self._zeros = wp.zeros_like(rest.positions)
        self.triangles = upload(geometry.triangles, wp.vec3i)
        self.attributes = upload(geometry.attributes, float)
        texels = geometry.uvs * model.colours.shape[1] - 0.5
        rest.texture_samples = upload(np.column_stack([texels, geometry.matte_weights]), wp.vec3)
        self.colours = upload(model.colours, wp.vec4ub)
        self.visibilities = upload(model.visibilities, wp.uint8)
        self.light = upload(model.light.log_gains, wp.vec3)
        self.backdrop_motion = upload(model.backdrop_motion.values[..., :2], wp.vec2)
        self.warp_weights = upload(model.backdrop_motion.values[..., 2], float)
        self._billboard = inputs = BillboardInputs()
        if billboard := model.billboard:
            inputs.centre = wp.vec3(*billboard.centre)
            inputs.first_index = self.vertex_count - len(model.layers[-1].positions)
            inputs.tracked_indices = upload(billboard.tracked_indices, int)
            inputs.sector_weights = upload(billboard.sector_weights, float)
            inputs.sector_retractions = upload(billboard.sector_retractions, float)
            inputs.radii = upload(np.zeros((2, len(billboard.sector_weights))), float)

    def upload(self, values: NDArray[Any], dtype: Any) -> Any:
        return wp.array(values, dtype=dtype, device=self.device)

    def launch(self, kernel: Any, shape: Any, *arguments: Any) -> None:
        wp.launch(kernel, shape, arguments, device=self.device)

    def pose(
        self, rotation: NDArray[np.floating], displacements: NDArray[np.floating] | None = None
    ) -> "Posed":
        """Vertices move by `displacements` (V, 3), then rotate. Both are in view space."""
        uniforms, vector = PoseUniforms(), Rotation.from_matrix(rotation).as_rotvec()
        uniforms.angle = float(np.linalg.norm(vector))
        uniforms.axis, uniforms.joint = (
            wp.vec3(*vector / (uniforms.angle or 1)),
            wp.vec3(*self.model.joint),
        )
        uniforms.rotation = wp.mat33(*rotation.ravel())
        uniforms.parallax = smoothstep(
            np.degrees(np.arccos(rotation[2, 2].clip(-1, 1))), *_PARALLAX_DEGREES
        )
        uniforms.camera_distance, uniforms.light = self.model.camera_distance, self.light
        vertices = PosedVertices()
        vertices.points, vertices.source_gains, vertices.texture_gains = (
            wp.empty_like(self.rest.positions) for _ in range(3)
        )
        vertices.source_weights, vertices.opacities = (
            wp.empty_like(self.rest.skinning_weights) for _ in range(2)
        )
        moves = self._zeros if displacements is None else self.upload(displacements, wp.vec3)
        self.launch(skin_vertices, self.vertex_count, uniforms, self.rest, moves, vertices)
        # The twist of a swing-twist decomposition about the camera's axis.
        roll = np.arctan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])
        posed = Posed(self, uniforms, vertices, float(roll))
        self.place_billboard(posed)
        return posed

    def place_billboard(self, posed: "Posed") -> None:
        if self.model.billboard:
            inputs = self._billboard
            inputs.roll, arguments = posed.roll, (inputs, posed.uniforms, self.rest, posed.vertices)
            inputs.radii.zero_()
            self.launch(measure_silhouettes, (2, len(inputs.tracked_indices)), *arguments)
            self.launch(place_billboard, self.vertex_count - inputs.first_index, *arguments)


@dataclass(frozen=True, eq=False)
class Posed:
    model: DeviceModel
    uniforms: Any
    vertices: Any
    roll: float

    def correct(self, correction: PlaneMap) -> None:
        """In place, by a displacement in plane space and a log gain at each posed vertex."""
        model, to_map = self.model, map_plane_to_pixels(correction.window, len(correction.values))
        arguments = model.upload(correction.values, wp.vec3), convert_matrix(to_map), self.vertices
        model.launch(correct_vertices, model.vertex_count, self.uniforms, model.rest, *arguments)
        model.place_billboard(self)

    def get_points(self) -> NDArray[np.float32]:
        """(V, 3), on the host: plane space and depth."""
        return np.asarray(self.vertices.points.numpy())
