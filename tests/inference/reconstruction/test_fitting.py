"""Fits to synthetic observations of known heads."""

from dataclasses import replace

import numpy as np
import pytest

from inference.core.face import Face
from inference.core.framing import make_face_crop
from inference.core.pose import Pose
from inference.reconstruction import anny_data
from inference.reconstruction.fitting import ParameterFit, fit_head, fit_parameters
from inference.reconstruction.head_model import load_head_model
from inference.reconstruction.observation import CAMERA, SIZE, Observation
from inference.reconstruction.view_prior import load_view_prior
from inference.rendering.rasterizer import rasterize
from inference.segmentation.classes import PixelClass
from inference.segmentation.parser import CROP_SIDE
from training.head_model.multiview import fit_jointly


@pytest.fixture(scope="module")
def model():
    return load_head_model()


@pytest.fixture(scope="module")
def prior():
    learned = load_view_prior()
    return learned._replace(identity_correction=0 * learned.identity_correction)


def draw_head(model, seed):
    return model.mean + np.tensordot(
        np.random.default_rng(seed).normal(size=60), model.identity_modes, 1
    )


def observe(model, control_vertices, yaw, has_landmarks=True):
    """A bald head. Without landmarks it has the mean head's, as a detected profile does."""
    pose, topology = Pose(yaw), model.topology
    points = (
        model.landmark_matrix @ (control_vertices if has_landmarks else model.mean)
        + model.landmark_bias
    )
    seen = (CAMERA.project(points @ pose.rotation.T) - [*CAMERA.centre, 0]) / [
        CAMERA.scale,
        CAMERA.scale,
        1,
    ]
    face = Face(seen @ pose.rotation, pose, np.array(CAMERA.centre), CAMERA.scale)
    screen = CAMERA.project(topology.subdivision @ control_vertices @ pose.rotation.T)
    classes = np.where(topology.parts == anny_data.Part.EAR, PixelClass.EAR, PixelClass.SKIN)
    fragments = rasterize(screen, topology.triangles, (SIZE, SIZE))
    probabilities = fragments.interpolate(np.eye(len(PixelClass))[classes])
    probabilities[..., PixelClass.BACKGROUND] = ~fragments.coverage
    image, valid_mask = np.zeros((SIZE, SIZE, 3), np.uint8), np.ones((SIZE, SIZE), np.float32)
    return Observation(
        face, make_face_crop(face, CROP_SIDE), image, valid_mask, probabilities, 0 * valid_mask
    )


def measure_error(model, fitted, expected):
    """The RMS distance of the head's control vertices, without the neck."""
    is_head = (model.mean[:, 1] < 0.3) & (model.topology.control_parts <= anny_data.Part.EAR)
    return np.sqrt(((fitted - expected)[is_head] ** 2).sum(1).mean())


@pytest.mark.parametrize("yaw", [0, -45, 85])
def test_a_fit_is_much_nearer_than_the_mean_head(model, prior, yaw):
    errors = []
    for seed in range(3):
        head = draw_head(model, seed)
        fit = ParameterFit(model, observe(model, head, yaw))
        errors.append(
            [
                measure_error(model, one, head)
                for one in (fit.get_vertices(fit_parameters(fit)), model.mean)
            ]
        )
    fitted, mean = np.mean(errors, axis=0)
    assert fitted < 0.5 * mean


def test_five_views_are_nearer_than_the_front_alone(model, prior):
    head = draw_head(model, 3)
    fits = [ParameterFit(model, observe(model, head, yaw)) for yaw in (0, -45, 45, -85, 85)]
    joint, frontal = (
        fits[0].get_vertices(p) for p in (fit_jointly(fits)[0], fit_parameters(fits[0]))
    )
    assert measure_error(model, joint, head) < 0.8 * measure_error(model, frontal, head)


def test_a_profile_is_fitted_by_its_silhouette(model, prior):
    observation = observe(model, draw_head(model, 4), 85, has_landmarks=False)
    expected = observation.probabilities[: SIZE * 2 // 3, :, PixelClass.BACKGROUND] < 0.5

    def count_misses(vertices):
        coverage = rasterize(
            observation.project(vertices), model.topology.triangles, (SIZE, SIZE)
        ).coverage
        return (coverage[: len(expected)] != expected).sum()

    assert count_misses(fit_head(model, prior, observation)) < 0.25 * count_misses(
        model.topology.subdivision @ model.mean
    )


def test_an_open_jaw_is_read_as_an_expression(model, prior):
    head = model.mean + 0.5 * model.expressions[model.expression_names.index("jawOpen")]
    observation = observe(model, head, 0)
    fit = ParameterFit(model, replace(observation, valid_mask=0 * observation.valid_mask))
    parameters = fit_parameters(fit)
    gaps = [
        np.diff((model.landmark_matrix @ one)[[13, 14], 1])
        for one in (fit.get_vertices(parameters), head)
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.2) and (parameters[fit.is_expression] >= 0).all()


def test_a_corrupt_cache_of_the_mesh_is_rebuilt(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETURN_CACHE_DIR", str(tmp_path))
    expected = anny_data.load_anny_head()
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:5000])
    assert all(map(np.array_equal, anny_data.load_anny_head(), expected))
    assert path.stat().st_size > 5000
