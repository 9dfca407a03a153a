"""The head as a sheet of vertices over its portrait: how deep each lies, and how it moves."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np

from inference.core.arrays import Floats, Mask
from inference.core.crop import get_pixel_centres, measure_edge_distance
from inference.core.easing import smoothstep
from inference.core.face import Face
from inference.core.images import blur, resize_square
from inference.core.pixels import convert_to_float32
from inference.editing.edit import displacement_weights
from inference.editing.strokes import Brush
from inference.layered.geometry.collar import collar_of
from inference.layered.geometry.edges import firmness
from inference.layered.geometry.hairline import Hairline
from inference.layered.geometry.hands import Hands
from inference.layered.geometry.layout import GRID, lay_out
from inference.layered.geometry.light import Light
from inference.layered.geometry.likeness import NEEDED_FROM, Likeness, edge_on, likeness_of
from inference.layered.geometry.moving import Motion, Points
from inference.layered.geometry.neck import Neckline
from inference.layered.geometry.own_ears import OwnEars
from inference.layered.geometry.raster import Mesh
from inference.layered.geometry.relief import relief
from inference.layered.geometry.rim import rim_gains
from inference.layered.geometry.skull import Skull
from inference.layered.geometry.wear import Fabric
from inference.segmentation.head_crop import HeadCrop

# Lengths below are in face heights.
_NECK_LENGTH = 0.19  # From the jaw to where nothing moves: above most collars.
MARGIN = 0.14  # The sheet reaches this far past the outline, for stray hairs and new paint.


@dataclass(frozen=True, eq=False)
class Surface:
    """Vertex fields are (GRID, GRID, ...), one vertex to a pixel of a GRID px cut."""

    face: Face
    points: Floats
    """x, y and depth in crop space."""
    follow: Floats
    """1 where a vertex turns with the head, 0 where it stays with the body."""
    slide: Floats
    """1 where a vertex keeps to the skull's outline instead of turning rigidly."""
    bulge: Floats
    """The part of its depth that turns a vertex even where it slides: it keeps a brow upright."""
    drape: Floats
    """1 on long hair or a scarf beside the face, which goes on framing it as it turns away."""
    firmness: tuple[Floats, Floats]
    """See `firmness`."""
    collar: Floats
    """1 on clothes, which stay behind in a turn that is large enough to smear them."""
    clothes: Floats
    """The same without its margin. They are never painted over."""
    hair: Floats
    """1 on the scalp and on hanging hair, which still looks like hair when it is stretched."""
    neck: Floats
    """1 on what lies below the ears and beside the face."""
    below: Floats
    """Face heights below the pivot."""
    outward: Floats
    """Unit (x, y) directions, away from the middle of the head."""
    distance: Floats
    """Face heights inside the person's outline; negative outside."""
    from_face: Floats
    """Face heights outside the face, with its near ear."""
    clear: Floats
    """1 where the matte lets the background through. It is finer than the grid."""
    on_photo: Floats
    unknown: Floats
    """1 on and around what a hand hides, and beyond the photo's edge."""
    hands: Hands | None
    mesh: Mesh
    light: Light
    rim: Floats
    """See `rim_gains`."""
    skull: Skull
    likeness: Likeness | None
    """For a profile."""
    neckline: Neckline
    ears: OwnEars
    hairlines: dict[int, Hairline]
    """For each side whose ear is covered."""
    veiled: bool
    """See `Layout`."""
    bulk: float
    """The head's width above the ears, in face heights, less what a side view adds."""

    @functools.cached_property
    def motion(self) -> Motion:
        fields = self.follow, self.collar, self.slide, self.bulge, self.drape
        return Motion(*fields, *cv2.split(self.outward))

    @functools.cached_property
    def fabric(self) -> Fabric:
        x, y, _ = self.in_head
        # The join is narrow down the nose, and wide across the forehead, where a line would show.
        width = 0.05 + 0.1 * smoothstep(y, -0.25, -0.4)
        far = smoothstep(float(np.sign(self.face.pose.yaw)) * x / width, -0.5, 1)
        # Paint would end in a line at the sheet's edge; unless that is beyond the photo, whose last
        # pixels would be drawn out instead.
        inside = smoothstep(self.distance, -MARGIN, 0.03 - MARGIN)
        return Fabric(
            free=self.free,
            collar=self.collar,
            lenient=np.maximum(self.hair, self.drape),
            glints=smoothstep(self.distance, 0.05, 0.02) * smoothstep(self.from_face, 0.01, 0.04),
            backing=self.ears.backing,
            neck=self.neck,
            clothes=self.clothes,
            on_photo=self.on_photo,
            unknown=self.unknown,
            paintable=np.maximum(inside, 1 - self.on_photo),
            far=far * smoothstep(self.follow, 0.7, 1.0),
            below_hair=smoothstep(y, -0.6, -0.42),
        )

    @functools.cached_property
    def shown(self) -> dict[int, tuple[Floats, Floats]]:
        """For each side that opens, the fields that a `Shown` has, four to an image."""
        ears, common = self.ears, cv2.merge([self.distance, self.neck, self.hair, self.from_face])
        return {
            side: (common, cv2.merge([ears.places[side], flesh, ears.backing, self.trailing]))
            for side, flesh in ears.flesh.items()
        }

    @functools.cached_property
    def free(self) -> Floats:
        """1 on what turns however large the turn is."""
        return self.follow * (1 - self.collar)

    @functools.cached_property
    def places(self) -> Points:
        return Points(*cv2.split(self.points))

    @functools.cached_property
    def beside(self) -> Floats:
        """1 on the transparent margin, which is drawn behind the whole person."""
        return smoothstep(self.distance, 0, -0.03)

    @functools.cached_property
    def trailing(self) -> Floats:
        """1 on a ponytail that is held back far from the face, and would be drawn out into bars."""
        held = smoothstep(self.follow, 0.99, 0.95) * smoothstep(self.below, 0.4, 0.3)
        return held * smoothstep(self.from_face, 0.3, 0.4)

    @functools.cached_property
    def head_space(self) -> Floats:
        face = self.face
        centred = (self.points - [*face.pivot, 0]) / face.scale
        return (centred @ face.pose.rotation).astype(np.float32)

    @functools.cached_property
    def in_head(self) -> Points:
        return Points(*cv2.split(self.head_space))

    @functools.cached_property
    def expression(self) -> Floats:
        """(5, GRID, GRID): the share of each landmark's displacement that each vertex takes."""
        shares = displacement_weights(self.face, self.head_space.reshape(-1, 3))
        return np.ascontiguousarray(shares.T, np.float32).reshape(-1, GRID, GRID)


