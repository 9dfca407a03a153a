"""Make `assets/mean_skull.npy` from the outlines of London's training people.

python scripts/measure_skull.py SHARDS, where SHARDS is what `faceturn prepare` wrote.

A level slice of a head is nearly convex, so the distance to its tangent in each direction gives
its shape. The five views show eight tangents, and a cosine series supplies those between.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

import assets
from inference.core.arrays import Floats
from inference.core.framing import make_face_crop
from inference.core.pixels import convert_to_float32
from training.data.shards import SHARD_SUFFIX, Record, read_shard

_SIZE, _SIDE = 256, 2.4
_ROWS, _AROUND, _LOWEST = 30, 32, 0.7
_SHOULDERS = 0.52
# Above a half, so that ponytails and loose hair have no say.
_SHARE = 0.65
# In face heights from the pivot: the ears and the nose lie between these heights.
_BUMP = -0.3, 0.17
_LINE = (np.arange(_SIZE) + 0.5 - _SIZE / 2) * _SIDE / _SIZE


def outline(records: list[Record]) -> tuple[Floats, Floats, Floats]:
    """For one view, with the nose to the right: heights, and the left and right edge at each."""
    total = np.zeros((_SIZE, _SIZE))
    for record in records:
        face, matte = record.face, convert_to_float32(record.portrait().matte)
        cut = make_face_crop(face, _SIDE).in_pixels(len(matte)).cut(matte, _SIZE)
        total += cut if face.pose.yaw > 0 else cut[:, ::-1]
    inside = total > _SHARE * len(records)
    rows = inside.any(1)
    left, right = np.array([_LINE[np.flatnonzero(row)[[0, -1]]] for row in inside[rows]]).T
    return _LINE[rows], left, right


def without_bump(heights: Floats, edge: Floats) -> Floats:
    beside = (heights < _BUMP[0]) | (heights > _BUMP[1])
    return np.interp(heights, heights[beside], edge[beside])


def mean_skull(london: list[Record]) -> Floats:
    """(rows, around, 3) in head space, from the crown down the neck."""
    views = [
        outline([r for r in london if low <= abs(r.face.pose.yaw) < high])
        for low, high in ((0, 20), (20, 70), (70, 91))
    ]
    top = views[0][0][0]
    heights = top + (_LOWEST - top) * np.linspace(0, 1, _ROWS) ** 1.5
    edges = []
    for y, left, right in views:
        # From the side the skull is as near to the camera as the face, and so looks larger.
        zoom, brow = top / y[0], np.interp(-0.3, y, right)
        y = np.where(y < 0, zoom * y, y)
        edges.append((y, -brow + zoom * (brow - left), brow + zoom * (right - brow)))
    (y0, left, right), (y45, behind45, ahead45), (y90, behind, ahead) = edges
    tangents = np.array(
        [
            np.interp(np.minimum(heights, _SHOULDERS), y, ndimage.gaussian_filter1d(edge, 1.5))
            for y, edge in (
                (y90, without_bump(y90, ahead)),
                (y45, ahead45),
                (y0, without_bump(y0, (left + right) / 2)),
                (y45, behind45),
                (y90, behind),
            )
        ]
    )
    orders = np.arange(5)[:, None]
    terms = np.linalg.solve(np.cos(np.radians(45 * orders * orders.T)), tangents)
    # In full, the highest terms would put corners on the slices.
    terms *= np.array([[1], [1], [1], [0.7], [0.3]])
    angles = np.linspace(0, 2 * np.pi, _AROUND, endpoint=False)
    reach, slope = terms.T @ np.cos(orders * angles), -terms.T @ (orders * np.sin(orders * angles))
    x = reach * np.sin(angles) + slope * np.cos(angles)
    z = reach * np.cos(angles) - slope * np.sin(angles)
    x[0], z[0] = 0, z[1].mean()
    return np.dstack([x, np.broadcast_to(heights[:, None], x.shape), z])


if __name__ == "__main__":
    shards = sorted(Path(sys.argv[1]).glob(f"*{SHARD_SUFFIX}"))
    london = [
        r for s in shards for r in read_shard(s)[0] if r.kind == "london" and not r.validation
    ]
    np.save(assets.FOLDER / "mean_skull.npy", mean_skull(london).astype(np.float16))
