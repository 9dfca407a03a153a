"""What a photo shows of one head: its crop, its classes and the camera that saw it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.face import Face
from inference.core.images import resize_square, signed_distance
from inference.core.pixels import is_greyscale
from inference.core.pose import Pose
from inference.reconstruction.head_model import CAMERA_DISTANCE
from inference.reconstruction.meshes import Vertices
from inference.rendering.camera import Camera
from inference.segmentation.classes import PixelClass
from inference.segmentation.parser import CROP_SIDE

SIZE = 512
"""Of every map of an observation. Crop pixels are those of these maps."""
CAMERA = Camera(((SIZE - 1) / 2,) * 2, SIZE / CROP_SIDE, CAMERA_DISTANCE)
WINDOW = Crop((0, 0), CROP_SIDE)
"""The crop in plane space."""
HEAD_COVERINGS = PixelClass.HAIR, PixelClass.HEADWEAR


@dataclass(frozen=True, eq=False)
class Observation:
    face: Face
    """In photo space, at the yaw that `calibrate_face` gives it."""
    crop: Crop
    image: NDArray[np.uint8]
    """(SIZE, SIZE, 3)."""
    valid_mask: NDArray[np.float32]
    """(SIZE, SIZE): 0 beyond the photo's edge."""
    probabilities: NDArray[np.float32]
    """(SIZE, SIZE, 9): of each `PixelClass`."""
    still_mask: NDArray[np.float32]
    """(SIZE, SIZE): neighbours and what was brushed to stay. It counts as background."""

    @cached_property
    def rotation(self) -> NDArray[np.float64]:
        """From head space to the crop's view space. The crop is upright, so it has no roll."""
        return Pose(self.face.pose.yaw, self.face.pose.pitch).rotation

    def project(self, points: Vertices) -> NDArray[np.float64]:
        """Head-space points (..., 3) as crop pixels and depth."""
        return CAMERA.project(points @ self.rotation.T)

    def measure_facing(self, points: Vertices, normals: Vertices) -> NDArray[np.float64]:
        """The cosine between each head-space normal and the direction to the camera."""
        directions = CAMERA.get_view_directions(points @ self.rotation.T)
        return (normals @ self.rotation.T * directions).sum(-1)

    @cached_property
    def outline_distances(self) -> NDArray[np.float32]:
        """(SIZE, SIZE), in face heights: positive within the person."""
        is_person = self.get_probability(PixelClass.BACKGROUND) < 0.5
        return (signed_distance(is_person) / CAMERA.scale).astype(np.float32)

    @cached_property
    def is_grey(self) -> bool:
        return is_greyscale(resize_square(self.image, SIZE // 4))

    def get_probability(self, *classes: PixelClass) -> NDArray[np.float32]:
        return np.add.reduce([self._planes[index] for index in classes])

    @cached_property
    def _planes(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self.probabilities.transpose(2, 0, 1))


def sample_map(image: NDArray[np.generic], points: NDArray[np.floating]) -> NDArray[np.float32]:
    """Bilinearly, at pixel positions (N, 2 or more) or (H, W, 2 or more), clamped to the edge."""
    positions = np.ascontiguousarray(points[..., :2], np.float32)
    grid = positions if positions.ndim == 3 else positions[None]
    values = np.asarray(image, np.float32)
    sampled = cv2.remap(values, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(sampled if positions.ndim == 3 else sampled[0], np.float32)
