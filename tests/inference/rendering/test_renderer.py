import cv2
import numpy as np
import pytest

from inference.core.crop import Crop
from inference.core.pose import Pose
from inference.rendering import billboard, compositor, rasterizer, shader, skinning
from inference.rendering.camera import Camera
from inference.rendering.lighting import LightMap
from inference.rendering.model import Geometry, Images, Model, PlaneMap
from inference.rendering.posing import DeviceModel
from inference.rendering.renderer import Renderer
from inference.rendering.runtime import wp
from tests import photos

SIZE, FULL = 96, 65535
CAMERA = Camera((47.5, 47.5), 30, 6)
SOURCE = cv2.GaussianBlur(photos.astronaut()[100:196, 150:246], (0, 0), 1).astype(np.uint16) * 257
WINDOW = Crop((0, 0), SIZE / CAMERA.scale)
RED, GREEN, BLUE = np.eye(3)


def make_plane(z=0.0, pose=None, half_side=1.0, weight=1.0, cell_count=24):
    line = np.linspace(-half_side, half_side, cell_count + 1)
    points = np.dstack([*np.meshgrid(line, line), np.full((len(line),) * 2, z)]).reshape(-1, 3)
    index = np.arange(len(points)).reshape(len(line), -1)
    quads = np.dstack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]])
    rotation, ones = (pose or Pose()).rotation, np.ones(len(points))
    return Geometry(
        positions=points @ rotation.T,
        normals=np.outer(ones, rotation[:, 2]),
        shading_normals=np.outer(ones, rotation[:, 2]),
        skinning_weights=weight * ones,
        smooth_motions=np.outer(ones, [weight, weight * z]),
        attributes=points,
        edge_softnesses=0 * ones,
        uvs=points[:, :2] / half_side / 2 + 0.5,
        matte_weights=0 * ones,
        stretch_limits=2 * ones,
        triangles=quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
    )


def pose_scene(layers, colours, pose=None, visibility=255, light_slope=0, original=None):
    """Over blue. `colours` are each layer's RGBA, from 0 to 1. The light varies along x."""
    source = np.dstack([SOURCE, np.full((SIZE, SIZE), FULL, np.uint16)])
    backdrop = np.tile(np.uint16([0, 0, FULL, FULL]), (SIZE, SIZE, 1))
    model = DeviceModel(
        Model(
            layers,
            np.tile(np.uint8(255 * np.array(colours))[:, None, None], (1, 4, 4, 1)),
            np.full((len(layers), 4, 4), visibility, np.uint8),
            LightMap(np.tile(np.float32([[-light_slope], [light_slope]]), (2, 1, 3))),
            np.zeros(3),
            CAMERA.distance,
            PlaneMap(np.zeros((2, 2, 3), np.float32), WINDOW),
        )
    )
    to_pixels = np.column_stack([CAMERA.scale * np.eye(2), CAMERA.centre])
    images = Images(to_pixels, source if original is None else original, source, backdrop)
    posed = model.pose((pose or Pose()).rotation, np.zeros((model.vertex_count, 3)))
    return Renderer(model, images), posed


def render(*arguments, **options):
    renderer, posed = pose_scene(*arguments, **options)
    colour = renderer.draw_gbuffer(posed).colour
    return colour[..., :3] + (1 - colour[..., 3:]) * BLUE


def test_an_unturned_mesh_shows_the_source_images_own_pixels():
    frame = render([make_plane(half_side=2)], [[*RED, 1]])
    assert np.abs(frame - SOURCE / FULL).max() < 1e-3


@pytest.mark.parametrize(("weight", "yaw"), [(1, 40), (0.5, 80)])
def test_a_turned_plane_is_a_homography_of_the_source(weight, yaw):
    frame = render([make_plane(weight=weight)], [[*RED, 1]], Pose(yaw))
    corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0.0]])
    before, after = (
        np.float32(CAMERA.project(corners @ r.T)[:, :2]) for r in (np.eye(3), Pose(40).rotation)
    )
    homography = cv2.getPerspectiveTransform(before, after)
    expected = cv2.warpPerspective(SOURCE / FULL, homography, (SIZE, SIZE), flags=cv2.INTER_CUBIC)
    assert np.abs(frame - expected)[24:72, 30:66].max() < 0.015
    assert (frame[:, :15] == BLUE).all()


