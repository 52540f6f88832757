"""Signals: what a head has to say for a few classes of each document, in the form that a fusion takes.

A signal is a CSR matrix, documents × the tree's leaves, with values from 0 to 1. A missing value says nothing.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from hiercode.coding.codes import leaf_rows
from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.core.logistic import sigmoid
from hiercode.features.matrices import strongest, unit_rows
from hiercode.heads.candidates import Candidates, Cells
from hiercode.heads.scores import SparseScores

_FEWEST_FEATURES = 40
_MOST_FEATURES = 200
_ROWS_A_PRODUCT = 128
_SIGNAL_A_MARGIN = 2.0
_FILLER = 1e-6


def salient(features: Matrix) -> Matrix:
    """The rows at unit length, each cut to its heaviest third, but to no fewer than 40 values and no more than 200.

    The lighter values take most of the time of a search, and add only noise.
    """
    rows = unit_rows(features)
    return strongest(rows, np.clip(np.diff(rows.indptr) // 3, _FEWEST_FEATURES, _MOST_FEATURES))


def by_batch(rows: Matrix, function: Callable[[Matrix], Matrix], size: int = _ROWS_A_PRODUCT) -> Matrix:
    """Apply a function to a few rows at a time, and stack its sparse results."""
    if rows.shape[0] <= size:
        return function(rows)
    return sparse.vstack([function(rows[start : start + size]) for start in range(0, rows.shape[0], size)], "csr")


def best_products(rows: Matrix, columns: Matrix, count: int) -> Matrix:
    """`rows @ columns` with each row's `count` highest values alone, as far as those are above 0."""

    def best_of(batch: Matrix) -> Matrix:
        products = batch @ columns
        np.maximum(products.data, 0, out=products.data)
        best = strongest(products, count)
        best.eliminate_zeros()
        return best

    return by_batch(rows, best_of)


def of_margins(candidates: Candidates) -> Matrix:
    """The margins of the leaves as a signal."""
    tree = candidates.tree
    is_leaf = candidates.is_leaf
    leaves = np.searchsorted(tree.leaves, candidates.rows[is_leaf])
    values = sigmoid(_SIGNAL_A_MARGIN * candidates.values[is_leaf]).astype(np.float32)
    return sparse.csr_matrix((values, (candidates.documents[is_leaf], leaves)), (candidates.count, len(tree.leaves)))


def as_scores(tree: Hierarchy, signal: Matrix, sizes: Array, count: int) -> SparseScores:
    """Each document's `count` best leaves, with margins from −1 to 1. The largest classes fill any empty places."""
    largest = np.argsort(-sizes, kind="stable")[:count]
    filler = np.zeros((1, len(sizes)))
    filler[0, largest] = _FILLER * np.linspace(1, 0.5, len(largest))
    for_each_document = sparse.csr_matrix(np.ones((signal.shape[0], 1))) @ sparse.csr_matrix(filler)
    best = strongest(signal.maximum(for_each_document), count).tocoo()
    return SparseScores(Candidates.of_leaves(tree, Cells(best.row, tree.leaves[best.col], 2 * best.data - 1)))


def leaves_within(tree: Hierarchy, path: ClassPath) -> Array:
    """A mask of the tree's leaves: that of this label, or all below this inner class."""
    (row,) = leaf_rows(tree, [path])
    return np.isin(tree.leaves, tree.subtree(row))


def leaf_numbers(tree: Hierarchy, labels: Iterable[ClassPath]) -> Array:
    """Each label's position among the tree's leaves."""
    return np.searchsorted(tree.leaves, leaf_rows(tree, list(labels)))
