"""What the reconstruction makes of known classes, painted over a real head's."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from inference.core.crop import get_pixel_centres
from inference.core.face import CHIN
from inference.core.images import sample_at
from inference.editing.edit import Edit
from inference.io.photo import Photo
from inference.pipeline.head import Head
from inference.reconstruction.assembly import reconstruct_head
from inference.reconstruction.attributes import HEAD_POINT, SOURCE_POINT
from inference.reconstruction.observation import SIZE, WINDOW
from inference.segmentation.classes import PixelClass
from tests import photos

X, Y = cv2.split(WINDOW.to_photo(get_pixel_centres(SIZE)))
BLUE = 10, 25, 150


@pytest.fixture(scope="module")
def head(scene):
    return Head.prepare(scene.photo, scene.faces[0])


def paint_head(head, *regions):
    """Each region is a mask over the observation's crop, a class and a colour."""
    own = head.reconstruction.observation
    image, probabilities = own.image.copy(), own.probabilities.copy()
    for mask, pixel_class, colour in regions:
        image[mask], probabilities[mask] = colour, np.eye(len(PixelClass))[pixel_class]
    observation = replace(own, image=image, probabilities=probabilities)
    return Head(head.photo, head.face, reconstruct_head(observation, image, 400))


def draw_gbuffer(head, yaw):
    return head.get_coarse_renderer(256).draw_gbuffer(
        head.pose(Edit(replace(head.face.pose, yaw=yaw)))
    )


def select_colours(gbuffer, point, radius=0.05):
    """(N, 3): those of the opaque pixels near a point in head space."""
    is_near = np.linalg.norm(gbuffer.attributes[..., HEAD_POINT] - point, axis=-1) < radius
    colours = gbuffer.colour[is_near & (gbuffer.colour[..., 3] > 0.99), :3]
    assert len(colours) > 10
    return colours


def shave_head(head, *regions):
    is_face = ((X / 0.42) ** 2 + ((Y + 0.15) / 0.62) ** 2) < 1
    is_hair = (
        head.reconstruction.observation.get_probability(PixelClass.HAIR, PixelClass.EAR) > 0.05
    )
    ears = (((np.abs(X) - 0.44) / 0.07) ** 2 + ((Y + 0.1) / 0.16) ** 2) < 1
    skin = 215, 175, 150
    return paint_head(
        head,
        (is_hair & ~is_face, PixelClass.BACKGROUND, 200),
        (is_hair & is_face, PixelClass.SKIN, skin),
        (ears & ~is_face, PixelClass.EAR, skin),
        *regions,
    )


@pytest.mark.parametrize("is_bearded", [True, False])
def test_a_long_beard_turns_to_its_tip_and_a_bare_throat_does_not(head, is_bearded):
    x, y = head.convert_to_plane(head.face.mesh[[CHIN], :2])[0]
    beard = (np.abs(X - x) < 0.3 - 0.5 * (Y - y).clip(0)) & (np.abs(Y - y) < 0.24) & is_bearded
    head = paint_head(head, (beard, PixelClass.FACIAL_HAIR, 165))
    gbuffer = draw_gbuffer(head, 30)
    sources = gbuffer.attributes[..., SOURCE_POINT].reshape(-1, 2)
    points = np.array([[x, y - 0.03], [x, y + 0.17]])
    nearest = np.linalg.norm(sources - points[:, None], axis=-1).argmin(1)
    by_chin, by_tip = (
        head.window.to_photo(get_pixel_centres(256)).reshape(-1, 2)[nearest] - points
    )[:, 0]
    assert by_tip / by_chin > 0.7 if is_bearded else by_tip / by_chin < 0.4


def test_a_beard_goes_on_along_the_hidden_jaw(head):
    skin = head.reconstruction.observation.get_probability(PixelClass.SKIN) > 0.5
    beard = skin & (Y > 0.05) & (Y < 0.45) & (np.abs(X) > 0.2)
    bare, bearded = (
        select_colours(draw_gbuffer(one, 70), [-0.32, 0.2, 0.17], 0.06).mean()
        for one in (head, paint_head(head, (beard, PixelClass.FACIAL_HAIR, 40)))
    )
    assert bearded < 0.5 * bare


@pytest.mark.parametrize("yaw", [-60, 60])
def test_a_bare_ear_shows_its_folds_and_long_hair_hides_it(head, yaw):
    ear = [-0.45 * np.sign(yaw), -0.1, -0.1]
    bald = select_colours(draw_gbuffer(shave_head(head), yaw), ear, 0.12)
    assert bald[:, 1].std() > 0.07 * bald[:, 1].mean() and (bald[:, 0] > bald[:, 2]).all()
    wig = (np.abs(X) > 0.36) & (np.abs(X) < 0.6) & (np.abs(Y) < 0.65)
    gbuffer = draw_gbuffer(paint_head(head, (wig, PixelClass.HAIR, BLUE)), yaw)
    covered = select_colours(gbuffer, ear, 0.17)
    assert np.mean(covered[:, 2] > 2 * covered[:, 0]) > 0.95


def test_a_green_rim_does_not_tint_the_hidden_cheek(head):
    rim = (np.abs(X) > 0.385) & (((X / 0.42) ** 2 + ((Y + 0.15) / 0.62) ** 2) < 1)
    gbuffer = draw_gbuffer(shave_head(head, (rim, PixelClass.SKIN, (150, 230, 150))), 60)
    red, green, _ = select_colours(gbuffer, [-0.39, 0, 0.08], 0.07).mean(0)
    assert red > 1.1 * green


@pytest.mark.parametrize("yaw", [-90, -45, 45, 90])
def test_the_neck_has_no_hole(head, yaw):
    pose = replace(head.face.pose, yaw=yaw)
    coarse = head.get_coarse_renderer(192).render(head.pose(Edit(pose)), pose, 2)
    column = head.face.spine[:2] + np.outer(np.linspace(0, 0.75, 30), [0, head.face.scale])
    assert sample_at(coarse.coarse_image[..., 3].copy(), head.crop.from_photo(column)).min() > 0.95


def test_a_crown_that_the_photo_cuts_off_is_closed(scene):
    face = replace(scene.faces[0], pivot=scene.faces[0].pivot - [0, 60])
    head = Head.prepare(Photo(photos.astronaut()[60:], scene.photo.path), face)
    alpha = draw_gbuffer(head, 30).colour[..., 3]
    top = head.crop.to_photo(np.array([0.5, np.flatnonzero(alpha.max(1) > 0.5)[0] / 256]))[1]
    assert -0.35 * face.scale < top < -0.03 * face.scale