def test_the_texture_replaces_a_stretched_or_hidden_source():
    assert np.allclose(render([make_plane(pose=Pose(75))], [[*RED, 1]], Pose(-75))[48, 48], RED)
    assert np.allclose(render([make_plane()], [[*RED, 1]], visibility=0)[48, 48], RED)


@pytest.mark.parametrize(("depths", "expected"), [((0.2, 0), [0.4, 0.6, 0]), ((0, 0.2), GREEN)])
def test_layers_are_composited_by_depth(depths, expected):
    frame = render([make_plane(z) for z in depths], [[*RED, 0.4], [*GREEN, 1]], visibility=0)
    assert np.allclose(frame[48, 48], expected, atol=1e-3)


def test_the_light_stays_with_the_room():
    frame = render([make_plane()], [[0.2, 0.2, 0.2, 1]], Pose(30), visibility=0, light_slope=1)
    odds = 0.25 * np.exp(np.tan(np.radians(30 / 2)))
    assert frame[48, 48, 1] == pytest.approx(odds / (1 + odds), abs=1e-3)


def test_the_gbuffer_holds_the_nearest_layers_depth_and_attributes():
    renderer, posed = pose_scene([make_plane(0), make_plane(0.5)], [[*RED, 1]] * 2)
    gbuffer = renderer.draw_gbuffer(posed)
    assert gbuffer.depth[40, 60] == pytest.approx(0.5) and not gbuffer.hidden.any()
    assert np.allclose(CAMERA.project(gbuffer.attributes[40, 60]), [60, 40, 0.5], atol=0.3)


def test_an_unmoved_picture_is_the_original_whatever_the_layers_show():
    original = np.random.default_rng(0).integers(FULL, size=(SIZE, SIZE, 4), dtype=np.uint16)
    renderer, posed = pose_scene([make_plane()], [[*RED, 1]], visibility=0, original=original)
    picture = renderer.draw_picture(posed)
    assert np.array_equal(picture.pixels, original) and not picture.changed.any()


def test_a_correction_moves_the_picture_and_an_overlay_tints_only_the_layers():
    renderer, posed = pose_scene([make_plane()], [[*RED, 1]], Pose(45), visibility=0)
    before = renderer.draw_picture(posed).pixels / FULL
    posed.correct(PlaneMap(np.tile(np.float32([0.1, 0, 0]), (2, 2, 1)), WINDOW))
    tint = PlaneMap(np.tile(np.float32([0, 0.25, 0, 0]), (2, 2, 1)), WINDOW)
    after = renderer.draw_picture(posed, tint).pixels / FULL
    expected = np.roll(before, 3, axis=1)
    expected[..., 1] = 0.25 * expected[..., 0]
    assert np.abs(after - expected).mean() < 2e-4


def test_a_silhouette_is_antialiased():
    red = render([make_plane()], [[*RED, 1]], Pose(roll=20), visibility=0)[..., 0]
    assert set(np.unique(red.round(2))) == {0, 0.25, 0.5, 0.75, 1}
    assert red.sum() == pytest.approx(60**2, rel=0.002)


def test_the_same_kernels_compile_for_cuda(tmp_path):
    """With the NVRTC inside Warp's wheel, which needs no GPU."""
    for kernel in (
        skinning.skin_vertices,
        billboard.place_billboard,
        rasterizer.rasterize_triangles,
        shader.fill_gbuffer,
        compositor.composite_pixels,
    ):
        wp.compile_aot_module(kernel.module, arch=90, module_dir=tmp_path, use_ptx=True)
        assert any(kernel.func.__name__ in path.read_text() for path in tmp_path.rglob("*.ptx"))
