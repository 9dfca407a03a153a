"""What lies behind a person."""

from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats, Pixels
from inference.core.crop import Crop, get_pixel_centres, measure_edge_distance
from inference.core.easing import smoothstep
from inference.core.images import blur, inpaint_push_pull, resize_square, signed_distance
from inference.core.pixels import convert_to_float32
from inference.editing.strokes import Brush
from inference.layered.compositing.donors import donor_steps, fill_hole
from inference.layered.geometry.hands import from_hands
from inference.layered.geometry.surface import MARGIN
from inference.segmentation.head_crop import HeadCrop

_SIZE, _RELAXATIONS = 192, 8


@dataclass(frozen=True, eq=False)
class Background:
    """Maps over the crop, for filling in behind the person at any resolution."""

    hole: Floats
    """(S, S): 1 where the photo's own pixels are not pure background."""
    known: Floats
    """(S, S): 1 where they are, and lie on the photo."""
    donates: Floats
    """(S, S): 1 where they may be copied into the hole, which a neighbour's face may not."""
    steps: Floats
    trust: Floats
    """These two are from `donor_steps`; the second is (S, S)."""
    plain: float
    """1 for a backdrop with nothing on it but light, which must not be copied along."""

    @staticmethod
    def behind(portrait: HeadCrop, roll: float) -> "Background":
        """`roll` is the crop's."""
        face_height = portrait.face.scale * _SIZE
        distance = signed_distance(resize_square(portrait.matte, _SIZE) > 40) / face_height
        on_photo = resize_square(portrait.on_photo, _SIZE) > 250
        # Stray hairs must not stay behind, so the hole is wider where a fill cannot be seen.
        image = convert_to_float32(resize_square(portrait.image, _SIZE))
        busy = np.abs(image - blur(image, 0.05 * face_height)).mean(-1, keepdims=True)
        busy = blur(
            inpaint_push_pull(busy, ((distance < -0.12) & on_photo).astype(np.float32)),
            0.1 * face_height,
        )
        plain = smoothstep(np.max(busy, where=np.abs(distance) < 0.1, initial=0), 0.08, 0.03)
        distance += 0.08 * smoothstep(busy, 0.03, 0.01)
        if portrait.hands is not None:
            distance = np.maximum(distance, -from_hands(portrait.hands, portrait.face, _SIZE))
        known = (distance < -0.035) & on_photo
        stays = portrait.brushed(Brush.STAY, _SIZE)
        donates = cv2.erode((known * (1 - stays)).astype(np.float32), np.ones((3, 3)))
        donates *= measure_edge_distance(get_pixel_centres(_SIZE)) > 1 / _SIZE
        known = (known if known.any() else on_photo).astype(np.float32)
        steps, trust = donor_steps(
            inpaint_push_pull(image, known), donates, portrait.face.scale, roll
        )
        hole = smoothstep(distance, -0.035, -0.018) * (1 - stays)
        # Beyond the sheet nothing would cover the hole, even with no edit.
        solid = signed_distance(resize_square(portrait.matte, _SIZE) > 160) / face_height
        hole *= smoothstep(solid, -MARGIN, 0.025 - MARGIN)
        return Background(
            hole * inside_edge(_SIZE),
            known,
            blur(donates, 0.8) * donates,
            steps,
            resize_square(trust, _SIZE),
            float(plain),
        )

    def uncovered(self, image: Pixels, crop: Crop) -> Pixels:
        """An RGBA image, on which `crop` lies, with the person replaced by background."""
        small, everywhere = crop.cut(image, _SIZE), np.ones_like(self.hole)
        guess = inpaint_push_pull(convert_to_float32(small), self.known, _RELAXATIONS)
        broad = (0.5 + 0.5 * self.plain) * resize_square(
            blur(resize_square(guess, _SIZE // 4), 1.5), _SIZE
        )

        def filled(pixels: Pixels, crop: Crop, *maps: Floats) -> Pixels:
            to_crop = cv2.invertAffineTransform(crop.matrix(_SIZE))
            # Whole pixels, so that the copy keeps the photo's grain.
            steps = np.rint(cv2.transform(self.steps, crop.unit_matrix[:, :2])).astype(np.int32)
            background = pixels.copy()
            fill_hole(background, pixels, to_crop, steps, self.donates, broad, *maps)
            return background

        whole = Crop((0.5, 0.5), 1).in_pixels(_SIZE)
        copied = filled(small, whole, broad, guess, everywhere, everywhere)
        # As in Poisson blending: what the copy gets wrong around the hole is made good inside it.
        misfit = blur(
            inpaint_push_pull(convert_to_float32(small) - convert_to_float32(copied), self.known),
            1.5,
        )
        return filled(image, crop, broad + misfit, guess, self.trust, self.hole)


def inside_edge(size: int) -> Floats:
    """0 at the crop's edge. Nothing moves there, and the layers must add up to the photo."""
    return smoothstep(measure_edge_distance(get_pixel_centres(size)), 0.009, 0.018)
