"""SAM 2.1, the promptable segmenter that labels the parser's training data."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import ArrayLike, NDArray

from training.hub import from_hub

TEACHER_NAME = "facebook/sam2.1-hiera-tiny"
_MEAN, _STANDARD_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_FEATURE_STRIDES = 4, 8, 16
# A mask's stability is the IoU of its logits thresholded at plus and minus this value.
_STABILITY_OFFSET = 1.0


class Prompt(NamedTuple):
    """Points (K, 2) and a box (2, 2), in crop space."""

    positive_points: ArrayLike
    negative_points: ArrayLike = ()
    box: ArrayLike = ()


class Proposal(NamedTuple):
    mask: NDArray[np.bool_]
    score: float
    """The teacher's predicted IoU, times the mask's stability."""


type Segmenter = Callable[[Prompt], Sequence[Proposal]]


class Teacher:
    def __init__(self, input_size: int, device: torch.device, name: str = TEACHER_NAME) -> None:
        """It was trained at an `input_size` of 1024; 512 takes a quarter of the time."""
        config = from_hub("Sam2Config", name)
        config.prompt_encoder_config.image_size = input_size
        config.vision_config.backbone_feature_sizes = [
            [input_size // stride] * 2 for stride in _FEATURE_STRIDES
        ]
        self._model = from_hub("Sam2Model", name, config=config, dtype=torch.float32).to(device)
        self._input_size, self._device = input_size, device

    @torch.inference_mode()
    def encode_image(self, image: NDArray[np.uint8], valid_mask: NDArray[np.bool_]) -> Segmenter:
        """For a square RGB image, of which it sees the smallest square around `valid_mask`.

        Each prompt then gives three proposals of the image's size.
        """
        size, (left, top, *extent) = len(image), cv2.boundingRect(valid_mask.view(np.uint8))
        side = max(extent)
        left, top = min(left, size - side), min(top, size - side)
        window = np.s_[top : top + side, left : left + side]
        normalised = (image[window] / 255 - _MEAN) / _STANDARD_DEVIATION
        pixels = torch.tensor(normalised, dtype=torch.float32, device=self._device)
        pixels = F.interpolate(pixels.permute(2, 0, 1)[None], self._input_size, mode="bicubic")
        embeddings = self._model.get_image_embeddings(pixels)

        @torch.inference_mode()
        def decode_prompt(prompt: Prompt) -> list[Proposal]:
            # SAM's point labels: 2 and 3 are a box's corners, 1 is positive and 0 negative.
            positive, negative, box = (np.reshape(points, (-1, 2)) for points in prompt)
            labels = [2, 3][: len(box)] + [1] * len(positive) + [0] * len(negative)
            points = (np.vstack([box, positive, negative]) * size - [left, top]) / side
            output = self._model(
                image_embeddings=embeddings,
                input_points=pixels.new_tensor(points * self._input_size)[None, None],
                input_labels=torch.tensor(labels, device=self._device)[None, None],
            )
            logits = output.pred_masks[0]
            inner, outer = ((logits[0] > n * _STABILITY_OFFSET).sum((1, 2)) for n in (1, -1))
            scores = output.iou_scores[0, 0] * inner / outer.clamp(min=1)
            masks = np.zeros((len(scores), size, size), bool)
            masks[:, *window] = (F.interpolate(logits, side, mode="bilinear")[0] > 0).cpu().numpy()
            return [Proposal(*pair) for pair in zip(masks, scores.tolist(), strict=True)]

        return decode_prompt
