"""Tests and intervals for paired differences."""

import math

import numpy as np

from hiercode.core.arrays import Array


def paired_t_test(differences: Array, test_to_train: float = 0.0) -> float:
    """The two-sided p-value.

    Folds of one dataset share training documents, so their differences vary less than independent ones
    would. Passing the ratio of test to training size gives Nadeau and Bengio's corrected resampled test.
    """
    from scipy.special import stdtr

    mean, variance = float(differences.mean()), float(differences.var(ddof=1))
    if variance == 0:
        return 1.0 if mean == 0 else 0.0
    t = mean / math.sqrt(variance * (1 / len(differences) + test_to_train))
    return float(2 * stdtr(len(differences) - 1, -abs(t)))


def holm(p_values: Array) -> Array:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)


def bootstrap_interval(differences: Array, seed: int, resamples: int = 10_000) -> tuple[float, float]:
    """The 95% percentile interval of the mean. Resampling documents is a multinomial over their values."""
    values, counts = np.unique(differences, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(differences), counts / len(differences), resamples)
    low, high = np.quantile((draws * values).sum(axis=1) / len(differences), [0.025, 0.975])
    return float(low), float(high)
