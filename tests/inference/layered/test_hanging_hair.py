"""Hair that hangs beside the face, and the far side that a turned cheek hides."""

from dataclasses import replace

import numpy as np
import pytest

from inference.core.images import resize_square, sample_at
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.editing.edit import Edit
from inference.layered.geometry.guide import make_guide
from inference.layered.geometry.layout import GRID, lay_out
from inference.layered.geometry.surface import build_surface
from tests import photos

BLUE = np.array([0.05, 0.1, 0.6])


@pytest.fixture(scope="module")
def hopper():
    scene = photos.scene_of(photos.hopper())
    return scene.head(photos.turned(scene)).portrait


def sketch_at(portrait, yaw, surface=None):
    edit = Edit(replace(portrait.face.pose, yaw=yaw))
    return make_guide(surface or build_surface(portrait), edit, 192).sketch(portrait.layer(192))


def seen_from(portrait, yaw):
    """The portrait as a photo taken at another yaw."""
    layer, pose = convert_to_uint8(sketch_at(portrait, yaw)), replace(portrait.face.pose, yaw=yaw)
    face = replace(portrait.face, pose=pose, pivot=portrait.face.project(np.zeros(3), pose)[:2])
    return replace(portrait, image=layer[..., :3].copy(), matte=layer[..., 3].copy(), face=face)


def in_a_wig(portrait, wave=0.0, sides=(-1, 1)):
    """Blue hair down to the shoulders. Its edge on the cheek waves by so many face heights."""
    layout = lay_out(portrait, convert_to_float32(resize_square(portrait.image, GRID)))
    x, y, inside = (
        resize_square(m, len(portrait.image)) for m in (layout.x, layout.y, layout.inside_face)
    )
    worn = (inside < 0.03 + wave * np.sin(25 * y)) & (inside > -0.5) & np.isin(np.sign(x), sides)
    worn &= (np.abs(x) > 0.22) & (np.abs(y) < 0.65)
    image = np.where(worn[..., None], convert_to_uint8(BLUE), portrait.image)
    return replace(portrait, image=image, matte=np.maximum(portrait.matte, worn * np.uint8(255)))


def is_blue(colours):
    return (
        (colours[..., 2] > 2 * colours[..., 0]) & (colours[..., 2] > 0.25) & (colours[..., 3] > 0.5)
    )


def waviness(sketch, face):
    """Of the hair's edge on the left cheek, in pixels."""
    x, y = (face.pivot * 192).astype(int)
    rows = is_blue(sketch[y - int(50 * face.scale) : y + int(40 * face.scale), x + 10 :: -1])
    edge, line = rows.argmax(1), np.arange(len(rows))
    return np.std(edge - np.polyval(np.polyfit(line, edge, 2), line))


def test_a_wave_in_the_hairs_edge_does_not_grow_into_a_zigzag(hopper):
    wig = in_a_wig(hopper, wave=0.02)
    surface = build_surface(wig)
    own, turned, unheld = (
        waviness(sketch_at(wig, yaw, how), wig.face)
        for yaw, how in (
            (wig.face.pose.yaw, surface),
            (45, surface),
            (45, replace(surface, hairlines={})),
        )
    )
    assert turned < 1.35 * own < unheld


@pytest.mark.parametrize("side", [-1, 1])
def test_hair_over_a_side_views_ear_hangs_on_both_sides_from_the_front(hopper, side):
    bare = seen_from(hopper, 36 * side)
    wig = in_a_wig(bare, sides=[-side])
    assert build_surface(wig).veiled and not build_surface(bare).veiled
    beside = wig.face.project(
        np.array([[-0.55, 0.15, 0], [0.55, 0.15, 0]]), replace(wig.face.pose, yaw=0)
    )
    assert is_blue(sample_at(sketch_at(wig, 0), beside)).all()


@pytest.mark.parametrize("side", [-1, 1])
def test_a_face_turned_a_little_has_both_ears_from_the_front(hopper, side):
    portrait = seen_from(hopper, 22 * side)
    matte, (x, y) = sketch_at(portrait, 0)[..., 3], (portrait.face.spine[:2] * 192).astype(int)
    rows = matte[y - int(45 * portrait.face.scale) : y]
    assert rows[:, x:].sum(1) == pytest.approx(rows[:, :x].sum(1), abs=2.5)
