"""MediaPipe's models of faces, hands and people, run by LiteRT."""

import functools
import json
import os
import queue
import threading
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import get_pixel_centres
from inference.core.native_log import silence_native_log
from inference.detection.fetching import load_models

MESH_POINTS = 468
DETECTORS = min(4, os.cpu_count() or 1)
"""So many threads can be in `detect` at once."""
# The detector and the mesh take this many pixels a side, and have a cell of features every four.
SIZE, _CELL = 192, 4
HAND_SIZE = 224
_LEAST_SCORE, _LEAST_PALM_SCORE, _SAME_OVERLAP = 0.6, 0.35, 0.3
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Detection:
    """In the pixels of the image searched. A face has six `key_points`: see `fit_key_points`."""

    centre: Floats
    side: float
    key_points: Floats
    score: float


class _Network:
    """For one thread at a time. Its arrays have no batch axis."""

    def __init__(self, model: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=model, num_threads=1)
        self._interpreter.allocate_tensors()
        self._inputs = [one["index"] for one in self._interpreter.get_input_details()]
        self._outputs = [one["index"] for one in self._interpreter.get_output_details()]

    def __call__(self, *inputs: Floats) -> list[Floats]:
        for index, array in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(index, np.ascontiguousarray(array, np.float32)[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


class _Models:
    def __init__(self) -> None:
        models = load_models()
        self.windows = json.loads(models["windows.json"])
        self.detectors: queue.SimpleQueue[_Network] = queue.SimpleQueue()
        with silence_native_log():
            self.segmenter, self.mesh, self.refiner, self.palms, self.hand = (
                _Network(models[name]) for name in ("segmenter", "mesh", "refiner", "palms", "hand")
            )
            for _ in range(DETECTORS):
                self.detectors.put(_Network(models["detector"]))


@functools.cache
def _models() -> _Models:
    return _Models()


def detect(cut: Pixels) -> list[Detection]:
    """Faces at least a twentieth as wide as an 8-bit RGB cut of 192 px, the surest first."""
    with _LOCK:
        idle = _models().detectors
    detector = idle.get()
    try:
        shapes, logits = detector(cut * np.float32(2 / 255) - 1)
    finally:
        idle.put(detector)
    return _detections(shapes, logits, _cell_centres((_CELL, 1)), _LEAST_SCORE)


def detect_palms(cut: Pixels) -> list[Detection]:
    """The same for palms. The first key point is the wrist, and the third the middle knuckle."""
    with _LOCK:
        shapes, logits = _models().palms(cut * np.float32(1 / 255))
    return _detections(shapes, logits, _cell_centres((8, 2), (16, 6)), _LEAST_PALM_SCORE)


@functools.cache
def _cell_centres(*grids: tuple[int, int]) -> Floats:
    """(K, 2). Each grid has cells of so many pixels, which give so many answers each."""
    centres = (get_pixel_centres(SIZE // cell).reshape(-1, 2).repeat(n, 0) for cell, n in grids)
    return np.vstack(list(centres)).astype(np.float64) * SIZE - 0.5


def _detections(shapes: Floats, logits: Floats, centres: Floats, least: float) -> list[Detection]:
    scores = (1 + np.tanh(logits[:, 0] / 2)) / 2
    cells = np.flatnonzero(scores >= least)
    cells = cells[np.argsort(-scores[cells])]
    # Each cell gives a box's centre and size, then points; the places are from its own centre.
    places, scores = shapes.reshape(len(shapes), -1, 2)[cells].astype(np.float64), scores[cells]
    places[:, [0, *range(2, places.shape[1])]] += centres[cells, None]
    detections = []
    while len(scores):
        same = _overlaps(places[:, 0], places[:, 1]) > _SAME_OVERLAP
        same[0] = True
        centre, size, *points = np.average(places[same], 0, scores[same])
        detections.append(Detection(centre, size.max(), np.array(points), float(scores[0])))
        places, scores = places[~same], scores[~same]
    return detections


def _overlaps(centres: Floats, sizes: Floats) -> Floats:
    """Of each box with the first: intersection over union."""
    low, high = centres - sizes / 2, centres + sizes / 2
    shared = (np.minimum(high, high[0]) - np.maximum(low, low[0])).clip(0).prod(1)
    return shared / (sizes.prod(1) + sizes[0].prod() - shared + 1e-9)


def read_mesh(cut: Pixels) -> Floats | None:
    """(468, 3) in crop space, for an upright face that fills two thirds of a 192 px cut."""
    points = _read_points(cut)
    return None if points is None else points[:MESH_POINTS]


def read_irises(cut: Pixels) -> Floats | None:
    """(2, 2): their centres, image-left first, for the same kind of cut."""
    points = _read_points(cut)
    return None if points is None else points[MESH_POINTS:, :2]


def _read_points(cut: Pixels) -> Floats | None:
    with _LOCK:
        models = _models()
        mesh, presence, features = models.mesh(cut * np.float32(1 / 255))
        if presence.item() <= 0:
            return None
        mesh = mesh.reshape(-1, 3).astype(np.float64)
        windows = [_window(mesh[:, :2] / _CELL, one) for one in models.windows]
        refined = models.refiner(*(_looked_at(features, *window) for window in windows))
    # The refiner answers in pixels, from its window's corner.
    lips, left, right = (matrix * [1, 1, _CELL] for matrix, _ in windows)
    placed = [
        points @ matrix[:, :2].T + matrix[:, 2]
        for points, matrix in zip(refined, (lips, left, right, left, right), strict=True)
    ]
    for window, points in zip(models.windows, placed[:3], strict=True):
        mesh[window["subset_idxs"], :2] = points
    irises = [[*points[0], 0] for points in placed[3:]]
    return np.vstack([mesh, irises]) * [1, 1, -1] / SIZE


def _window(points: Floats, about: dict[str, Any]) -> tuple[Floats, int]:
    """The level box around the lips or an eye: a map (2, 3) from its own cells, and their count."""
    along = points[about["right_rotation_idx"]] - points[about["left_rotation_idx"]]
    angle, side = np.arctan2(along[1], along[0]), about["output_width"]
    axes = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    level = points[about["subset_idxs"]] @ axes
    low, high = level.min(0), level.max(0)
    size = (high - low) * [about["scale_x"], about["scale_y"]]
    return np.column_stack([axes * size / side, axes @ (low + high - size) / 2]), side


def _looked_at(features: Floats, matrix: Floats, side: int) -> Floats:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    centred = np.column_stack([matrix[:, :2], matrix @ [0.5, 0.5, 1] - 0.5])
    # With more than four channels, OpenCV would round the places.
    fours = np.dsplit(features, features.shape[2] // 4)
    return np.dstack([cv2.warpAffine(four, centred, (side, side), flags=flags) for four in fours])


def read_hand(cut: Pixels) -> tuple[Floats, float]:
    """For an upright hand in a 224 px cut: its joints (21, 2) in crop space, and its chance."""
    with _LOCK:
        joints, chance, *_ = _models().hand(cut * np.float32(1 / 255))
    return joints.reshape(-1, 3)[:, :2].astype(np.float64) / HAND_SIZE, chance.item()


def segment(cut: Pixels) -> Floats:
    """The probability that each pixel of a 256 px cut shows a person."""
    with _LOCK:
        return _models().segmenter(cut * np.float32(1 / 255))[0][..., 0]
