"""What a painter hands to the compositor."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inference.core.arrays import Floats
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import empty_maps, zeros
from inference.core.kernels.sampling import Matrix, crop_spot, grey, linear, parts, with_alpha
from inference.core.kernels.texels import channel, load, store, texel
from inference.core.pixels import LUMA
from inference.layered.geometry.guide import Guide
from inference.layered.geometry.moving import Points
from inference.layered.geometry.sheet import Sheet


@dataclass(frozen=True, eq=False)
class Painting:
    """The network's part of a frame, over the turned crop."""

    paint: Floats
    """(S, S, 4): colour, and the logit of alpha."""
    correction: Floats
    """(H, W, 4): a step in crop space (2), the logarithm of a gain in brightness, and a spare."""
    insists: Floats | None = None
    """(S, S): where the paint replaces the photo even though the guide can see it."""

    @staticmethod
    def of_layer(layer: Floats, insists: Floats | None = None) -> "Painting":
        """From colour and matte (S, S, 4), with no correction."""
        (paint,) = empty_maps(layer, 1, 4)
        _from_layer(paint, layer)
        return Painting(paint, zeros(2, 2, 4), insists)

    def in_grey(self) -> "Painting":
        (paint,) = empty_maps(self.paint, 1, 4)
        _in_grey(paint, self.paint, LUMA.astype(np.float64))
        return replace(self, paint=paint)

    def applied_to(self, guide: Guide) -> tuple[Sheet, Floats]:
        """The guide's sheet and its `lights`, corrected."""
        sheet = guide.sheet
        (x, y, unseen), (lights,) = empty_maps(sheet.unseen, 3), empty_maps(sheet.unseen, 1, 4)
        moved = Points(x, y, sheet.moved.z)
        insists = zeros(2, 2) if self.insists is None else self.insists
        before = sheet.moved, sheet.unseen, guide.lights
        _correct(x, y, unseen, lights, *before, sheet.surface.free, self.correction, insists)
        return replace(sheet, moved=moved, unseen=unseen), lights


@inlined
def as_paint(layer: Any) -> Any:
    """A texel of colour and matte."""
    return with_alpha(layer, 6.0 * channel(layer, 3) - 3.0)


@per_pixel
def _from_layer(y: int, x: int, paint: Floats, layer: Floats) -> None:
    store(paint, y, x, as_paint(load(layer, y, x)))


@per_pixel
def _in_grey(y: int, x: int, result: Floats, paint: Floats, luma: Matrix) -> None:
    red, green, blue, logit = parts(load(paint, y, x))
    brightness = red * luma[0] + green * luma[1] + blue * luma[2]
    store(result, y, x, texel(brightness, brightness, brightness, logit))


@per_pixel
def _correct(
    i: int,
    j: int,
    xs: Floats,
    ys: Floats,
    unseen: Floats,
    lights: Floats,
    moved: Points,
    was_unseen: Floats,
    was_lit: Floats,
    free: Floats,
    correction: Floats,
    insists: Floats,
) -> None:
    x, y, hidden, light = moved.x[i, j], moved.y[i, j], was_unseen[i, j], load(was_lit, i, j)
    if free[i, j] > 0.0:
        dx, dy, brighter, _ = parts(linear(correction, crop_spot(correction, x, y)) * free[i, j])
        hidden = max(hidden, grey(insists, crop_spot(insists, x, y)) * free[i, j])
        x, y, light = x + dx, y + dy, light * texel(1.0, 1.0, 1.0, math.exp(brighter))
    xs[i, j], ys[i, j], unseen[i, j] = x, y, hidden
    store(lights, i, j, light)
