"""Pairs of close-ups for the papers' models: real ones, and profiled ones from single photos.

Face profiling turns a photo with the default model, so that it has partners at other angles.
"""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from inference.core.arrays import Floats, Pixels
from inference.core.face import Face
from inference.core.framing import place_in_crop
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.core.pose import Pose
from inference.editing.closeup import closeup, on_backdrop
from inference.editing.edit import Edit
from inference.editing.heatmaps import heatmaps
from inference.layered.engine import Engine
from inference.layered.head import Head
from training.batching import stacked
from training.data.shards import Record
from training.data.sittings import Sittings, can_be_source
from training.objective import Supply
from training.papers.mesh_targets import flow_map, position_map
from training.relighting import relight

_PROFILED_VIEWS = 4
# A new photo is profiled for one pair in so many; the rest reuse what is at hand.
_REUSE = 20
_CACHE_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class View:
    """A close-up as 8-bit colour and matte, and the face in its crop space."""

    layer: Pixels
    face: Face


class PairBatch(NamedTuple):
    source: Tensor
    """(N, 3, S, S), from -1 to 1, as is `target`."""
    target: Tensor
    heatmaps: Tensor
    """(N, 10, S, S): source, then target."""
    landmarks: Tensor
    """(N, 5, 2): the target's, in pixels."""
    positions: Tensor
    """(N, 4, S/4, S/4): the target's UV position map, and its mask."""
    flow: Tensor
    """(N, 3, S/4, S/4): see `flow_map`."""


class Pairs(Supply):
    def __init__(
        self,
        records: Sequence[Record],
        size: int,
        real_share: float,
        teacher: str,
        frontal: bool,
    ) -> None:
        """With `frontal`, one of each pair faces the front, as in CAPG-GAN."""
        self._size, self._real_share = size, real_share
        self._teacher, self._frontal = teacher, frontal
        self._sittings = Sittings(records)
        self._paired = [record for record in records if self._partners(record)]
        self._single = [record for record in records if abs(record.face.pose.yaw) < 30]
        self._single = self._single or [record for record in records if can_be_source(record)]
        self._views: OrderedDict[tuple[Record, bool], list[View]] = OrderedDict()

    def batches(self, random: np.random.Generator, size: int) -> Iterator[PairBatch]:
        engine = Engine(self._teacher, "cpu") if self._real_share < 1 or not self._paired else None
        drawn = 0
        recent: list[Record] = []
        while True:
            pairs = []
            for _ in range(size):
                if engine is None or (self._paired and random.random() < self._real_share):
                    pairs.append(self.real_pair(random))
                    continue
                if drawn % _REUSE == 0 or (len(recent) < 100 and drawn % 4 == 0):
                    recent.append(self._single[random.integers(len(self._single))])
                    del recent[: -self._capacity() // 2]
                drawn += 1
                pairs.append(
                    self._profiled_pair(engine, recent[random.integers(len(recent))], random)
                )
            yield collate(pairs, random)

    def has_real_pairs(self) -> bool:
        return bool(self._paired)

    def real_pair(self, random: np.random.Generator) -> tuple[View, View]:
        target = self._paired[random.integers(len(self._paired))]
        partners = self._partners(target)
        source = partners[random.integers(len(partners))]
        for record in (source, target):
            if (record, False) not in self._views:
                portrait = record.portrait()
                layer = convert_to_uint8(portrait.layer(len(portrait.image)))
                self._keep((record, False), [self._view(layer, portrait.face)])
        return self._views[source, False][0], self._views[target, False][0]

    def _partners(self, record: Record) -> list[Record]:
        others = self._sittings.others(record)
        return [
            other
            for other in others
            if not self._frontal or _is_frontal(other) != _is_frontal(record)
        ]

    def _profiled_pair(
        self, engine: Engine, record: Record, random: np.random.Generator
    ) -> tuple[View, View]:
        if (record, True) not in self._views:
            self._keep((record, True), self._profile(engine, record, random))
        views = self._views[record, True]
        # The first view is the real photo.
        if self._frontal or random.random() < 0.7:
            order = random.permutation([0, int(random.integers(1, len(views)))])
        else:
            order = random.choice(len(views), 2)
        return views[order[0]], views[order[1]]

    def _profile(self, engine: Engine, record: Record, random: np.random.Generator) -> list[View]:
        head = Head.of_portrait(record.portrait())
        layer, face = head.photo.pixels, record.face
        plate, views = head.plate(), [self._view(layer, face)]
        # One yaw from each stretch of the range, and fewer where the default model is weakest.
        for spot in (np.arange(_PROFILED_VIEWS) + random.random(_PROFILED_VIEWS)) / _PROFILED_VIEWS:
            yaw = np.interp(spot, [0, 0.1, 0.9, 1], [-90, -58, 58, 90])
            pose = Pose(float(yaw), face.pose.pitch + random.normal(0, 6), face.pose.roll)
            views.append(
                self._view(
                    engine.render(head, plate, Edit(pose)).patch.over(layer),
                    replace(face, pose=pose),
                )
            )
        return views

    def _view(self, layer: Pixels, face: Face) -> View:
        crop = closeup(face, face.pose)
        return View(crop.in_pixels(len(layer)).cut(layer, self._size), place_in_crop(crop, face))

    def _capacity(self) -> int:
        return _CACHE_BYTES // (4 * self._size**2 * (1 + _PROFILED_VIEWS))

    def _keep(self, key: tuple[Record, bool], views: list[View]) -> None:
        self._views[key] = views
        if len(self._views) > self._capacity():
            self._views.popitem(last=False)


def collate(
    pairs: Sequence[tuple[View, View]], random: np.random.Generator | None = None
) -> PairBatch:
    """With `random`, each pair is relit and perhaps mirrored."""
    images: list[list[Floats]] = []
    maps, landmarks, positions, flows = [], [], [], []
    for pair in pairs:
        layers, faces = (
            [convert_to_float32(view.layer) for view in pair],
            [view.face for view in pair],
        )
        if random is not None:
            if random.random() < 0.5:
                layers, faces = (
                    [cv2.flip(layer, 1) for layer in layers],
                    [face.mirrored() for face in faces],
                )
            colours = [stacked([layer[..., :3]]) for layer in layers]
            relit = relight(colours, torch.full((1, 1, 1, 1), 0.6))
            for layer, colour in zip(layers, relit, strict=True):
                layer[..., :3] = colour[0].permute(1, 2, 0).numpy()
        size = len(layers[0])
        images.append([2 * on_backdrop(layer) - 1 for layer in layers])
        maps.append(
            heatmaps(np.vstack([face.landmarks for face in faces]), size).transpose(1, 2, 0)
        )
        landmarks.append(faces[1].landmarks * size - 0.5)
        positions.append(position_map(faces[1].mesh, size // 4))
        flows.append(flow_map(faces[0].mesh, faces[1].mesh, size // 4))
    source, target = (stacked(side) for side in zip(*images, strict=True))
    return PairBatch(
        source,
        target,
        stacked(maps),
        torch.tensor(np.array(landmarks)).float(),
        stacked(positions),
        stacked(flows),
    )


def _is_frontal(record: Record) -> bool:
    return abs(record.face.pose.yaw) < 12
