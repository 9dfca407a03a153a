"""The surfaces of a head: its skin and its hair."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.images import blur, signed_distance
from inference.reconstruction.anny_data import Part
from inference.reconstruction.ears import flatten_ears, measure_ear_exposure
from inference.reconstruction.fitting import fit_head
from inference.reconstruction.hair import HairShell, build_hair_shell
from inference.reconstruction.head_model import HeadModel
from inference.reconstruction.lighting import smooth_normals
from inference.reconstruction.meshes import Vertices, normalise
from inference.reconstruction.observation import (
    CAMERA,
    HEAD_COVERINGS,
    SIZE,
    WINDOW,
    Observation,
    sample_map,
)
from inference.reconstruction.skinning_weights import (
    compute_hair_weights,
    compute_neck_weights,
    measure_neck_depth,
)
from inference.reconstruction.surface import Surface
from inference.reconstruction.view_prior import ViewPrior
from inference.rendering.rasterizer import Fragments, rasterize
from inference.segmentation.classes import PixelClass

type Map = NDArray[np.float32]
"""(SIZE, SIZE), over the observation's crop."""
type VertexValues = NDArray[np.floating]

# What has a smaller skinning weight stays in the backdrop too.
_MOVING_WEIGHT = 0.06
# From irradiance to encoded colour. Shadows on skin are reddened by subsurface scattering.
_SHADING_EXPONENTS = np.array([0.3, 0.4, 0.43])
_EAR_REFLECTANCE, _EAR_NORMAL = np.array([1.1, 1.08, 1.07]), normalise(np.array([0.87, 0, 0.5]))
# The mean reflectance is greyed at the sides by its sitters' stubble and hair.
_REFLECTANCE_DESATURATION = 0.7
# The fall in log irradiance under the jaw's edge.
_JAW_SHADOW = 0.35
# Skin must be this far before the hair's shell to hide it, in face heights.
_SHELL_DEPTH_MARGIN = 0.1
_OUTLINE_MARGINS, _CHIN_MARGIN = (0.002, 0.008), 0.04
# The side of a face has rim light and the shadows of hair along its outline.
_MIN_FACING, _MIN_SIDE_FACING = 0.18, 0.42
_MAX_EAR_STRETCH = 1.55
_MIN_HAIR_FACING, _MAX_HAIR_STRETCH, _HAIR_EDGE_SOFTNESS = 0.3, 2.2, 0.22
_MAX_STRETCH, _MAX_SIDE_STRETCH, _MAX_HEADWEAR_STRETCH = 2.6, 2.0, 3.5


@dataclass(frozen=True, eq=False)
class Layer:
    """A surface, and what decides which of the photo's pixels are its own."""

    surface: Surface
    normals: VertexValues
    """Those by which the photo's foreshortening is judged."""
    skinning_weights: VertexValues
    occluder_depth: Map
    """The depth of what can hide it."""
    own_mask: Map
    """Where the photo's class belongs on it."""
    visible_opacity: Map
    """Its opacity where the photo shows it."""
    hidden_opacity: VertexValues
    min_opacity: VertexValues
    max_opacity: VertexValues
    photo_weights: VertexValues
    """0 where a vertex must not take the photo's colour, whatever `own_mask` says."""
    stretch_limits: VertexValues
    """See `Geometry`."""
    min_facings: VertexValues
    """The cosine to the view direction below which a texture takes none of the photo."""
    edge_softness: float = 0


class SkinPrior(NamedTuple):
    """What a head's skin is usually like, at each vertex."""

    normals: VertexValues
    """(V, 3), by which it is lit."""
    pattern: VertexValues
    """(V, 3): how its colour varies."""
    scalp: VertexValues
    plainness: VertexValues
    """0 on the eyes, nose, mouth and ears."""
    bare_ears: VertexValues
    regions: tuple[VertexValues, ...]
    """The face, the neck and the ears."""


@dataclass(frozen=True, eq=False)
class HeadLayers:
    skin: Layer
    hair: Layer
    skin_prior: SkinPrior
    shell: HairShell
    moving_mask: NDArray[np.bool_]
    """(SIZE, SIZE): the pixels that a turn can uncover."""


