"""Scores of predictions against the truth."""

from collections.abc import Collection, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath, closure, overlap

LOSSES = ("hamming_loss",)  # the metrics of which lower is better
# The metrics of a ranking, each with the number of a document's best labels that it looks at.
RANKING_METRICS = {
    "precision_at_1": 1,
    "precision_at_3": 3,
    "precision_at_5": 5,
    "ndcg_at_5": 5,
    "ndcg_at_20": 20,
    "recall_at_20": 20,
}
TOP_LABELS = max(RANKING_METRICS.values())
LabelSets = Sequence[Collection[ClassPath]]


def flat_metric(is_multilabel: bool) -> str:
    """The metric that models are compared by. On a deep tree, Jaccard hardly moves when accuracy collapses."""
    return "micro_f1" if is_multilabel else "accuracy"


def jaccards(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> Array:
    """Each document's hierarchical Jaccard score."""
    sizes = np.array([overlap(*pair) for pair in zip(truths, guesses, strict=True)])
    return sizes[:, 0] / sizes[:, 1]


def set_jaccards(shared: Array, true: Array, guessed: Array) -> Array:
    """Each document's Jaccard score, from its numbers of classes with their ancestors. The root is added here."""
    return (shared + 1) / (true + guessed - shared + 1)


def ndcgs(is_right: Array, true_counts: Array) -> Array:
    """Each document's normalised discounted cumulative gain, which is 0 if it has no true label.

    `is_right` is documents × ranks, and `true_counts` holds each document's number of true labels.
    """
    ranks = is_right.shape[1]
    discounts = 1 / np.log2(np.arange(ranks) + 2)
    gains = (is_right * discounts).sum(axis=1)
    best_gains = discounts.cumsum()[np.clip(true_counts, 1, ranks) - 1]
    return np.minimum(gains / best_gains, 1)  # the two sums round differently


def closure_sizes(truths: LabelSets, guesses: LabelSets) -> Array:
    """3 × documents, as `set_jaccards` takes them."""
    sizes = []
    for true, guessed in zip(map(closure, truths), map(closure, guesses), strict=True):
        sizes.append((len(true & guessed), len(true), len(guessed)))
    return np.array(sizes).T


def label_mask(label_sets: LabelSets, labels: Sequence[ClassPath]) -> Matrix:
    """A sparse mask, documents × these labels."""
    column_of = {label: column for column, label in enumerate(labels)}
    sizes = np.fromiter(map(len, label_sets), dtype=np.intp)
    rows = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
    columns = np.fromiter((column_of.get(label, -1) for label in chain.from_iterable(label_sets)), dtype=np.int32)
    is_listed = columns >= 0
    cells = rows[is_listed], columns[is_listed]
    return sparse.csr_matrix((np.ones(is_listed.sum(), dtype=bool), cells), shape=(len(label_sets), len(labels)))


def label_confusion(truths: LabelSets, guesses: LabelSets, labels: Sequence[ClassPath]) -> Array:
    """As `confusion`, with a column for each of these labels."""
    true = label_mask(truths, labels)
    guessed = label_mask(guesses, labels)
    hits = true.multiply(guessed).getnnz(axis=0)
    return np.array([hits, guessed.getnnz(axis=0) - hits, true.getnnz(axis=0) - hits])


def confusion(truth: Array, guess: Array) -> Array:
    """True positives, false positives and false negatives, summed over the first axis of two masks."""
    hits = (truth & guess).sum(axis=0)
    return np.array([hits, guess.sum(axis=0) - hits, truth.sum(axis=0) - hits])


def f1(counts: Array) -> Array:
    """0 where nothing is true and nothing is predicted."""
    hits, false_alarms, misses = counts
    return 2 * hits / np.maximum(2 * hits + false_alarms + misses, 1)


def multilabel_scores(counts: Array, documents: int) -> dict[str, float]:
    """From `confusion`, a column per label."""
    totals = counts.sum(axis=1)
    _, false_alarms, misses = totals
    hamming_loss = (false_alarms + misses) / (documents * counts.shape[1])
    return {"hamming_loss": float(hamming_loss), "micro_f1": float(f1(totals)), "macro_f1": float(f1(counts).mean())}


def reliability(probabilities: Array, is_right: Array, bins: int = 10) -> list[tuple[int, float, float]]:
    """For each bin of equal count, from the least probable answers up: their number, mean probability and accuracy."""
    # Equal probabilities may fall in two bins. They share their accuracy, or the order of the file would count.
    _, position = np.unique(probabilities, return_inverse=True)
    accuracy = (np.bincount(position, is_right) / np.bincount(position))[position]
    table = []
    for rows in np.array_split(np.argsort(probabilities, kind="stable"), bins):
        if len(rows):
            table.append((len(rows), float(probabilities[rows].mean()), float(accuracy[rows].mean())))
    return table


def calibration_error(probabilities: Array, is_right: Array) -> float:
    """The mean gap between probability and accuracy, over the bins of `reliability`."""
    return float(np.mean([abs(claimed - found) for _, claimed, found in reliability(probabilities, is_right)]))


def auc(positive: Array, decisions: Array) -> float:
    """Area under the ROC curve, ties counting half; 0.5 where one side has no documents."""
    above = decisions[positive]
    below = np.sort(decisions[~positive])
    if not len(above) or not len(below):
        return 0.5
    wins = np.searchsorted(below, above, side="left") + np.searchsorted(below, above, side="right")
    return float(wins.sum() / (2 * len(above) * len(below)))
