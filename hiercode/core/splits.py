"""Seeded, stratified splits of documents that have one label, several or none."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from hiercode.core.arrays import Array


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


def validation_masks(labels: Sequence[Sequence[Hashable]], seed: int, share: float = 0.2) -> list[Array]:
    """One held-out share of a large corpus; of a small one, folds, as one share would be too noisy.

    No mask takes all documents of a stratum, so a class of one document is never validated.
    """
    if len(labels) >= 10_000:
        return [hold_out(labels, share, seed)]
    folds = 3 if len(labels) >= 1000 else 5
    assigned = assign_folds(labels, folds, seed)
    for rows in _strata(labels):
        if len(rows) == 1:
            assigned[rows] = -1
    return [assigned == fold for fold in range(folds) if (assigned == fold).any()] or [assigned >= 0]
