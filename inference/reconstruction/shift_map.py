"""Inpainting by a shift map: each hidden pixel is copied from known ones, some way off.

A plain shift keeps a texture undistorted, and a shift along a line continues that line.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull, resize_square
from inference.core.pixels import convert_to_float32
from inference.rendering.posing import convert_matrix
from inference.rendering.runtime import launch_rows, wp
from inference.rendering.sampling import sample_bilinear, transform_point

type Map = NDArray[np.float32]

MAP_SIZE = 256
_GRID_SIZE = 48
# In face heights: the shifts' lengths, and the side of the window that they are compared over.
_LENGTHS, _WINDOW = (0.1, 0.18, 0.28, 0.4, 0.55), 0.4
# Degrees from the photo's rows. A turn uncovers upright strips, which level lines cross.
_SLOPES = np.array([0, 6, -6, 14, -14, 25, -25, 40, -40, 60, -60, 90])
# Costs, in mean colour differences: of a vertical shift, and of a source that is itself unknown.
_SLOPE_COST, _UNKNOWN_COST, _UNKNOWN_DIFFERENCE = 0.006, 0.4, 0.15
_SMOOTHNESS_WEIGHT, _HOLE_WEIGHT = 0.08, 0.05
_RELAXATION_COUNT = 8


@dataclass(frozen=True, eq=False)
class ShiftMap:
    """Maps of `MAP_SIZE` over a crop, with which an image of any resolution is inpainted."""

    known: Map
    sources: Map
    """1 where pixels may be copied from."""
    shifts: Map
    """(N, N, 2), in crop space."""
    confidence: Map
    """Where it is 0, the hole gets a smooth fill instead."""
    plainness: float
    """1 for a backdrop with nothing on it but light, which must not be copied along."""

    def inpaint(self, image: NDArray[np.uint16], crop: Crop, hole: Map) -> NDArray[np.uint16]:
        """An RGBA image, on which `crop` lies. `hole` is a square map over that."""
        small, opaque = crop.cut(image, MAP_SIZE), np.ones_like(self.known)
        smooth = inpaint_push_pull(convert_to_float32(small), self.known, _RELAXATION_COUNT)
        broad = resize_square(blur(resize_square(smooth, MAP_SIZE // 4), 1.5), MAP_SIZE)
        broad *= 0.5 + 0.5 * self.plainness

        def copy_pixels(
            pixels: NDArray[np.uint16], crop: Crop, base: Map, *masks: Map
        ) -> NDArray[np.uint16]:
            # Whole pixels, so that the copy keeps the photo's grain.
            shifts = np.rint(cv2.transform(self.shifts, crop.unit_matrix[:, :2])).astype(np.int32)
            to_map, to_mask = (
                convert_matrix(cv2.invertAffineTransform(crop.matrix(len(one))))
                for one in (base, masks[0])
            )
            weights, output = np.dstack([self.sources, masks[1]]), pixels.copy()
            maps = [to_map, weights, broad, base, smooth, to_mask, np.dstack([masks[0]] * 2)]
            launch_rows(_copy_pixels, pixels.shape, pixels, shifts, *maps, output)
            return output

        copied = copy_pixels(small, Crop((0.5, 0.5), 1).in_pixels(MAP_SIZE), broad, opaque, opaque)
        # As in Poisson blending, the copy's error around the hole is corrected inside it.
        error = blur(
            inpaint_push_pull(convert_to_float32(small) - convert_to_float32(copied), self.known),
            1.5,
        )
        return copy_pixels(image, crop, broad + error, hole, self.confidence)


def solve_shift_map(
    image: Map, known: Map, sources: Map, plainness: float, face_height: float, roll: float
) -> ShiftMap:
    """By iterated conditional modes. `face_height` is in crop space, and `roll` is the crop's."""
    shape, is_source = (_GRID_SIZE,) * 2, resize_square(sources, _GRID_SIZE)
    colours = cv2.merge([resize_square(inpaint_push_pull(image, known), _GRID_SIZE), 1 - is_source])
    window, weights = (int(_WINDOW * face_height * _GRID_SIZE) | 1,) * 2, _HOLE_WEIGHT + is_source
    total, shifts, costs, unknowns = cv2.blur(weights, window), [], [], []
    for length in _LENGTHS:
        for slope in np.radians([*_SLOPES, *_SLOPES + 180]):
            angle = slope - np.radians(roll)
            shifts.append(length * face_height * np.array([np.cos(angle), np.sin(angle)]))
            matrix = np.column_stack([np.eye(2), -_GRID_SIZE * shifts[-1]])
            shifted = cv2.warpAffine(colours, matrix, shape, borderValue=(0, 0, 0, 1))
            difference = cv2.transform(cv2.absdiff(shifted, colours), np.array([[1, 1, 1, 0]]) / 3)
            unknowns.append(unknown := shifted[..., 3])
            difference += unknown * (_UNKNOWN_DIFFERENCE - difference)
            cost = cv2.blur(weights * difference, window) / total + _SLOPE_COST * abs(np.sin(slope))
            costs.append(cost + _UNKNOWN_COST * (unknown + cv2.blur(unknown, (5, 5))) / 2)
    volume = np.stack(costs, axis=-1, dtype=np.float32)
    votes: NDArray[np.floating] = np.zeros_like(volume)
    for _ in range(3):
        labels = np.argmin(volume - _SMOOTHNESS_WEIGHT * votes, axis=-1)
        cv2.blur(np.eye(len(shifts), dtype=np.float32)[labels], (5, 5), votes)
    support = np.take_along_axis(votes * (1 - np.dstack(unknowns)), labels[..., None], -1)[..., 0]
    # Beside the outline, a smooth fill would be a halo.
    support = blur(support, 1.2) + 2 * blur(is_source, 0.09 * face_height * _GRID_SIZE)
    confidence = resize_square(smoothstep(support, 0.2, 0.5), MAP_SIZE)
    chosen = np.array(shifts, np.float32)[labels]
    return ShiftMap(known, blur(sources, 0.8) * sources, chosen, confidence, plainness)


