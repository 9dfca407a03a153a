"""Figures with 95% confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from inference.core.arrays import Floats, Mask


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int


def mean_of(values: Sequence[float] | Floats) -> Estimate:
    """With Student's interval."""
    count = len(values)
    mean = float(np.mean(values)) if count else math.nan
    margin = float(stats.t.ppf(0.975, count - 1) * stats.sem(values)) if count > 1 else math.nan
    return Estimate(mean, mean - margin, mean + margin, count)


def percent_of(hits: Sequence[bool] | Mask) -> Estimate:
    """With Wilson's interval."""
    interval = stats.binomtest(int(np.sum(hits)), len(hits)).proportion_ci(method="wilson")
    return Estimate(100 * float(np.mean(hits)), 100 * interval.low, 100 * interval.high, len(hits))


def verification(scores: Floats, same: Mask, folds: Floats) -> dict[str, Estimate]:
    """Percentages, each a mean over the folds. A fold's threshold comes from the other folds."""
    per_fold: dict[str, list[float]] = {"accuracy": [], "EER": [], "AUC": []}
    for fold in np.unique(folds):
        test = folds == fold
        thresholds, accepted, rejected = _errors(scores[~test], same[~test])
        threshold = thresholds[np.argmin(accepted + rejected)]
        per_fold["accuracy"].append(float(np.mean((scores[test] >= threshold) == same[test])))

        genuine, impostor = scores[test & same], scores[test & ~same]
        _, accepted, rejected = _errors(scores[test], same[test])
        false_accept, false_reject = accepted / len(impostor), rejected / len(genuine)
        crossing = np.argmin(np.abs(false_accept - false_reject))
        per_fold["EER"].append((false_accept[crossing] + false_reject[crossing]) / 2)
        wins = stats.mannwhitneyu(genuine, impostor, method="asymptotic").statistic
        per_fold["AUC"].append(wins / (len(genuine) * len(impostor)))
    return {name: mean_of(100 * np.array(values)) for name, values in per_fold.items()}


def _errors(scores: Floats, same: Mask) -> tuple[Floats, Floats, Floats]:
    """Every distinct threshold, with its counts of false accepts and of false rejects."""
    distinct = np.unique(scores)
    thresholds = np.concatenate([[-np.inf], (distinct[1:] + distinct[:-1]) / 2, [np.inf]])
    rejected = np.searchsorted(np.sort(scores[same]), thresholds)
    accepted = (~same).sum() - np.searchsorted(np.sort(scores[~same]), thresholds)
    return thresholds, accepted, rejected
