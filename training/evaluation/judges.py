"""Two models from the hub that look at more than the face. No generator learns from either."""

import cv2
import numpy as np
import torch

from inference.core.arrays import Floats, Pixels
from inference.core.face import CHIN, FOREHEAD, LEFT_CHEEK, RIGHT_CHEEK, Face
from inference.core.framing import make_face_crop
from inference.core.pixels import convert_to_float32
from training.batching import stacked
from training.hub import Matcher, from_hub

_SIDE_MODEL = "facebook/dinov2-small"
_IMAGENET_MEAN, _IMAGENET_SPREAD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
_GROUPS = {
    "skin": {tone: f"a person with {tone} skin" for tone in ("pale", "light brown", "dark brown")},
    "age": {"young": "a young adult", "middle": "a middle-aged person", "old": "an elderly person"},
    "hair": {
        "dark": "a person with black or brown hair",
        "fair": "a person with blond or red hair",
        "grey": "a person with grey or white hair",
        "bald": "a bald person",
        "covered": "a person wearing a hat or headscarf",
    },
}


def side_patch(image: Pixels, face: Face) -> Pixels:
    """168 × 210: 0.8 by 1 face heights, centred 0.17 outside the cheek that is nearer."""
    mesh = face.mesh[:, :2]
    height = float(np.linalg.norm(mesh[FOREHEAD] - mesh[CHIN]))
    cheek, outwards = (LEFT_CHEEK, -1) if face.pose.yaw > 0 else (RIGHT_CHEEK, 1)
    x, y = mesh[cheek] + [0.17 * outwards * height, 0]
    patch = cv2.getRectSubPix(image, (round(0.8 * height), round(height)), (x, y))
    return cv2.resize(patch, (168, 210), interpolation=cv2.INTER_AREA)


class SideOfHead:
    def __init__(self) -> None:
        self._model = from_hub("AutoModel", _SIDE_MODEL)

    @torch.inference_mode()
    def describe(self, image: Pixels, face: Face) -> Floats:
        """A unit vector for the ear, hair and jaw of a side view."""
        patch = (convert_to_float32(side_patch(image, face)) - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        return torch.nn.functional.normalize(self._model(stacked([patch])).pooler_output)[0].numpy()


class Groups:
    """Model-labelled, and only as good as a zero-shot guess from one photo."""

    def __init__(self) -> None:
        self._matcher = Matcher()
        self._texts = {
            trait: self._matcher.phrases([f"a photo of {phrase}." for phrase in phrases.values()])
            for trait, phrases in _GROUPS.items()
        }

    def label(self, image: Pixels, face: Face) -> dict[str, str]:
        described = self._matcher.picture(make_face_crop(face, 1.9, -0.1).cut(image, Matcher.SIZE))
        return {
            trait: list(_GROUPS[trait])[int((texts @ described).argmax())]
            for trait, texts in self._texts.items()
        }
