"""The ears: whether hair covers them, and the folds that a photo from the front does not show."""

import functools

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator

import assets
from inference.core.easing import smoothstep
from inference.core.pose import Pose
from inference.reconstruction.anny_data import Part
from inference.reconstruction.head_model import Topology, load_head_model
from inference.reconstruction.meshes import Vertices, solve_screened
from inference.reconstruction.observation import HEAD_COVERINGS, SIZE, Observation, sample_map
from inference.rendering.rasterizer import rasterize
from inference.segmentation.classes import PixelClass

# The fractions of an ear's width that is not hair, between which it goes from covered to bare.
_EXPOSURE_RANGE = 0.35, 0.6
# The other ear's evidence counts as this many crop pixels at each height.
_MIRROR_AREA = 10
_BELOW_EAR = np.linspace([0.4, 0.22, -0.1], [0.55, 0.15, -0.1], 5)
_MIN_BARE_FRACTION, _MIN_PARSED_FRACTION = 0.7, 0.45
_HEIGHTS = np.linspace(-0.4, 0.3, 15)
MEAN_EAR_PATH = assets.FOLDER / "mean_ear.npy"
MEAN_EAR_POSE = Pose(-45)
MEAN_EAR_POINTS = np.array(
    [
        [0.433, -0.249, 61.2, 28.2],
        [0.507, -0.217, 75.0, 36.5],
        [0.523, -0.157, 77.5, 49.5],
        [0.480, -0.040, 68.3, 79.2],
        [0.427, 0.033, 55.8, 92.5],
        [0.370, 0.067, 38.7, 100.0],
        [0.320, 0.037, 30.3, 94.5],
        [0.363, -0.019, 34.5, 74.8],
        [0.363, -0.070, 38.7, 63.7],
        [0.359, -0.123, 42.8, 54.5],
        [0.377, -0.197, 48.7, 42.0],
        [0.437, -0.228, 62.0, 34.8],
        [0.420, -0.130, 52.0, 53.2],
        [0.477, -0.103, 60.8, 62.0],
        [0.363, -0.227, 47.0, 35.3],
        [0.300, -0.083, 27.8, 61.2],
    ]
)
"""x and y on the mean head at `MEAN_EAR_POSE`, then the same point in the mean ear's pixels."""
# From the mean ear's green channel to each colour, with the contrast that filtering loses.
# Light that passes through an ear is red.
_CHANNEL_EXPONENTS, _RIM_BRIGHTNESS = np.array([1.05, 1.45, 1.5], np.float32), 0.78


def measure_ear_exposure(
    vertices: Vertices, topology: Topology, observation: Observation
) -> NDArray[np.float32]:
    """(V,): 1 if the ear on a vertex's side is bare at its height, and 0 if it is covered."""
    fragments = rasterize(observation.project(vertices), topology.triangles, (SIZE, SIZE))
    maps = fragments.interpolate(np.column_stack([vertices[:, :2], topology.parts == Part.EAR]))
    is_ear = maps[..., 2] > 0.5
    x, y = maps[is_ear, :2].T
    bare = 1 - observation.get_probability(*HEAD_COVERINGS, PixelClass.CLOTHING)[is_ear]
    kernel = np.exp(-(((y[:, None] - _HEIGHTS) / 0.05) ** 2)) + 0.02
    sides = np.stack([x < 0, x >= 0])
    areas, bare_areas = sides @ kernel, sides * bare @ kernel
    both = (bare_areas.sum(0) + 1e-3) / (areas.sum(0) + 1e-3)
    left, right = (
        np.interp(vertices[:, 1], _HEIGHTS, fractions)
        for fractions in (bare_areas + _MIRROR_AREA * both) / (areas + _MIRROR_AREA)
    )
    exposure = smoothstep(np.where(vertices[:, 0] < 0, left, right), *_EXPOSURE_RANGE)
    # In long hair, a glimpse of an ear is left to the hair's own texture.
    covering = observation.get_probability(*HEAD_COVERINGS)
    is_parsed = observation.get_probability(PixelClass.EAR)[is_ear]
    for side, is_on_side in zip((-1, 1), sides, strict=True):
        is_long = sample_map(covering, observation.project(_BELOW_EAR * [side, 1, 1])).mean() > 0.4
        is_bare = bare[is_on_side].sum() >= _MIN_BARE_FRACTION * is_on_side.sum() + 1
        # Long hair that the parser takes for skin is no ear.
        is_bare &= (
            not is_long or is_parsed[is_on_side].sum() > _MIN_PARSED_FRACTION * is_on_side.sum()
        )
        if is_long or is_bare:
            exposure[side * vertices[:, 0] > 0] = is_bare
    return exposure


@functools.cache
def map_mean_ear() -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """The mean ear's shading (H, W, 3); and for each vertex, its pixel in that and its weight."""
    model, (shading, alpha) = load_head_model(), np.load(MEAN_EAR_PATH).transpose(2, 0, 1)
    topology = model.topology
    points = topology.subdivision @ model.mean
    points[:, 0] = np.abs(points[:, 0])
    spline = RBFInterpolator(MEAN_EAR_POINTS[:, :2], MEAN_EAR_POINTS[:, 2:], smoothing=1e-4)
    pixels = spline(points @ MEAN_EAR_POSE.rotation[:2].T)
    weights = topology.subdivision @ (topology.control_parts == Part.EAR)
    shading = np.maximum(shading, _RIM_BRIGHTNESS * (1 - alpha**8)).clip(0.05).astype(np.float32)
    return shading[..., None] ** _CHANNEL_EXPONENTS, np.column_stack([pixels, weights])


def flatten_ears(vertices: Vertices, topology: Topology, weights: NDArray[np.floating]) -> Vertices:
    """Replace each ear, by its `weights`, with a membrane, which never shows through the hair."""
    is_ear = topology.control_parts == Part.EAR
    control = vertices[: len(is_ear)]
    membrane = topology.subdivision @ solve_screened(topology.laplacian, 1e4 * ~is_ear, control)
    return vertices + ((topology.subdivision @ is_ear) * weights)[:, None] * (membrane - vertices)
