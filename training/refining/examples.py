"""Training examples: the coarse render of a source, beside the real photo that it should match.

A real pair is two photos of one sitting. A single photo is its own target, and its source is the
same photo turned away by geometry.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.crop import Crop, get_pixel_centres
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.framing import place_in_crop
from inference.core.images import blur, resize_square, sample
from inference.core.pixels import convert_to_uint8
from inference.core.pose import Pose
from inference.editing.closeup import on_backdrop
from inference.editing.edit import Edit, target_landmarks
from inference.networks.guided import GuidedConfig
from inference.pipeline.coarse import CoarseRender, CoarseRenderer
from inference.pipeline.head import Head
from inference.reconstruction.attributes import HEAD_POINT
from inference.reconstruction.skinning_weights import measure_neck_depth
from inference.segmentation.head_crop import HeadCrop
from training.data.shards import Record
from training.data.sittings import MAX_MESH_YAW, Sittings, can_be_source
from training.guided.examples import (
    Example,
    align_target,
    measure_flow,
    stretch_crops,
    truncate_crop,
)

# How often each set is drawn from, among those that are present.
_SHARES = {"london": 0.75, "pointing04": 0.15, "multipie": 0.75, "people": 0.6, "portraits": 0.1}
_MIN_TURN = 18
# A reconstruction costs as much as a hundred renders, so each gives this many examples.
_EXAMPLES_PER_HEAD = 8
# The log ratios of brightness between which a render and a photo show different materials.
_MISMATCH_RANGE = 0.45, 0.75


class MeshExamples:
    """Draws examples at random from prepared photos."""

    def __init__(self, records: Sequence[Record], config: GuidedConfig) -> None:
        self._config, self._pending = config, list[Example]()
        self._sittings = Sittings(records)
        self._records = [r for r in records if can_be_source(r)]
        weights = np.array([_weigh_source(record) for record in self._records], float)
        kinds = np.array([record.kind for record in self._records])
        for kind in set(kinds):
            weights[kinds == kind] *= _SHARES[kind] / weights[kinds == kind].sum()
        self._probabilities = weights / weights.sum()

    def __len__(self) -> int:
        return len(self._records)

    def draw(self, random: np.random.Generator) -> Example:
        if not self._pending:
            self._pending += islice(self._draw_views(random), _EXAMPLES_PER_HEAD)
        return self._pending.pop()

    def _draw_views(self, random: np.random.Generator) -> Iterator[Example]:
        """Examples of one source."""
        config = self._config
        record = self._records[random.choice(len(self._records), p=self._probabilities)]
        source, partners = record.portrait(), self._sittings.others(record, _MIN_TURN)
        if partners:
            head_crops = [source, *(partner.portrait() for partner in partners)]
            source, *targets = stretch_crops(head_crops, random.uniform(0.93, 1.07))
        else:
            source, targets = _turn_away(source, random), [source]
        head = Head.from_head_crop(
            truncate_crop(source, random) if random.random() < 0.12 else source
        )
        # Most turns that people make are small, or to the front.
        weights = np.array([1 / (20 + head.face.pose.angle_to(one.face.pose)) for one in targets])
        weights *= [3 if abs(one.face.pose.yaw) < 15 else 1 for one in targets]
        while True:
            target = targets[random.choice(len(targets), p=weights / weights.sum())]
            window = _jitter_window(head.window, random)
            yield make_example(
                head, window, target, config, bool(partners), record.kind != "portraits"
            )


class _View(NamedTuple):
    """In the crop space of the window that it was rendered over."""

    face: Face
    source: Floats
    coarse: CoarseRender
    landmarks: Floats


def _render_view(head: Head, window: Crop, pose: Pose, config: GuidedConfig) -> _View:
    crop, edit = head.convert_to_photo(window), Edit(pose)
    renderer = CoarseRenderer(head.reconstruction, head.get_model(), window, config.size)
    coarse = renderer.render(head.pose(edit), head.get_mesh_pose(pose), config.feature_size)
    landmarks = np.vstack([head.face.landmarks, target_landmarks(head.face, edit)])
    return _View(
        place_in_crop(crop, head.face), renderer.source, coarse, crop.from_photo(landmarks)
    )


def make_example(
    head: Head, window: Crop, target: HeadCrop, config: GuidedConfig, is_pair: bool, studio: bool
) -> Example:
    """`window` is in plane space."""
    size, pose = config.size, target.face.pose
    face, source, coarse, landmarks = _render_view(
        head, window, replace(pose, roll=pose.roll + head.face.pose.roll), config
    )

    real, reached = align_target(face, target, size)

    drift = np.zeros((config.feature_size, config.feature_size, 3), np.float32)
    if is_pair:
        drift = resize_square(_measure_drift(coarse, real), config.feature_size)
    return Example(
        source=source,
        coarse_image=coarse.coarse_image,
        target=np.dstack([_keep_materials(coarse, real), reached]),
        geometry=coarse.geometry,
        drift=drift,
        landmarks=landmarks,
        studio=studio,
        recognisable=is_pair and abs(pose.yaw) <= MAX_MESH_YAW,
    )


def _keep_materials(coarse: CoarseRender, real: Floats) -> Floats:
    """Shading cannot turn synthesized skin into hair, and would only soil it. Where the two differ
    that much, the render is its own target."""
    rendered, seen = (
        np.log(blur(one[..., :3].mean(-1), 1) + 0.05) for one in (coarse.coarse_image, real)
    )
    is_other = np.maximum(smoothstep(np.abs(seen - rendered), *_MISMATCH_RANGE), 1 - real[..., 3])
    weights = np.minimum(2 * blur(is_other, 1.5), 1) * coarse.coarse_image[..., 4]
    colour = real[..., :3] + weights[..., None] * (coarse.coarse_image[..., :3] - real[..., :3])
    return np.dstack([colour, real[..., 3]])


def _weigh_source(record: Record) -> float:
    """A single photo teaches the side of the head by its yaw. Most edited photos are frontal."""
    yaw = abs(record.face.pose.yaw)
    if record.kind == "portraits":
        return 1 + (min(yaw, 35) / 10) ** 2.3
    return 2 if yaw < 15 else 1


def _turn_away(head_crop: HeadCrop, random: np.random.Generator) -> HeadCrop:
    head, pose, size = Head.from_head_crop(head_crop), head_crop.face.pose, len(head_crop.image)
    towards_front = -np.sign(pose.yaw) if abs(pose.yaw) > 8 else random.choice([-1, 1])
    yaw = pose.yaw + towards_front * random.uniform(20, 28 + max(abs(pose.yaw), 14))
    away = Pose(float(yaw), float(pose.pitch + random.normal(0, 9)), pose.roll)
    coarse = head.get_coarse_renderer(size).render(
        head.pose(Edit(away)), head.get_mesh_pose(away), 2
    )
    # A real head never matches the mesh exactly.
    wobble = cv2.resize(
        random.normal(0, 0.006, (7, 7, 2)), (size, size), interpolation=cv2.INTER_CUBIC
    )
    layer = sample(
        coarse.coarse_image[..., :4], get_pixel_centres(size) + wobble.astype(np.float32)
    )
    face = replace(head.face, pose=away, pivot=head.face.project(np.zeros(3), away)[:2])
    on_photo = head.crop.cut(head_crop.on_photo, size, cv2.BORDER_CONSTANT)
    image, matte = convert_to_uint8(on_backdrop(layer)), convert_to_uint8(layer[..., 3])
    return HeadCrop(image, matte, on_photo, place_in_crop(head.crop, face))


def _jitter_window(window: Crop, random: np.random.Generator) -> Crop:
    """By its usual window, the network would know each sitter."""
    x, y = window.centre + window.side * random.uniform(-0.03, 0.03, 2)
    return Crop((x, y), window.side * random.uniform(0.95, 1.15))


def _measure_drift(coarse: CoarseRender, real: Floats) -> Floats:
    """Optical flow from the render to the real photo, weighted to what the source shows."""
    coarse_image, points = coarse.coarse_image, coarse.gbuffer.attributes[..., HEAD_POINT]
    flow = measure_flow(coarse_image, real)
    # The sitters turn their bodies too, so only what turns in full is comparable.
    is_rigid = measure_neck_depth(points.reshape(-1, 3)).reshape(real.shape[:2]) < 0
    return np.dstack(
        [flow, (1 - 0.8 * coarse_image[..., 4]) * coarse.gbuffer.colour[..., 3] * is_rigid]
    )
