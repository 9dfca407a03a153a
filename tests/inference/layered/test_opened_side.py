"""The side of the head that a turn brings round: its light, its ear, and the neck below."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from inference.core.easing import smoothstep
from inference.core.images import blur, resize_square, sample, sample_at
from inference.core.kernels.placing import zeros
from inference.core.pixels import convert_to_float32, convert_to_uint8
from inference.editing.edit import Edit
from inference.layered.compositing.finishing import finished
from inference.layered.engine import Engine
from inference.layered.geometry.guide import make_guide
from inference.layered.geometry.surface import build_surface
from tests import photos


@pytest.fixture(scope="module")
def hopper():
    scene = photos.scene_of(photos.hopper())
    return scene.head(photos.turned(scene))


def guide_at(surface, yaw):
    return make_guide(surface, Edit(replace(surface.face.pose, yaw=yaw)), 192)


def test_a_green_rim_is_taken_off_as_it_comes_round(hopper):
    portrait = hopper.portrait
    rim = smoothstep(resize_square(hopper.surface.distance, len(portrait.image)), 0.2, 0.1)
    image = convert_to_uint8(
        convert_to_float32(portrait.image) * (1 + rim[..., None] * [-0.1, 0.35, 0])
    )
    green = replace(portrait, image=image)
    guide = guide_at(build_surface(green), -40)
    cheek = guide.sheet.surface.face.project(portrait.face.shape[[411, 376, 352]], guide.edit.pose)

    def greenness(image):
        red, green, *_ = sample_at(image, cheek).mean(0)
        return np.log(green / red)

    added = greenness(sample(green.layer(192), guide.shown.source))
    clean = greenness(guide_at(hopper.surface, -40).warp(portrait.layer(192)))
    assert added - clean > 0.2 and greenness(guide.warp(green.layer(192))) - clean < 0.1


def test_dyed_hair_keeps_its_colour(hopper):
    size = len(hopper.portrait.image)
    worn = smoothstep(resize_square(hopper.surface.from_face, size), 0, 0.02)[..., None]
    image = convert_to_uint8(
        convert_to_float32(hopper.portrait.image) * (1 - worn) + worn * [0.1, 0.45, 0.4]
    )
    surface = build_surface(replace(hopper.portrait, image=image))
    assert surface.rim[(surface.from_face > 0.07) & (surface.distance > 0)].min() > 0.97


def test_a_small_turn_keeps_the_photos_own_light(hopper):
    assert guide_at(hopper.surface, hopper.face.pose.yaw + 7).lights[..., :3] == pytest.approx(
        1, abs=1e-4
    )


def test_a_bare_ear_is_replaced_and_one_under_hair_is_not(hopper, scene):
    assert guide_at(hopper.surface, 40).ear.share == 1
    assert guide_at(scene.head(photos.turned(scene)).surface, 40).ear is None


@pytest.mark.parametrize("yaw", [-50, 50])
def test_the_jaw_shades_the_painted_neck_and_not_the_cheek(hopper, yaw):
    guide, face = guide_at(hopper.surface, yaw), hopper.portrait.face
    jaw = face.project(face.shape[[172 if yaw > 0 else 397]], guide.edit.pose)
    step = np.array([0, 0.06 * face.scale, 0])
    above, below = 1 + (guide.hull.shade[1] - 1) * sample_at(
        guide.hull.shadow, np.vstack([jaw - step, jaw + step])
    )
    assert above > 0.98 and below < 0.92


@pytest.mark.parametrize("yaw", [-90, -45, 45, 90])
def test_the_neck_has_no_hole_and_nothing_is_painted_on_the_chest(hopper, yaw):
    guide, face = guide_at(hopper.surface, yaw), hopper.portrait.face
    sketch = guide.sketch(hopper.portrait.layer(192))
    column = face.spine + np.outer(np.linspace(0, 0.75, 30), [0, face.scale, 0])
    assert sample_at(sketch, column)[:, 3].min() > 0.95
    assert guide.shares.painted[-12:-4, 30:-30].max() < 0.01


def test_a_large_ear_is_not_taken_for_hair(hopper):
    """Both are drawn out sideways, and her hair beside the jaw is cut away."""
    portrait, size = hopper.portrait, len(hopper.portrait.image)
    image, face = portrait.image.copy(), portrait.face
    matte = convert_to_uint8(smoothstep(resize_square(hopper.surface.from_face, size), 0.02, 0.01))
    for point, outwards in ((234, -1), (454, 1)):
        centre = (face.mesh[point, :2] + face.scale * np.array([0.06 * outwards, 0])) * size
        ear = tuple(centre), tuple(face.scale * size * np.array([0.3, 0.42])), 0
        cv2.ellipse(image, ear, (90, 45, 35), -1)
        cv2.ellipse(matte, ear, 255, -1)
    assert build_surface(replace(portrait, image=image, matte=matte)).ears.covered == {-1: 0, 1: 0}


def test_the_neck_under_short_hair_is_skin_and_not_the_collar(scene, engine):
    state = photos.turned(scene, yaw=40)
    x, y = state.face.project(np.array([-0.33, 0.22, -0.02]), state.edit.pose)[:2].astype(int)
    assert scene.result(engine, [state])[y - 4 : y + 5, x - 4 : x + 5, 0].mean() > 130


def test_what_the_network_adds_has_no_speckles_of_colour(hopper, engine):
    guide, painting = engine.paint(hopper, Edit(replace(hopper.face.pose, yaw=50)))
    added = painting.paint[..., :3] - guide.sketch(hopper.portrait.layer(192))[..., :3]
    hues = added - added.mean(-1, keepdims=True)
    painted = (guide.shares.to_paint > 0.9) & (painting.paint[..., 3] > 0)
    assert np.abs(hues - blur(hues, 1))[painted].mean() < 0.35 / 255


def test_what_comes_in_from_beyond_the_photo_is_painted_from_the_edge_on():
    scene = photos.scene_of(photos.astronaut()[60:])
    head = scene.head(photos.turned(scene))
    sheet = head.guide(Edit(replace(head.face.pose, pitch=-20)), 48).sheet
    beyond = resize_square(head.portrait.on_photo, len(sheet.unseen)) == 0
    assert (
        sheet.unseen[beyond & (head.surface.distance > 0) & (head.surface.follow > 0.9)].min() > 0.9
    )


@pytest.mark.parametrize("yaw", [-90, 90])
def test_a_profile_has_no_hole_between_its_jaw_and_its_neck(hopper, yaw):
    guide, face = guide_at(hopper.surface, yaw), hopper.portrait.face
    under_chin = face.project(np.linspace([0, 0.33, 0], [0, 0.33, 0.35], 20), guide.edit.pose)
    assert sample_at(guide.hull.opacity, under_chin).min() > 0.9


def test_no_ear_is_painted_on_a_tight_scarf(hopper):
    portrait, size = hopper.portrait, len(hopper.portrait.image)
    beside = resize_square(hopper.surface.from_face, size)
    worn = smoothstep(beside, 0, 0.015)[..., None]
    image = convert_to_uint8(
        convert_to_float32(portrait.image) * (1 - worn) + worn * [0.3, 0.6, 0.95]
    )
    matte = convert_to_uint8(smoothstep(beside, 0.085, 0.075))
    surface = build_surface(replace(portrait, image=image, matte=matte))
    assert guide_at(surface, 40).ear is None and guide_at(surface, -40).ear is None


def test_nothing_is_taken_from_beyond_the_photo_even_at_the_edge_of_the_sheet():
    scene = photos.scene_of(photos.astronaut()[:, 110:])
    surface = scene.head(photos.turned(scene)).surface
    assert guide_at(surface, 40).sheet.unseen[surface.on_photo == 0].min() == 1


def test_a_redrawn_forehead_gets_no_grain_of_hair(hopper):
    guide, painting = Engine("gdface", "cpu").paint(hopper, Edit(replace(hopper.face.pose, yaw=20)))
    painting = replace(painting, paint=np.full_like(painting.paint, 3))
    painting.paint[..., :3] = hopper.materials.skin
    texture = finished(hopper, hopper.plate(0.5), guide, painting, zeros(2, 2)).texture
    redrawn = painting.insists > 0.98
    scalp = redrawn & (resize_square(guide.hull.head_space.y, 192) < -0.45)
    assert scalp.any() and texture[redrawn, 3].max() < 0.05
