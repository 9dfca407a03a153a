"""Hanging earrings on a turned head. They keep their shape, and gravity keeps them upright."""

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop
from inference.core.easing import smoothstep
from inference.core.pose import Pose
from inference.pipeline.plate import Patch
from inference.reconstruction.observation import WINDOW
from inference.rendering.renderer import GBuffer
from inference.segmentation.earring_layers import Lifted

# The right lobe in head space. Only its depth is used.
_LOBE = np.array([0.4, 0.13, -0.05])
# From this yaw on, a photo's near earring has a twin that its far side does not show.
_SIDE_VIEW_YAW = 22
# Beyond this yaw, hair that hangs over the far earring would keep it in view, so it fades out.
_HIDDEN_YAW, _FADE_DEGREES = 34, 10


def hang_earrings(patch: Patch, pose: Pose, points: NDArray[np.floating], gbuffer: GBuffer) -> None:
    """In place. `points` are the posed model's, and `gbuffer` covers the head's window."""
    head, own = patch.plate.head, patch.plate.head.face.pose
    twinned = smoothstep(own.turn_frontwards(pose), 8, 16) * (abs(own.yaw) >= _SIDE_VIEW_YAW)
    for lifted in patch.plate.earrings:
        patch.changed[lifted.box] |= lifted.hole > 0
        depth = head.reconstruction.observation.rotation[2] @ (_LOBE * [lifted.side, 1, 1])
        hook = np.append(WINDOW.to_photo(lifted.hook), depth)
        anchor, is_far = head.reconstruction.anchor_points(hook[None], 1), lifted.side * own.yaw > 0
        for flip, opacity in ((1, 1 - twinned * is_far), (-1, twinned * (not is_far))):
            side = flip * lifted.side
            limit = max(_HIDDEN_YAW, side * own.yaw + 4)
            if opacity := opacity * smoothstep(side * pose.yaw, limit + _FADE_DEGREES, limit):
                moved = anchor.locate(points, mirrored=flip < 0)[0]
                # Only the far one can go behind the head.
                is_behind = smoothstep(side * pose.yaw, -10, 0) * smoothstep(
                    own.angle_to(pose), 1, 8
                )
                occlusion = (
                    is_behind
                    * gbuffer.colour[..., 3]
                    * smoothstep(gbuffer.depth - moved[2], 0.12, 0.2)
                )
                _draw_earring(
                    patch, lifted, np.array([hook, moved]), flip, opacity * (1 - occlusion)
                )


def _draw_earring(
    patch: Patch,
    lifted: Lifted,
    hooks: NDArray[np.floating],
    flip: int,
    visibility: NDArray[np.float32],
) -> None:
    """`hooks` are its old and new points in plane space. `visibility` covers the head's window."""
    plate, axes = patch.plate, patch.plate.crop.axes[:2, :2]
    before, after = plate.convert_points(hooks)
    linear = axes @ np.diag([flip, 1]) @ axes.T
    matrix = np.column_stack([linear, after + linear @ (_get_corner(lifted.box) - before)])
    x, y = matrix @ [*(np.array(lifted.hole.shape[::-1]) - 1) / 2, 1]
    box = Crop((x, y), np.hypot(*lifted.hole.shape)).bounds(patch.changed.shape)
    if not patch.changed[box].size:
        return
    matrix[:, 2] -= _get_corner(box)
    size = patch.changed[box].shape[::-1]
    # What the inpainting under it got wrong belongs to its old position.
    distance = float(np.linalg.norm(hooks[1, :2] - hooks[0, :2]))
    kept = 1 - np.float32(smoothstep(distance, 0.003, 0.03)) * smoothstep(lifted.opacity, 0.3, 0)
    to_box = plate.convert_crop(plate.head.crop).matrix(len(visibility))
    to_box[:, 2] -= _get_corner(box)
    weight = cv2.warpAffine(visibility, to_box, size, borderMode=cv2.BORDER_REPLICATE)
    colour, opacity = (
        np.atleast_3d(cv2.warpAffine(one, matrix, size, flags=cv2.INTER_CUBIC)) * weight[..., None]
        for one in (lifted.colour * kept[..., None], lifted.opacity * kept)
    )
    patch.pixels[box] = (colour * 65535 + (1 - opacity) * patch.pixels[box] + 0.5).clip(0, 65535)
    patch.changed[box] |= colour.any(-1)


def _get_corner(box: tuple[slice, slice]) -> NDArray[np.integer]:
    return np.array([box[1].start, box[0].start])
