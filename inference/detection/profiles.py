"""Placing a face on a true profile, where the mesh fails, by fitting a face to the outline."""

import functools
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import map_coordinates

from inference.core.arrays import Floats, Pixels
from inference.core.crop import get_pixel_centres
from inference.core.face import Face, mean_face
from inference.core.framing import make_face_crop
from inference.core.images import resize_square, signed_distance
from inference.core.least_squares import least_squares
from inference.core.pixels import convert_to_float32
from inference.core.pose import Pose
from inference.detection.silhouette import person_chance, refine_matte

# Mesh points down the middle of the face, from between the eyes to the chin.
_MIDLINE = [168, 6, 197, 195, 5, 4, 1, 19, 2, 164, 0, 17, 18, 200, 199, 175]
_NOSE_TIP = 4
_SIZE, _SIDE = 384, 2.8


@functools.cache
def _variations() -> Floats:
    """(10, 468, 3): how profiles differ. Each of five parts comes forward, and goes down.

    They are the nose, the lips, the chin, the mouth's corners and the eyes.
    """
    face = np.column_stack([np.abs(mean_face()[:, 0]), mean_face()[:, 1]])
    reach = np.array([[0.1, 0.13], [0.2, 0.09], [0.25, 0.1], [0.09, 0.08], [0.13, 0.12]])
    offsets = (face - face[[_NOSE_TIP, 13, 175, 61, 159], None]) / reach[:, None]
    shares = np.exp(-(offsets**2).sum(-1))[..., None]
    shares[3:] *= 1.3
    return np.vstack([shares * [0, 0, 1], shares * [0, 0.5, 0]])


def fit_profile(
    image: Pixels,
    near: Face,
    yaws: Sequence[float],
    tolerance: float = 0.025,
    read: Floats | None = None,
) -> Face | None:
    """About the shape, size and place of `near`, and at the best of `yaws`.

    `read` (5, 2) are landmarks of which the near eye and mouth corner are about right: by the
    outline alone, a brow can pass for a nose. None if it misses by over `tolerance` face heights.
    """
    unit = near.scale
    start = Face(near.shape, Pose(), near.pivot, unit)
    crop = make_face_crop(start, _SIDE)
    rough = resize_square(person_chance(image, start, crop), _SIZE)
    person = refine_matte(convert_to_float32(crop.cut(image, _SIZE)), rough, _SIZE / _SIDE) > 0.5
    distance = signed_distance(person) * _SIDE / _SIZE
    points = crop.to_photo(get_pixel_centres(_SIZE)[person]) / unit
    points = points[np.abs(points[:, 1] - near.pivot[1] / unit) < 0.25]
    if not len(points):
        return None

    def placed(values: Floats, yaw: float) -> Face:
        x, y, roll, zoom = values[:4]
        shape = near.shape + np.einsum("kpd,k->pd", _variations(), values[4:])
        return Face(shape, Pose(yaw, 0, 100 * roll), np.array([x, y]) * unit, unit * zoom)

    def misses(values: Floats, yaw: float) -> Floats:
        face, seen = placed(values, yaw), [0, 3] if yaw > 0 else [1, 4]
        x, y = (crop.from_photo(face.mesh[_MIDLINE, :2]) * _SIZE - 0.5).T
        off_outline = map_coordinates(distance, [y, x], order=1, mode="nearest")
        off_read = [] if read is None else (face.landmarks - read)[seen] * [0.8, 1.2] / unit
        priors = [0.25 * values[2], 0.3 * (values[3] - 1), 0.2 * values[4:]]
        return np.hstack([off_outline, *off_read, *priors])

    fits = []
    for yaw in yaws:
        tip = points[np.argmax(points[:, 0] * np.sign(yaw))]
        x, y = tip - (Pose(yaw).rotation @ near.shape[_NOSE_TIP])[:2]
        for dy in (-0.05, 0, 0.05):
            start_at = [x, y + dy, 0, 1, *np.zeros(len(_variations()))]
            fit = least_squares(misses, start_at, x_scale=0.05, ftol=1e-3, args=(yaw,))
            fits.append((float(np.sqrt(np.mean(fit.fun**2))), placed(fit.x, yaw)))
    miss, face = min(fits, key=lambda fit: fit[0])
    return face if miss < tolerance else None
