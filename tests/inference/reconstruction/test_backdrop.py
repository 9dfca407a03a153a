import numpy as np

from inference.core.images import signed_distance
from inference.pipeline.head import Head
from inference.pipeline.plate import Plate
from inference.reconstruction.observing import observe_photo
from tests import photos


def test_level_lines_go_on_behind_the_head(scene):
    face, rows = scene.faces[0], np.indices((400, 400))[0]
    blinds, observation = np.where(rows // 14 % 2, 190, 70), observe_photo(scene.photo.rgb8, face)
    alpha = observation.crop.paste(1 - observation.probabilities[..., 0], rows.shape)
    pixels = blinds[..., None] + alpha[..., None] * (photos.astronaut() - blinds[..., None])
    plate = Plate(Head.prepare(photos.scene_of(pixels.astype(np.uint8)).photo, face))
    depth = signed_distance(alpha > 0.5) / face.scale
    is_uncovered = ((depth > 0) & (depth < 0.12) & (rows < face.pivot[1]))[plate.region]
    errors = np.abs(plate.images.backdrop[..., 1] / 257 - blinds[plate.region])
    assert errors[is_uncovered].mean() < 20
