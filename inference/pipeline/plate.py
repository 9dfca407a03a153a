"""A head's region of its photo at one resolution, and the pixels of it that an edit changed."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.arrays import Pixels
from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.pixels import convert_to_uint8
from inference.editing.strokes import Brush, rasterize_strokes
from inference.io.photo import convert_depth, unpremultiply
from inference.pipeline.head import Head
from inference.reconstruction.observation import SIZE
from inference.reconstruction.separation import separate_images
from inference.rendering.renderer import Renderer
from inference.segmentation.classes import PixelClass
from inference.segmentation.earring_layers import lift


class Plate:
    def __init__(self, head: Head, scale: float = 1.0) -> None:
        """For frames at the photo's size, or, for a preview, at a `scale` below 1."""
        self.head, observation = head, head.reconstruction.observation
        self.region = head.crop.bounds(head.photo.pixels.shape)
        """Rows and columns of the photo itself."""
        self.pixels = head.photo.pixels[self.region]
        """The region at this resolution, as the photo stores it."""
        if scale < 1:
            shape = [max(2, round(length * scale)) for length in self.pixels.shape[1::-1]]
            self.pixels = cv2.resize(self.pixels, shape, interpolation=cv2.INTER_AREA)
        self.crop = self.convert_crop(observation.crop)
        self.original = _premultiply(self.pixels)
        image = self.original.copy() if head.earrings else self.original
        self.earrings = tuple(filter(None, (lift(one, image, self.crop) for one in head.earrings)))
        self.images = separate_images(image, self.crop, head.reconstruction)
        restored = blur(
            rasterize_strokes(head.strokes, Brush.RESTORE, observation.crop, SIZE), SIZE / 500
        )
        occluder = smoothstep(observation.get_probability(PixelClass.OCCLUDER), 0.3, 0.7)
        mask = convert_to_uint8(np.maximum(restored, occluder))
        self.foreground_mask = self.crop.paste(mask, image.shape) if mask.any() else None
        """8-bit: where the photo itself lies over the turned head."""
        self._renderers: dict[str, Renderer] = {}

    def get_renderer(self, device: str = "cpu") -> Renderer:
        if device not in self._renderers:
            self._renderers[device] = Renderer(self.head.get_model(device), self.images)
        return self._renderers[device]

    def convert_crop(self, crop: Crop) -> Crop:
        """From photo space to `pixels`."""
        corner, end = (
            np.array([getattr(part, name) for part in self.region[::-1]])
            for name in ("start", "stop")
        )
        ratio = np.array(self.pixels.shape[1::-1]) / (end - corner)
        x, y = (crop.centre - corner + 0.5) * ratio - 0.5
        return Crop((float(x), float(y)), crop.side * float(ratio.mean()), crop.roll)

    def convert_points(self, points: NDArray[np.floating]) -> NDArray[np.floating]:
        """From plane space to `pixels`."""
        return points[..., :2] @ self.images.to_pixels[:, :2].T + self.images.to_pixels[:, 2]


@dataclass(frozen=True, eq=False)
class Patch:
    plate: Plate
    pixels: NDArray[np.uint16]
    """Premultiplied RGBA."""
    changed: NDArray[np.bool_]

    def paste(self, photo: Pixels) -> None:
        """Into the whole photo, in place. The plate must be at the photo's resolution."""
        if photo[self.plate.region].shape[:2] != self.changed.shape:
            raise ValueError("a preview cannot be pasted into the photo")
        self._write(photo[self.plate.region])

    def paste_into_copy(self, photo: Pixels) -> Pixels:
        pixels = photo.copy()
        self.paste(pixels)
        return pixels

    def get_region(self) -> Pixels:
        """The plate's region alone, with the patch in it."""
        return self._write(self.plate.pixels.copy())

    def _write(self, region: Pixels) -> Pixels:
        straight = (
            unpremultiply(self.pixels)
            if region.shape[2] == 4
            else cv2.cvtColor(self.pixels, cv2.COLOR_RGBA2RGB)
        )
        np.copyto(region, convert_depth(straight, region.dtype.type), where=self.changed[..., None])
        return region


def _premultiply(pixels: Pixels) -> NDArray[np.uint16]:
    if pixels.shape[2] == 3:
        return np.asarray(cv2.cvtColor(convert_depth(pixels, np.uint16), cv2.COLOR_RGB2RGBA))
    *colours, alpha = cv2.split(convert_depth(pixels, np.uint16))
    return np.asarray(
        cv2.merge([*(cv2.multiply(one, alpha, scale=1 / 65535) for one in colours), alpha])
    )
