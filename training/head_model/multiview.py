"""Fitting one identity to several views of a person, and learning priors from those fits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from inference.core.easing import smoothstep
from inference.reconstruction.fitting import (
    LinearSystem,
    ParameterFit,
    correct_identity,
    finish_fit,
    fit_parameters,
    solve_parameters,
)
from inference.reconstruction.head_model import HeadModel
from inference.reconstruction.meshes import compute_normals, solve_screened
from inference.reconstruction.observation import SIZE, Observation, sample_map
from inference.reconstruction.view_prior import ViewPrior
from inference.rendering.rasterizer import rasterize
from inference.segmentation.classes import PixelClass

_ITERATION_COUNT = 5
_ROTATION_DEVIATION = 0.07
"""Radians: the error of a face's pose."""
_CORRECTION_RIDGE = 60.0
_MIN_PROFILE_YAW = 65


class PersonFit(NamedTuple):
    frontal_identity: NDArray[np.float64]
    joint_identity: NDArray[np.float64]
    colour_sums: NDArray[np.float64]
    """(V, 4): weighted log colours relative to the median, and their weights."""
    hair_sums: NDArray[np.float64]
    """(V, 2): the weighted probability of hair, and its weight."""


def fit_jointly(fits: Sequence[ParameterFit]) -> list[NDArray[np.float64]]:
    """Each view's parameters. They share the identity."""
    shared = len(fits[0].model.identity_modes)
    is_expression = np.concatenate(
        [[False] * shared, *(fit.is_expression[shared:] for fit in fits)]
    )
    parameters = [np.zeros(len(fit.is_expression)) for fit in fits]
    for iteration in range(_ITERATION_COUNT):
        designs, targets = zip(
            *(fit.linearise(own, iteration > 0) for fit, own in zip(fits, parameters, strict=True)),
            strict=True,
        )
        design = np.hstack(
            [
                np.vstack([one[:, :shared] for one in designs]),
                block_diag(*(one[:, shared:] for one in designs)),
            ]
        )
        solution = solve_parameters(LinearSystem(design, np.concatenate(targets)), is_expression)
        parameters = [
            np.append(solution[:shared], own) for own in np.split(solution[shared:], len(fits))
        ]
    return parameters


def fit_person(model: HeadModel, views: Sequence[Observation]) -> PersonFit:
    """`views` start with the frontal one."""
    fits = [ParameterFit(model, view, _ROTATION_DEVIATION) for view in views]
    for fit in fits:
        # A profile's landmarks are the mean face's, and would draw the identity to the mean.
        fit.landmark_weights *= 0.3 if abs(fit.observation.face.pose.yaw) > _MIN_PROFILE_YAW else 1
    joint, mode_count = fit_jointly(fits), len(model.identity_modes)
    colour_sums, hair_sums = (np.zeros((len(model.topology.parts), width)) for width in (4, 2))
    for fit, parameters, view in zip(fits, joint, views, strict=True):
        vertices = finish_fit(fit, parameters)
        points, triangles = view.project(vertices), model.topology.triangles
        is_seen = (
            sample_map(rasterize(points, triangles, (SIZE, SIZE)).depth, points)
            < points[:, 2] + 0.03
        )
        weights = is_seen * smoothstep(
            view.measure_facing(vertices, compute_normals(vertices, triangles)), 0.3, 0.8
        )
        classes = sample_map(view.probabilities, points)
        skin_weights = weights * classes[:, [PixelClass.SKIN, PixelClass.EAR]].sum(1) ** 4
        colours = np.log(sample_map(view.image, points) + 4)
        colours -= np.median(colours[skin_weights > 0.5], axis=0)
        colour_sums += skin_weights[:, None] * np.column_stack([colours, np.ones(len(points))])
        weights *= 1 - classes[:, [PixelClass.BACKGROUND, PixelClass.CLOTHING]].sum(1)
        hair_sums += weights[:, None] * np.column_stack(
            [classes[:, PixelClass.HAIR], np.ones(len(points))]
        )
    frontal = fit_parameters(ParameterFit(model, views[0]))
    return PersonFit(frontal[:mode_count], joint[0][:mode_count], colour_sums, hair_sums)


def learn_prior(model: HeadModel, people: Sequence[PersonFit]) -> ViewPrior:
    frontal, joint, colour_sums, hair_sums = map(np.array, zip(*people, strict=True))
    design = np.column_stack([frontal, np.ones(len(frontal))])
    ridge = np.diag([*[_CORRECTION_RIDGE] * frontal.shape[1], 0])
    correction = np.linalg.solve(design.T @ design + ridge, design.T @ (joint - frontal))
    topology = model.topology

    def average(sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """Symmetric, and diffused to the vertices that few views show."""
        totals = sums.sum(0) + sums.sum(0)[topology.mirror_indices]
        control = topology.subdivision.T @ totals
        means = control[:, :-1] / (control[:, -1:] + 1e-9)
        smooth = topology.subdivision @ solve_screened(
            topology.laplacian, 0.05 * control[:, -1], means
        )
        return (totals[:, :-1] + 3 * smooth) / (totals[:, -1:] + 3)

    return ViewPrior(correction, np.exp(average(colour_sums)), average(hair_sums)[:, 0])


def measure_profile_errors(
    model: HeadModel, prior: ViewPrior, views: Sequence[Observation]
) -> dict[str, float]:
    """The RMS distance, in face heights, from the real profiles' outlines between brow and chin.

    Each identity is given only a pose and a scale to fit with.
    """
    mode_count = len(model.identity_modes)
    frontal = fit_parameters(ParameterFit(model, views[0]))[:mode_count]
    identities = {
        "mean head": 0 * frontal,
        "frontal fit": frontal,
        "corrected frontal fit": correct_identity(frontal, prior, 0),
    }
    errors: dict[str, list[float]] = {name: [] for name in identities}
    for view in (view for view in views if abs(view.face.pose.yaw) > _MIN_PROFILE_YAW):
        fit = ParameterFit(model, view, _ROTATION_DEVIATION)
        for name, identity in identities.items():
            parameters = fit_parameters(fit)
            parameters[:mode_count], parameters[fit.is_expression] = identity, 0
            is_pose = ~fit.is_expression & (np.arange(len(parameters)) >= mode_count)
            for _ in range(_ITERATION_COUNT):
                design, targets = fit.linearise(parameters, True)
                system = LinearSystem(
                    design[:, is_pose], targets - design[:, :mode_count] @ identity
                )
                parameters[is_pose] = solve_parameters(system, fit.is_expression[is_pose])
            indices, _, offsets = fit.find_constraints(fit.get_vertices(parameters))
            _, y, z = (model.topology.subdivision @ model.mean)[indices].T
            errors[name] += offsets[(z > 0.35) & (y > -0.35) & (y < 0.42)].tolist()
    return {name: float(np.sqrt(np.mean(np.square(values)))) for name, values in errors.items()}
