"""The head at the network's resolution, as the channels that the network takes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.core.crop import Crop, get_pixel_centres
from inference.core.images import inpaint_push_pull, resize_square
from inference.core.pixels import convert_to_float32
from inference.core.pose import Pose
from inference.reconstruction.assembly import Reconstruction
from inference.reconstruction.attributes import HEAD_POINT, MIRRORED, SOURCE_POINT
from inference.reconstruction.observation import SIZE, WINDOW, Observation
from inference.rendering.camera import map_plane_to_pixels
from inference.rendering.model import Images
from inference.rendering.posing import DeviceModel, Posed
from inference.rendering.renderer import GBuffer, Renderer
from inference.rendering.runtime import wp
from inference.segmentation.classes import PixelClass

type Map = NDArray[np.float32]

DEFAULT_SIZE = 192
"""For a network that has no size of its own."""


class CoarseRender(NamedTuple):
    gbuffer: GBuffer
    coarse_image: Map
    """(S, S, 6): the person's colour and alpha, then what is synthesized and what is mirrored."""
    geometry: Map
    """(H, W, 11): the flow to the source in crop space (2), what is synthesized (1), the point in
    head space (3), the direction of the turn (2) and the direction that the face points in (3)."""


def cut_person(observation: Observation) -> Map:
    """(SIZE, SIZE, 4): the person's colours, free of the background's, and their alpha."""
    alpha = 1 - observation.get_probability(PixelClass.BACKGROUND)
    return np.dstack([inpaint_push_pull(convert_to_float32(observation.image), alpha**4), alpha])


class CoarseRenderer:
    def __init__(self, head: Reconstruction, model: DeviceModel, window: Crop, size: int) -> None:
        """It draws `window`, a square in plane space, at `size` px."""
        self._window, self._rotation = window, head.observation.rotation
        crop = WINDOW.locate(window).in_pixels(SIZE)
        self.source = crop.cut(cut_person(head.observation), size).clip(0, 1)
        """(S, S, 4): the person as the photo shows them."""
        hole, body = (
            crop.cut(one, size).clip(0, 1) for one in (head.backdrop.hole, head.backdrop.body)
        )
        self._body = self.source + hole[..., None] * (body - self.source)
        self._body[..., :3] *= self._body[..., 3:]
        source = (self.source * 65535).astype(np.uint16)
        images = Images(map_plane_to_pixels(window, size), source, source, source)
        self._renderer = Renderer(model, images)

    def draw_gbuffer(self, posed: Posed) -> GBuffer:
        return self._renderer.draw_gbuffer(posed, is_antialiased=False)

    def render(self, posed: Posed, pose: Pose, feature_size: int) -> CoarseRender:
        """`pose` is that of `posed`, in view space. `feature_size` divides the renderer's size."""
        gbuffer = self.draw_gbuffer(posed)
        coarse_image = np.empty((*gbuffer.hidden.shape, 6), np.float32)
        inputs = [gbuffer.colour, self._body, gbuffer.hidden, gbuffer.attributes, coarse_image]
        wp.launch(_pack_channels, gbuffer.hidden.shape, inputs, device="cpu")

        # The nearest sample, as a mean across a silhouette would belong to neither side.
        shape, step = (feature_size,) * 2, len(coarse_image) // feature_size
        samples = np.s_[step // 2 :: step, step // 2 :: step]
        attributes, alpha = gbuffer.attributes[samples], gbuffer.colour[..., 3][samples]
        flow = self._window.from_photo(attributes[..., SOURCE_POINT]) - get_pixel_centres(
            feature_size
        )
        directions = [*(pose.rotation @ self._rotation.T)[:2, 2], *pose.rotation[:, 2]]
        geometry = np.dstack(
            [
                flow * (alpha * attributes.any(-1))[..., None],
                resize_square(coarse_image[..., 4], feature_size),
                attributes[..., HEAD_POINT] * alpha[..., None],
                np.broadcast_to(directions, (*shape, 5)),
            ]
        )
        return CoarseRender(gbuffer, coarse_image, geometry.astype(np.float32))


@wp.kernel
def _pack_channels(
    heads: wp.array3d[float],
    bodies: wp.array2d[wp.vec4],
    hidden: wp.array2d[float],
    attributes: wp.array3d[float],
    output: wp.array3d[float],
) -> None:
    """See `CoarseRender.coarse_image`. Where there is no person, it is mid grey."""
    y, x = wp.tid()
    head = wp.vec4(heads[y, x, 0], heads[y, x, 1], heads[y, x, 2], heads[y, x, 3])
    person, mirrored = (
        head + bodies[y, x] * (1.0 - head[3]),
        hidden[y, x] * wp.clamp(attributes[y, x, MIRRORED], 0.0, 1.0),
    )
    for channel in range(3):
        output[y, x, channel] = (person[channel] + 0.005) / (person[3] + 0.01)
    output[y, x, 3] = person[3]
    output[y, x, 4] = hidden[y, x] - mirrored
    output[y, x, 5] = mirrored
