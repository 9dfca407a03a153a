"""Training examples: what the guide makes of a source, beside the real photo that it should match.

A real pair is two photos of one sitting. A single photo is its own target, and its source is the
same photo turned away by geometry.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.crop import Crop, get_pixel_centres
from inference.core.face import SPINE, Face
from inference.core.framing import place_in_crop
from inference.core.images import resize_square, sample
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.core.pose import Pose, fit_similarity
from inference.editing.edit import Edit, target_landmarks
from inference.layered.geometry.guide import Guide, make_guide
from inference.layered.geometry.surface import build_surface
from inference.networks.guided import GuidedConfig
from inference.segmentation.head_crop import HeadCrop
from training.data.shards import Record
from training.data.sittings import MAX_MESH_YAW, Sittings, can_be_source

# How often each set is drawn from, among those that are present.
_SHARES = {"london": 0.48, "pointing04": 0.08, "multipie": 0.48, "people": 0.4, "portraits": 0.44}
_MIN_TURN = 18


@dataclass(frozen=True, eq=False)
class Example:
    """Images are (S, S, C) in the source's crop; `geometry` and `drift` are (H, W, C)."""

    source: Floats
    """Colour and matte."""
    coarse_image: Floats
    target: Floats
    """Colour, matte, and 1 where the target photo reaches."""
    geometry: Floats
    drift: Floats
    """From a real pair: how far each pixel of the sketch is from its place (2), and a weight."""
    landmarks: Floats
    """(10, 2) in crop space: the source's, then the target's."""
    studio: bool
    recognisable: bool
    """A real pair with no profile in it: the recogniser is unsure of those."""
    guessed: bool = False
    """No photo shows this view, so `target` is only the sketch."""


class Examples:
    """Draws examples at random from prepared photos."""

    def __init__(
        self, records: Sequence[Record], config: GuidedConfig, guessed_share: float = 0
    ) -> None:
        self._config, self._guessed_share = config, guessed_share
        self._sources = [r for r in records if r.kind == "portraits" and can_be_source(r)]
        self._sittings = Sittings(records)
        self._records = [r for r in records if can_be_source(r) or self._partners(r)]
        weights = np.array([_worth(record) for record in self._records])
        kinds = np.array([record.kind for record in self._records])
        for kind in set(kinds):
            weights[kinds == kind] *= _SHARES[kind] / weights[kinds == kind].sum()
        self._chances = weights / weights.sum()

    def __len__(self) -> int:
        return len(self._records)

    def draw(self, random: np.random.Generator) -> Example:
        if self._sources and random.random() < self._guessed_share:
            source = self._sources[random.integers(len(self._sources))].portrait()
            return _guess(_reframed(source, random), self._config, random)
        record = self._records[random.choice(len(self._records), p=self._chances)]
        target = record.portrait()
        partners = self._partners(record)
        is_pair = bool(partners) and (random.random() < 0.9 or not can_be_source(record))
        if is_pair:
            # Most photos that people edit are near frontal.
            liking = np.array([1 / (12 + abs(other.face.pose.yaw)) ** 1.5 for other in partners])
            source = partners[random.choice(len(partners), p=liking / liking.sum())].portrait()
        else:
            source = _turned_away(target, random, self._config.size)
        if is_pair:
            source, target = stretch_crops([source, target], random.uniform(0.93, 1.07))
        source = _reframed(source, random)
        if random.random() < 0.12:
            source = truncate_crop(source, random)
        return make_example(source, target, self._config, is_pair, record.kind != "portraits")

    def _partners(self, record: Record) -> list[Record]:
        return self._sittings.others(record, _MIN_TURN)


