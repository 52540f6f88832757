"""Logistic regression on a few dense columns, as calibration and the fusion of heads need it."""

import numpy as np

from hiercode.core.arrays import Array

_MAX_LOGIT = 30.0  # so that no probability rounds to 0 or 1


def sigmoid(logits: Array) -> Array:
    bounded = np.clip(logits, -_MAX_LOGIT, _MAX_LOGIT)
    return 1 / (1 + np.exp(-bounded))


def softmax(scores: Array, sharpness: float) -> Array:
    """Documents × classes, each row summing to 1."""
    below_best = scores - scores.max(axis=1, keepdims=True)
    weights = np.exp(np.ascontiguousarray(sharpness * below_best))
    return weights / weights.sum(axis=1, keepdims=True)


def fit_logistic(evidence: Array, outcomes: Array, prior: Array, penalty: float = 1.0) -> Array:
    """A weight for each kind of evidence, drawn toward the prior so that a few documents change it little.

    `evidence` is cases × kinds, with the constant last.
    """
    from threadpoolctl import threadpool_limits

    # As in Platt's scaling, some doubt is kept, so that a small, perfect sample does not claim certainty.
    hits = outcomes.sum()
    misses = len(outcomes) - hits
    targets = np.where(outcomes, (hits + 1) / (hits + 2), 1 / (misses + 2))

    # In units of its spread around its mean, each kind of evidence is drawn alike.
    varying = evidence[:, :-1]
    centres = np.append(varying.mean(axis=0, dtype=np.float64), 0)
    spreads = np.append(varying.std(axis=0, dtype=np.float64) * np.sqrt(penalty), 1)
    spreads[spreads <= 1e-9 * np.abs(centres)] = np.inf
    standardised = evidence - centres
    standardised /= spreads

    with threadpool_limits(1):  # as the sums of BLAS differ with the number of cores
        change = _ridge_logistic(standardised, evidence @ prior, targets)
    weights = prior + change / spreads
    weights[-1] -= (change * centres / spreads).sum()
    return weights


def _ridge_logistic(evidence: Array, offsets: Array, targets: Array) -> Array:
    """By Newton's method, the weights that add to each case's offset, under a penalty of half their squared length."""

    def logits(weights: Array) -> Array:
        return offsets + evidence @ weights

    def cost(weights: Array) -> float:
        values = logits(weights)
        log_losses = np.logaddexp(0, values) - targets * values
        return float(log_losses.sum() + weights @ weights / 2)

    kinds = evidence.shape[1]
    weights = np.zeros(kinds)
    current_cost = cost(weights)
    for _ in range(50):
        fitted = sigmoid(logits(weights))
        variances = fitted * (1 - fitted)
        gradient = (fitted - targets) @ evidence + weights
        weighed = evidence * np.sqrt(variances)[:, None]
        curvature = weighed.T @ weighed + np.eye(kinds)
        step = np.linalg.solve(curvature, gradient)
        new_cost = cost(weights - step)
        while new_cost > current_cost and np.abs(step).max() > 1e-6:
            step /= 2
            new_cost = cost(weights - step)
        weights = weights - step
        current_cost = new_cost
        if np.abs(step).max() < 1e-4:
            break
    return weights
