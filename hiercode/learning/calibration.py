"""Fit probabilities to validation documents."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from hiercode.core.arrays import Array
from hiercode.learning.confidence import (
    UNCALIBRATED_LABELS,
    ClassConfidence,
    LabelConfidence,
    class_evidence,
    label_evidence,
    sigmoid,
    softmax,
    top_scores,
)

_SAMPLED_CELLS = 500_000
_DOCUMENTS_A_STRANGER = 4
_MIN_ERRORS = 30  # to tell how the probability of an error is shared among the other classes


class ClassSample(NamedTuple):
    """As much of the validation documents' scores as calibrating needs."""

    top: Array  # each document's `top_scores`
    is_right: Array  # whether its best class is
    scores: Array  # some documents × classes
    true_columns: Array  # of those; −1 for a class that was not trained

    @classmethod
    def of(cls, batches: Iterable[Array], true_columns: Array) -> "ClassSample":
        """`batches` are the scores, some documents × classes at a time."""
        tops, best, sampled, done = [], [], [], 0
        for scores in batches:
            step = 1 + len(true_columns) * scores.shape[1] // _SAMPLED_CELLS
            tops.append(top_scores(scores))
            best.append(scores.argmax(axis=1))
            sampled.append(scores[-done % step :: step].astype(np.float32))
            done += len(scores)
        return cls(np.vstack(tops), np.concatenate(best) == true_columns, np.vstack(sampled), true_columns[::step])

    def confidence(self) -> ClassConfidence:
        is_known = self.true_columns >= 0
        scores, truth = self.scores[is_known].astype(np.float64), self.true_columns[is_known]
        sharpness = rest_sharpness = best_sharpness(scores, truth) if len(truth) else 1.0
        softmax_alone = np.array([1.0, 0, 0, 0])
        if scores.shape[1] == 2:  # the lead is then all that there is to know
            return ClassConfidence(softmax_alone, sharpness, sharpness)
        is_wrong = scores.argmax(axis=1) != truth
        if is_wrong.sum() >= _MIN_ERRORS:
            others = scores[is_wrong]
            others[np.arange(len(others)), others.argmax(axis=1)] = -np.inf
            rest_sharpness = best_sharpness(others, truth[is_wrong])
        # Without its best class, a document looks like one that belongs to no class. Some such cases teach the
        # model to doubt a low score, however large its lead. The scale is then set by the real documents alone.
        evidence = class_evidence(self.top, sharpness)
        strangers = class_evidence(self.top[self.is_right][::_DOCUMENTS_A_STRANGER, 1:], sharpness)
        outcomes = np.append(self.is_right, np.zeros(len(strangers), dtype=bool))
        weights = fit_logistic(np.vstack([evidence, strangers]), outcomes, softmax_alone)
        logits = np.column_stack([(evidence * weights).sum(axis=1), np.ones(len(evidence))])
        scale, shift = fit_logistic(logits, self.is_right, np.array([1.0, 0]))
        return ClassConfidence(scale * weights + [0, 0, 0, shift], sharpness, rest_sharpness)


def label_confidence(values: Array, best: Array, is_right: Array) -> LabelConfidence:
    """From cells: a label's decision value, its document's best, and whether the document has it."""
    if not len(values):
        return UNCALIBRATED_LABELS
    sampled = np.random.default_rng(0).permutation(len(values))[:_SAMPLED_CELLS]
    evidence = label_evidence(values[sampled], best[sampled])
    weights = fit_logistic(evidence, is_right[sampled], UNCALIBRATED_LABELS.weights)
    if min(weights[0], weights[0] + weights[2]) <= 0:  # few documents can bend it so that higher is less probable
        weights = fit_logistic(evidence * [1, 1, 0, 1], is_right[sampled], UNCALIBRATED_LABELS.weights)
    return LabelConfidence(weights)


def fit_logistic(evidence: Array, outcomes: Array, prior: Array) -> Array:
    """Weights by Newton's method, drawn toward the prior so that a few documents change it little.

    `evidence` is cases × kinds, with the constant last. einsum, unlike BLAS, sums alike on any number of cores.
    """
    # As in Platt's scaling, some doubt is kept, so that a small, perfect sample does not claim certainty.
    hits = outcomes.sum()
    targets = np.where(outcomes, (hits + 1) / (hits + 2), 1 / (len(outcomes) - hits + 2))
    # In units of its spread around its mean, each kind of evidence is drawn alike.
    centres, spreads = np.append(evidence[:, :-1].mean(axis=0), 0), np.append(evidence[:, :-1].std(axis=0), 1)
    spreads[spreads <= 1e-9 * np.abs(centres)] = np.inf
    standard, offsets = np.asfortranarray((evidence - centres) / spreads), np.einsum("ck,k->c", evidence, prior)

    def logits(change: Array) -> Array:
        return offsets + np.einsum("ck,k->c", standard, change)

    def cost(change: Array) -> float:
        values = logits(change)
        return float((np.logaddexp(0, values) - targets * values).sum() + change @ change / 2)

    change = np.zeros(len(prior))
    current = cost(change)
    for _ in range(50):
        fitted = sigmoid(logits(change))
        gradient = np.einsum("ck,c->k", standard, fitted - targets) + change
        curvature = np.einsum("ck,cj->kj", standard * (fitted * (1 - fitted))[:, None], standard) + np.eye(len(prior))
        step = np.linalg.solve(curvature, gradient)
        while (tried := cost(change - step)) > current and np.abs(step).max() > 1e-6:
            step /= 2
        change, current = change - step, tried
        if np.abs(step).max() < 1e-4:
            break
    weights = prior + change / spreads
    weights[-1] -= (change * centres / spreads).sum()
    return weights


def best_sharpness(scores: Array, true_rows: Array) -> float:
    """That at which a softmax of the scores (documents × classes) makes the true classes likeliest."""
    doubt = 1 / (len(true_rows) + 2)  # as in `fit_logistic`
    documents, runner_up = np.arange(len(true_rows)), np.argpartition(-scores, 1, axis=1)[:, 1]

    @cache
    def surprise(log_sharpness: float) -> float:
        probabilities = softmax(scores, np.exp(log_sharpness))
        at_truth, at_runner_up = (-np.log(probabilities[documents, rows] + 1e-300) for rows in (true_rows, runner_up))
        return float((1 - doubt) * np.minimum(at_truth, 50).mean() + doubt * at_runner_up.mean())

    # Ever finer steps around the best so far. SciPy's optimisers would cost 20 MB and more time to import.
    best = min(np.arange(-3.0, 10.0), key=surprise)
    for step in 0.5 ** np.arange(1, 8):
        best = min((best, best - step, best + step), key=surprise)
    return float(np.exp(best))