def make_example(
    source: HeadCrop, target: HeadCrop, config: GuidedConfig, is_pair: bool, studio: bool
) -> Example:
    size, face = config.size, source.face
    edit = Edit(target.face.pose)
    guide = make_guide(build_surface(source), edit, size)
    layer = source.layer(size)
    coarse_image = guide.sketch(layer)

    real, reached = align_target(face, target, size)

    drift = np.zeros((config.feature_size, config.feature_size, 3), np.float32)
    if is_pair:
        drift = resize_square(_drift(guide, coarse_image, real), config.feature_size)
    return Example(
        source=layer,
        coarse_image=coarse_image,
        target=np.dstack([real, reached]),
        geometry=guide.geometry(config.feature_size),
        drift=drift,
        landmarks=np.vstack([face.landmarks, target_landmarks(face, edit)]),
        studio=studio,
        recognisable=is_pair and max(abs(face.pose.yaw), abs(edit.pose.yaw)) <= MAX_MESH_YAW,
    )


def align_target(face: Face, target: HeadCrop, size: int) -> tuple[Floats, Floats]:
    """In the crop space of the turned `face`: the target's layer, and where its photo reaches."""
    matrix = onto_target(face, target.face)
    full = len(target.image)
    matrix[:, 2] = (matrix[:, 2] + matrix[:, :2].sum(1) * 0.5 / size) * full - 0.5
    matrix[:, :2] *= full / size
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    real = cv2.warpAffine(
        target.layer(full), matrix, (size, size), None, flags, cv2.BORDER_REPLICATE
    )
    real = real.clip(0, 1)
    reached = convert_to_float32(cv2.warpAffine(target.on_photo, matrix, (size, size), None, flags))
    return real, reached


def _guess(source: HeadCrop, config: GuidedConfig, random: np.random.Generator) -> Example:
    """A turn as users make it."""
    face, size = source.face, config.size
    yaw = np.clip(face.pose.yaw + random.choice([-1, 1]) * random.triangular(15, 35, 90), -90, 90)
    edit = Edit(Pose(float(yaw), face.pose.pitch + random.normal(0, 8), face.pose.roll))
    guide, layer = make_guide(build_surface(source), edit, size), source.layer(size)
    coarse_image = guide.sketch(layer)
    return Example(
        source=layer,
        coarse_image=coarse_image,
        target=np.dstack([coarse_image[..., :4], np.ones((size, size), np.float32)]),
        geometry=guide.geometry(config.feature_size),
        drift=np.zeros((config.feature_size, config.feature_size, 3), np.float32),
        landmarks=np.vstack([face.landmarks, target_landmarks(face, edit)]),
        studio=False,
        recognisable=False,
        guessed=True,
    )


def onto_target(source: Face, target: Face) -> Floats:
    """(2, 3): from where the guide puts a head to the real one, by the half of the face in view."""
    turned = source.project(source.shape, target.pose)
    near = turned[:, 2] > np.median(turned[:, 2])
    scale, rotation, shift = fit_similarity(turned[near, :2], target.mesh[near, :2])
    return np.column_stack([scale * rotation, shift])


def _worth(record: Record) -> float:
    """Side views teach the side of the head, which is most of what the network paints."""
    yaw = abs(record.face.pose.yaw)
    if record.kind == "portraits":
        return 1 + (min(yaw, 35) / 10) ** 2.3
    return 0.6 if not can_be_source(record) else 1.2


def _turned_away(portrait: HeadCrop, random: np.random.Generator, size: int) -> HeadCrop:
    pose = portrait.face.pose
    towards_front = -np.sign(pose.yaw) if abs(pose.yaw) > 8 else random.choice([-1, 1])
    yaw = pose.yaw + towards_front * random.uniform(20, 28 + max(abs(pose.yaw), 14))
    pitch = pose.pitch + random.normal(0, 9)
    away = Pose(float(yaw), float(pitch), pose.roll + random.normal(0, 5))
    guide = make_guide(build_surface(portrait), Edit(away), size)
    layer = guide.sketch(portrait.layer(size))
    # A real head never matches the guide exactly.
    wobble = cv2.resize(
        random.normal(0, 0.006, (7, 7, 2)), (size, size), interpolation=cv2.INTER_CUBIC
    )
    layer = convert_to_uint8(
        sample(layer[..., :4], get_pixel_centres(size) + wobble.astype(np.float32))
    )
    face = replace(portrait.face, pose=away, pivot=portrait.face.project(np.zeros(3), away)[:2])
    return HeadCrop(
        layer[..., :3], layer[..., 3], sample(portrait.on_photo, guide.shown.source), face
    )


