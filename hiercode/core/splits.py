"""Seeded, stratified splits of documents that have one label, several or none."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np

from hiercode.core.arrays import Array, Matrix


def _strata(labels: Sequence[Sequence[Hashable]]) -> list[Array]:
    """Groups of documents. Each goes with its rarest label, the one most easily lost."""
    sizes = Counter(label for own in labels for label in own)
    groups = defaultdict(list)
    for row, own in enumerate(labels):
        groups[min(own, key=sizes.__getitem__, default=None)].append(row)
    return [np.array(rows) for rows in groups.values()]


def repeated_folds(labels: Sequence[Sequence[Hashable]], folds: int, seed: int, repeats: int) -> Array:
    """Each document's fold, dealt in turn within each shuffled stratum: repeats × documents."""
    strata = _strata(labels)
    assigned = np.empty((repeats, len(labels)), dtype=np.int16)
    for repeat in range(repeats):
        shuffled = map(np.random.default_rng([seed, repeat, folds]).permutation, strata)
        assigned[repeat, np.concatenate(list(shuffled))] = np.arange(len(labels)) % folds
    return assigned


def assign_folds(labels: Sequence[Sequence[Hashable]], folds: int, seed: int) -> Array:
    return repeated_folds(labels, folds, seed, 1)[0]


def hold_out(labels: Sequence[Sequence[Hashable]], share: float, seed: int) -> Array:
    """A mask of about `share` of the documents. Every stratum keeps at least one outside it."""
    held = np.zeros(len(labels), dtype=bool)
    owed = 0.0
    for rows in map(np.random.default_rng(seed).permutation, _strata(labels)):
        owed += share * len(rows)
        taken = min(max(round(owed), 0), len(rows) - 1)
        held[rows[:taken]] = True
        owed = min(owed - taken, 1.0)  # many one-document classes must not drain the next large one
    return held


def validation_masks(
    labels: Sequence[Sequence[Hashable]], seed: int, share: float = 0.2, originals: Array | None = None
) -> list[Array]:
    """One held-out share of a large corpus; of a small one, folds, as one share would be too noisy.

    `originals` holds the first row with each document's text, so that a copy never validates its original.
    """
    if len(labels) < 10_000:
        return fold_masks(labels, 3 if len(labels) >= 1000 else 5, seed, originals)
    distinct, position = _distinct(labels, originals)
    return [hold_out(distinct, share, seed)[position]]


def validation_noise(documents: int, metric: str, labels: int) -> float:
    """About a standard error of the difference between two good recipes. A smaller gain may be luck."""
    return 0.2 / max(documents, 1) ** 0.5 / (labels if metric == "hamming_loss" else 1)


def fold_masks(labels: Sequence[Sequence[Hashable]], folds: int, seed: int, originals: Array | None) -> list[Array]:
    """No mask takes all documents of a stratum, so a class of one document is never held out."""
    distinct, position = _distinct(labels, originals)
    assigned = assign_folds(distinct, folds, seed)
    for rows in _strata(distinct):
        if len(rows) == 1:
            assigned[rows] = -1
    assigned = assigned[position]
    return [assigned == fold for fold in range(folds) if (assigned == fold).any()] or [assigned >= 0]


def first_rows(keys: Iterable[Hashable]) -> Array:
    """For each document, the first row with the same key. An empty key makes no copy."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(key, row) if key else row for row, key in enumerate(keys)])


def original_rows(features: Matrix) -> Array:
    """For each document, the first row with the same features."""
    if isinstance(features, np.ndarray):
        return first_rows(hashlib.sha1(row.tobytes()).digest() if row.any() else "" for row in features)
    terms, values, ends = features.indices, features.data, features.indptr.tolist()
    return first_rows(terms[start:end].tobytes() + values[start:end].tobytes() for start, end in pairwise(ends))


def _distinct(labels: Sequence[Sequence[Hashable]], originals: Array | None) -> tuple[list[Sequence[Hashable]], Array]:
    """The labels of the originals, and each document's position among those."""
    rows, position = np.unique(np.arange(len(labels)) if originals is None else originals, return_inverse=True)
    return [labels[row] for row in rows.tolist()], position
