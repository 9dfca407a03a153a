"""Everything about one face of one photo that no edit and no network changes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.face import Face
from inference.core.framing import make_face_crop
from inference.core.pose import Pose
from inference.detection.earrings import Earring, find_earrings
from inference.detection.finding import find_irises
from inference.detection.hands import find_hands
from inference.editing.edit import Edit, displacement_weights
from inference.editing.strokes import Brush, Stroke, rasterize_strokes
from inference.io.photo import Photo
from inference.pipeline.coarse import CoarseRenderer
from inference.pipeline.framing import fit_window
from inference.reconstruction.assembly import Reconstruction, get_texture_sizes, reconstruct_head
from inference.reconstruction.attributes import HEAD_POINT
from inference.reconstruction.observation import SIZE, WINDOW
from inference.reconstruction.observing import calibrate_yaw, observe_head
from inference.rendering.posing import DeviceModel, Posed
from inference.segmentation.earring_layers import lift
from inference.segmentation.head_crop import HeadCrop
from inference.segmentation.parser import CROP_SIDE


class Head:
    def __init__(
        self,
        photo: Photo,
        face: Face,
        reconstruction: Reconstruction,
        earrings: Sequence[Earring] = (),
        strokes: Sequence[Stroke] = (),
    ) -> None:
        """`earrings` are in the crop space of the reconstruction's observation."""
        self.photo, self.face, self.reconstruction = photo, face, reconstruction
        self.earrings, self.strokes = earrings, strokes
        self.window = fit_window(reconstruction.observation)
        """The square in plane space that holds the head at any pose."""
        self.crop = self.convert_to_photo(self.window)
        """The same in photo space."""
        self._models: dict[str, DeviceModel] = {}
        self._coarse_renderers: dict[tuple[str, int], CoarseRenderer] = {}

    @staticmethod
    def prepare(
        photo: Photo, face: Face, faces: Sequence[Face] = (), strokes: Sequence[Stroke] = ()
    ) -> "Head":
        """`faces` are all those in the photo. The others stay where they are."""
        crop, (texture_size, cut_size) = (
            make_face_crop(face, CROP_SIDE),
            get_texture_sizes(face.scale),
        )
        hands = find_hands(photo.rgb8, face)
        still = rasterize_strokes(strokes, Brush.STAY, crop, SIZE)
        earrings = [one for one in find_earrings(photo.rgb8, face, crop) if not one.touches(still)]
        image, cut = (crop.cut(photo.rgb8, size) for size in (SIZE, cut_size))
        for pixels in (image, cut):
            for earring in earrings:
                lift(earring, pixels, Crop((0.5, 0.5), 1).in_pixels(len(pixels)))
        neighbours = [other for other in faces if not other.is_at(face)]
        valid_mask = crop.inside(photo.pixels.shape, SIZE)
        observation = observe_head(image, valid_mask, crop, face, hands, neighbours, strokes)
        reconstruction = reconstruct_head(observation, cut, texture_size)
        return Head(photo, face, reconstruction, earrings, strokes)

    @staticmethod
    def from_head_crop(head_crop: HeadCrop) -> "Head":
        """It needs no face models. Its photo is the crop's image."""
        side, face = len(head_crop.image), head_crop.face
        face = replace(face, pivot=face.pivot * side - 0.5, scale=face.scale * side)
        crop, (texture_size, cut_size) = (
            make_face_crop(face, CROP_SIDE),
            get_texture_sizes(face.scale),
        )
        valid_mask = (crop.cut(head_crop.on_photo, SIZE, cv2.BORDER_CONSTANT) > 127).astype(
            np.float32
        )
        observation = observe_head(crop.cut(head_crop.image, SIZE), valid_mask, crop, face)
        reconstruction = reconstruct_head(
            observation, crop.cut(head_crop.image, cut_size), texture_size
        )
        head = Head(Photo(head_crop.image, Path()), face, reconstruction)
        head.irises = face.landmarks[:2]
        return head

    def get_model(self, device: str = "cpu") -> DeviceModel:
        if device not in self._models:
            self._models[device] = DeviceModel(self.reconstruction.model, device)
        return self._models[device]

    def get_coarse_renderer(self, size: int, device: str = "cpu") -> CoarseRenderer:
        if (device, size) not in self._coarse_renderers:
            model = self.get_model(device)
            self._coarse_renderers[device, size] = CoarseRenderer(
                self.reconstruction, model, self.window, size
            )
        return self._coarse_renderers[device, size]

    def get_mesh_pose(self, pose: Pose) -> Pose:
        """In view space."""
        return Pose(calibrate_yaw(pose.yaw), pose.pitch, pose.roll - self.face.pose.roll)

    def pose(self, edit: Edit, device: str = "cpu") -> Posed:
        own = self.reconstruction.observation.rotation
        moves = (edit.displacements @ own.T).astype(np.float32)
        displacements = self._handle_weights @ moves if moves.any() else None
        rotation = self.get_mesh_pose(edit.pose).rotation @ own.T
        return self.get_model(device).pose(rotation, displacements)

    def convert_to_plane(self, points: NDArray[np.floating]) -> NDArray[np.floating]:
        """From photo pixels (N, 2), or (N, 3) with depth."""
        return (points - [*self.face.pivot, 0][: points.shape[1]]) @ (
            self.crop.axes[: points.shape[1], : points.shape[1]] / self.face.scale
        )

    def convert_to_photo(self, window: Crop) -> Crop:
        """From plane space."""
        return self.reconstruction.observation.crop.placed(WINDOW.locate(window))

    @cached_property
    def irises(self) -> NDArray[np.floating]:
        """(2, 2), in photo space."""
        return find_irises(self.photo.rgb8, self.face)

    @cached_property
    def _handle_weights(self) -> NDArray[np.float32]:
        layers = self.reconstruction.model.layers
        points = np.vstack([layer.attributes[:, HEAD_POINT] for layer in layers])
        return displacement_weights(self.reconstruction.observation.face, points).astype(np.float32)
