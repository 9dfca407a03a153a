"""Which material each vertex has, and its broad colour, where the photo does not show it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.reconstruction.detail import DetailStyle
from inference.reconstruction.hair import get_shell_coordinates
from inference.reconstruction.observation import CAMERA, HEAD_COVERINGS, Observation, sample_map
from inference.reconstruction.surface import Surface
from inference.rendering.lighting import remove_gain
from inference.segmentation.classes import PixelClass

type VertexValues = NDArray[np.floating]


class Material(NamedTuple):
    classes: tuple[PixelClass, ...]
    style: DetailStyle
    mean_weight: float = 3e-4
    """The weight with which a hidden vertex's colour tends to the material's mean."""


SKIN = Material(
    (PixelClass.SKIN, PixelClass.EAR), DetailStyle(0.06, 0.009, False, 3, 4, 0.12), 3e-3
)
FACIAL_HAIR = Material((PixelClass.FACIAL_HAIR,), DetailStyle(0.05, 0.015, False, 4, 1))
HAIR = Material((PixelClass.HAIR,), DetailStyle(0.08, 0.035, True, 3, 1.5, 0.5))
HEADWEAR = Material((PixelClass.HEADWEAR,), DetailStyle(0.07, 0.012, False, 2.5, 4, 0.25))

_BEARD_AZIMUTHS = 92, 78
"""Degrees, between which a beard that the photo does not show ends."""
# By the area of hair in the photo, in square face heights. What little a bald head has is sparse.
_HAIR_DENSITIES = {0.02: 0.25, 0.13: 1.0}
_CURTAIN_AZIMUTHS = 58, 72
# In face heights. Near the outline, a colour may be mixed with the background's.
_COLOUR_BLUR, _OUTLINE_MARGINS = 0.012, (0.008, 0.04)


def diffuse_symmetrically(
    surface: Surface, values: VertexValues, weights: VertexValues
) -> NDArray[np.float64]:
    """A vertex that the photo does not show takes its mirror image's value, with less weight."""
    mirrored = 0.1 * (weights[surface.mirror_indices] - 0.3 - 3 * weights).clip(0)
    blended = (weights * values.T + mirrored * values[surface.mirror_indices].T) / (
        weights + mirrored + 1e-12
    )
    return surface.diffuse(blended.T, 4 * (weights + mirrored))


def _complete_fraction(
    surface: Surface, part: VertexValues, rest: VertexValues, confidence: VertexValues
) -> NDArray[np.float64]:
    """The fraction that `part` is of it and `rest`. It is 0 where the photo shows neither."""
    weights = confidence * (part + rest)
    return diffuse_symmetrically(surface, confidence * part / (weights + 1e-5), weights + 1e-5)


def _sample_classes(
    surface: Surface, observation: Observation, *groups: Sequence[PixelClass]
) -> NDArray[np.float32]:
    maps = np.dstack([observation.get_probability(*classes) for classes in groups])
    return sample_map(maps, observation.project(surface.vertices)).T


def complete_headwear(
    shell: Surface, observation: Observation, confidence: VertexValues
) -> NDArray[np.float32]:
    """(V,): 1 on headwear and 0 on hair. `confidence` is how well the photo shows each vertex."""
    headwear, hair = _sample_classes(shell, observation, HEADWEAR.classes, HAIR.classes)
    fraction = _complete_fraction(shell, headwear, hair, confidence)
    if (heights := shell.vertices[confidence * headwear > 0.3, 1]).size:
        # Below the lowest headwear that is seen, the back of the head has hair.
        fraction *= smoothstep(shell.vertices[:, 1] - np.percentile(heights, 95), 0.1, 0)
    return smoothstep(fraction, 0.4, 0.6)


def complete_beard(
    head: Surface, observation: Observation, confidence: VertexValues
) -> NDArray[np.float32]:
    """(V,): 1 on facial hair and 0 on skin."""
    beard, skin = _sample_classes(head, observation, FACIAL_HAIR.classes, SKIN.classes)
    azimuths = np.degrees(np.abs(get_shell_coordinates(head.vertices)[:, 0]))
    reach = np.maximum(confidence, smoothstep(azimuths, *_BEARD_AZIMUTHS))
    return smoothstep(_complete_fraction(head, beard, skin, confidence) * reach, 0.15, 0.75)


