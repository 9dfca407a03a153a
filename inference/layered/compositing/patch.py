"""The pixels that an edit changed, and the ways to lay them down."""

from dataclasses import dataclass

import numpy as np

from inference.core.arrays import Pixels
from inference.core.kernels.compiling import inlined, per_pixel
from inference.core.kernels.placing import device_of, empty, to_host
from inference.core.kernels.sampling import Texel, brightened, linear, mix, spot
from inference.core.kernels.texels import FULL, channel, load, store, texel
from inference.layered.compositing.plate import Plate

CHANGED, EDGE = 1, 2


@dataclass(frozen=True, eq=False)
class Patch:
    plate: Plate
    shaded: Pixels
    state: Pixels
    """0 where a pixel is unchanged; `EDGE` at a fold, and `CHANGED` elsewhere."""
    soft: float = 0.5
    """How many pixels each way the edge is blurred where one part of the head hides another."""

    def paste(self, photo: Pixels) -> None:
        """Into the whole photo, in place. The plate must be at the photo's resolution."""
        rows, columns = self.plate.region
        if photo[rows, columns].shape[:2] != self.state.shape:
            raise ValueError("a preview cannot be pasted into the photo")
        self._write(photo, rows.start, columns.start)

    def over(self, photo: Pixels) -> Pixels:
        """A copy of the whole photo with the patch in it."""
        pixels = photo.copy()
        self.paste(pixels)
        return pixels

    def region(self) -> Pixels:
        """The plate's region alone, with the patch in it."""
        return self._write(self.plate.pixels.copy(), 0, 0)

    def for_screen(self) -> Pixels:
        """8-bit RGBA over the region: opaque where changed, and clear elsewhere."""
        pixels = empty(device_of(self.shaded), *self.shaded.shape, dtype=np.uint8)
        _show(pixels, self.shaded, self.state, self.soft)
        return to_host(pixels)

    def _write(self, pixels: Pixels, top: int, left: int) -> Pixels:
        peak = float(np.iinfo(pixels.dtype).max)
        _write(to_host(self.shaded), to_host(self.state), self.soft, pixels, top, left, peak)
        return pixels


@inlined
def _softened(shaded: Pixels, state: Pixels, soft: float, y: int, x: int) -> Texel:
    if state[y, x] != EDGE:
        return load(shaded, y, x)
    total, taps = texel(0.0, 0.0, 0.0, 0.0), 2 if soft < 1.0 else 4
    left, top, apart = np.float32(x) - soft, np.float32(y) - soft, 2.0 * soft / np.float32(taps - 1)
    for down in range(taps):
        for across in range(taps):
            at = spot(shaded, left + apart * np.float32(across), top + apart * np.float32(down))
            total = total + linear(shaded, at)
    return total * (1.0 / np.float32(taps * taps))


@per_pixel
def _show(y: int, x: int, pixels: Pixels, shaded: Pixels, state: Pixels, soft: float) -> None:
    value = texel(0.0, 0.0, 0.0, 0.0)
    if state[y, x]:
        # What is transparent goes over mid grey.
        value = _softened(shaded, state, soft, y, x)
        value = value + texel(0.5, 0.5, 0.5, 1.0) * (FULL - channel(value, 3))
    store(pixels, y, x, value)


@per_pixel
def _write(
    y: int,
    x: int,
    shaded: Pixels,
    state: Pixels,
    soft: float,
    pixels: Pixels,
    top: int,
    left: int,
    peak: float,
) -> None:
    """Into a photo whose white is `peak`."""
    if state[y, x]:
        value = _softened(shaded, state, soft, y, x)
        if pixels.shape[2] == 4:
            store(pixels, top + y, left + x, brightened(value, FULL / max(channel(value, 3), 1.0)))
        else:
            for c in range(3):
                pixels[top + y, left + x, c] = channel(value, c) * (peak / FULL) + 0.5


@per_pixel
def restore(y: int, x: int, shaded: Pixels, state: Pixels, shares: Pixels, image: Pixels) -> None:
    """Lay the photo back over a patch, by 8-bit shares."""
    if shares[y, x]:
        share = np.float32(shares[y, x]) / 255.0
        store(shaded, y, x, mix(load(shaded, y, x), load(image, y, x), share))
        state[y, x] = min(state[y, x], CHANGED if shares[y, x] < 255 else 0)