def stretch_crops(portraits: list[HeadCrop], factor: float) -> Iterator[HeadCrop]:
    """A sitter with a longer or shorter head: there are too few to learn shapes from."""
    for portrait in portraits:
        face, size = portrait.face, len(portrait.image)
        middle = face.spine[1]
        matrix = np.array([[1, 0, 0], [0, factor, (1 - factor) * (middle * size - 0.5)]])
        image, matte = (
            cv2.warpAffine(one, matrix, (size, size), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
            for one in (portrait.image, portrait.matte)
        )
        mesh = (face.mesh - face.spine) * [1, factor, 1]
        face = replace(face, shape=mesh @ face.pose.rotation / face.scale + SPINE)
        yield HeadCrop(image, matte, cv2.warpAffine(portrait.on_photo, matrix, (size, size)), face)


def _reframed(portrait: HeadCrop, random: np.random.Generator) -> HeadCrop:
    """In a crop of another size and place. By the usual one, the network knows each sitter."""
    x, y = 0.5 + random.uniform(-0.025, 0.025, 2)
    crop, size = Crop((x, y), random.uniform(0.95, 1.12), random.normal(0, 2)), len(portrait.image)
    image, matte = (crop.in_pixels(size).cut(one, size) for one in (portrait.image, portrait.matte))
    on_photo = crop.in_pixels(size).cut(portrait.on_photo, size, cv2.BORDER_CONSTANT)
    return HeadCrop(image, matte, on_photo, place_in_crop(crop, portrait.face))


def truncate_crop(portrait: HeadCrop, random: np.random.Generator) -> HeadCrop:
    """The portrait as if its photo ended in the hair: at the top, or at one side."""
    face, size = portrait.face, len(portrait.image)
    left, top, right, _ = np.array(face.box) * size
    room = random.uniform(0, 0.2) * face.scale * size
    low, high = np.zeros(2), np.full(2, size - 1.0)
    match random.integers(4):
        case 0:
            low[0] = left - room
        case 1:
            high[0] = right + room
        case _:
            low[1] = top - room
    line = np.arange(size)
    x, y = (line.clip(max(int(low[n]), 0), int(high[n])) for n in (0, 1))
    kept = ((y == line)[:, None] & (x == line)).astype(np.uint8)
    image, matte = portrait.image[y][:, x], portrait.matte[y][:, x]
    return replace(portrait, image=image, matte=matte, on_photo=portrait.on_photo * kept)


def measure_flow(coarse_image: Floats, real: Floats) -> Floats:
    """Optical flow between two layers, in crop space."""
    # On white, so that dark hair has an outline.
    first, second = (
        convert_to_uint8(1 - (1 - 0.8 * layer[..., 1]) * layer[..., 3])
        for layer in (coarse_image, real)
    )
    matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    matcher.setFinestScale(1)
    return matcher.calc(first, second, np.zeros((*first.shape, 2), np.float32)) / len(first)


def _drift(guide: Guide, coarse_image: Floats, real: Floats) -> Floats:
    """Optical flow from the geometric turn to the real photo, weighted to the seen head."""
    flow = measure_flow(coarse_image, real)
    # The sitters turn their bodies too, so only what turns in full is comparable.
    turns = sample(guide.sheet.surface.follow, guide.shown.source) > 0.95
    turns = np.maximum(turns, guide.shares.mirrored)
    return np.dstack([flow, (1 - 0.8 * guide.shares.to_paint) * coarse_image[..., 3] * turns])
