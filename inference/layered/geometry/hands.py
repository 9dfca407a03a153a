"""What a hand hides of the head, and what of the head may turn in front of it."""

from dataclasses import dataclass

import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import inpaint_push_pull, resize_square, signed_distance
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.layered.geometry.layout import GRID, Layout, surely_face

# Face heights from the middle of the face. A hand that is further out lies by the ear.
_BESIDE = 0.33
_WEB = 0.07


def from_hands(matte: Floats, face: Face, size: int) -> Floats:
    """(size, size): face heights outside the hands. What shows between fingers is too little to
    move, so it counts as inside."""
    cell = 1 / (face.scale * size)
    near = signed_distance(resize_square(matte, size) > 0.3) * cell > -_WEB
    return _WEB - signed_distance(near) * cell


def behind_hands(hands: Floats, cut: Pixels, matte: Floats, face: Face) -> tuple[Pixels, Floats]:
    """A portrait's image and matte, as they might be without the hands."""
    image, known = (
        convert_to_float32(cut),
        smoothstep(from_hands(hands, face, len(cut)), 0.01, 0.025),
    )
    on_face = smoothstep(surely_face(face, len(cut)), -0.005, 0.005)
    person = np.maximum(
        smoothstep(inpaint_push_pull(matte[..., None], known, 4)[..., 0], 0.6, 0.8), on_face
    )
    # The face, the rest of the person and the background each take their own colours.
    filled = sum(
        part[..., None] * inpaint_push_pull(image, known * source, 4)
        for part, source in (
            (on_face, on_face),
            (person - on_face, matte * (1 - on_face)),
            (1 - person, 1 - matte),
        )
    )
    return convert_to_uint8(filled + known[..., None] * (image - filled)), person + known * (
        matte - person
    )


@dataclass(frozen=True, eq=False)
class Hands:
    """Maps are (GRID, GRID)."""

    hidden: Floats
    """1 under a hand, and just beside it."""
    covers: Floats
    """1 on the face, if the hands are beside it and so further from the camera than it is."""

    @staticmethod
    def of(layout: Layout, matte: Floats) -> "Hands":
        hidden = smoothstep(from_hands(matte, layout.face, GRID), 0.035, 0.01)
        on_face = smoothstep(layout.inside_face, 0, 0.015)
        middle = np.average(layout.x, weights=on_face + 1e-9)
        aside = np.average(np.abs(layout.x - middle), weights=hidden * (layout.y < 0.55) + 1e-9)
        return Hands(hidden, (on_face * (1 - hidden) * (aside > _BESIDE)).astype(np.float32))
