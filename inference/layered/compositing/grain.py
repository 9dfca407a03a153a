"""Fine texture for painted areas, which the network draws at a lower resolution than the photo's.

It is noise with the spectrum of this photo's own hair and skin: it has their grain and their
direction, but no feature that could show up twice.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import BROAD, blur, resize_square
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.sampling import Matrix, Texel, step
from inference.core.kernels.texels import channel, load
from inference.core.pixels import LUMA, convert_to_uint8
from inference.layered.compositing.stubble import Stubble
from inference.layered.geometry.layout import GRID, face_mask
from inference.layered.geometry.surface import Surface

TILE = 256
PAINT_SIZE = 192
_BLACK = np.float32(0.05)
_LOCK_SIGMAS = 0.6, 3.5
DETAIL_UNIT = 1 / 8192
"""Detail is stored as int16: brightness over local mean brightness, less 1, in these units."""


@dataclass(frozen=True, eq=False)
class Materials:
    """Where a portrait shows its skin, its left and right hair and any stubble; and colours."""

    masks: Floats
    """(GRID, GRID, 4)."""
    skin: Floats
    hair: Floats
    stubble: Stubble | None

    @staticmethod
    def of(surface: Surface, layer: Floats, stubble: Stubble | None) -> "Materials":
        """`layer` is the portrait's, at GRID px."""
        colours = layer[..., :3]
        x, y, _ = np.moveaxis(surface.head_space, -1, 0)
        on_face = face_mask(surface.face, GRID)
        usable = smoothstep(surface.distance, 0.01, 0.03) * surface.on_photo
        cheeks = on_face * (np.abs(np.abs(x) - 0.27) < 0.07) * (np.abs(y - 0.02) < 0.09) * usable
        skin = _mean(colours, cheeks)
        # Beside the face, whatever is least like skin is hair or headwear. A bald head keeps skin.
        unlike = np.linalg.norm(colours - skin, axis=-1) ** 2 + 1e-3
        beside = ~on_face * (y > -0.62) * (y < 0.15) * usable
        beside *= np.minimum(unlike / _mean(unlike[..., None], beside), 1)
        left = surface.outward[..., 0] < 0
        sides = [beside * (0.15 + 0.85 * side) for side in (left, ~left)]
        jaw = cv2.erode(on_face.view(np.uint8), np.ones((5, 5))) * usable * bool(stubble)
        jaw *= ((y > 0.15) & (np.abs(x) > 0.2)) | (y > 0.33)
        masks = blur(np.dstack([cheeks, *sides, jaw]).astype(np.float32), 0.6)
        return Materials(masks, skin, _mean(colours, beside), stubble)

    @cached_property
    def towards_hair(self) -> Floats:
        """(4,): an affine map from a colour's logarithms to 0 for skin, and 1 for hair."""
        # By ratios, so that dark skin in the shade is not taken for black hair.
        skin, hair = (np.log(colour + _BLACK) for colour in (self.skin, self.hair))
        direction = (hair - skin) / ((hair - skin) @ (hair - skin) + 0.01)
        return np.append(direction, -direction @ skin).astype(np.float64)

    def locks(self, layer: Floats) -> list[Floats]:
        """The left and right hair's coarser texture, at the layer's own scale: 2 × 2 tiles each."""
        size, brightness = len(layer), layer[..., :3] @ LUMA
        (hair,) = empty_maps(layer, 1)
        _hair(hair, layer, self.towards_hair)
        fine, broad = (blur(brightness * hair, n) / blur(hair, n) for n in _LOCK_SIGMAS)
        detail = (fine - broad) / (broad + 0.04) / DETAIL_UNIT
        masks = cv2.split(resize_square(self.masks, size))[1:3]
        return [
            np.tile(noise_like(detail, convert_to_uint8(mask * hair)), (2, 2)) for mask in masks
        ]


@inlined
def hairiness(colour: Texel, towards_hair: Matrix) -> Any:
    along = towards_hair[3]
    for c in range(3):
        along += towards_hair[c] * math.log(max(channel(colour, c), 0.0) + _BLACK)
    return step(along, 0.4, 0.85)


@per_pixel
def _hair(y: int, x: int, hair: Floats, layer: Floats, towards_hair: Matrix) -> None:
    hair[y, x] = hairiness(load(layer, y, x), towards_hair) * step(layer[y, x, 3], 0.8, 1.0) + 1e-4


def fine_detail(brightness: Floats, sigma: float) -> Floats:
    """What a blur of `sigma` px takes from an image's brightness, as int16 in `DETAIL_UNIT`s.

    It works in place, so `brightness` is spent.
    """
    shrink = max(1, int(sigma / 1.5))
    small = cv2.resize(
        brightness,
        [max(1, n // shrink) for n in brightness.shape[::-1]],
        interpolation=cv2.INTER_AREA,
    )
    mean: Floats = cv2.resize(blur(small, sigma / shrink), brightness.shape[::-1])
    brightness -= mean
    mean += np.float32(0.04)
    return cv2.divide(brightness, mean, scale=1 / DETAIL_UNIT, dtype=cv2.CV_16S)


def noise_like(detail: Floats, mask: Floats) -> Floats:
    """(TILE, TILE): a seamless tile with the spectrum of `detail` where the 8-bit `mask` is set."""
    x, y, width, height = cv2.boundingRect(mask)
    if not width:
        return np.zeros((TILE, TILE), np.float32)
    weights = mask[y : y + height, x : x + width] * np.float32(1 / 255)
    patch = detail[y : y + height, x : x + width] * np.float32(DETAIL_UNIT)
    # An edge is not texture, so it counts no more than the texture around it.
    limit = 2.5 * float((np.abs(patch) * weights).sum() / weights.sum())
    patch = np.pad(patch.clip(-limit, limit) * weights, [(0, -n % TILE) for n in patch.shape])
    folded = patch.reshape(-1, TILE, patch.shape[1] // TILE, TILE).sum((0, 2))
    white = np.fft.rfft2(np.random.default_rng(0).standard_normal((TILE, TILE)))
    tile = np.fft.irfft2(np.fft.rfft2(folded) * white / np.abs(white))
    return (tile * TILE / np.sqrt((weights**2).sum())).astype(np.float32)


def plain_skin(detail: Floats, crop: Crop, face: Face) -> float:
    """The spread of `detail` on the smoothest tenth of a face. Anything more is wrinkles."""
    picked = cv2.remap(detail, crop.make_sampling_grid(6 * BROAD), None, cv2.INTER_NEAREST)
    spreads = np.sqrt(resize_square(np.square(picked * np.float32(DETAIL_UNIT)), BROAD))
    spreads = spreads[face_mask(face, BROAD) & (spreads > 0)]
    return float(np.quantile(spreads, 0.1)) if len(spreads) else 0.0


def _mean(values: Floats, weights: Floats) -> Floats:
    weights = weights + 1e-9
    return (values * weights[..., None]).sum((0, 1)) / weights.sum()