@wp.kernel
def _copy_pixels(
    first_row: int,
    image: wp.array2d[wp.vec4us],
    shifts: wp.array2d[wp.vec2i],
    to_map: wp.mat33,
    weights: wp.array2d[wp.vec2],
    broad: wp.array2d[wp.vec4],
    base: wp.array2d[wp.vec4],
    smooth: wp.array2d[wp.vec4],
    to_hole: wp.mat33,
    hole: wp.array2d[wp.vec2],
    output: wp.array2d[wp.vec4us],
) -> None:
    """A pixel blends the sources of its four nearest shifts, less their `broad` colour, plus
    `base`. `weights` holds `ShiftMap`'s sources and confidence."""
    band_row, x = wp.tid()
    y = first_row + band_row
    opacity = sample_bilinear(hole, transform_point(to_hole, wp.vec2(float(x), float(y))))[0]
    if opacity <= 0.0:
        return
    position = transform_point(to_map, wp.vec2(float(x), float(y)))
    fill, confidence = sample_bilinear(smooth, position), sample_bilinear(weights, position)[1]
    if confidence > 0.0:
        cell = (position + wp.vec2(0.5)) * (float(shifts.shape[0]) / float(base.shape[0]))
        last = wp.vec2(float(shifts.shape[0]) - 1.001)
        cell = wp.min(wp.max(cell - wp.vec2(0.5), wp.vec2()), last)
        copy, total = wp.vec4(), wp.float32(0.0)
        for i in range(int(cell[1]), int(cell[1]) + 2):
            for j in range(int(cell[0]), int(cell[0]) + 2):
                far_x = wp.clamp(x + shifts[i, j][0], 0, image.shape[1] - 1)
                far_y = wp.clamp(y + shifts[i, j][1], 0, image.shape[0] - 1)
                far = transform_point(to_map, wp.vec2(float(far_x), float(far_y)))
                weight = (1.0 - wp.abs(cell[1] - float(i))) * (1.0 - wp.abs(cell[0] - float(j)))
                weight *= sample_bilinear(weights, far)[0]
                if weight > 0.0:
                    source = wp.vec4(image[far_y, far_x]) / 65535.0 - sample_bilinear(broad, far)
                    copy += source * weight
                    total += weight
        copy = copy / (total + 1e-6) + sample_bilinear(base, position)
        fill = wp.lerp(fill, copy, wp.smoothstep(0.0, 0.6, total) * confidence)
    levels = wp.lerp(wp.vec4(image[y, x]), fill * 65535.0, opacity) + wp.vec4(0.5)
    output[y, x] = wp.vec4us(wp.min(wp.max(levels, wp.vec4()), wp.vec4(65535.0)))
