"""A short beard, which goes on along the painted side of the jaw."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur, resize_square, sample_at
from inference.core.kernels.compiling import inlined
from inference.core.kernels.sampling import step
from inference.core.pixels import convert_to_float32
from inference.segmentation.head_crop import HeadCrop

# Mesh points.
_JAW = {-1: [138, 135, 192, 214, 210, 169, 170], 1: [367, 364, 416, 434, 430, 394, 395]}
_CHIN = [199, 208, 428, 211, 431, 32, 262, 175, 171, 396]
_LIP = [165, 391, 92, 322, 167, 393]
_CHEEKS = [50, 280, 101, 330, 123, 352, 205, 425, 36, 266]


@dataclass(frozen=True, eq=False)
class Stubble:
    share: float
    colours: list[Floats]
    """Of the jaw on the image's left, and on its right."""

    @staticmethod
    def of(portrait: HeadCrop) -> "Stubble | None":
        """Jaw, chin and upper lip must all be rougher than the cheeks; and darker or greyer."""
        # A side view shows its own beard, and the mirror copies it.
        if abs(portrait.face.pose.yaw) > 30:
            return None
        mesh, image = portrait.face.mesh, convert_to_float32(portrait.image)
        height = portrait.face.scale * len(image)
        green = np.log(image[..., 1] + np.float32(0.08))
        # The lesser eigenvalue: an edge or a wrinkle is rough in one direction only.
        rough = cv2.cornerMinEigenVal(green - blur(green, 0.01 * height), int(0.04 * height) | 1)
        broad = resize_square(image, max(1, len(image) // max(1, round(0.04 * height))))

        def at(values: Floats, points: list[int]) -> Floats:
            return np.median(sample_at(values, mesh[points]), axis=0)

        least = min(float(at(rough, part)) for part in (_JAW[-1] + _JAW[1], _CHIN, _LIP))
        rougher = np.sqrt(max(least, 0) / (abs(at(rough, _CHEEKS)) + 1e-12))
        red, _, blue = np.log((at(broad, _CHEEKS) + 0.08) / (at(broad, _CHIN + _LIP) + 0.08))
        share = smoothstep(rougher + 3 * (2 * red - blue), 3, 3.6) * smoothstep(rougher, 1.4, 1.7)
        colours = [at(broad, points) for points in _JAW.values()]
        return Stubble(share, colours) if share else None

    def colour(self, turn: float) -> Floats:
        """After `turn` degrees of yaw, with its share."""
        left, right = self.colours
        return np.array(
            [*(right + smoothstep(turn, -8, 8) * (left - right)), self.share], np.float64
        )


@inlined
def grows_at(down: float, forwards: float) -> Any:
    """For a place in head space."""
    below_cheek = step(down - 0.5 * forwards, -0.17, 0.0)
    above_throat = step(down - 0.55 * forwards, 0.32, 0.2)
    return below_cheek * above_throat * step(forwards, -0.02, 0.07)
