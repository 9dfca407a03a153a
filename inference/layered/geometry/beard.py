"""The part of a beard that hangs below the face mesh. Lengths are in face heights."""

import cv2
import numpy as np

from inference.core.arrays import Floats, Mask
from inference.core.easing import smoothstep
from inference.core.face import JAW_LINE, Face
from inference.core.images import blur, sample, sample_at
from inference.layered.geometry.seam import best_seam

# Mesh points: the front of the chin, the upper lip, and bare skin.
_CHIN = [175, 171, 396, 140, 369, 170, 395, 152, 148, 377, 199]
_MOUSTACHE = [165, 391, 167, 393, 92, 322]
_SKIN = [117, 346, 50, 280, 118, 347, 195, 9]
_MOUTH = 164
_STEP, _LONGEST = 0.015, 0.42


def beard_of(face: Face, colours: Floats, person: Mask) -> Mask | None:
    """Square maps over the face's crop."""
    logs = np.log(blur(colours, 0.9) + np.float32(0.06))
    tones = cv2.transform(logs, np.array([[1, 1, 1], [6, 0, -6], [-3, 6, -3]]) / 3)
    chin, lip, skin = (sample_at(tones, face.mesh[points]) for points in (_CHIN, _MOUSTACHE, _SKIN))
    bare = np.median(skin, axis=0)
    darker, paler, _ = (bare - [np.median(chin, axis=0), np.median(lip, axis=0)]).T
    # Skin in shade keeps its hue. A beard that is long enough to matter comes with a moustache.
    is_hair = paler[0] > max(0.7 * bare[1], 0.4 - 0.2 * darker[0], 0.2)
    is_hair &= paler[1] > (0.38 - 0.4 * max(darker[1], 0)) * bare[1] and abs(face.pose.yaw) < 50
    if not is_hair:
        return None

    jaw = face.mesh[JAW_LINE, :2]
    down = face.pose.rotation[:2, 1]
    outward = (jaw - face.mesh[_MOUTH, :2]) / face.scale + 0.6 * down
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    lengths = np.arange(0, _LONGEST, _STEP)
    rays = (jaw[:, None] + face.scale * lengths[:, None] * outward[:, None]).astype(np.float32)
    seen = sample(tones, rays)
    gaps = seen[:, :, None] - chin
    # A beard is in its own shade.
    gaps[..., 0] *= np.where(gaps[..., 0] < 0, 0.6, 1)
    unlike = np.sort(np.linalg.norm(gaps, axis=-1))[..., 1]
    hair = smoothstep(unlike, 0.42, 0.2) * sample(person.astype(np.float32), rays)
    hair *= smoothstep(seen[..., 1] - np.median(chin[:, 1]), 0.4, 0.2)
    ends = best_seam(np.cumsum(np.where(hair > 0.5, 1, 2) * (2 * hair - 1), axis=1))
    if lengths[ends[6:9]].min() < 0.05:
        return None
    ends = np.minimum(ends, ends[5:10].max())
    size, mask = len(colours), np.zeros(person.shape, np.uint8)
    outline = np.vstack([rays[np.arange(len(jaw)), ends], face.mesh[[_MOUTH], :2]])
    cv2.fillPoly(mask, [np.rint(outline * size - 0.5).astype(np.int32)], 1)
    return (mask > 0) & person
