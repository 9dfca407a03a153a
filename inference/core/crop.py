"""Conversion between photo space and crop space."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.pose import Pose


@dataclass(frozen=True)
class Crop:
    """A tilted square on a photo.

    Crop space runs from 0 to 1 across the square, whatever resolution it is cut at. In photo
    space the centre of the top-left pixel is (0, 0).
    """

    centre: tuple[float, float]
    side: float
    roll: float = 0.0

    @functools.cached_property
    def axes(self) -> Floats:
        """The crop's x, y and z axes in photo space, as columns."""
        return Pose(roll=self.roll).rotation

    def to_photo(self, points: Floats) -> Floats:
        """(..., 2) points, or (..., 3) with depth, from crop space to photo space."""
        n = points.shape[-1]
        centred = points - np.array([0.5, 0.5, 0])[:n]
        return centred @ (self.side * self.axes[:n, :n].T) + np.array([*self.centre, 0])[:n]

    def from_photo(self, points: Floats) -> Floats:
        n = points.shape[-1]
        centred = points - np.array([*self.centre, 0])[:n]
        return centred @ (self.axes[:n, :n] / self.side) + np.array([0.5, 0.5, 0])[:n]

    def matrix(self, size: int) -> Floats:
        """The (2, 3) affine map from the pixels of a `size` px cut to photo pixels."""
        origin = self.to_photo(np.full(2, 0.5 / size))
        return np.column_stack([self.axes[:2, :2] * self.side / size, origin])

    @property
    def unit_matrix(self) -> Floats:
        """The (2, 3) affine map from crop space to photo pixels."""
        return np.column_stack([self.side * self.axes[:2, :2], self.to_photo(np.zeros(2))])

    def bounds(self, shape: tuple[int, ...]) -> tuple[slice, slice]:
        """The rows and columns of a photo of this shape that the crop touches."""
        corners = self.to_photo(np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]))
        low = np.clip(np.floor(corners.min(0)), 0, shape[1::-1]).astype(int)
        high = np.clip(np.ceil(corners.max(0)) + 1, 0, shape[1::-1]).astype(int)
        return slice(int(low[1]), int(high[1])), slice(int(low[0]), int(high[0]))

    def cut(self, image: Pixels, size: int, border: int = cv2.BORDER_REPLICATE) -> Pixels:
        """The crop at `size` px, averaged rather than aliased when it shrinks."""
        matrix = self.matrix(size)
        rows, columns = self.bounds(image.shape)
        if image[rows, columns].size:
            image = image[rows, columns]
            matrix[:, 2] -= columns.start, rows.start
        if self.side > 1.2 * size:
            before = np.array(image.shape[1::-1])
            after = np.ceil(before * size / self.side).astype(int)
            if self.side > 4 * size:
                # 36 samples to a pixel are enough, and a large photo has hundreds.
                image = cv2.resize(image, (3 * after).tolist())
            image = cv2.resize(image, after.tolist(), interpolation=cv2.INTER_AREA)
            matrix[:, 2] += 0.5
            matrix *= (after / before)[:, None]
            matrix[:, 2] -= 0.5
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)

    def paste(self, values: Floats, shape: tuple[int, ...]) -> Floats:
        """A square map over the crop, as an image of this shape in photo space; 0 elsewhere."""
        return cv2.warpAffine(
            values, self.matrix(len(values)), shape[1::-1], flags=cv2.INTER_LINEAR
        )

    def in_pixels(self, size: int) -> "Crop":
        """This crop, which is given in another crop's space, on that crop's `size` px cut."""
        x, y = self.centre
        return Crop((x * size - 0.5, y * size - 0.5), self.side * size, self.roll)

    def placed(self, inner: "Crop") -> "Crop":
        """A crop that is given in this one's space, in photo space."""
        x, y = self.to_photo(np.array(inner.centre))
        return Crop((float(x), float(y)), inner.side * self.side, inner.roll + self.roll)

    def locate(self, other: "Crop") -> "Crop":
        """A crop that is given in photo space, in this one's space."""
        x, y = self.from_photo(np.array(other.centre))
        return Crop((float(x), float(y)), other.side / self.side, other.roll - self.roll)

    def inside(self, shape: tuple[int, ...], size: int) -> Floats:
        """(size, size): 1 where the crop lies on a photo of this shape, 0 beyond its edge."""
        x, y = cv2.split(self.make_sampling_grid(size))
        return ((x > -0.5) & (y > -0.5) & (x < shape[1] - 0.5) & (y < shape[0] - 0.5)).astype(
            np.float32
        )

    def make_sampling_grid(self, size: int, other: "Crop | None" = None) -> Floats:
        """(size, size, 2): where each pixel of a cut lies, in photo space or in another crop's."""
        corners = self.to_photo(np.array([[0.0, 0], [1, 0], [0, 1]]))
        origin, across, down = other.from_photo(corners) if other else corners
        return cv2.transform(
            get_pixel_centres(size), np.column_stack([across - origin, down - origin, origin])
        )


@functools.lru_cache(maxsize=16)
def get_pixel_centres(size: int) -> Floats:
    """(size, size, 2), read-only: the (x, y) of each pixel of a `size` px cut, in crop space."""
    line = (np.arange(size, dtype=np.float32) + 0.5) / size
    centres = np.stack(np.meshgrid(line, line), axis=-1)
    centres.flags.writeable = False
    return centres


def measure_edge_distance(points: Floats) -> Floats:
    """How far crop-space points (..., 2) lie inside the crop's edge."""
    return 0.5 - np.maximum(np.abs(points[..., 0] - 0.5), np.abs(points[..., 1] - 0.5))
