"""Tune a decision rule on validation documents."""

from functools import cache
from itertools import product

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.core.metrics import multilabel_scores
from hiercode.learning.rules import softmax

# Nearest to 0 first, so that a tie keeps the SVM's own threshold.
THRESHOLDS = sorted((step / 20 for step in range(-16, 7)), key=abs)


def best_sharpness(scores: Array, true_rows: Array) -> float:
    """That at which a softmax of the scores (documents × rows of the tree) makes the true classes likeliest."""
    # As in Platt's scaling, some doubt is kept, so that a small, perfect sample does not claim certainty.
    doubt = 1 / (len(true_rows) + 2)
    documents, runner_up = np.arange(len(true_rows)), np.argsort(-scores, axis=1, kind="stable")[:, 1]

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


def best_threshold(decisions: Array, truth: Matrix, metric: str) -> tuple[float, float, bool]:
    """The score, the threshold, and whether each document gets at least its best label.

    `decisions` and the sparse mask `truth` are documents × labels. A higher score is better, so a loss is negated.
    """
    documents, labels = decisions.shape
    is_best = np.zeros(decisions.shape, dtype=bool)
    is_best[np.arange(documents), decisions.argmax(axis=1)] = True
    # Most cells are below every threshold, so only the others are looked at again and again.
    cells = np.nonzero(is_best | (decisions > min(THRESHOLDS)))
    values, is_best, is_true, label = decisions[cells], is_best[cells], truth.toarray()[cells], cells[1]
    label_sizes = truth.getnnz(axis=0)

    def score(option: tuple[float, bool]) -> float:
        threshold, at_least_one = option
        chosen = (values > threshold) | (is_best & at_least_one)
        hits = np.bincount(label[chosen & is_true], minlength=labels)
        false_alarms = np.bincount(label[chosen & ~is_true], minlength=labels)
        value = multilabel_scores(np.array([hits, false_alarms, label_sizes - hits]), documents)[metric]
        return -value if metric == "hamming_loss" else value

    best = max(product(THRESHOLDS, (False, True)), key=score)
    return score(best), *best
