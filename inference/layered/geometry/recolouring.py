"""Giving one image the broad colours of another."""

from inference.core.arrays import Floats
from inference.core.images import BROAD, blur, resize_square
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.placing import empty_maps
from inference.core.kernels.texels import load, store


def colour_gains(image: Floats, like: Floats, weight: Floats) -> Floats:
    """(BROAD, BROAD, 4): what gives a square `image` the colours of `like`, where `weight` is set.

    Far from any weight they are 1.
    """
    image, like, weight = (resize_square(one, BROAD) for one in (image, like, weight))
    own, wanted, gains = empty_maps(weight, 3, 4)
    _weigh(own, wanted, image, like, weight)
    _divide(gains, blur(wanted, 1.8), blur(own, 1.8))
    return gains


@per_pixel
def _weigh(
    y: int, x: int, own: Floats, wanted: Floats, image: Floats, like: Floats, weight: Floats
) -> None:
    store(own, y, x, load(image, y, x) * weight[y, x])
    store(wanted, y, x, load(like, y, x) * weight[y, x])


@per_pixel
def _divide(y: int, x: int, gains: Floats, wanted: Floats, own: Floats) -> None:
    for c in range(4):
        gains[y, x, c] = (wanted[y, x, c] + 0.002) / (own[y, x, c] + 0.002)
