"""Every split of documents into training and test rows. A group of documents is never on both sides of one."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.core.stratification import Stratifier

T = TypeVar("T")

# In place of the number of the fold that tests a document:
ALWAYS_TRAINS = -1
LEFT_OUT = -2

# From this size on, one held-out share validates well enough. Below it, a share would be too noisy.
DOCUMENTS_FOR_A_SHARE = 10_000
GROUPS_FOR_A_SHARE = 1_000
DOCUMENTS_FOR_THREE_FOLDS = 1_000
# Of multi-label documents, at most this share goes unvalidated for having a label that no other group has.
MOST_UNVALIDATED = 0.25


class Fold(NamedTuple):
    """One split, as ascending row numbers. A row may be on neither side."""

    train: Array
    test: Array
    repeat: int
    number: int


class Folds:
    """The splits of one set of documents, made by one of the class methods.

    In all of those, `labels` is a sparse mask, documents × labels, whose rows may be empty. `groups` has a number for
    each document, which is equal within a group.
    """

    def __init__(self, groups: Array, tested_in: Array, per_repeat: int) -> None:
        """`tested_in` is repeats × documents: the number of the fold that tests each document."""
        self.groups = groups
        self.per_repeat = per_repeat
        self._tested_in = tested_in

    @classmethod
    def repeated(cls, labels: Matrix, groups: Array, seed: int, folds: int, repeats: int = 1) -> "Folds":
        """Test every document once in each repeat. With fewer groups than folds, some folds test nothing.

        A repeat does not depend on how many follow it.
        """
        grouped = _Grouped(labels, groups)
        tested_in = np.empty((repeats, len(groups)), dtype=np.min_scalar_type(-folds))
        if len(groups):
            stratifier = Stratifier(grouped.counts, grouped.sizes)
            for repeat in range(repeats):
                random = np.random.default_rng([seed, repeat, folds])
                tested_in[repeat] = stratifier.into_folds(folds, random)[grouped.of_document]
        return cls(groups, tested_in, folds)

    @classmethod
    def held_out(cls, labels: Matrix, groups: Array, seed: int, share: float) -> "Folds":
        """One fold that tests about `share` of the documents, or fewer, as every label keeps a training group."""
        grouped = _Grouped(labels, groups)
        assigned = np.full(len(grouped.sizes), ALWAYS_TRAINS)  # by group
        free = np.flatnonzero(grouped.sole_labels() == 0)
        if len(free) > 1:
            stratifier = Stratifier(grouped.counts[free], grouped.sizes[free])
            is_held = stratifier.hold_out(share, np.random.default_rng(seed))
            assigned[free[is_held]] = 0
            grouped.keep_labels_in_training(assigned)
        return cls(groups, assigned[None, grouped.of_document], 1)

    @classmethod
    def given(cls, is_test: Array, groups: Array) -> "Folds":
        """One fold that tests exactly these documents. The others of their groups are left out of training."""
        tested_in = np.full(len(groups), ALWAYS_TRAINS)
        tested_in[np.isin(groups, groups[is_test])] = LEFT_OUT
        tested_in[is_test] = 0
        return cls(groups, tested_in[None], 1)

    @classmethod
    def cross_validation(cls, labels: Matrix, groups: Array, seed: int, folds: int) -> "Folds":
        """Up to `folds` folds, and perhaps none, that leave every label a training group.

        So the only group with some label is never tested. Where multi-label data has many such groups, those that also
        have a commoner label are tested all the same, and their folds do not train on the rare one.
        """
        grouped = _Grouped(labels, groups)
        sole_labels = grouped.sole_labels()
        always_trains = sole_labels > 0
        is_multilabel = (labels.getnnz(axis=1) > 1).any()
        if is_multilabel and grouped.sizes[always_trains].sum() > MOST_UNVALIDATED * len(groups):
            always_trains &= sole_labels == grouped.counts.getnnz(axis=1)

        assigned = np.full(len(grouped.sizes), ALWAYS_TRAINS)  # by group
        free = np.flatnonzero(~always_trains)
        if len(free) and len(assigned) > 1:
            stratifier = Stratifier(grouped.counts[free], grouped.sizes[free])
            assigned[free] = stratifier.into_folds(folds, np.random.default_rng([seed, 0, folds]))
            grouped.keep_labels_in_training(assigned)

        is_tested = assigned != ALWAYS_TRAINS
        filled, renumbered = np.unique(assigned[is_tested], return_inverse=True)
        assigned[is_tested] = renumbered
        return cls(groups, assigned[None, grouped.of_document], len(filled))

    @classmethod
    def for_validation(cls, labels: Matrix, groups: Array, seed: int, share: float = 0.2) -> "Folds":
        """One held-out share of a large corpus, and cross-validation on a small one or on few groups."""
        documents = len(groups)
        if documents >= DOCUMENTS_FOR_A_SHARE and len(np.unique(groups)) >= GROUPS_FOR_A_SHARE:
            held_out = cls.held_out(labels, groups, seed, share)
            # Huge groups, or many labels of one group, can put the share out of reach.
            if share / 2 <= len(held_out.tested) / documents <= share * 2:
                return held_out
        return cls.cross_validation(labels, groups, seed, 3 if documents >= DOCUMENTS_FOR_THREE_FOLDS else 5)

    def __len__(self) -> int:
        return len(self._tested_in) * self.per_repeat

    def __iter__(self) -> Iterator[Fold]:
        for repeat in range(len(self._tested_in)):
            for number in range(self.per_repeat):
                yield self.fold(repeat, number)

    def fold(self, repeat: int, number: int) -> Fold:
        tested_in = self._tested_in[repeat]
        is_test = tested_in == number
        is_train = ~is_test & (tested_in != LEFT_OUT)
        return Fold(np.flatnonzero(is_train), np.flatnonzero(is_test), repeat, number)

    @property
    def tested(self) -> Array:
        """The test rows of all folds, one fold after another."""
        return np.concatenate([np.empty(0, dtype=np.intp), *(fold.test for fold in self)])

    def out_of_fold(self, fit: Callable[[Fold], T]) -> list[T]:
        """Run `fit` on each fold. Where it answers for the fold's test rows, its answers line up with `tested`."""
        return [fit(fold) for fold in self]


