"""Scores of predictions against the truth."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath, closure, overlap

LOSSES = ("hamming_loss",)  # the metrics of which lower is better
PRECISIONS_AT = {f"precision_at_{count}": count for count in (1, 3, 5)}
TOP_LABELS = max(PRECISIONS_AT.values())
LabelSets = Sequence[Collection[ClassPath]]


def jaccards(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> Array:
    """Each document's hierarchical Jaccard score."""
    sizes = np.array([overlap(*pair) for pair in zip(truths, guesses, strict=True)])
    return sizes[:, 0] / sizes[:, 1]


def hierarchical_scores(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> dict[str, float]:
    scores = set_scores(
        _shared_depths(truths, guesses), np.array(list(map(len, truths))), np.array(list(map(len, guesses)))
    )
    accuracy = sum(truth == guess for truth, guess in zip(truths, guesses, strict=True)) / len(truths)
    return {"jaccard": scores["jaccard"], "accuracy": accuracy} | scores


def _shared_depths(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> Array:
    return np.array([overlap(*pair)[0] - 1 for pair in zip(truths, guesses, strict=True)])


def set_jaccards(shared: Array, true: Array, guessed: Array) -> Array:
    """For each document, from the sizes that `set_scores` takes."""
    return (shared + 1) / (true + guessed - shared + 1)


def set_scores(shared: Array, true: Array, guessed: Array) -> dict[str, float]:
    """From each document's numbers of classes with their ancestors, without the root.

    Brank's Jaccard counts the root. Precision and recall are micro-averaged and, as is usual, do not.
    """
    hits, all_true, all_guessed = (int(sizes.sum()) for sizes in (shared, true, guessed))
    return {
        "jaccard": float(set_jaccards(shared, true, guessed).mean()),
        "hierarchical_precision": hits / max(all_guessed, 1),
        "hierarchical_recall": hits / max(all_true, 1),
        "hierarchical_f1": 2 * hits / max(all_true + all_guessed, 1),
    }


def closure_sizes(truths: LabelSets, guesses: LabelSets) -> Array:
    """3 × documents, as `set_scores` takes them."""
    pairs = zip(map(closure, truths), map(closure, guesses), strict=True)
    return np.array([(len(true & guessed), len(true), len(guessed)) for true, guessed in pairs]).T


def label_mask(label_sets: LabelSets, labels: Sequence[ClassPath]) -> Matrix:
    """A sparse mask, documents × these labels."""
    column = {label: number for number, label in enumerate(labels)}
    cells = [(row, column[label]) for row, own in enumerate(label_sets) for label in own if label in column]
    rows, columns = np.array(cells, dtype=np.int32).reshape(-1, 2).T
    return sparse.csr_matrix((np.ones(len(rows), dtype=bool), (rows, columns)), shape=(len(label_sets), len(labels)))


def label_confusion(truths: LabelSets, guesses: LabelSets, labels: Sequence[ClassPath]) -> Array:
    """As `confusion`, with a column for each of these labels."""
    true, guessed = (Counter(label for own in sets for label in own) for sets in (truths, guesses))
    hits = Counter(label for truth, guess in zip(truths, guesses, strict=True) for label in guess if label in truth)
    return np.array([(hits[label], guessed[label] - hits[label], true[label] - hits[label]) for label in labels]).T


def label_set_scores(
    truths: LabelSets, guesses: LabelSets, tops: Sequence[Sequence[ClassPath]], labels: Iterable[ClassPath]
) -> dict[str, float]:
    """Every metric of several labels a document. `tops` are its five best, and `labels` those of training."""
    columns = sorted({*labels, *(label for own in truths for label in own)})
    counts = label_confusion(truths, guesses, columns)
    scores = multilabel_scores(counts, len(truths))
    # An inner class that is no label is a false alarm, but no further label to average over.
    if stops := sum(map(len, guesses)) - counts[:2].sum():
        counts[1, 0] += stops
        scores = multilabel_scores(counts, len(truths)) | {"macro_f1": scores["macro_f1"]}
    if max(map(len, columns)) > 1:
        scores |= set_scores(*closure_sizes(truths, guesses))
    for name, count in PRECISIONS_AT.items():
        hits = sum(label in truth for truth, top in zip(truths, tops, strict=True) for label in top[:count])
        scores[name] = hits / (count * len(truths))
    return scores


def level_accuracies(truths: Sequence[ClassPath], guesses: Sequence[ClassPath]) -> list[float]:
    """For each level from the top, the share that is right down to it, of the documents whose class is that deep."""
    shared = _shared_depths(truths, guesses)
    depths = np.array(list(map(len, truths)))
    return [float((shared[depths >= level] >= level).mean()) for level in range(1, depths.max() + 1)]


def confusion(truth: Array, guess: Array) -> Array:
    """True positives, false positives and false negatives, summed over the first axis of two masks."""
    return np.array([(truth & guess).sum(axis=0), (~truth & guess).sum(axis=0), (truth & ~guess).sum(axis=0)])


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
