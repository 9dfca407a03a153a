"""Texture completion: each layer's broad colours times synthesized detail, under the photo."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.easing import smoothstep
from inference.reconstruction.detail import Exemplar, build_exemplar, get_chart
from inference.reconstruction.ears import map_mean_ear
from inference.reconstruction.hair import get_radial_directions, get_shell_uvs
from inference.reconstruction.layers import HeadLayers
from inference.reconstruction.materials import (
    FACIAL_HAIR,
    HAIR,
    HEADWEAR,
    SKIN,
    Material,
    complete_beard,
    complete_colour,
    complete_covering,
    complete_headwear,
)
from inference.reconstruction.observation import CAMERA, SIZE, sample_map
from inference.reconstruction.projection import BakedLayer, Projector, TextureSource
from inference.rendering.rasterizer import rasterize

type Image = NDArray[np.float32]
type VertexValues = NDArray[np.floating]

# The light is measured on skin, and hair takes this fraction of it.
_HAIR_LIGHT = 0.4
# How far a strand's contrast, in standard deviations, moves the hairline's mask.
_HAIRLINE_ROUGHNESS = 0.22
# In square face heights.
_MIN_HAIR_AREA, _FULL_HAIR_AREA = 0.06, 0.7


class _Texture(NamedTuple):
    colours: VertexValues
    detail: Image
    texels: Image


def bake_layers(head: HeadLayers, source: TextureSource, size: int) -> list[BakedLayer]:
    """The skin and the hair."""
    projector = Projector(head.hair, source, size)
    normals = _HAIR_LIGHT * get_radial_directions(projector.surface.vertices)
    hair = _complete_hair(projector, normals)
    baked = projector.bake(hair.texels, hair.detail, hair.colours, normals)
    return [_bake_skin(Projector(head.skin, source, size), head, baked, hair.detail), baked]


def _build_exemplar(
    projector: Projector, material: Material, suitability: VertexValues
) -> Exemplar | None:
    surface, observation = projector.surface, projector.source.observation
    fragments = rasterize(observation.project(surface.vertices), surface.triangles, (SIZE, SIZE))
    maps = fragments.interpolate(np.column_stack([get_chart(surface.vertices), suitability]))
    mask = observation.get_probability(*material.classes) * observation.valid_mask
    style, image, suitability = material.style, projector.source.foreground, maps[..., 3]
    if material is HAIR:
        area = mask.sum() / CAMERA.scale**2
        # A broad high-pass would turn the shading of a narrow strip of hair into coarse streaks.
        style = style._replace(
            high_pass_sigma=style.high_pass_sigma * np.clip(area / _FULL_HAIR_AREA, 0.45, 1)
        )
        if (
            area
            < _MIN_HAIR_AREA
            < observation.get_probability(*HEADWEAR.classes).sum() / CAMERA.scale**2
        ):
            image, mask, suitability = _draw_strands(), np.ones_like(mask), np.ones_like(mask)
    return build_exemplar(
        image, mask * (suitability > 0.1), maps[..., :3], 2 * np.log(suitability.clip(1e-6)), style
    )


def _draw_strands() -> Image:
    """Anisotropic noise, for hair that a hat hides."""
    noise = np.random.default_rng(0).standard_normal((SIZE, SIZE), np.float32)
    return np.dstack([0.5 + 0.5 * cv2.GaussianBlur(noise, (0, 0), 0.7, sigmaY=7)] * 3).astype(
        np.float32
    )


def _synthesize_detail(
    projector: Projector, fractions: dict[Material, VertexValues], suitability: VertexValues
) -> Image:
    chart = projector.interpolate(get_chart(projector.surface.vertices))
    detail = np.ones_like(chart)
    for material, fraction in fractions.items():
        if fraction.max() > 0.01 and (
            exemplar := _build_exemplar(projector, material, suitability)
        ):
            exemplar.synthesize(chart, projector.interpolate(fraction), detail)
    return detail


def _complete_hair(projector: Projector, normals: VertexValues) -> _Texture:
    shell, observation, seen = projector.surface, projector.source.observation, projector.seen
    # Hair is a volume, so it looks much the same at a grazing angle.
    confidence = seen.visibility * (0.15 + 0.85 * smoothstep(seen.facing, 0, 0.5))
    headwear, gains = (
        complete_headwear(shell, observation, confidence),
        projector.get_gains(normals),
    )
    fractions = {HAIR: 1 - headwear, HEADWEAR: headwear}
    colours = np.zeros((len(headwear), 3))
    for material, fraction in fractions.items():
        colour = complete_colour(shell, observation, material, confidence, gains)
        colours += fraction[:, None] * colour
    detail = _synthesize_detail(projector, fractions, np.ones(len(headwear)))
    return _Texture(colours, detail, projector.interpolate(colours) * detail)


def _bake_skin(
    projector: Projector, layers: HeadLayers, hair: BakedLayer, hair_detail: Image
) -> BakedLayer:
    head, observation, seen = projector.surface, projector.source.observation, projector.seen
    prior, shell = layers.skin_prior, layers.shell
    thickness, curtain = shell.sample(
        np.column_stack([shell.thickness, shell.curtain]), head.vertices
    ).T
    visibility = projector.layer.photo_weights * seen.visibility
    confidence = visibility * smoothstep(seen.facing, 0.1, 0.55)
    covering = complete_covering(head, observation, visibility, seen.facing, prior.scalp, curtain)
    covering = np.maximum(covering, smoothstep(thickness, 0.008, 0.025) * (1 - confidence**2))
    covering = covering * (1 - (prior.bare_ears > 0.5))
    beard = complete_beard(head, observation, confidence)
    normals = prior.normals * (1 + (_HAIR_LIGHT - 1) * covering[:, None])
    gains = projector.get_gains(normals)
    # An ear is in the head's shadow from the front, and takes the face's colour.
    frontality = visibility * smoothstep(seen.facing, 0.25, 0.75) * (1 - 0.97 * prior.regions[-1])
    colours = complete_colour(
        head,
        observation,
        SKIN,
        frontality**2,
        gains,
        prior.pattern,
        prior.regions,
        smoothstep(seen.facing, 0.6, 0.9) ** 2,
    )
    if beard.max() > 0.01:
        colours += beard[:, None] * (
            complete_colour(head, observation, FACIAL_HAIR, confidence**2, gains) - colours
        )
    suitability = prior.plainness * smoothstep(seen.facing, 0.3, 0.8)
    detail = _synthesize_detail(projector, {SKIN: 1 - beard, FACIAL_HAIR: beard}, suitability)
    skin = projector.interpolate(colours) * detail
    ear_shading, ear_samples = map_mean_ear()
    ears = projector.interpolate(ear_samples)
    is_ear, folds = ears[..., 2] > 0, sample_map(ear_shading, ears)
    skin[is_ear] *= 1 + ears[is_ear, 2:] * (folds[is_ear] - 1)

    # The scalp takes the shell's texture, so that the two match where they intersect.
    uvs = projector.interpolate(
        np.column_stack([get_shell_uvs(head.vertices), head.vertices[:, 0]])
    )
    uvs[..., 0] = 0.5 + np.abs(uvs[..., 0] - 0.5) * np.sign(uvs[..., 2])
    texels = uvs[..., :2] * np.float32(len(hair_detail)) - np.float32(0.5)
    scalp, strands = (
        cv2.remap(image, texels, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        for image in (hair.colours[..., :3] / np.float32(255), hair_detail[..., 1] - 1)
    )
    mask = projector.interpolate(covering)
    strands = strands * np.sign(scalp[..., 1] - skin[..., 1]) / (hair_detail.std() + 1e-3)
    mask = smoothstep(mask + 4 * mask * (1 - mask) * _HAIRLINE_ROUGHNESS * strands, 0.05, 0.95)
    detail, skin = (
        np.asarray(cv2.blendLinear(one, other, 1 - mask, mask), np.float32)
        for one, other in ((detail, np.ones_like(detail)), (skin, scalp))
    )
    return projector.bake(skin, detail, colours, normals)
