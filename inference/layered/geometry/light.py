"""The light on a face. It stays with the room, so a turn moves the shading across the skin."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import blur
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import empty
from inference.core.kernels.sampling import Matrix

if TYPE_CHECKING:
    from inference.core.kernels.device import Device

# A fit takes some of the skin's own colour for shading, so only this much of it is believed.
_TRUST = 0.7
_STRONGEST = 0.9
# More than this burns out a cheek that turns to the light.
_MOST_CHANGE = np.float32(0.3)


@dataclass(frozen=True, eq=False)
class Light:
    """The logarithm of the skin's brightness rises by `direction` · normal."""

    direction: Floats
    normals: Floats
    """(S, S, 3): unit vectors on the face, fading to zero beside it."""

    @staticmethod
    def on(
        image: Floats, depth: Floats, inside: Floats, skin: Floats, face_height: float
    ) -> "Light":
        """From square maps: colours, depth in pixels, face heights inside the face's edge, and
        where bare skin is likely. `face_height` is in pixels too."""
        down, across = np.gradient(blur(depth, 0.04 * face_height))
        normals = np.dstack([-across, -down, np.ones_like(depth)])
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
        used = skin & (inside > 0.02)
        terms = np.column_stack([normals[used], np.ones(used.sum())])
        brightness, weights = np.log(image[used][:, :2].mean(1) + 0.03), np.ones(len(terms))
        # Brows, frames and stray hair are outliers.
        for _ in range(3):
            weighted = terms.T * weights
            prior = np.diag([0.004, 0.004, 0.004, 1e-6]) * (weights.sum() + 1)
            fit = np.linalg.solve(weighted @ terms + prior, weighted @ brightness)
            weights = 1 / (1 + ((terms @ fit - brightness) / 0.15) ** 2)
        direction = fit[:3] * min(1, _STRONGEST / (np.linalg.norm(fit[:3]) + 1e-9))
        normals *= smoothstep(inside, -0.12, 0)[..., None]
        return Light(_TRUST * direction, normals.astype(np.float32))

    def gain(self, rotation: Floats, device: "Device | None" = None) -> Floats:
        """(S, S): how much brighter each place is after a rotation (3, 3)."""
        gain = empty(device, *self.normals.shape[:2])
        _gain(gain, self.normals, self.direction @ rotation - self.direction)
        return gain


@per_pixel
def _gain(y: int, x: int, gain: Floats, normals: Floats, change: Matrix) -> None:
    brighter = normals[y, x, 0] * change[0] + normals[y, x, 1] * change[1]
    brighter += normals[y, x, 2] * change[2]
    gain[y, x] = math.exp(_MOST_CHANGE * math.tanh(brighter / _MOST_CHANGE)) if brighter else 1.0


@inlined
def lit(gain: float, red: float) -> Any:
    """A gain, eased so that white stays white and nothing clips."""
    return gain / (1.0 + (gain - 1.0) * red)
