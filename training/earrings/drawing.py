"""Random studs, hoops and drops, drawn onto a patch around a real ear."""

import cv2
import numpy as np
from numpy.random import Generator

from inference.core.arrays import Floats, Pixels
from inference.core.images import blur, resize_square
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.detection.earrings import BELOW, SIDE, SIZE

_FINE = 3 * SIZE
_FACE = _FINE / SIDE
"""A face's height, in the pixels that are drawn. The lengths below are shares of it."""
_GOLD, _SILVER, _PEARL = (0.85, 0.66, 0.38), (0.72, 0.71, 0.7), (0.92, 0.85, 0.78)


def with_earring(cut: Pixels, in_front: Floats, random: Generator) -> tuple[Pixels, Floats]:
    """The patch, and the earring's opacity. It passes behind what is `in_front`."""
    shape = np.zeros((_FINE, _FINE), np.uint8)
    top = _FINE / 2 + _FACE * random.normal([0, -BELOW], [0.025, 0.035])
    (_stud, _hoop, _hoop, _drop, _drop)[random.integers(5)](shape, top, random)
    solid = convert_to_float32(resize_square(shape, SIZE))
    drawn = np.dstack([_material(solid, cut, random) * solid[..., None], solid])
    drawn = blur(drawn, random.uniform(0.2, 0.9)) * (1 - in_front[..., None])
    colour, opacity = drawn[..., :3], drawn[..., 3]
    shadow = random.uniform(0, 0.4) * np.roll(blur(opacity, 1.5), random.integers(-2, 3, 2), (0, 1))
    return convert_to_uint8(
        convert_to_float32(cut) * ((1 - shadow) * (1 - opacity))[..., None] + colour
    ), opacity


def _oval(shape: Pixels, centre: Floats, radii: Floats, tilt: float = 0, line: int = -1) -> None:
    cv2.ellipse(shape, (tuple(centre), tuple(2 * radii), tilt), 255, line)


def _stud(shape: Pixels, top: Floats, random: Generator) -> None:
    _oval(shape, top, _FACE * random.uniform(0.012, 0.04) * np.array([random.uniform(0.55, 1), 1]))


def _hoop(shape: Pixels, top: Floats, random: Generator) -> None:
    radii = (
        _FACE * (0.03 + 0.15 * random.random() ** 1.5) * np.array([random.uniform(0.08, 0.9), 1])
    )
    tilt, line = random.normal(0, 8), int(_FACE * (0.007 + 0.02 * random.random() ** 2))
    centre = top + radii[1] * np.array([-np.sin(np.radians(tilt)), 1])
    _oval(shape, centre, radii, tilt, line)
    if random.random() < 0.6:
        # Its far half is behind the lobe, or lost in shade.
        cut = centre + radii * [-1, -random.uniform(0, 1)]
        cv2.ellipse(shape, (tuple(cut), tuple(radii * random.uniform(1, 2.4) + line), tilt), 0, -1)


def _drop(shape: Pixels, top: Floats, random: Generator) -> None:
    place = top.copy()
    if random.random() < 0.5:
        _oval(shape, top, np.full(2, _FACE * random.uniform(0.008, 0.022)))
    count = random.choice([1, 1, 1, 2, 3, 4])
    for _ in range(count):
        wire = place + [0, _FACE * random.uniform(0, 0.08 / count)]
        cv2.polylines(
            shape, [np.array([place, wire], np.int32)], False, 255, int(random.integers(1, 5))
        )
        tall = _FACE * (0.02 + 0.12 * random.random() ** 1.5 / count)
        radii = np.array([min(tall * random.uniform(0.15, 1), 0.07 * _FACE), tall])
        angles = np.linspace(0, 2 * np.pi, random.choice([4, 24, 24]), endpoint=False)
        outline = np.column_stack([np.sin(angles), -np.cos(angles)])
        outline[:, 0] *= 1 + random.uniform(0, 0.7) * outline[:, 1]
        points = [(wire + radii * (outline + [0, 1])).astype(np.int32)]
        cv2.polylines(shape, points, True, 255, int(random.integers(2, 7)))
        if random.random() < 0.85:
            cv2.fillPoly(shape, points, 255)
        place = wire + [0, 2 * tall]


def _material(solid: Floats, cut: Pixels, random: Generator) -> Floats:
    def noise(cells: int | np.integer) -> Floats:
        values = random.standard_normal((cells, cells), np.float32)
        return cv2.resize(values, solid.shape, interpolation=cv2.INTER_CUBIC)

    stone = random.random(3) ** 2 * random.uniform(0.15, 1)
    colour = np.array([_GOLD, _GOLD, _SILVER, _PEARL, stone, stone][random.integers(6)], np.float32)
    if random.random() < 0.25:
        inner = cv2.erode(solid, np.ones((3, 3)))[..., None]
        colour = colour + inner * (random.random(3, np.float32) ** 2 - colour)
    slopes = np.gradient(blur(solid, random.uniform(0.5, 1.7)))
    shade: Floats = np.sum([random.normal(0, 0.45) * one / (one.max() + 1e-6) for one in slopes], 0)
    shade += random.uniform(0, 0.5) * noise(12) + random.random() ** 2 * noise(
        random.integers(30, 90)
    )
    glints = np.clip(noise(random.integers(20, 70)) + shade - random.uniform(0.8, 2.5), 0, 1)
    light = (float(np.quantile(cut[::4, ::4], 0.9)) / 255 + 0.1) * random.uniform(0.45, 1.15)
    return (light * (colour * np.exp(shade)[..., None] + glints[..., None])).clip(0, 1)
