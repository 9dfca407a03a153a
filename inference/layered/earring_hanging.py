"""Where earrings hang on a turned head. They keep their shape, and gravity keeps them upright."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.images import sample_at
from inference.layered.compositing.painting import Painting
from inference.layered.geometry.guide import Guide
from inference.layered.geometry.layout import SIDE_VIEW
from inference.layered.geometry.sheet import Sheet
from inference.segmentation.earring_layers import Lifted


class Hung(NamedTuple):
    lifted: Lifted
    hook: Floats
    """Its new place, in crop space."""
    flip: int
    """-1 for the twin of a side view's near earring."""
    share: float
    behind: float
    """1 where the face and neck may hide it."""


def hung(
    earrings: Sequence[Lifted], guide: Guide, sheet: Sheet, painting: Painting
) -> Iterator[Hung]:
    """`sheet` is the guide's, with the painting's correction."""
    before, after = sheet.surface.face.pose, guide.edit.pose
    has_twin = guide.mirror and (sheet.surface.ears.twinned or abs(before.yaw) >= SIDE_VIEW)
    twinned = smoothstep(before.turn_frontwards(after), 8, 16) if has_twin else 0.0

    def corrected(place: Floats) -> Floats:
        return place + sample_at(painting.correction, place[None])[0, :2]

    def on(side: int, lifted: Lifted, hook: Floats, share: float) -> Iterator[Hung]:
        if guide.ear and guide.ear.side == side:
            hook = hook + sheet.surface.ears.replaced(after) * (corrected(guide.ear.lobe) - hook)
        away = side * after.yaw
        # Further round, hair that hangs over it would keep it in view.
        gone = max(34, side * before.yaw + 4)
        if share := share * smoothstep(away, gone + 10, gone):
            yield Hung(lifted, hook, side * lifted.side, share, smoothstep(away, -10, 0))

    for lifted in earrings:
        is_far, hook = lifted.side * before.yaw > 0, lifted.hook[None]
        yield from on(
            lifted.side, lifted, sample_at(sheet.points, hook)[0, :2], 1 - twinned * is_far
        )
        if guide.mirror and not is_far:
            twin = corrected(sample_at(guide.mirror.sheet.points, hook)[0, :2])
            yield from on(-lifted.side, lifted, twin, twinned)
