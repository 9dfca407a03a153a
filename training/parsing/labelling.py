"""Partial labels from the teacher: each pixel gets the set of classes that it may belong to.

Prompts are placed in head space, in face heights. A proposal that fails its class's checks is
dropped, and its pixels keep several classes, so that a doubtful mask teaches nothing.
"""

from collections.abc import Callable, Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from inference.core.arrays import Mask
from inference.core.crop import get_pixel_centres
from inference.core.face import JAW_LINE
from inference.segmentation.classes import PixelClass as Class
from training.parsing.labels import ANY_CLASS, Label, encode_classes
from training.parsing.samples import SAMPLE_SIZE, Sample
from training.parsing.teacher import Prompt, Segmenter

type Points = NDArray[np.float64]

# Face mesh indices.
_NOSE, _BROW_CENTRE, _CHEEKS, _CHIN_POINTS = 4, 9, {-1: 50, 1: 280}, {-1: 170, 0: 199, 1: 395}
_UPPER_LIP = {-1: 167, 1: 393}
_LIPS = [61, 40, 37, 267, 270, 291, 321, 314, 84, 91]
_BEARD_OUTLINE = [93, 132, *JAW_LINE, 361, 323, 2]
_MOUSTACHE_OUTLINE = [57, 203, 2, 423, 287]
_GLASSES_OUTLINE = [127, 70, 105, 334, 300, 356, 346, 330, 101, 117]
_EYE_OUTLINE = [33, 159, 386, 263, 374, 145]
# The corners of a mean ear's bounding box, on the image's right, in head space.
_EAR_CORNERS = np.array(
    [[0.42, -0.24, 0.04], [0.52, -0.24, -0.14], [0.4, 0.1, 0.05], [0.48, 0, -0.1]]
)
# Degrees of yaw past which the far side's prompts are hidden.
_FAR_SIDE_YAW = 22
_MIN_SCORE = 0.5
_REMAINDER_PROMPT_COUNT = 4


def label_sample(
    sample: Sample, attributes: Mapping[str, bool | None], segment: Segmenter
) -> Label:
    """An attribute is None where it is uncertain."""
    return _Labeller(sample, attributes, segment).run()


def _measure_overlap(mask: Mask, region: Mask) -> float:
    """The fraction of `mask` that lies in `region`."""
    return float(np.count_nonzero(mask & region) / (np.count_nonzero(mask) or 1))


def _measure_iou(first: Mask, second: Mask) -> float:
    return _measure_overlap(first | second, first & second)


def _find_box(points: Points) -> Points:
    return np.array([points.min(0), points.max(0)])