def with_share_of_training(fold: Fold, labels: Matrix, groups: Array, seed: int, share: float) -> Fold:
    """The fold with about this share of its training documents, for a learning curve.

    The groups stand in one order, in which each label is evenly spread, and a share takes the first ones. So a smaller
    share lies inside a larger one.
    """
    grouped = _Grouped(labels[fold.train], groups[fold.train])
    strata = grouped.rarest_labels()
    random = np.random.default_rng([seed, fold.repeat, fold.number])
    by_stratum = np.lexsort((random.random(len(strata)), strata))
    _, starts, sizes = np.unique(strata[by_stratum], return_index=True, return_counts=True)
    ranks = np.arange(len(strata)) - np.repeat(starts, sizes)  # within its stratum
    places = (ranks + np.repeat(random.random(len(sizes)), sizes)) / np.repeat(sizes, sizes)  # from 0 to 1
    order = by_stratum[np.argsort(places, kind="stable")]

    taken = 1 + np.abs(grouped.sizes[order].cumsum() - share * len(fold.train)).argmin()
    return fold._replace(train=fold.train[np.isin(grouped.of_document, order[:taken])])


class _Grouped:
    """The labels of documents, summed by group."""

    def __init__(self, labels: Matrix, groups: Array) -> None:
        from scipy import sparse

        if np.shape(groups) != (labels.shape[0],):
            raise ValueError(f"There are {labels.shape[0]} documents, and groups for {np.size(groups)}.")
        _, self.of_document, self.sizes = np.unique(groups, return_inverse=True, return_counts=True)
        rows, columns = labels.nonzero()
        columns = _renumbered_by_use(rows, columns, labels.shape[1])
        ones = np.ones(len(rows), dtype=np.int64)
        shape = (len(self.sizes), labels.shape[1])
        self.counts = sparse.csr_matrix((ones, (self.of_document[rows], columns)), shape=shape)  # groups × labels

    def sole_labels(self) -> Array:
        """Return, for each group, how many of its labels no other group has."""
        is_sole = self.counts.getnnz(axis=0) == 1
        return self.counts[:, is_sole].getnnz(axis=1)

    def rarest_labels(self) -> Array:
        """Return each group's rarest label, or the number of labels where it has none."""
        cells = self.counts.tocoo()
        rarest = np.full(len(self.sizes), self.counts.shape[1])
        np.minimum.at(rarest, cells.row, cells.col)  # labels are numbered by their size
        return rarest

    def keep_labels_in_training(self, assigned: Array) -> None:
        """Where one fold tests all of a label's several groups, let the smallest of them always train."""
        by_label = self.counts.tocsc()
        by_label = by_label[:, by_label.getnnz(axis=0) > 1]
        starts = by_label.indptr[:-1]
        folds = assigned[by_label.indices]
        in_one_fold = np.minimum.reduceat(folds, starts) == np.maximum.reduceat(folds, starts)
        for label in np.flatnonzero(in_one_fold):
            members = by_label.indices[starts[label] : by_label.indptr[label + 1]]
            if (assigned[members] != ALWAYS_TRAINS).all():
                assigned[members[self.sizes[members].argmin()]] = ALWAYS_TRAINS


def _renumbered_by_use(rows: Array, columns: Array, labels: int) -> Array:
    """Number the labels of these cells by the documents that have them, so that their names decide no fold."""
    sizes = np.bincount(columns, minlength=labels)
    row_sums = np.bincount(columns, rows, minlength=labels)
    squared_row_sums = np.bincount(columns, np.square(rows, dtype=np.float64), minlength=labels)
    return np.argsort(np.lexsort((squared_row_sums, row_sums, sizes)))[columns]


def group_numbers(keys: Iterable[Hashable]) -> Array:
    """Return, for each document, the first row with the same key. An empty key is a group of its own."""
    first: dict[Hashable, int] = {}
    numbers = [first.setdefault(key, row) if key else row for row, key in enumerate(keys)]
    return np.array(numbers, dtype=np.intp)


def text_groups(texts: Iterable[str]) -> Array:
    """The same for texts, of which it keeps only a hash of 64 bits. A clash would merely keep two groups together."""
    hashes = np.fromiter(map(hash, texts), dtype=np.int64)
    _, first_rows, positions = np.unique(hashes, return_index=True, return_inverse=True)
    return np.where(hashes == hash(""), np.arange(len(hashes)), first_rows[positions])


def feature_groups(features: Matrix) -> Array:
    """Return, for each document, the first row with the same features. A row of zeros is a group of its own."""
    if isinstance(features, np.ndarray):
        return group_numbers(map(_dense_key, features))
    rows = pairwise(features.indptr.tolist())
    return group_numbers(_sparse_key(features, start, end) for start, end in rows)


def _dense_key(row: Array) -> bytes:
    return hashlib.sha1(row.tobytes()).digest() if row.any() else b""


def _sparse_key(features: Matrix, start: int, end: int) -> bytes:
    return bytes(features.indices[start:end].tobytes() + features.data[start:end].tobytes())
