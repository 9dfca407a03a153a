"""Holding the network's paint near the guide's sketch, where the network is a poor judge."""

from typing import Any

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.sampling import mix, parts
from inference.core.kernels.texels import load, store, texel
from inference.layered.compositing.painting import as_paint
from inference.layered.geometry.guide import Guide, Shares
from inference.layered.geometry.join import Join

_DARKEST, _LIGHTEST = np.float32(0.75), np.float32(1.08)
_HUE_BLUR = cv2.getGaussianKernel(5, 1.4)[:, 0].astype(np.float32)


def restrained(paint: Floats, sketch: Floats, guide: Guide) -> Floats:
    """`paint` (S, S, 4) is colour and the logit of alpha; `sketch` is the guide's."""
    (held,) = empty_maps(paint, 1, 4)
    _hold_detail(held, paint, sketch, guide.shares, _HUE_BLUR)
    if hull := guide.hull:
        _hold_to_hull(held, sketch, guide.shown.hair, hull.opacity, hull.join)
    return held


@per_pixel
def _hold_detail(
    y: int, x: int, held: Floats, paint: Floats, sketch: Floats, shares: Shares, weights: Floats
) -> None:
    own, drawn, last = load(paint, y, x), load(sketch, y, x), len(paint) - 1
    if shares.to_paint[y, x] > 0.002:
        # The fine detail that it adds has speckles of colour, which no hair or skin has.
        change = drawn - own
        for down in range(5):
            for across in range(5):
                row, column = min(max(y + down - 2, 0), last), min(max(x + across - 2, 0), last)
                added = load(paint, row, column) - load(sketch, row, column)
                change = change + added * (weights[down] * weights[across])
        red, green, blue, _ = parts(change)
        mean = (red + green + blue) / 3.0
        own = own + texel(red - mean, green - mean, blue - mean, 0.0)
    store(held, y, x, mix(own, as_paint(drawn), shares.drawn[y, x]))


@inlined
def _held_colour(own: Any, drawn: Any, throat: float, back: float) -> Any:
    """London's sitters turn their shoulders too, so it would give a neck their white shirts.

    Behind the mean ear it would paint a second one.
    """
    own -= max(throat, back) * max(own - _LIGHTEST * drawn - 0.01, 0.0)
    return own + throat * max(_DARKEST * drawn - own, 0.0)


@per_pixel
def _hold_to_hull(
    y: int, x: int, paint: Floats, sketch: Floats, hair: Floats, hull: Floats, join: Join
) -> None:
    # It may add to the outline of hair. Left free, it draws a ragged one, with islands.
    least = 9.0 * max(hull[y, x], hair[y, x] * sketch[y, x, 3]) - 5.0
    most = 9.0 * sketch[y, x, 3] - 4.0 + 12.0 * hair[y, x] * (1.0 - join.wrung[y, x])
    paint[y, x, 3] = min(max(paint[y, x, 3], least), most)
    throat, back = join.throat[y, x], join.back[y, x]
    if max(throat, back) > 0.0:
        for c in range(3):
            paint[y, x, c] = _held_colour(paint[y, x, c], sketch[y, x, c], throat, back)
