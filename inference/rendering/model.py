"""What the renderer draws."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.rendering.lighting import LightMap


@dataclass(frozen=True, eq=False)
class Geometry:
    """One layer's triangles. The layers of a pixel are composited in the order of their depth."""

    positions: NDArray[np.floating]
    normals: NDArray[np.floating]
    """Both (V, 3), in view space, as the source image shows the mesh."""
    shading_normals: NDArray[np.floating]
    """(V, 3): those by which a vertex is lit. Their length scales the light's log gain."""
    skinning_weights: NDArray[np.floating]
    """(V,): the fraction of the rotation's angle that each vertex takes."""
    smooth_motions: NDArray[np.floating]
    """(V, 2): the skinning weight, and that times the depth before the joint, by a continuous
    field over the source image. Vertices that move by it open no gap between each other."""
    uvs: NDArray[np.floating]
    """(V, 2), from 0 to 1, in the layer's texture."""
    matte_weights: NDArray[np.floating]
    """(V,): how far the source image's alpha multiplies the texture's."""
    stretch_limits: NDArray[np.floating]
    """(V,): the magnification, over 1, at which the texture has replaced the source image."""
    edge_softnesses: NDArray[np.floating]
    """(V,): the cosine to the view direction below which a surface fades out. It may be 0."""
    attributes: NDArray[np.floating]
    """(V, C): further values for the G-buffer."""
    triangles: NDArray[np.integer]
    """(T, 3)."""

    @staticmethod
    def concatenate(layers: Sequence["Geometry"]) -> "Geometry":
        arrays = {
            field.name: [getattr(layer, field.name) for layer in layers]
            for field in fields(Geometry)
        }
        starts = np.cumsum([0, *map(len, arrays["positions"])])
        arrays["triangles"] = [
            layer.triangles + start for layer, start in zip(layers, starts[:-1], strict=True)
        ]
        return Geometry(**{name: np.concatenate(parts) for name, parts in arrays.items()})


@dataclass(frozen=True, eq=False)
class Billboard:
    """The last layer may be a flat disc, which follows the silhouette of some other vertices.

    Its vertices lie in rings of one for each sector. Sectors run clockwise from +x.
    """

    centre: NDArray[np.floating]
    """(3,), in view space."""
    tracked_indices: NDArray[np.integer]
    """Into all the layers' vertices."""
    sector_weights: NDArray[np.floating]
    """How far each sector follows the silhouette."""
    sector_retractions: NDArray[np.floating]
    """How far each sector is drawn in when the parallax is full."""


@dataclass(frozen=True, eq=False)
class Model:
    """The source image is projected onto the layers. Where that fails, their textures show."""

    layers: Sequence[Geometry]
    colours: NDArray[np.uint8]
    """(layers, S, S, 4): unlit colour and straight alpha."""
    visibilities: NDArray[np.uint8]
    """(layers, S, S): 255 where the source image shows the texel."""
    light: LightMap
    joint: NDArray[np.floating]
    """(3,), in view space: the centre of rotation."""
    camera_distance: float
    backdrop_motion: "PlaneMap"
    """Two channels as `Geometry.smooth_motions`, and how far a small turn is a plain warp."""
    billboard: Billboard | None = None


class PlaneMap(NamedTuple):
    """A square image (S, S, C) that covers `window`, in plane space."""

    values: NDArray[np.float32]
    window: Crop


@dataclass(frozen=True, eq=False)
class Images:
    """The source at one resolution. Each is (H, W, ...)."""

    to_pixels: NDArray[np.floating]
    """(2, 3), from plane space."""
    original: NDArray[np.uint16]
    """Premultiplied RGBA: what a model that has not moved must reproduce."""
    source: NDArray[np.uint16]
    """The layers' colours, and their straight alpha."""
    backdrop: NDArray[np.uint16]
    """Premultiplied RGBA: what lies behind every layer."""
    opacity: float = 1.0
    """The original's alpha where the layers are opaque."""
