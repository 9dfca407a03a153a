"""Where to copy background from, for the part of it that a person hides.

A plain shift keeps a texture undistorted, and a shift along a line continues that line.
"""

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep
from inference.core.images import blur, resize_square
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.sampling import Matrix, grey, linear, mapped, mix, ramp, spot
from inference.core.kernels.texels import FULL, load, store, texel

_SIZE = 40
# In face heights.
_LENGTHS = (0.1, 0.18, 0.28, 0.4, 0.55)
_WINDOW = 0.4
# Degrees from the photo's rows. A turn uncovers upright strips, which level lines cross.
_SLOPES = np.array([0, 6, -6, 14, -14, 25, -25, 40, -40, 60, -60, 90])
_COST_OF_SLOPE, _COST_OF_PERSON = 0.006, 0.4
_WORTH_OF_VOTES = 0.08
# In the hole there is only a smooth guess to compare with.
_GUESS = 0.05


def donor_steps(
    filled: Floats, known: Floats, face_height: float, roll: float
) -> tuple[Floats, Floats]:
    """(N, N, 2), in crop space: from each place to the `known` background that fits it best.
    And (N, N): how far to trust those steps, from 0 to 1.

    `filled` is the crop with its hole smoothly filled. `face_height` is in crop space, and `roll`
    is the crop's, in degrees.
    """
    known = resize_square(known, _SIZE)
    colours = cv2.merge([resize_square(filled, _SIZE), 1 - known])
    window = (int(_WINDOW * face_height * _SIZE) | 1,) * 2
    trust = _GUESS + known
    total = cv2.blur(trust, window)
    steps, costs, misses = [], [], []
    for length in _LENGTHS:
        for slope in np.radians([*_SLOPES, *_SLOPES + 180]):
            angle = slope - np.radians(roll)
            steps.append(length * face_height * np.array([np.cos(angle), np.sin(angle)]))
            matrix = np.column_stack([np.eye(2), -_SIZE * steps[-1]])
            donor = cv2.warpAffine(colours, matrix, (_SIZE, _SIZE), borderValue=(0, 0, 0, 1))
            gap = cv2.transform(cv2.absdiff(donor, colours), np.array([[1, 1, 1, 0]]) / 3)
            hidden = donor[..., 3]
            cost: Floats = cv2.blur(trust * (gap + hidden * (0.15 - gap)), window) / total
            misses.append(hidden)
            cost += _COST_OF_PERSON * (hidden + cv2.blur(hidden, (5, 5))) / 2
            costs.append(cost + _COST_OF_SLOPE * abs(np.sin(slope)))
    volume = np.stack(costs, axis=-1, dtype=np.float32)
    # Neighbours vote, for a patchwork of donors looks worse than none.
    votes: Floats = np.zeros_like(volume)
    for _ in range(3):
        chosen = np.argmin(volume - _WORTH_OF_VOTES * votes, axis=-1)
        votes = cv2.blur(np.eye(len(steps), dtype=np.float32)[chosen], (5, 5))
    agreed = np.take_along_axis(votes, chosen[..., None], axis=-1)[..., 0]
    agreed *= 1 - np.take_along_axis(np.dstack(misses), chosen[..., None], axis=-1)[..., 0]
    # Right by the outline, a blur would be a halo.
    agreed = blur(agreed, 1.2) + 2 * blur(known, 0.09 * face_height * _SIZE)
    return np.array(steps, np.float32)[chosen], smoothstep(agreed, 0.2, 0.5)


@inlined
def _is_alone(steps: Floats, top: int, left: int) -> bool:
    """Whether the four corners of a cell have one step."""
    alone = True
    for n in range(2, 8):
        alone &= steps[top + (n >> 2), left + (n >> 1 & 1), n & 1] == steps[top, left, n & 1]
    return alone


@per_pixel
def fill_hole(
    y: int,
    x: int,
    background: Pixels,
    image: Pixels,
    to_crop: Matrix,
    steps: Floats,
    donates: Floats,
    broad: Floats,
    misfit: Floats,
    guess: Floats,
    trust: Floats,
    hole: Floats,
) -> None:
    """Write into the hole each pixel's donor, less its `broad` light, plus `misfit`; or `guess`.

    `steps` are whole pixels of `image`. A pixel fades between the donors of its four nearest steps.
    The other maps are of one size, into whose pixels `to_crop` leads.
    """
    u, v = mapped(to_crop, np.float32(x), np.float32(y))
    at = spot(hole, u, v)
    share = grey(hole, at)
    if share <= 0.0:
        return
    fill, trusted = linear(guess, at) * FULL, grey(trust, at)
    if trusted > 0.0:
        shrink, last = np.float32(len(steps)) / np.float32(len(hole)), np.float32(len(steps) - 1)
        across = min(max((u + 0.5) * shrink - 0.5, 0.0), last - 1e-3)
        down = min(max((v + 0.5) * shrink - 0.5, 0.0), last - 1e-3)
        top, left = np.intp(down), np.intp(across)
        copy, total, alone = texel(0.0, 0.0, 0.0, 0.0), 0.0, _is_alone(steps, top, left)
        for corner in range(1 if alone else 4):
            i, j = top + (corner >> 1), left + (corner & 1)
            far_x = min(max(x + steps[i, j, 0], 0), image.shape[1] - 1)
            far_y = min(max(y + steps[i, j, 1], 0), image.shape[0] - 1)
            far_u, far_v = mapped(to_crop, np.float32(far_x), np.float32(far_y))
            far = spot(hole, far_u, far_v)
            weight = grey(donates, far)
            if not alone:
                weight *= (1.0 - abs(down - np.float32(i))) * (1.0 - abs(across - np.float32(j)))
            if weight > 0.0:
                donor = load(image, far_y, far_x) - linear(broad, far) * FULL
                copy, total = copy + donor * weight, total + weight
        copy = copy * (1.0 / (total + 1e-6)) + linear(misfit, at) * FULL
        fill = mix(fill, copy, ramp(total, 0.0, 0.6) * trusted)
    store(background, y, x, mix(load(image, y, x), fill, share))