class _Labeller:
    def __init__(
        self, sample: Sample, attributes: Mapping[str, bool | None], segment: Segmenter
    ) -> None:
        self.sample, self.has, self.segment, self.face = sample, attributes, segment, sample.face
        self.mesh = self.face.mesh[:, :2]
        self.sides = [side for side in (-1, 1) if side * self.face.pose.yaw < _FAR_SIDE_YAW]
        self.grid = get_pixel_centres(SAMPLE_SIZE).astype(np.float64)
        self.x, self.y = np.moveaxis((self.grid - self.face.pivot) / self.face.scale, -1, 0)
        self.face_hull = self.fill_hull(self.mesh)
        self.face_points = self.mesh[[_NOSE, *(_CHEEKS[side] for side in self.sides)]]
        lab = cv2.cvtColor(cv2.blur(sample.image, (5, 5)), cv2.COLOR_RGB2Lab).astype(np.float32)
        self.inner_face = self.grow(self.face_hull, -0.08) & (self.y > -0.15) & (self.y < 0.1)
        skin_colour = np.median(lab[self.inner_face], axis=0)
        self.has_colour = bool(np.linalg.norm(skin_colour[1:] - 128) > 8)
        offsets = (lab - skin_colour) * [0.15, 1, 1]
        self.skin_distance = np.linalg.norm(offsets, axis=-1)
        """In 8-bit Lab units, with lightness weighted down."""

    def run(self) -> Label:
        person, unsure_outline = self.segment_person()
        hands = self.segment_hands()
        ears, unsure_ears = self.segment_ears(person)
        skin = self.segment_face()
        claimed = skin | ears | hands | self.grow(self.face_hull, -0.06)
        headwear = self.segment_headwear(person & ~claimed)
        neck = self.segment_neck(person & ~claimed & ~headwear)
        clothing = self.segment_clothing(person & ~claimed & ~neck & ~headwear)
        hair = self.segment_hair(person & ~claimed & ~neck & ~headwear, clothing)
        remainder = person & ~claimed & ~neck & ~headwear & ~hair & ~clothing
        more_skin, more_clothing = self.segment_remainder(remainder, hair)
        neck, clothing = neck | more_skin, clothing | more_clothing

        below_ears = self.y > 0.1
        label = np.where(person, ANY_CLASS, encode_classes(Class.BACKGROUND)).astype(np.uint16)
        label[self.grow(person, -0.02)] &= ANY_CLASS ^ encode_classes(Class.BACKGROUND)
        label[unsure_outline] = ANY_CLASS
        label[self.grow(person, -0.02) & ~below_ears] &= ANY_CLASS ^ encode_classes(
            Class.CLOTHING, Class.FACIAL_HAIR
        )
        label[clothing] = encode_classes(Class.CLOTHING)
        label[skin | neck] = encode_classes(Class.SKIN)
        label[(skin | neck) & ~person] |= encode_classes(Class.BACKGROUND)
        label[hair] = encode_classes(Class.HAIR)
        label[hair & (skin | neck)] |= encode_classes(Class.SKIN)
        label[hair & clothing] |= encode_classes(Class.CLOTHING)
        label[hair & ~self.grow(person, 0.04)] |= encode_classes(Class.BACKGROUND)
        label[headwear] = encode_classes(Class.HEADWEAR)
        if self.has["headscarf"] is not False:
            label[(headwear | clothing) & (self.y > 0.45)] |= encode_classes(
                Class.CLOTHING, Class.HEADWEAR
            )
        if self.has["headwear"] is False and self.has["headscarf"] is False:
            label &= ANY_CLASS ^ encode_classes(Class.HEADWEAR)
        else:
            may_be_headwear = self.y < (-0.4 if self.has["headscarf"] is False else np.inf)
            label[hair & ~headwear & may_be_headwear] |= encode_classes(Class.HEADWEAR)
        if self.has["bald"] is None:
            label[skin & ~self.face_hull & ~below_ears] |= encode_classes(Class.HAIR)
        label[unsure_ears & (label != encode_classes(Class.HAIR))] |= encode_classes(Class.EAR)
        label[ears] = encode_classes(Class.EAR)
        self.label_facial_hair(label, person)
        self.label_glasses(label)
        if (self.has["headwear"] or self.has["headscarf"]) and not headwear.any():
            label[hair] |= encode_classes(Class.HEADWEAR)
        label[hands] = encode_classes(Class.OCCLUDER)
        label[~self.sample.valid_mask] = ANY_CLASS
        return label

    def select(
        self, prompt: Prompt, rate: Callable[[Mask], float], min_score: float = _MIN_SCORE
    ) -> Mask:
        """The proposal with the best product of score and `rate`; empty if none rates above 0."""
        best, best_value = np.zeros_like(self.face_hull), 0.0
        for mask, score in self.segment(prompt) if np.size(prompt.positive_points) else ():
            mask = mask & self.sample.valid_mask
            if score >= min_score and (value := score * rate(mask)) > best_value:
                best, best_value = mask, value
        return best

    def segment_person(self) -> tuple[Mask, Mask]:
        """The person, and the pixels on which the teacher and MediaPipe disagree."""
        rough = self.sample.person_mask | self.face_hull & self.sample.valid_mask
        outside_face = rough & ~self.face_hull
        points = [
            self.face_points[:1],
            self.find_interior_points(outside_face & (self.y < -0.3), 1),
            self.find_interior_points(outside_face & (self.y > 0.6), 2),
        ]
        prompt = Prompt(np.vstack(points), box=_find_box(self.grid[rough]))
        person = self.select(prompt, lambda mask: max(_measure_iou(mask, rough) - 0.75, 0))
        if not person.any():
            return rough, self.grow(rough, 0.08) & ~self.grow(rough, -0.08)
        disputed = self.grow(self.grow(person ^ rough, -0.025), 0.035)
        return person | (disputed & rough), disputed

    def segment_face(self) -> Mask:
        core = self.grow(self.face_hull, -0.06) & self.sample.valid_mask
        allowed = self.grow(self.face_hull, 0.12) | (self.skin_distance < 14) & (self.y > 0)
        positive, negative = [self.face_points, self.mesh[[_BROW_CENTRE]]], np.empty((0, 2))
        scalp = self.face.project(np.array([[0, -0.7, 0.25]]), self.face.pose)[:, :2]
        if self.has["bald"] is not False:
            allowed |= self.y < 0
        if self.has["bald"]:
            positive.append(scalp)
        elif self.has["bald"] is False:
            crown = self.sample.person_mask & (self.y < -0.72)
            negative = self.find_interior_points(crown, 1)

        def rate(mask: Mask) -> float:
            inside, coverage = _measure_overlap(mask, allowed), _measure_overlap(core, mask)
            return (inside > 0.9 and coverage > 0.55) * inside**4 * coverage

        mask = self.select(Prompt(np.vstack(positive), negative), rate, 0.3)
        # Below the brows, the middle of the mesh is skin even if no proposal says so.
        fallback = self.grow(core, -0.03) & (self.y > -0.28)
        return self.fill_holes(mask) if mask.any() else fallback

    def segment_neck(self, free: Mask) -> Mask:
        is_skin = self.skin_distance < 10
        region = free & (self.y > 0.15) & (self.y < 0.8) & (np.abs(self.x) < 0.4) & is_skin
        points = self.find_interior_points(region & ~self.face_hull, 2)
        shoulders = self.find_interior_points(free & (self.y > 0.6) & (self.skin_distance > 20), 2)

        def rate(mask: Mask) -> float:
            added = mask & ~self.face_hull
            is_neck = _measure_overlap(added, (self.skin_distance < 16) & (self.y > -0.25))
            return (is_neck > 0.8) * is_neck**4 * _measure_overlap(region, mask)

        return self.select(Prompt(points, shoulders), rate)

    def segment_clothing(self, free: Mask) -> Mask:
        region = free & (self.y > 0.6)
        above = self.find_interior_points(free & (self.y < -0.3), 1)
        negative = np.vstack([self.face_points[:1], above])
        # Hair hangs beside the neck, so the points keep to the lowest part of the shoulders.
        lowest = region & (self.y > self.y[region].max(initial=0) - 0.3)
        points = self.find_interior_points(lowest, 4)

        def rate(mask: Mask) -> float:
            inside = _measure_overlap(mask, self.grow(free, 0.02) & (self.y > 0.05))
            return (inside > 0.9) * inside**4 * _measure_overlap(region, mask)

        return self.select(Prompt(points, negative), rate)

    def segment_headwear(self, free: Mask) -> Mask:
        if not (self.has["headwear"] or self.has["headscarf"]):
            return np.zeros_like(free)
        region = free & (self.y < (0.4 if self.has["headscarf"] else -0.58))
        points = self.find_interior_points(region, 3, 0.06)

        def rate(mask: Mask) -> float:
            on_face = _measure_overlap(self.grow(self.face_hull, -0.06) & (self.y > -0.25), mask)
            return (on_face < 0.15) * _measure_iou(mask & (self.y < 0.4), region)

        return self.select(Prompt(points, self.face_points), rate)

    def segment_hair(self, free: Mask, clothing: Mask) -> Mask:
        region = free & (self.y < 0.1)
        hanging = free & ~clothing & (self.y > 0.1) & (self.y < 0.7) & (np.abs(self.x) > 0.4)
        points = [self.find_interior_points(region, 3), self.find_interior_points(hanging, 2, 0.06)]
        negative = np.vstack([self.face_points, self.find_interior_points(clothing, 1)])
        chest = self.sample.person_mask & (self.y > 0.6) & (np.abs(self.x) < 0.25)
        hairless_parts = self.inner_face, chest & (abs(self.face.pose.yaw) < 45)
        outside = ~self.grow(free, 0.05) & ~(self.face_hull & (self.y < -0.2))

        def rate(mask: Mask) -> float:
            inside = 1 - _measure_overlap(mask, outside)
            is_whole_person = any(_measure_overlap(part, mask) > 0.4 for part in hairless_parts)
            return (
                (inside > 0.85 and not is_whole_person)
                * inside**4
                * _measure_overlap(region | hanging, mask)
            )

        is_covered = self.has["headscarf"] or not len(points[0])
        mask = self.select(Prompt(() if is_covered else np.vstack(points), negative), rate, 0.3)
        _, components = cv2.connectedComponents(mask.view(np.uint8))
        return mask & np.isin(components, components[mask & region])

    def segment_remainder(self, remainder: Mask, hair: Mask) -> tuple[Mask, Mask]:
        """Skin and clothing among the unlabelled parts of the torso, told apart by colour."""
        skin, clothing = np.zeros((2, *remainder.shape), bool)
        allowed, pending = self.grow(remainder, 0.04), remainder & (self.y > 0.3)
        beside_hair = self.grow(hair & (self.y > 0.15), 0.04)
        for _ in range(_REMAINDER_PROMPT_COUNT):
            if not len(points := self.find_interior_points(pending, 1)):
                break

            def rate(mask: Mask) -> float:
                inside = _measure_overlap(mask & ~self.face_hull, allowed)
                return (inside > 0.6) * np.count_nonzero(mask & remainder) ** 0.25

            mask = self.select(Prompt(points), rate, 0.4) & remainder & (self.y > 0.15)
            pending &= ~mask & (np.linalg.norm(self.grid - points, axis=-1) > 0.1 * self.face.scale)
            if _measure_overlap(mask, self.skin_distance < 9) > 0.7 and self.has_colour:
                skin |= mask
            elif _measure_overlap(mask, self.skin_distance > 16) > 0.7:
                is_apart_from_hair = _measure_overlap(mask, beside_hair) < 0.1
                clothing |= mask & (self.skin_distance > 9) & is_apart_from_hair
        return skin, clothing

    def segment_ears(self, person: Mask) -> tuple[Mask, Mask]:
        """The ears that were found, and the regions where one may have been missed."""
        ears, unsure = np.zeros((2, *person.shape), bool)
        for side in (-1, 1):
            corners = self.face.project(_EAR_CORNERS * [side, 1, 1], self.face.pose)[:, :2]
            ear = self.segment_ear(self.fill_hull(corners), person) if side in self.sides else None
            if ear is not None and ear.any():
                ears |= ear
            elif side * self.face.pose.yaw < 2 * _FAR_SIDE_YAW:
                unsure |= self.grow(self.fill_hull(corners), 0.1) & ~self.grow(
                    self.face_hull, -0.02
                )
        return ears, unsure & person

    def segment_ear(self, expected: Mask, person: Mask) -> Mask:
        is_skin = self.skin_distance < 15
        visible = self.grow(expected, 0.04) & person & is_skin & ~self.grow(self.face_hull, 0.01)
        allowed = self.grow(expected, 0.12)

        def rate(mask: Mask) -> float:
            area = np.count_nonzero(mask) / (self.face.scale * SAMPLE_SIZE) ** 2
            is_ear = (
                0.006 < area < 0.09
                and _measure_overlap(mask, allowed) > 0.93
                and _measure_overlap(mask, self.skin_distance < 20) > 0.75
                and _measure_overlap(mask, self.face_hull) < 0.4
            )
            return is_ear * area**0.25

        points = self.find_interior_points(visible, 1, 0.012)
        if (ear := self.select(Prompt(points), rate)).any() or not len(points):
            return ear
        return self.select(Prompt(points, box=_find_box(self.grid[visible])), rate)

    def segment_hands(self) -> Mask:
        hands = np.zeros_like(self.face_hull)
        for joints in self.sample.hand_joints.astype(np.float64):
            hull = self.fill_hull(joints)
            prompt = Prompt(joints[[0, 5, 9, 13, 17]], self.face_points[:1], _find_box(joints))
            hands |= self.select(prompt, lambda mask, hull=hull: _measure_iou(mask, hull))  # type: ignore[misc]
        return hands

    def label_facial_hair(self, label: Label, person: Mask) -> None:
        if self.has["beard"] is False and self.has["moustache"] is False:
            return
        has_beard = self.has["beard"] is not False
        outline = self.mesh[_BEARD_OUTLINE if has_beard else _MOUSTACHE_OUTLINE]
        if has_beard:
            outline = np.vstack([outline, self.mesh[JAW_LINE] + [0, 0.3 * self.face.scale]])
        lips = self.fill_hull(self.mesh[_LIPS])
        region = self.grow(self.fill_hull(outline), 0.04) & person & ~lips
        indices = [_UPPER_LIP[side] for side in self.sides]
        if has_beard:
            indices += [_CHIN_POINTS[side] for side in (0, *self.sides)]

        def rate(mask: Mask) -> float:
            inside = _measure_overlap(mask & ~lips, region)
            return (inside > 0.85) * inside

        is_certain = self.has["beard"] or (self.has["moustache"] and not has_beard)
        prompt = Prompt(self.mesh[indices] if is_certain else (), self.face_points)
        mask = self.select(prompt, rate, 0.4) & ~lips
        label[region & (self.grow(mask, 0.04) if mask.any() else True)] |= encode_classes(
            Class.FACIAL_HAIR
        )
        label[mask] = encode_classes(Class.FACIAL_HAIR)

    def label_glasses(self, label: Label) -> None:
        if self.has["glasses"] is False:
            label &= ANY_CLASS ^ encode_classes(Class.GLASSES)
            return
        outline = self.mesh[_GLASSES_OUTLINE]
        region = self.grow(self.fill_hull(outline), 0.08)
        eyes = self.fill_hull(self.mesh[_EYE_OUTLINE])

        def rate(mask: Mask) -> float:
            inside, coverage = _measure_overlap(mask, region), _measure_overlap(eyes, mask)
            return (inside > 0.9 and coverage > 0.55) * inside

        points = self.face.landmarks[:2][[(side + 1) // 2 for side in self.sides]]
        prompt = Prompt(
            points if self.has["glasses"] else (), self.mesh[[_NOSE]], _find_box(outline)
        )
        mask = self.fill_holes(self.select(prompt, rate, 0.4))
        label[self.grow(mask, 0.02) if mask.any() else region] |= encode_classes(Class.GLASSES)
        label[mask] = encode_classes(Class.GLASSES)

    def fill_hull(self, points: ArrayLike) -> Mask:
        pixels = np.rint(np.asarray(points) * SAMPLE_SIZE - 0.5).astype(np.int32)
        canvas = np.zeros((SAMPLE_SIZE, SAMPLE_SIZE), np.uint8)
        return cv2.fillConvexPoly(canvas, cv2.convexHull(pixels), 1) > 0

    def fill_holes(self, mask: Mask) -> Mask:
        contours, _ = cv2.findContours(
            mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
        )
        return cv2.drawContours(np.zeros(mask.shape, np.uint8), contours, -1, 1, cv2.FILLED) > 0

    def measure_depth(self, mask: Mask) -> NDArray[np.float32]:
        """Each pixel's distance to the nearest one outside `mask`, in face heights."""
        distance = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)
        return np.asarray(distance / (self.face.scale * SAMPLE_SIZE), np.float32)

    def grow(self, mask: Mask, radius: float) -> Mask:
        """Dilate by `radius` face heights, or erode if it is negative."""
        if radius < 0:
            return self.measure_depth(mask) > -radius
        return self.measure_depth(~mask) <= radius

    def find_interior_points(self, mask: Mask, count: int, min_depth: float = 0.025) -> Points:
        """Up to `count` maxima of the distance transform, by non-maximum suppression."""
        depth, points = self.measure_depth(np.pad(mask[1:-1, 1:-1], 1)), []
        for _ in range(count):
            row, column = divmod(int(depth.argmax()), SAMPLE_SIZE)
            if depth[row, column] < min_depth:
                break
            points.append(self.grid[row, column])
            cv2.circle(depth, (column, row), round(0.4 * self.face.scale * SAMPLE_SIZE), 0, -1)
        return np.reshape(points, (-1, 2))
