"""What a sheet shows over the turned crop."""

from typing import NamedTuple

from inference.core.arrays import Floats
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.sampling import centre, crop_spot, grey, linear, parts
from inference.core.kernels.texels import texel
from inference.layered.geometry.layout import GRID
from inference.layered.geometry.raster import chart_spot, on_chart
from inference.layered.geometry.sheet import Sheet


class RenderResult(NamedTuple):
    """Each is (S, S, ...), and 0 beside the sheet. The rest are `Surface`'s and `OwnEars`'."""

    covered: Floats
    """1 where the sheet lies."""
    unseen: Floats
    """0 where the photo shows what belongs here, 1 where it does not."""
    clear: Floats
    distance: Floats
    neck: Floats
    hair: Floats
    from_face: Floats
    ear: Floats
    flesh: Floats
    backing: Floats
    trailing: Floats
    source: Floats
    """(x, y) in crop space: where in the portrait each pixel comes from. Beside it, its own."""


def shown_of(sheet: Sheet, side: int, size: int) -> RenderResult:
    """`side` is the one that opens."""
    keys, surface = sheet.cover_crop(size), sheet.surface
    shown = RenderResult._make(
        [*empty_maps(keys, len(RenderResult._fields) - 1), *empty_maps(keys, 1, 2)]
    )
    _show(shown, keys, sheet.unseen, surface.clear, *surface.shown[side])
    return shown


@per_pixel
def _show(
    y: int,
    x: int,
    shown: RenderResult,
    keys: Floats,
    unseen: Floats,
    clear: Floats,
    common: Floats,
    sided: Floats,
) -> None:
    u, v = centre(x, len(keys)), centre(y, len(keys))
    first = second = texel(0.0, 0.0, 0.0, 0.0)
    covered = hidden = through = 0.0
    if keys[y, x]:
        across, down = on_chart(keys[y, x])
        at, u, v = chart_spot(keys[y, x]), centre(across, GRID), centre(down, GRID)
        first, second = linear(common, at), linear(sided, at)
        covered, hidden, through = 1.0, grey(unseen, at), grey(clear, crop_spot(clear, u, v))
    shown.source[y, x, 0], shown.source[y, x, 1] = u, v
    shown.covered[y, x], shown.unseen[y, x], shown.clear[y, x] = covered, hidden, through
    shown.distance[y, x], shown.neck[y, x], shown.hair[y, x], shown.from_face[y, x] = parts(first)
    shown.ear[y, x], shown.flesh[y, x], shown.backing[y, x], shown.trailing[y, x] = parts(second)
