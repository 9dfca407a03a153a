"""Sliding an iris between its lids, in a finished frame and at its full resolution."""

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.easing import smoothstep

# In eye widths: the iris's radius, and how near to a corner its centre can come.
_IRIS, _CORNER = 0.21, 0.24


def slide_iris(image: Pixels, upper: Floats, lower: Floats, iris: Floats, slide: Floats) -> None:
    """In place. In the image's pixels: each lid (9, 2), from the inner corner to the outer;
    the iris's centre; and its displacement."""
    lids = np.vstack([upper, lower])
    left, top = np.maximum(np.floor(lids.min(0)).astype(int) - 3, 0)
    right, bottom = np.ceil(lids.max(0)).astype(int) + 4
    region = image[top : max(bottom, top), left : max(right, left)]
    axis = complex(*(upper[-1] - upper[0]))
    if not region.size or abs(axis) < 4:
        return
    origin = complex(*(upper[0] - [left, top]))

    def on_eye(points: Floats) -> Floats:
        """The real part runs from 0 to 1 between the corners, and the imaginary part across."""
        return ((points - [left, top]) @ [1, 1j] - origin) / axis

    def opening(along: Floats) -> Floats:
        edges = [np.sort_complex(on_eye(lid)) for lid in (upper, lower)]
        return np.sort([np.interp(along, edge.real, edge.imag) for edge in edges], axis=0)

    rows, columns = np.indices(region.shape[:2])
    here = np.asarray((columns + 1j * rows - origin) / axis)
    was, now = on_eye(np.array([iris, iris + slide]))
    start = float(np.clip(was.real, _CORNER, 1 - _CORNER))
    end = float(np.clip(start + (now - was).real, _CORNER, 1 - _CORNER))
    # The iris moves whole; the white on either side of it stretches.
    after, before = ([0, centre - _IRIS, centre + _IRIS, 1] for centre in (end, start))
    along = np.interp(here.real, after, before)
    (low, high), (least, most) = opening(here.real), opening(along)
    inset = np.minimum(0.03, (most - least) / 2)
    across = np.clip(here.imag - (now - was).imag, least + inset, most - inset)
    inside = smoothstep(np.minimum(here.imag - low, high - here.imag), -0.005, 0.03)
    # The less it slides, the less of the lids' edge is lost.
    amount = min(abs(now - was) / 0.04, 1)
    across = here.imag + amount * (across - here.imag)
    source = (along + 1j * across) * axis + origin
    x, y = source.real.astype(np.float32), source.imag.astype(np.float32)
    slid = cv2.remap(region, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    weight = (inside * (here.real > 0) * (here.real < 1))[..., None]
    region[:] = region + weight * (slid.astype(np.float32) - region) + 0.5
