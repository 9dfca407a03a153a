"""A frame of the 3D head, refined by a network of the default architecture."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

import assets
from inference.core.images import resize_square
from inference.editing.edit import Edit, target_landmarks
from inference.editing.heatmaps import heatmaps
from inference.networks.guided import GuidedGenerator, Output
from inference.pipeline.coarse import CoarseRender
from inference.pipeline.compositing import PosedHead
from inference.pipeline.head import Head
from inference.rendering.model import PlaneMap

WEIGHTS_PATH = assets.FOLDER / "mesh.safetensors"
_MAX_SHADING = 0.5


def compute_shading(output: Output, geometry: Tensor) -> Tensor:
    """(N, 3, S/3, S/3): a log gain for each synthesized colour, from the generator's residual.

    It is low-passed, since the textures have finer detail than the network.
    """
    change = F.avg_pool2d(output.residual, 3)
    change = F.avg_pool2d(change, 3, 1, 1, count_include_pad=False)
    sine_of_turn = geometry[:, 6:8, :1, :1].norm(dim=1, keepdim=True)
    return _MAX_SHADING * (8 * sine_of_turn).tanh() * change.tanh()


@torch.inference_mode()
def refine_head(generator: GuidedGenerator, head: Head, edit: Edit) -> PosedHead:
    """The network corrects the vertices' positions and light, and shades what is synthesized."""
    config, posed = generator.config, head.pose(edit)
    renderer = head.get_coarse_renderer(config.size)
    coarse = renderer.render(posed, head.get_mesh_pose(edit.pose), config.feature_size)
    points = np.vstack([head.face.landmarks, target_landmarks(head.face, edit)])
    maps = heatmaps(head.crop.from_photo(points), config.heatmap_size).transpose(1, 2, 0)
    source, coarse_image, landmark_maps, geometry = (
        torch.from_numpy(np.ascontiguousarray(one, np.float32)[None])
        .permute(0, 3, 1, 2)
        .to(generator.up.weight.device)
        for one in (renderer.source, coarse.coarse_image, maps, coarse.geometry)
    )
    output = generator(source, coarse_image, landmark_maps, geometry)
    correction = torch.cat([output.correction * head.window.side, output.light], dim=1)
    posed.correct(PlaneMap(_convert_to_image(correction), head.window))
    shading = compute_shading(output, geometry)
    if head.reconstruction.observation.is_grey:
        shading = shading.mean(1, keepdim=True).expand(-1, 3, -1, -1)
    changes = _convert_to_image(shading.expm1() * posed.uniforms.parallax)
    return PosedHead(edit, posed, coarse, PlaneMap(_compute_residual(changes, coarse), head.window))


def _compute_residual(
    relative_changes: NDArray[np.float32], coarse: CoarseRender
) -> NDArray[np.float32]:
    """An overlay whose alpha is 0, so that it is added."""
    image = coarse.coarse_image
    changes = cv2.cvtColor(resize_square(relative_changes, len(image)), cv2.COLOR_RGB2RGBA)
    synthesized = image[..., 4].copy()
    weights = cv2.merge([*[synthesized] * 3, np.zeros_like(synthesized)])
    return np.asarray(changes * weights * image[..., :4], np.float32)


def _convert_to_image(tensor: Tensor) -> NDArray[np.float32]:
    return tensor[0].permute(1, 2, 0).contiguous().cpu().numpy()
