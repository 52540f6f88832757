"""Deal groups of documents to folds, so that each fold gets its share of every label.

This is iterative stratification (Sechidis et al., 2011) over groups. The groups that could upset a label most, those
with rare labels or many documents, are placed first. Each goes to the fold where it most lowers

    Σ over labels and folds of (wanted - placed)² / (the fold's share × the label's documents)

Groups with the same size and labels are of one *kind*, and are placed in bulk.
"""

from collections.abc import Sequence

import numpy as np

from hiercode.core.arrays import Array, Matrix

# The size of a fold is balanced as one more label, which all documents have. It yields to the real ones.
SIZE_WEIGHT = 0.5
# Priorities are multiplied by up to this at random. Else groups that all differ would give the same folds every time.
JITTER = 3.0


class Stratifier:
    """Finds the kinds once, and then deals as often as it is asked."""

    def __init__(self, counts: Matrix, sizes: Array) -> None:
        """`counts` is sparse, groups × labels: how many documents of a group have a label. `sizes` is by group."""
        from scipy import sparse

        can_be_spread = counts.getnnz(axis=0) > 1
        counts = sparse.hstack([counts[:, can_be_spread], sparse.csr_matrix(sizes[:, None])], format="csr")
        self._totals = np.asarray(counts.sum(axis=0)).ravel()  # by label, with the size last
        weights = 1 / self._totals
        weights[-1] *= SIZE_WEIGHT

        examples, self._kind_of_group = _distinct_rows(counts)
        self._groups_of_kind = np.bincount(self._kind_of_group).tolist()
        kinds = counts[examples]  # kinds × labels
        weighted = kinds.data * weights[kinds.indices]
        self._priority = np.maximum.reduceat(kinds.data * weighted, kinds.indptr[:-1])  # by kind
        # Unlike arrays, these give Python's own numbers; unlike lists, they hold no object for each.
        self._starts = kinds.indptr.data
        self._entry_parts = kinds.indices.data, kinds.data.data, weighted.data

    def _entries_of(self, kind: int) -> list[tuple[int, int, float]]:
        """As `_place` takes them."""
        span = slice(self._starts[kind], self._starts[kind + 1])
        labels, counts, weighted = self._entry_parts
        return list(zip(labels[span], counts[span], weighted[span], strict=True))

    def into_folds(self, folds: int, random: np.random.Generator) -> Array:
        """Return each group's fold."""
        shares = [1 / folds] * folds
        return self._deal(np.outer(self._totals, shares), shares, random)

    def hold_out(self, share: float, random: np.random.Generator) -> Array:
        """Return a mask of the groups that are held out."""
        # Rounding each label alone would hold out none of any small class, so the remainders are carried on.
        order = random.permutation(len(self._totals) - 1)
        running = np.round(share * np.cumsum(self._totals[order]))
        held = share * self._totals
        held[order] = np.minimum(np.diff(running, prepend=0), self._totals[order] - 1)
        wanted = np.column_stack([held, self._totals - held])
        return self._deal(wanted, [share, 1 - share], random) == 0

    def _deal(self, wanted: Array, shares: Sequence[float], random: np.random.Generator) -> Array:
        """Return each group's fold. `wanted` is labels × folds, in documents."""
        folds = range(len(shares))
        priority = self._priority * random.uniform(1, JITTER, len(self._priority))
        lacking = wanted.tolist()  # plain lists: on a few numbers at a time, they are far faster than arrays
        taken = np.empty((len(priority), len(shares)), dtype=np.intp)  # kinds × folds, in groups
        for kind in np.argsort(-priority, kind="stable").data:
            taken[kind] = _place(self._groups_of_kind[kind], self._entries_of(kind), lacking, shares)

        shuffled = random.permutation(len(self._kind_of_group))
        by_kind = shuffled[np.argsort(self._kind_of_group[shuffled], kind="stable")]
        assigned = np.empty(len(by_kind), dtype=np.int32)
        assigned[by_kind] = np.repeat(np.tile(folds, len(taken)), np.ravel(taken))
        return assigned


def _place(
    groups: int, entries: list[tuple[int, int, float]], lacking: list[list[float]], shares: Sequence[float]
) -> list[int]:
    """Return how many groups of one kind each fold takes, and subtract their labels from `lacking`.

    An entry is a label, how many of a group's documents have it, and that number times the label's weight.
    """
    gains = [0.0] * len(shares)  # from a fold's next group
    decline = 0.0  # of a fold's gain, with each group that it takes
    for label, count, weighted in entries:
        decline += weighted * count
        for fold, lack in enumerate(lacking[label]):
            gains[fold] += weighted * (lack - count / 2) / shares[fold]

    taken = [0] * len(shares)
    while groups:
        best = gains.index(max(gains))
        # The neediest fold is due at least its share of what is left.
        step = int(groups * shares[best]) or 1
        taken[best] += step
        groups -= step
        gains[best] -= step * decline / shares[best]

    for fold, groups_taken in enumerate(taken):
        if groups_taken:
            for label, count, _ in entries:
                lacking[label][fold] -= groups_taken * count
    return taken


def _distinct_rows(counts: Matrix) -> tuple[Array, Array]:
    """Return one row number for each distinct row, and each row's position among those."""
    multipliers = np.random.default_rng(0).integers(2**64, size=counts.shape[1], dtype=np.uint64)
    hashes = np.add.reduceat(counts.data.astype(np.uint64) * multipliers[counts.indices], counts.indptr[:-1])
    _, examples, positions = np.unique(hashes, return_index=True, return_inverse=True)
    # NumPy sorts 16-bit numbers by radix, several times as fast.
    return examples, positions.astype(np.min_scalar_type(len(examples)))
