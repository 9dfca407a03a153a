"""The fringe: a billboard behind the head that carries the photo's hair, with its soft outline.

Points in plane space are complex numbers here.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull
from inference.core.pixels import convert_to_float32
from inference.reconstruction.attributes import HEAD_POINT, pack_attributes
from inference.reconstruction.hair import SKULL_CENTRE
from inference.reconstruction.head_model import CAMERA_DISTANCE
from inference.reconstruction.meshes import Vertices, triangulate
from inference.reconstruction.observation import (
    CAMERA,
    HEAD_COVERINGS,
    SIZE,
    Observation,
    sample_map,
)
from inference.reconstruction.skinning_weights import compute_hair_weights
from inference.rendering.model import Billboard, Geometry
from inference.rendering.rasterizer import rasterize
from inference.segmentation.classes import PixelClass
from inference.segmentation.parser import CROP_SIDE

type Map = NDArray[np.float32]
type PlanePoints = NDArray[np.complex128]

_SECTOR_COUNT, _MIN_ALPHA = 48, 0.01
# Lengths are in face heights. The ring lies behind everything else.
_RADII, _DEPTH = np.linspace(0.1, 1.6, 24)[:, None], -1.5
_RING = _RADII * np.exp(2j * np.pi * (np.arange(_SECTOR_COUNT) + 0.5) / _SECTOR_COUNT)
# The heights at which hair behind the neck fades in, and those at which it fades out.
_HIDDEN_HAIR_ROWS, _HIDDEN_HAIR_BRIGHTNESS = (0.0, 0.2, 0.75, 0.6), 0.7
# Hair that reaches further past the shell would float, so it is drawn in.
_MAX_EXCESS = 0.04
_CRANIUM_BOTTOM = -0.35
_NARROW_WIDTHS, _NARROW_RETRACTION = (0.13, 0.07), 0.08


def _flatten(points: Vertices) -> PlanePoints:
    return points @ np.array([1, 1j, 0]) / (1 - points[..., 2] / CAMERA_DISTANCE)


def _lift(points: PlanePoints, z: float) -> Vertices:
    """The inverse of `_flatten`, at one depth."""
    scaled = points.ravel() * (1 - z / CAMERA_DISTANCE)
    return np.column_stack([scaled.real, scaled.imag, np.full(len(scaled), z)])


def _measure_radii(offsets: PlanePoints) -> NDArray[np.float64]:
    """The largest in each sector; 0 where it has no point."""
    sectors = np.floor(np.angle(offsets) / (2 * np.pi) * _SECTOR_COUNT).astype(int) % _SECTOR_COUNT
    radii = np.zeros(_SECTOR_COUNT)
    np.maximum.at(radii, sectors, np.abs(offsets))
    return radii


def build_billboard(skin: Geometry, shell: Geometry, observation: Observation) -> Billboard:
    """It follows the hair's `shell` and the cranium, which is all that a bald head has."""
    (cranium,) = np.nonzero(skin.attributes[:, HEAD_POINT][:, 1] < _CRANIUM_BOTTOM)
    tracked = np.append(cranium[::3], len(skin.positions) + np.unique(shell.triangles)[::2])
    centre, positions = (
        observation.rotation @ SKULL_CENTRE,
        np.vstack([skin.positions, shell.positions]),
    )
    radii = _measure_radii(_flatten(positions[tracked]) - _flatten(centre))

    def measure_excess(*classes: PixelClass) -> NDArray[np.float64]:
        pixels = np.argwhere(observation.get_probability(*classes) > 0.5)[:, ::-1]
        points = (pixels - CAMERA.centre) / CAMERA.scale @ [1, 1j]
        return _measure_radii(points - _flatten(centre)) - radii

    # A brim looks the same from every side, so it keeps its size.
    weights = smoothstep(measure_excess(PixelClass.HEADWEAR), 3 * _MAX_EXCESS, _MAX_EXCESS)
    retractions = (measure_excess(PixelClass.HAIR) - _MAX_EXCESS).clip(0, 0.2) * (radii > 0)
    # A narrow band of hair, as at a temple, would come away from the skin beside it.
    widths = measure_excess(*HEAD_COVERINGS) - measure_excess(PixelClass.SKIN, PixelClass.EAR)
    is_narrow = smoothstep(widths, *_NARROW_WIDTHS) * (_RING[0].imag > -0.6 * _RADII[0])
    retractions += _NARROW_RETRACTION * maximum_filter1d(is_narrow, 3, mode="wrap")
    smoothed = (gaussian_filter1d(one, 1.2, mode="wrap") for one in (weights, retractions))
    return Billboard(centre, tracked, *smoothed)


