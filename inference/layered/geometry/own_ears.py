"""What a photo shows of its ears, and for how much of a turn that will do."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from inference.core.arrays import Floats
from inference.core.easing import smoothstep
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK, Face
from inference.core.images import blur, sample_at
from inference.core.pose import Pose
from inference.layered.geometry.layout import CHEEK, SIDE_VIEW, Layout

# Mesh points on each side, on the outline beside the ear.
_OUTLINE = {-1: [127, LEFT_CHEEK, 93, 132], 1: [356, RIGHT_CHEEK, 323, 361]}
_JAW = {-1: [132, 58, 172], 1: [361, 288, 397]}


@dataclass(frozen=True, eq=False)
class OwnEars:
    """Sides are -1 for the image's left, and 1 for its right."""

    pose: Pose
    covered: dict[int, float]
    """1 under hair or a scarf."""
    hangs: dict[int, float]
    """The same, if that goes on down beside the jaw."""
    hidden: dict[int, float]
    """1 behind the cheek."""
    twinned: bool
    """Whether the far cheek is the outline, so that all beside it must be the near side's twin."""
    places: dict[int, Floats]
    """(GRID, GRID): 1 on a bare ear, and beside it."""
    flesh: dict[int, Floats]
    """The same, without the sideburn."""
    backing: Floats
    """(GRID, GRID): 1 on dark hair just behind a side view's ear, which would turn as its rim."""

    @staticmethod
    def of(layout: Layout, colours: Floats) -> "OwnEars":
        face, distance = layout.face, layout.distance.astype(np.float32)
        logs = np.log(blur(colours, 0.7) + np.float32(0.06))
        beside = smoothstep(np.abs(layout.y - 0.02), 0.33, 0.25)
        # Below the sideburn, the mesh often takes in the lobe, and the gap under it.
        lobe = smoothstep(layout.y, -0.12, -0.04)
        beside *= smoothstep(layout.inside_face - 0.04 * lobe, 0.02, -0.005)
        # A side view has its near ear inside the outline, and no far one.
        inside = smoothstep(layout.from_face, 0.07, 0.03) * (layout.x * face.pose.yaw < 0)
        side_view = smoothstep(abs(face.pose.yaw), SIDE_VIEW, SIDE_VIEW + 10)
        twinned = abs(face.pose.yaw) > 13 and _beyond_far_cheek(layout) < 0.08
        covered, hangs, hidden, places, flesh = {}, {}, {}, {}, {}
        for side in (-1, 1):
            unlike = logs - sample_at(logs, face.mesh[CHEEK[side]]).mean(0)
            covered[side], hangs[side] = _cover(face, side, distance, unlike)
            width = sample_at(distance, face.mesh[_OUTLINE[side][1:3]]).mean()
            hidden[side] = smoothstep(width, 0.055, 0.035)
            if abs(face.pose.yaw) >= SIDE_VIEW:
                covered[side] = float(layout.veiled if side * face.pose.yaw < 0 else not twinned)
                hangs[side] = covered[side]
            place = beside * (side * layout.x > 0)
            place *= (1 - side_view) * (1 - covered[side]) + side_view * inside
            red, green, _ = cv2.split(unlike)
            ruddy = smoothstep(red - green, -0.1, -0.03) * smoothstep(red, -0.9, -0.6)
            # Above a hidden ear, whatever is not skin is hair, and must stay.
            place *= 1 - hidden[side] * (1 - np.maximum(ruddy, lobe)) * (layout.from_face > 0.035)
            places[side] = place.astype(np.float32)
            flesh[side] = (place * np.maximum(ruddy, lobe)).astype(np.float32)
        return OwnEars(
            face.pose, covered, hangs, hidden, twinned, places, flesh, _backing(layout, logs)
        )

    def opening(self, pose: Pose) -> int:
        """The side that a turn to `pose` brings round."""
        return -1 if pose.yaw > self.pose.yaw else 1

    def replaced(self, pose: Pose) -> float:
        """1 if the ear on that side is bare, and would be missing or mostly streaks."""
        side = self.opening(pose)
        # A side view has a real ear: on this side, or to mirror.
        if abs(self.pose.yaw) >= SIDE_VIEW:
            return 0.0
        if self.twinned and side * self.pose.yaw > 0:
            past = -side * pose.yaw > abs(self.pose.yaw)
            return self.replaced(replace(pose, yaw=-pose.yaw)) if past else 0.0
        turn = abs(pose.yaw - self.pose.yaw) + 9 * self.hidden[side]
        in_view = smoothstep(-side * pose.yaw + 5 * self.hidden[side], 3, 10)
        return float(smoothstep(turn, 21, 28) * in_view) * (1 - self.covered[side])