def build_layers(model: HeadModel, prior: ViewPrior, observation: Observation) -> HeadLayers:
    topology, vertices = model.topology, fit_head(model, prior, observation)
    exposure = measure_ear_exposure(vertices, topology, observation)
    head = Surface(
        flatten_ears(vertices, topology, 1 - exposure),
        topology.triangles,
        topology.uvs,
        topology.uv_triangles,
        topology.mirror_indices,
        topology.laplacian,
        topology.subdivision,
    )
    skin_prior, is_skin = (
        _build_skin_prior(head, model, prior, exposure),
        topology.parts == Part.SKIN,
    )
    is_bare_ear = (topology.parts == Part.EAR) & (exposure > 0.5)
    shell = build_hair_shell(
        vertices[is_skin], skin_prior.scalp[is_skin], vertices[is_bare_ear], observation
    )
    fragments = _rasterize_surface(head, observation)
    skin = _build_skin_layer(
        head,
        topology.subdivision @ model.mean,
        skin_prior.scalp,
        fragments.depth,
        is_bare_ear,
        observation,
    )
    hair = _build_hair_layer(shell, fragments, is_bare_ear, observation)
    moving_mask = (
        fragments.interpolate(skin.skinning_weights[:, None])[..., 0] > _MOVING_WEIGHT
    ) & (skin.visible_opacity > 0.5)
    plane = WINDOW.to_photo(get_pixel_centres(SIZE))
    heights = plane @ observation.rotation[:2]
    moving_mask |= (hair.own_mask > 0.2) & (compute_hair_weights(heights) > _MOVING_WEIGHT)
    # The skin that the mesh misses along its outline must not stay behind.
    skin_mask = observation.get_probability(PixelClass.SKIN, PixelClass.FACIAL_HAIR) > 0.3
    moving_mask |= (
        skin_mask & (signed_distance(moving_mask) > -0.03 * CAMERA.scale) & (heights[..., 1] < 0.4)
    )
    moving_mask |= observation.get_probability(PixelClass.EAR, PixelClass.GLASSES) > 0.3
    return HeadLayers(skin, hair, skin_prior, shell, moving_mask)


def _rasterize_surface(surface: Surface, observation: Observation) -> Fragments:
    return rasterize(observation.project(surface.vertices), surface.triangles, (SIZE, SIZE))


def _get_ear_normals(head: Surface) -> Vertices:
    """An ear counts as one plane, as its fitted folds are not where the photo's are."""
    return np.where(head.vertices[:, :1] < 0, [-1, 1, 1], 1) * _EAR_NORMAL


def _build_skin_prior(
    head: Surface, model: HeadModel, prior: ViewPrior, exposure: VertexValues
) -> SkinPrior:
    topology, is_ear = model.topology, model.topology.parts == Part.EAR
    x, y, z = (topology.subdivision @ model.mean).T
    log_shading = np.log(0.12 + 0.88 * model.ambient_occlusion.clip(0, 1)) * ~is_ear
    # The neck begins below the mandible's body, and behind its ramus.
    below_body, behind_ramus = (y - 0.2 - 0.55 * z) * 0.87, np.minimum(-0.04 - z + 0.15 * y, y)
    below_jaw = np.logaddexp(25 * below_body, 25 * behind_ramus) / 25
    neck = smoothstep(below_jaw, -0.04, 0.04) * ~is_ear
    shadow = smoothstep(below_jaw, -0.025, 0.025) * smoothstep(below_jaw, 0.28, 0.02) * ~is_ear
    log_shading -= _JAW_SHADOW * shadow * smoothstep(z, -0.25, 0.05)
    shading = np.exp(log_shading[:, None] * _SHADING_EXPONENTS)
    reflectance = prior.skin_reflectance.clip(0, 1.05)
    reflectance += _REFLECTANCE_DESATURATION * (reflectance.mean(1, keepdims=True) - reflectance)
    reflectance[is_ear] = _EAR_REFLECTANCE
    features = smoothstep(np.abs(x), 0.3, 0.24) * (z > 0.2) * (y > -0.45) * (y < 0.02)
    features += smoothstep(np.abs(x), 0.22, 0.17) * (z > 0.25) * (y >= 0.02) * (y < 0.3)
    return SkinPrior(
        np.where(is_ear[:, None], _get_ear_normals(head), smooth_normals(head, is_ear)),
        reflectance * shading,
        smoothstep(prior.hair_probability, 0.25, 0.7) * ~is_ear,
        1.0 * ((features < 0.5) & (topology.parts == Part.SKIN)),
        is_ear * exposure,
        (1 - neck - is_ear, neck, 1.0 * is_ear),
    )


