"""Finding the earrings of a face."""

import functools
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

import assets
from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop
from inference.core.face import LEFT_CHEEK, RIGHT_CHEEK, Face
from inference.core.framing import place_in_crop
from inference.core.images import blur, sample
from inference.core.pose import Pose

SIZE = 96
# In face heights: the patch's side, and how far below the lobe its middle lies.
SIDE, BELOW = 0.68, 0.16
# Its top is what it hangs by, and lies no further below the lobe than this.
_HOOK, _LOWEST = 0.03, 0.2
# Hair and leaves that pass for an earring have vague outlines.
_SURE, _SURE_SHARE = 0.75, 0.1
# In head space, from the mesh's cheek point.
_LOBE_OFFSET = np.array([0.00625, 0.1425, -0.075])
MODEL = assets.FOLDER / "earrings.onnx"
_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Earring:
    """In the crop space of the crop that it was found for."""

    side: int
    """-1 for the image's left."""
    patch: Crop
    matte: Floats
    """Over the patch."""
    hook: Floats
    """The point that it hangs from."""

    def touches(self, mask: Floats) -> bool:
        """`mask` is square, over that crop."""
        return bool(
            (sample(mask, self.patch.make_sampling_grid(len(self.matte))) * self.matte).max() > 0.5
        )


def find_earrings(image: Pixels, face: Face, crop: Crop) -> Iterator[Earring]:
    """In a photo, for a `crop` of it."""
    placed = place_in_crop(crop, face)
    for side in sides_in_view(face):
        patch = patch_of(placed, side)
        cut = crop.placed(patch).cut(image, SIZE)
        matte = with_stones(by_the_lobe(chances(cut[:, ::side])[:, ::side]), cut)
        rows, columns = np.nonzero(matte > 0.3)
        if len(rows):
            top = rows <= rows.min() + _HOOK * SIZE / SIDE
            hook = np.array([columns[top].mean(), rows[top].mean()])
            yield Earring(side, patch, matte, patch.to_photo((hook + 0.5) / SIZE))


def by_the_lobe(matte: Floats) -> Floats:
    """The parts of a matte that are sure, and hang together from near the lobe."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(
        cv2.dilate((matte > 0.2).view(np.uint8), np.ones((9, 3)))
    )
    labels = np.asarray(parts, int)
    sure, area = (np.bincount(labels[matte > n], minlength=len(stats)) for n in (_SURE, 0.2))
    below = (stats[:, cv2.CC_STAT_TOP] / SIZE - 0.5) * SIDE + BELOW
    kept = (sure >= 2 + _SURE_SHARE * area) & (below < _LOWEST)
    return matte * kept[labels]


def with_stones(matte: Floats, cut: Pixels) -> Floats:
    """The finder can lose part of a blue or green stone. One is small, and mostly found."""
    red, green, blue = cv2.split(cut.astype(np.float32))
    count, parts = cv2.connectedComponents(
        (np.maximum(green, blue) > 1.3 * red + 15).view(np.uint8)
    )
    labels = np.asarray(parts, int)
    found, area = (
        np.bincount(some.ravel(), minlength=count) for some in (labels[matte > 0.5], labels)
    )
    stones = (found > 0.25 * area) & (np.arange(count) > 0)
    return np.maximum(
        matte, blur(cv2.dilate(stones[labels].astype(np.float32), np.ones((3, 3))), 0.6)
    )


def locate_lobe(face: Face, pose: Pose, side: int) -> Floats:
    """(x, y) in the face's space: where a mean ear would be pierced."""
    cheek = face.shape[LEFT_CHEEK if side < 0 else RIGHT_CHEEK]
    return face.project(cheek + _LOBE_OFFSET * [side, 1, 1], pose)[:2]


def patch_of(face: Face, side: int) -> Crop:
    """Where an earring would hang. `side` is -1 for the image's left."""
    upright = Crop((0, 0), 1, face.pose.roll)
    x, y = locate_lobe(face, face.pose, side) + BELOW * face.scale * upright.axes[:2, 1]
    return Crop((x, y), SIDE * face.scale, face.pose.roll)


def as_input(cuts: Pixels) -> Floats:
    """8-bit patches (N, SIZE, SIZE, 3), with the face on their left, as the network takes them."""
    logs = np.log(cuts + np.float32(20))
    return (logs - logs.mean((1, 2), keepdims=True)).transpose(0, 3, 1, 2)


@functools.cache
def _network() -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.fromfile(MODEL, np.uint8))


def chances(cut: Pixels) -> Floats:
    """(SIZE, SIZE): how much of each pixel of such a patch is an earring's."""
    with _LOCK:
        _network().setInput(np.ascontiguousarray(as_input(cut[None])))
        return (1 + np.tanh(_network().forward()[0, 0] / 2)) / 2


def sides_in_view(face: Face) -> list[int]:
    return [side for side in (-1, 1) if side * face.pose.yaw < 28]
