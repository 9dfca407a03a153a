"""A mean ear, for turns that show an ear which the photo does not."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

import assets
from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK, Face
from inference.core.images import blur, sample_at
from inference.core.kernels.compiling import per_pixel
from inference.core.kernels.sampling import Matrix, colour, mix
from inference.core.kernels.texels import load, store
from inference.core.pose import Pose
from inference.layered.geometry.layout import CHEEK
from inference.layered.geometry.surface import Surface

EAR_SHAPE = (128, 96)
# In face heights, from the mesh's cheek point: outwards, down and forwards.
_CORNER = np.array([-0.05, -0.26, 0.1])
_ACROSS, _DOWN = np.array([0.135, 0, -0.42]), np.array([0, 0.56, 0])
_LOBE = np.array([40, 92, 1])
# Mesh points between the cheeks.
_MIDDLE = [151, 48, 278, 205, 425]


@dataclass(frozen=True, eq=False)
class Ear:
    """The mean ear on a turned head, as maps over the crop. They are on the host."""

    shading: Floats
    """Its brightness, about 1 where it is lit."""
    opacity: Floats
    room: Floats
    """1 on the ear and around it, where the network joins it to the head."""
    face: Face
    side: int
    matrix: Floats
    """(2, 3): from the mean ear's pixels to the crop's."""
    share: float

    @property
    def lobe(self) -> Floats:
        """(x, y) in crop space: where it would be pierced."""
        return (self.matrix @ _LOBE + 0.5) / len(self.opacity)

    def draw_on(self, sketch: Floats, layer: Floats) -> None:
        """Both are colour and matte (S, S, 4): the turned head, and the portrait."""
        cheek, whole = (
            np.median(sample_at(layer, self.face.mesh[points])[:, :3], axis=0) + 1e-4
            for points in (CHEEK[self.side], [*CHEEK[-1], *CHEEK[1], *_MIDDLE])
        )
        # An ear is as bright as its cheek, in a deeper hue than the skin's: deepest in its folds.
        hue = (cheek / cheek.max() + whole / whole.max()) / 2
        skin = hue * (cheek.sum() / hue.sum())
        colours = [skin * hue**0.06 * shade ** (1.6 - 0.6 * hue) for shade in (0.55, 1)]
        _draw(sketch, self.shading, self.opacity, np.column_stack([colours, [1, 1]]))


@per_pixel
def _draw(
    y: int, x: int, sketch: Floats, shading: Floats, opacity: Floats, colours: Matrix
) -> None:
    if opacity[y, x] > 0.0:
        ear = mix(colour(colours[0]), colour(colours[1]), (shading[y, x] - 0.55) / 0.45)
        store(sketch, y, x, mix(load(sketch, y, x), ear, opacity[y, x]))


def missing_ear(surface: Surface, pose: Pose, size: int) -> Ear | None:
    """The ear that a turn to `pose` opens, if it is bare and the photo shows too little of it."""
    face = surface.face
    side, share = surface.ears.opening(pose), surface.ears.replaced(pose)
    if share == 0:
        return None
    matrix = ear_matrix(face, pose, side) * size - [0, 0, 0.5]
    # It comes out from behind the cheek, where fading in would make a ghost of it.
    matrix[:, 0] *= (0.55 + 0.45 * smoothstep(-side * pose.yaw, 3, 20)) * (0.55 + 0.45 * share)
    share = smoothstep(share, 0, 0.4)
    sigma = 0.035 * face.scale * size
    corners = np.array([[0, 0, 1], [0, 1, 1], [1, 0, 1], [1, 1, 1]]) * [*EAR_SHAPE[::-1], 1]
    corners = corners @ matrix.T
    left, top = (corners.min(0) - sigma).clip(0, size - 2).astype(int)
    right, bottom = (corners.max(0) + sigma).clip([left + 2, top + 2], size).astype(int)
    in_box = matrix - [[0, 0, left], [0, 0, top]]
    shading, opacity = cv2.split(cv2.warpAffine(_broad_ear(), in_box, (right - left, bottom - top)))
    maps = np.zeros((3, size, size), np.float32)
    maps[:, top:bottom, left:right] = (
        shading,
        share * opacity,
        share * smoothstep(blur(opacity, sigma), 0.02, 0.2),
    )
    return Ear(maps[0], maps[1], maps[2], face, side, matrix, share)


@functools.cache
def _broad_ear() -> Floats:
    """As much of the mean ear as the crop can hold."""
    return blur(_in_shadow(), 1.2)


@functools.cache
def ear_detail() -> Floats:
    """(128, 96): the rest of it, as brightness over the paint's, less 1."""
    shading, opacity = cv2.split(_in_shadow())
    return (shading / blur(shading, 1.9) - 1) * np.minimum(2.5 * blur(opacity, 1.5), 1)


def _in_shadow() -> Floats:
    """The mean ear, with a shadow behind it in place of London's dark hair."""
    shading, opacity = cv2.split(mean_ear())
    return cv2.merge([np.maximum(shading, 0.55 * (1 - opacity)), opacity])


@functools.cache
def mean_ear() -> Floats:
    """(128, 96, 2): brightness and opacity. Made by `scripts/measure_ears.py`."""
    return np.load(assets.FOLDER / "mean_ear.npy").astype(np.float32)


def ear_matrix(face: Face, pose: Pose, side: int) -> Floats:
    """(2, 3): from the mean ear's pixels to the face's space. `side` is -1 for the image's left."""
    flip = np.array([side, 1, 1])
    corner = face.shape[LEFT_CHEEK if side < 0 else RIGHT_CHEEK] + flip * _CORNER
    steps = np.array([[0, 0, 0], flip * _ACROSS / EAR_SHAPE[1], _DOWN / EAR_SHAPE[0]])
    origin, across, down = face.project(corner + steps, pose)[:, :2]
    return np.column_stack([across - origin, down - origin, origin])