def build_fringe(alpha: Map, motion: Map, observation: Observation) -> Geometry:
    """Only the triangles that show some of `alpha`."""
    indices, count = np.arange(_RING.size).reshape(_RING.shape), _RING.size
    turned = np.roll(indices, -1, 1)
    quads = np.dstack([indices[:-1], indices[1:], turned[1:], turned[:-1]]).reshape(-1, 4)
    points = _flatten(observation.rotation @ SKULL_CENTRE) + _RING
    positions, triangles = _lift(points, _DEPTH), triangulate(quads.astype(np.int32))
    pixels = CAMERA.project(positions)
    fragments = rasterize(pixels, triangles, (SIZE, SIZE))
    uvs = (pixels[:, :2] + 0.5) / SIZE
    return Geometry(
        positions=positions,
        normals=np.tile([0, 0, 1.0], (count, 1)),
        shading_normals=np.zeros((count, 3)),
        skinning_weights=compute_hair_weights(_lift(points, 0) @ observation.rotation),
        smooth_motions=sample_map(motion, pixels),
        uvs=uvs,
        matte_weights=np.ones(count),
        stretch_limits=np.full(count, np.inf),
        edge_softnesses=np.zeros(count),
        attributes=pack_attributes(
            positions, _lift(points, 0) @ observation.rotation, np.zeros(count)
        ),
        triangles=triangles[
            np.unique(fragments.triangle_indices[fragments.coverage & (alpha > _MIN_ALPHA)])
        ],
    )


class FringeTexture(NamedTuple):
    """(SIZE, SIZE) maps over the observation's crop, from 0 to 1."""

    colours: NDArray[np.float32]
    """RGBA. It also holds the hair that the neck hides."""
    visibility: NDArray[np.float32]


def paint_fringe(observation: Observation) -> FringeTexture:
    covering = observation.get_probability(*HEAD_COVERINGS)
    person, sigma = 1 - observation.get_probability(PixelClass.BACKGROUND), 0.03 * CAMERA.scale
    # Beyond the outline, the nearest class goes on. The photo's matte then cuts it out.
    nearby = blur(covering, sigma) / (blur(person, sigma) + 1e-4)
    visibility = smoothstep(covering + (1 - person) * nearby, 0.3, 0.7)
    visibility *= np.maximum(observation.valid_mask, covering)
    # The body hides hair wherever a row has some on both sides of it.
    is_hair = blur(covering, sigma) > 0.6
    from_left, from_right = (np.maximum.accumulate(is_hair[:, ::n], 1)[:, ::n] for n in (1, -1))
    skin = observation.get_probability(PixelClass.SKIN, PixelClass.EAR, PixelClass.FACIAL_HAIR)
    is_hidden = blur((from_left & from_right).astype(np.float32), sigma / 2) * smoothstep(
        skin, 0.1, 0.4
    )
    rows = np.arange(SIZE)[:, None] / CAMERA.scale - CROP_SIDE / 2
    is_hidden *= smoothstep(rows, *_HIDDEN_HAIR_ROWS[:2]) * smoothstep(rows, *_HIDDEN_HAIR_ROWS[2:])
    colours = _HIDDEN_HAIR_BRIGHTNESS * inpaint_push_pull(
        convert_to_float32(observation.image), covering**8, 2
    )
    return FringeTexture(np.dstack([colours, (visibility + is_hidden).clip(0, 1)]), visibility)