def build_surface(portrait: HeadCrop) -> Surface:
    colours, xy = convert_to_float32(resize_square(portrait.image, GRID)), get_pixel_centres(GRID)
    layout = lay_out(portrait, colours)
    face, cell, x, y, outward, person, distance, _, _, from_face, _, side_view = layout[:12]
    inside_face = layout.inside_face
    ears = OwnEars.of(layout, colours)
    low = smoothstep(y, 0.1, 0.22)
    left, right = (ears.covered[n] + low * (ears.hangs[n] - ears.covered[n]) for n in (-1, 1))
    draped = (left + (right - left) * smoothstep(x, -0.15, 0.15)) * (1 - side_view)
    if layout.veiled:
        draped = np.maximum(draped, smoothstep(-np.sign(face.pose.yaw) * x, -0.1, 0.15))
    skull = Skull.inside(layout)
    depth, rim_depth, slide = relief(layout, skull, draped)

    # What lies lower than the ears and far from the face is body.
    reach = np.minimum((from_face - 0.025) / _NECK_LENGTH, (y - 0.05) / 0.45)
    # In a profile, the skin under the chin stands far out from the neck, and goes with the jaw.
    ahead = np.sign(face.pose.yaw) * layout.from_spine
    reach *= 1 - 0.75 * edge_on(face) * smoothstep(ahead, 0.12, 0.36) * smoothstep(y, 0.8, 0.58)
    follow = blur(smoothstep(reach, 1, 0.05).astype(np.float32), 0.7)
    told = smoothstep(blur(portrait.brushed(Brush.TURN, GRID), 0.05 / cell), 0, 0.25)
    follow = np.maximum(follow, told)
    follow *= smoothstep(measure_edge_distance(xy), 0.01, 0.07)

    forehead = smoothstep(y, -0.1, -0.4) * (1 - side_view)
    width = (person & (y < -0.25)).sum(1).max() * cell
    # The eyes are no skin, and below the nose there may be a beard.
    skin = (y > -0.42) & (y < 0.12) & (np.abs(y + 0.2) > 0.08) & (distance > 0.02)
    beside_face = smoothstep(inside_face, 0.01, -0.01) * (distance > 0)
    drape = draped * smoothstep(from_face, 0.03, 0.13) * smoothstep(y, -0.65, -0.3)
    if layout.veiled:
        # From the side, the back of the hair stands further out than its flank does from the front.
        less = 0.35 * smoothstep(abs(face.pose.yaw), 55, 35) * smoothstep(y, -0.6, -0.1)
        drape = draped * smoothstep(from_face, 0.03, 0.13) * (0.95 - less)
    hairlines = {
        side: Hairline.of(layout, colours, side, draped)
        for side, covered in ears.covered.items()
        if covered
    }
    hanging = draped * sum(line.beyond for line in hairlines.values())
    hair = np.maximum(smoothstep(from_face, 0.02, 0.06) * smoothstep(y, -0.25, -0.35), hanging)
    neck = smoothstep(y, 0.04, 0.12) * smoothstep(inside_face, 0.03, 0.01) * (1 - hanging)
    clothes = collar_of(face, colours, y, beside_face)
    # The tear must fall well on the skin's side of the edge, or the grid shows there as teeth.
    # Hair that hangs to the shoulders has shadows of every colour.
    collar = smoothstep(clothes, 0.01, 0.15) * (1 - draped) * (1 - told)
    on_photo = convert_to_float32(resize_square(portrait.on_photo, GRID))
    hands = None if portrait.hands is None else Hands.of(layout, portrait.hands)
    unknown = np.maximum(smoothstep(on_photo, 0.6, 0.2), hands.hidden if hands else 0)
    return Surface(
        face=face,
        points=np.dstack([xy, depth * face.scale]).astype(np.float32),
        follow=follow.astype(np.float32),
        slide=blur(slide.astype(np.float32), 1.5),
        bulge=(face.scale * forehead * (depth - rim_depth)).astype(np.float32),
        drape=drape.astype(np.float32),
        firmness=firmness(layout, colours, collar),
        collar=collar.astype(np.float32),
        clothes=(collar * smoothstep(clothes, 0.4, 0.75)).astype(np.float32),
        hair=hair.astype(np.float32),
        neck=neck.astype(np.float32),
        below=y.astype(np.float32),
        outward=outward.astype(np.float32),
        distance=blur(distance.astype(np.float32), 1.0),
        from_face=from_face,
        clear=smoothstep(convert_to_float32(resize_square(portrait.matte, 2 * GRID)), 0.8, 0.4),
        on_photo=cv2.dilate(on_photo, np.ones((5, 5))),
        unknown=unknown * bool((unknown * follow * (distance > 0)).any()),
        hands=hands,
        mesh=Mesh.of_grid(_cells(distance > -MARGIN - 2 * cell)),
        rim=rim_gains(layout, colours, 1 - draped),
        skull=skull,
        likeness=likeness_of(colours, face) if abs(face.pose.yaw) > NEEDED_FROM else None,
        neckline=Neckline.of(layout, colours),
        ears=ears,
        hairlines=hairlines,
        veiled=layout.veiled,
        bulk=float(width - 0.3 * np.sin(np.radians(face.pose.yaw)) ** 2),
        light=Light.on(colours, depth / cell, inside_face, skin, 1 / cell),
    )


def _cells(vertices: Mask) -> Mask:
    return vertices[:-1, :-1] & vertices[1:, :-1] & vertices[:-1, 1:] & vertices[1:, 1:]