def complete_covering(
    head: Surface,
    observation: Observation,
    visibility: VertexValues,
    facing: VertexValues,
    scalp: VertexValues,
    curtain: VertexValues,
) -> NDArray[np.float64]:
    """(V,): 1 where hair or headwear lies on the skin. `scalp` is where a head usually has hair.

    Hair that stands off the scalp is seen beside the cheek. So off the scalp, only what faces the
    camera is evidence, while on it a grazing view is too.
    """
    covered, bare = _sample_classes(
        head, observation, HEAD_COVERINGS, (*SKIN.classes, *FACIAL_HAIR.classes)
    )
    direct = visibility * smoothstep(facing, 0.45, 0.7)
    on_scalp = _complete_fraction(head, covered, bare, visibility * scalp**4)
    area = observation.get_probability(*HEAD_COVERINGS).sum() / CAMERA.scale**2
    density = np.interp(area, [*_HAIR_DENSITIES], [*_HAIR_DENSITIES.values()])
    completed = density * scalp * smoothstep(on_scalp, 0.15, 0.6)
    weights = direct * (covered + bare)
    correction = diffuse_symmetrically(
        head, direct * (covered - (covered + bare) * completed) / (weights + 0.02), weights + 0.02
    )
    # Long hair that begins at the side goes on to the back.
    azimuths = np.degrees(np.abs(get_shell_coordinates(head.vertices)[:, 0]))
    is_bare = visibility * bare * smoothstep(facing, 0.1, 0.25)
    hanging = curtain * smoothstep(azimuths, *_CURTAIN_AZIMUTHS) * (1 - is_bare)
    return np.maximum(completed + correction, hanging).clip(0, 1)


def complete_colour(
    surface: Surface,
    observation: Observation,
    material: Material,
    confidence: VertexValues,
    gains: VertexValues,
    pattern: VertexValues | float = 1.0,
    regions: Sequence[VertexValues] = (),
    hue_confidence: VertexValues | None = None,
) -> NDArray[np.float64]:
    """(V, 3): the material's unlit colour, diffused from where the photo shows it.

    `gains` (V, 3) is the photo's light, and `pattern` (V, 3) how the colour usually varies.
    `regions` are weights that sum to 1. No colour diffuses from one into another.
    `hue_confidence` further weights the hues, which rim light changes more than brightness.
    """
    pure = (observation.get_probability(*material.classes) * observation.valid_mask) ** 6 + 1e-6
    pure *= 0.05 + 0.95 * smoothstep(observation.outline_distances, *_OUTLINE_MARGINS)
    # A mean of square roots is drawn less to highlights and to a bright background.
    weighted = np.dstack([np.sqrt(observation.image / np.float32(255)) * pure[..., None], pure])
    blurred = sample_map(
        blur(weighted, _COLOUR_BLUR * CAMERA.scale), observation.project(surface.vertices)
    )
    weights = (confidence + 1e-4) * blurred[:, 3] ** 2
    observed = remove_gain((blurred[:, :3] / blurred[:, 3:]) ** 2, gains)
    mean = np.average(observed, 0, weights**2 + 1e-30)
    # Dividing by a shadow that this photo lacks must not brighten the colour.
    seen = observed / pattern
    limit = np.maximum(observed.mean(1), mean.mean())[:, None]
    seen *= np.minimum(1, limit / (seen.mean(1, keepdims=True) + 1e-6))
    mean = np.average(seen, 0, weights**2 + 1e-30)
    colours = np.zeros((len(weights), 3))
    for region in regions or [np.ones(len(weights))]:
        own = weights * region**4
        targets = mean + (seen - mean) * (own / (own + material.mean_weight))[:, None]
        colours += region[:, None] * diffuse_symmetrically(
            surface, targets, own + material.mean_weight
        )
    if hue_confidence is not None:
        hues = diffuse_symmetrically(
            surface, seen / (seen.mean(1, keepdims=True) + 1e-3), weights * hue_confidence + 1e-7
        )
        colours = hues * colours.mean(1, keepdims=True)
    return pattern * colours
