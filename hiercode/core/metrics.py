"""Scores of predictions against the truth."""

from collections.abc import Sequence

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath, overlap

LOSSES = ("hamming_loss",)  # the metrics of which lower is better


def jaccards(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> Array:
    """Each document's hierarchical Jaccard score."""
    sizes = np.array([overlap(*pair) for pair in zip(truths, guesses, strict=True)])
    return sizes[:, 0] / sizes[:, 1]


def hierarchical_scores(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> dict[str, float]:
    """Precision and recall are micro-averaged over ancestors and, as is usual, leave out the root."""
    shared = sum(overlap(*pair)[0] - 1 for pair in zip(truths, guesses, strict=True))
    true, guessed = sum(map(len, truths)), sum(map(len, guesses))
    return {
        "jaccard": float(jaccards(truths, guesses).mean()),
        "accuracy": sum(truth == guess for truth, guess in zip(truths, guesses, strict=True)) / len(truths),
        "hierarchical_precision": shared / max(guessed, 1),
        "hierarchical_recall": shared / max(true, 1),
        "hierarchical_f1": 2 * shared / max(true + guessed, 1),
    }


def level_accuracies(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> list[float]:
    """For each level from the top, the share that is right down to it, of the documents whose class is that deep."""
    shared = np.array([overlap(*pair)[0] - 1 for pair in zip(truths, guesses, strict=True)])
    depths = np.array(list(map(len, truths)))
    return [float((shared[depths >= level] >= level).mean()) for level in range(1, depths.max() + 1)]


def confusion(truth: Array, guess: Array) -> Array:
    """True positives, false positives and false negatives, summed over the first axis of two masks."""
    return np.array([(truth & guess).sum(axis=0), (~truth & guess).sum(axis=0), (truth & ~guess).sum(axis=0)])


def sparse_confusion(truth: Matrix, guess: Matrix) -> Array:
    """The same for two sparse masks."""
    hits, true, guessed = (np.asarray(mask.sum(axis=0)).ravel() for mask in (truth.multiply(guess), truth, guess))
    return np.array([hits, guessed - hits, true - hits])


def f1(counts: Array) -> Array:
    """0 where nothing is true and nothing is predicted."""
    hits, false_alarms, misses = counts
    return 2 * hits / np.maximum(2 * hits + false_alarms + misses, 1)


def multilabel_scores(counts: Array, documents: int) -> dict[str, float]:
    """From `confusion`, a column per label."""
    return {
        "hamming_loss": float(counts[1:].sum() / (documents * counts.shape[1])),
        "micro_f1": float(f1(counts.sum(axis=1))),
        "macro_f1": float(f1(counts).mean()),
    }


def reliability(probabilities: Array, is_right: Array, bins: int = 10) -> list[tuple[int, float, float]]:
    """For each bin of equal count, from the least probable answers up: their number, mean probability and accuracy."""
    parts = [rows for rows in np.array_split(np.argsort(probabilities, kind="stable"), bins) if len(rows)]
    # Equal probabilities may fall in two bins. They share their accuracy, or the order of the file would count.
    _, position = np.unique(probabilities, return_inverse=True)
    accuracy = (np.bincount(position, is_right) / np.bincount(position))[position]
    return [(len(rows), float(probabilities[rows].mean()), float(accuracy[rows].mean())) for rows in parts]


def calibration_error(probabilities: Array, is_right: Array) -> float:
    """The mean gap between probability and accuracy, over the bins of `reliability`."""
    return float(np.mean([abs(claimed - found) for _, claimed, found in reliability(probabilities, is_right)]))


def auc(positive: Array, decisions: Array) -> float:
    """Area under the ROC curve, ties counting half; 0.5 where one side has no documents."""
    above, below = decisions[positive], np.sort(decisions[~positive])
    if not len(above) or not len(below):
        return 0.5
    wins = np.searchsorted(below, above, side="left") + np.searchsorted(below, above, side="right")
    return float(wins.sum() / (2 * len(above) * len(below)))
