"""Everything about one face of one photo that no edit and no model changes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from inference.core.arrays import Floats
from inference.core.crop import Crop
from inference.core.face import Face
from inference.core.images import resize_square, sample
from inference.core.pixels import convert_to_float32, convert_to_uint8, is_greyscale
from inference.core.pose import MAX_YAW
from inference.detection.finding import find_irises
from inference.editing.edit import Edit
from inference.editing.strokes import Stroke
from inference.io.photo import Photo
from inference.layered.compositing.background import Background
from inference.layered.compositing.give import Give
from inference.layered.compositing.grain import PAINT_SIZE, Materials
from inference.layered.compositing.plate import Plate, make_plate
from inference.layered.compositing.stubble import Stubble
from inference.layered.geometry.guide import Guide, make_guide
from inference.layered.geometry.layout import GRID
from inference.layered.geometry.surface import build_surface
from inference.layered.matte import cut_head_crop
from inference.segmentation.head_crop import HeadCrop

if TYPE_CHECKING:
    from inference.core.kernels.device import Device

# The matte is found at about the photo's resolution, within these sizes.
_MATTE_SIZES = 256, 640
# A turn looks like a photograph until paint covers about this many square face heights.
_MOST_PAINT = 0.2


class Head:
    def __init__(self, photo: Photo, face: Face, crop: Crop, portrait: HeadCrop) -> None:
        self.photo, self.face, self.crop, self.portrait = photo, face, crop, portrait
        self.surface = build_surface(portrait)
        self.materials = Materials.of(self.surface, portrait.layer(GRID), Stubble.of(portrait))
        self.locks = self.materials.locks(portrait.layer(PAINT_SIZE))
        self.is_grey = is_greyscale(resize_square(portrait.image, GRID))
        self._behind = Background.behind(portrait, crop.roll)
        self.give = Give(self.surface, portrait)

    @staticmethod
    def prepare(
        photo: Photo, face: Face, faces: Sequence[Face] = (), strokes: Sequence[Stroke] = ()
    ) -> "Head":
        """`faces` are all those in the photo; the others are kept out of this one's matte."""
        size = int(np.clip(2.2 * face.scale, *_MATTE_SIZES))
        neighbours = [other for other in faces if not other.is_at(face)]
        return Head(photo, face, *cut_head_crop(photo.rgb8, face, size, neighbours, strokes))

    @staticmethod
    def of_portrait(portrait: HeadCrop) -> "Head":
        """With no photo at hand, the cut-out person, on transparency, is the photo."""
        side, face = len(portrait.image), portrait.face
        photo = Photo(convert_to_uint8(portrait.layer(side)), Path())
        placed = replace(face, pivot=face.pivot * side - 0.5, scale=face.scale * side)
        head = Head(photo, placed, Crop((0.5, 0.5), 1).in_pixels(side), portrait)
        # Reading them needs the face mesh, which a host that trains from shards may lack.
        head.irises = face.landmarks[:2]
        return head

    def plate(self, scale: float = 1.0) -> Plate:
        """The layers for frames at the photo's size, or, for a preview, at a `scale` below 1."""
        return make_plate(
            self.photo.pixels, self.crop, self.portrait, self.materials, self._behind, scale
        )

    def guide(self, edit: Edit, size: int, device: "Device | None" = None) -> Guide:
        return make_guide(self.surface, edit.rolled(-self.crop.roll), size, device)

    @cached_property
    def irises(self) -> Floats:
        """(2, 2) in crop space."""
        return self.crop.from_photo(find_irises(self.photo.rgb8, self.face))

    def turning_mask(self) -> Floats:
        """Over the crop: 1 on what turns in full, 0 on what stays."""
        matte = self.portrait.matte
        return convert_to_float32(matte) * resize_square(self.surface.follow, len(matte))

    @cached_property
    def good_yaws(self) -> tuple[float, float]:
        """The range, in steps of 5° from its own yaw, that this photo supports well."""
        size, own = 48, self.face.pose
        layer = resize_square(self.turning_mask(), size)

        def is_good(yaw: float) -> bool:
            guide = self.guide(Edit(replace(own, yaw=yaw)), size)
            paint = float((guide.shares.painted * sample(layer, guide.shown.source)).mean())
            return paint < _MOST_PAINT * self.portrait.face.scale**2

        ends = []
        for step in (-5, 5):
            yaws = np.arange(own.yaw + step, np.sign(step) * (MAX_YAW + 1e-6), step)
            ends.append([own.yaw, *takewhile(is_good, yaws.tolist())][-1])
        return ends[0], ends[1]