def _build_skin_layer(
    head: Surface,
    mean: Vertices,
    scalp: VertexValues,
    depth: Map,
    is_bare_ear: NDArray[np.bool_],
    observation: Observation,
) -> Layer:
    """It is transparent under the collar, which stays in the backdrop."""
    weights, points = (
        compute_neck_weights(head, mean, observation),
        observation.project(head.vertices),
    )
    bare = smoothstep(observation.get_probability(PixelClass.CLOTHING), 0.7, 0.3)
    foreign = observation.get_probability(
        PixelClass.BACKGROUND, PixelClass.CLOTHING, PixelClass.OCCLUDER
    )
    # Skin has no fringe to carry its mixed outline pixels, so they are left out.
    inside = smoothstep(observation.outline_distances, *_OUTLINE_MARGINS)
    # The hair behind a bare ear or beside the jaw must not be projected onto them.
    hair = sample_map(observation.get_probability(*HEAD_COVERINGS), points)
    # Nor must an ear's lobe be projected onto the cheek.
    ears = cv2.dilate(observation.get_probability(PixelClass.EAR), np.ones((7, 7)))
    hair += sample_map(ears, points) * ~is_bare_ear
    # A lobe that is longer than the photo's would take the shadow below it.
    is_rim = is_bare_ear & ((mean[:, 1] > -0.02) | (mean[:, 2] < -0.12))
    hair += is_rim * (
        1
        - sample_map(
            cv2.erode(observation.get_probability(PixelClass.EAR), np.ones((9, 9))), points
        )
    )
    is_oblique = smoothstep(observation.measure_facing(head.vertices, head.normals), 0.75, 0.6)
    is_beside_hair = np.maximum(
        is_bare_ear, is_oblique * smoothstep(mean[:, 1], -0.12, -0.02) * (1 - scalp)
    )
    # The neck must not take the chin's edge, or the shadow along it.
    above = sample_map(depth, points - [0, _CHIN_MARGIN * CAMERA.scale, 0])
    is_under_chin = smoothstep(above - points[:, 2], 0.08, 0.14) * (measure_neck_depth(mean) > 0)
    on_side = smoothstep(np.abs(mean[:, 0]), 0.2, 0.3)
    limits = _MAX_STRETCH + on_side * (_MAX_SIDE_STRETCH - _MAX_STRETCH)
    return Layer(
        head,
        np.where(is_bare_ear[:, None], _get_ear_normals(head), head.normals),
        weights,
        depth,
        own_mask=smoothstep(foreign, 0.6, 0.3) * inside,
        visible_opacity=bare,
        hidden_opacity=sample_map(bare, points),
        min_opacity=smoothstep(weights, 0.25, 0.6),
        max_opacity=np.ones(len(weights)),
        photo_weights=(1 - is_beside_hair * smoothstep(hair, 0.1, 0.4)) * (1 - is_under_chin),
        stretch_limits=np.where(is_bare_ear, _MAX_EAR_STRETCH, limits),
        min_facings=_MIN_FACING + on_side * (_MIN_SIDE_FACING - _MIN_FACING),
    )


def _build_hair_layer(
    shell: HairShell, skin: Fragments, is_bare_ear: NDArray[np.bool_], observation: Observation
) -> Layer:
    surface, skin_depth = shell.surface, skin.depth
    ears = cv2.dilate(skin.interpolate(is_bare_ear[:, None] * 1.0), np.ones((7, 7)))
    covering = observation.get_probability(*HEAD_COVERINGS)
    covering += observation.get_probability(PixelClass.EAR) * (1 - ears)
    hair, points = smoothstep(covering, 0.25, 0.75), observation.project(surface.vertices)
    # The fringe has the outline's transparency, so only other parts of the person cut the shell.
    background = observation.get_probability(PixelClass.BACKGROUND)
    fraction = (covering + 0.05 * background) / (1 - 0.95 * background)
    depth = _rasterize_surface(surface, observation).depth
    clothing = sample_map(observation.get_probability(PixelClass.CLOTHING), points)
    is_behind_body = smoothstep(clothing, 0.3, 0.7) * smoothstep(surface.vertices[:, 1], 0.2, 0.4)
    (hair_rows,) = np.nonzero((hair > 0.5).sum(1) > 0.03 * CAMERA.scale)
    below_hair = (points[:, 1] - hair_rows.max(initial=0)) / CAMERA.scale
    # Short hair goes on down the nape, which the photo does not show.
    _, y, z = surface.vertices.T
    length_weights = np.maximum(
        smoothstep(below_hair, 0.03, -0.02), smoothstep(z, -0.15, -0.25) * smoothstep(y, 0.3, 0.2)
    )
    ones = np.ones(len(points))
    is_worn = observation.get_probability(PixelClass.HEADWEAR)
    headwear = smoothstep(sample_map(blur(is_worn, 0.03 * CAMERA.scale), points), 0.1, 0.5)
    return Layer(
        surface,
        surface.normals,
        compute_hair_weights(surface.vertices),
        np.where(skin_depth > depth + _SHELL_DEPTH_MARGIN, skin_depth, depth),
        own_mask=hair,
        visible_opacity=smoothstep(fraction, 0.25, 0.75),
        hidden_opacity=smoothstep(shell.thickness, 0.015, 0.03) * (1 - is_behind_body),
        min_opacity=0 * ones,
        max_opacity=smoothstep(shell.thickness, 0.008, 0.02) * length_weights,
        photo_weights=ones,
        stretch_limits=_MAX_HAIR_STRETCH + headwear * (_MAX_HEADWEAR_STRETCH - _MAX_HAIR_STRETCH),
        min_facings=_MIN_HAIR_FACING + headwear * (_MIN_FACING - _MIN_HAIR_FACING),
        edge_softness=_HAIR_EDGE_SOFTNESS,
    )