def _beyond_far_cheek(layout: Layout) -> float:
    """How far the person reaches past the face, where the far ear would be."""
    beside = layout.person & (layout.face.pose.yaw * layout.x > 0)
    rows = [beside & (np.abs(layout.y - y) < 0.03) for y in (-0.15, -0.05, 0.05, 0.15)]
    return float(np.median([-layout.inside_face[row].min(initial=0) for row in rows]))


def _cover(face: Face, side: int, distance: Floats, unlike: Floats) -> tuple[float, float]:
    """`covered` and `hangs`. `unlike` is the logarithm of each colour over the cheek's."""
    if _is_wrapped(face, side, distance, unlike):
        return 1.0, 1.0
    outline = face.mesh[_OUTLINE[side]]
    darker = -sample_at(unlike, outline[1:3] + [side * 0.045 * face.scale, 0, 0]).mean()
    covered = _covered(sample_at(distance, outline).mean(), side * face.pose.yaw, darker)
    bare_jaw = smoothstep(sample_at(distance, face.mesh[_JAW[side]]).min(), 0.06, 0.045)
    covered *= 1 - bare_jaw * _stands_out(face, side, distance, unlike)
    return covered, covered * (1 - bare_jaw)


def _is_wrapped(face: Face, side: int, distance: Floats, unlike: Floats) -> bool:
    """A tight scarf is no wider than an ear, but goes on down the jaw, and has no skin's hue."""
    beside = face.mesh[_OUTLINE[side][1:] + _JAW[side][1:]] + [side * 0.035 * face.scale, 0, 0]
    colours = sample_at(unlike, beside)
    hues = np.sort(np.abs(colours - colours.mean(1, keepdims=True)).sum(1))
    return bool(hues[1] > 0.55 and sample_at(distance, beside).min() > 0.02)


def _stands_out(face: Face, side: int, distance: Floats, unlike: Floats) -> bool:
    """A large ear makes the head as wide as hair does. But it has the skin's hue, and the head
    gets no wider above it."""
    outline = face.mesh[_OUTLINE[side]]
    red, green, _ = sample_at(unlike, outline[:3] + [side * 0.075 * face.scale, 0, 0]).T
    at_ear, above = sample_at(
        distance, np.array([outline[1], outline[0] - [0, 0.2 * face.scale, 0]])
    )
    return bool(np.median(red - green) > -0.06 and above < at_ear + 0.06)


def _backing(layout: Layout, logs: Floats) -> Floats:
    face = layout.face
    side = -1 if face.pose.yaw > 0 else 1
    darker = sample_at(logs, face.mesh[CHEEK[side]]).mean() - logs.mean(-1)
    # The ear's own hollows are dark too, but small.
    dark = cv2.morphologyEx(smoothstep(darker, 0.45, 0.8), cv2.MORPH_OPEN, np.ones((5, 5)))
    dark *= smoothstep(layout.inside_face, -0.07, -0.11) * smoothstep(layout.from_face, 0.16, 0.12)
    dark *= smoothstep(np.abs(layout.y - 0.08), 0.26, 0.12) * (side * layout.x > 0)
    return dark


def _covered(width: float, turned_away: float, darker: float) -> float:
    """The head is wider at a covered ear than its yaw explains, and darker than the cheek.

    This is a logistic fit to 420 model-labelled ears of the training portraits. It misjudges 6.
    """
    width += 0.0027 * np.clip(turned_away, -25, 25) + 0.09 * np.clip(darker, 0, 1)
    return smoothstep(width, 0.142, 0.15)
