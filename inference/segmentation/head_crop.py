"""A head cut from its photo, with its matte: all that the guide and the network see of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import inpaint_push_pull, resize_square
from inference.core.pixels import convert_to_float32
from inference.detection.earrings import Earring
from inference.editing.strokes import Brush


@dataclass(frozen=True, eq=False)
class HeadCrop:
    """Square images of one size, and the face in their crop space.

    `image` is 8-bit RGB. `matte` is the person's opacity, and `on_photo` is 0 beyond the photo's
    edge; both are 8-bit.
    """

    image: Pixels
    matte: Pixels
    on_photo: Pixels
    face: Face
    brushes: Mapping[Brush, Floats] = field(default_factory=dict)
    """For each brush that the user painted with: where, from 0 to 1."""
    hands: Floats | None = None
    """Where hands lie in front. `image` and `matte` hold a guess at what they hide."""
    earrings: tuple[Earring, ...] = ()
    """These, too, are not in `image` and `matte`."""

    def brushed(self, brush: Brush, size: int) -> Floats:
        return resize_square(self.brushes.get(brush, np.zeros((1, 1), np.float32)), size)

    def layer(self, size: int) -> Floats:
        """(size, size, 4): the person's colours, free of the background's, and the matte."""
        image, matte = (
            convert_to_float32(resize_square(pixels, size)) for pixels in (self.image, self.matte)
        )
        pure = cv2.erode(smoothstep(matte, 0.8, 1.0), np.ones((3, 3)))
        pure = np.maximum(pure, 0.6 * smoothstep(matte, 0.9, 1.0))
        return np.dstack([inpaint_push_pull(image, pure), matte])
