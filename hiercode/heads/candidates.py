"""The few classes of a tree that a document may belong to. They stand in for a dense table of all classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hiercode.core.arrays import Array, Matrix, distinct
from hiercode.core.hierarchy import Hierarchy

MIN_CANDIDATES = 32
_OUTLIERS = 0.001  # the share of documents that may have more labels than `most_labels`


def most_labels(labels: Matrix) -> int:
    """The most labels that a document has, outliers aside. `labels` is a sparse mask, documents × labels.

    One record with thousands of labels would otherwise make every document carry thousands of candidates.
    """
    counts = labels.getnnz(axis=1)
    most = int(counts.max(initial=1))
    if most <= MIN_CANDIDATES:
        return most
    return max(MIN_CANDIDATES, int(np.quantile(counts, 1 - _OUTLIERS, method="higher")))


def candidate_count(most_labels: int, top_k: int | None) -> int:
    """How many leaves to keep for each document, given the most labels that a training document has."""
    return max(MIN_CANDIDATES, 2 * most_labels, 2 * (top_k or 0))


@dataclass(frozen=True)
class Cells:
    """Some cells of the table documents × a tree's rows. Each array has an entry for each cell."""

    documents: Array
    rows: Array
    values: Array

    @classmethod
    def best(cls, rows: Array, values: Array, count: int) -> "Cells":
        """Each document's `count` highest. `values` is documents × `rows`."""
        count = min(count, len(rows))
        columns = np.argpartition(-values, count - 1, axis=1)[:, :count].ravel()
        documents = np.repeat(np.arange(len(values)), count)
        return cls(documents, rows[columns], values[documents, columns])

    def keys(self, tree: Hierarchy) -> Array:
        """A number for each cell, which sorts by document and then by row."""
        return self.documents.astype(np.int64) * len(tree) + self.rows


@dataclass(frozen=True)
class Candidates:
    """A cell for each of a document's best leaves and for their ancestors but the root, by document and then by row."""

    tree: Hierarchy
    documents: Array  # every document has a cell
    rows: Array  # of the tree
    values: Array  # margins

    @classmethod
    def of_leaves(cls, tree: Hierarchy, leaves: Cells, inner: Cells | None = None) -> "Candidates":
        """The leaves with their ancestors. Without `inner` values to look up, an ancestor takes its best child's."""
        leaf_keys = leaves.keys(tree)
        keys = _with_ancestors(tree, leaf_keys)
        values = np.full(len(keys), -np.inf)
        if inner is not None and len(keys) > len(leaf_keys):
            inner_keys = inner.keys(tree)
            order = np.argsort(inner_keys)
            found = np.searchsorted(inner_keys, keys, sorter=order)
            values[:] = inner.values[order.take(found, mode="clip")]
        values[np.searchsorted(keys, leaf_keys)] = leaves.values

        documents, rows = np.divmod(keys, len(tree))
        candidates = cls(tree, documents, rows, values)
        if inner is None:
            values[:] = candidates.best_below(values)
        return candidates

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        """The documents of one part after those of another."""
        if len(parts) == 1:
            return parts[0]
        documents = []
        start = 0
        for part in parts:
            documents.append(start + part.documents)
            start += part.count
        rows = np.concatenate([part.rows for part in parts])
        values = np.concatenate([part.values for part in parts])
        return cls(parts[0].tree, np.concatenate(documents), rows, values)

    def only(self, is_kept: Array) -> "Candidates":
        """The cells of this mask, which holds each one's ancestors and a cell of every document."""
        return Candidates(self.tree, self.documents[is_kept], self.rows[is_kept], self.values[is_kept])

    @property
    def count(self) -> int:
        """The number of documents."""
        return int(self.documents[-1]) + 1

    @cached_property
    def _starts(self) -> Array:
        """Each document's first cell."""
        return np.searchsorted(self.documents, np.arange(self.count))

    @cached_property
    def _keys(self) -> Array:
        return Cells(self.documents, self.rows, self.values).keys(self.tree)

    def find(self, documents: Array, rows: Array) -> Array:
        """The cells of these documents and rows, which must be there."""
        return np.searchsorted(self._keys, documents.astype(np.int64) * len(self.tree) + rows)

    def find_any(self, documents: Array, rows: Array) -> Array:
        """The same for any rows of the tree's `ancestry`, with −1 where there is no cell."""
        cells = np.minimum(self.find(documents, rows), len(self.rows) - 1)
        return np.where((self.rows[cells] == rows) & (self.documents[cells] == documents), cells, -1)

    @cached_property
    def parents(self) -> Array:
        """Each cell's parent cell, or −1 just below the root."""
        parent_rows = self.tree.parents[self.rows]
        return np.where(parent_rows > 0, self.find(self.documents, parent_rows), -1)

    @cached_property
    def is_leaf(self) -> Array:
        return self.tree.child_counts[self.rows] == 0

    @cached_property
    def best_leaf_values(self) -> Array:
        """For each cell, the value of its document's best leaf."""
        leaf_values = np.where(self.is_leaf, self.values, -np.inf)
        return self.document_best(leaf_values)[self.documents]

    def ancestors(self, cells: Array) -> Iterator[Array]:
        """The cells above these cells, some at a time."""
        if self.tree.other_parents:
            yield self._pairs_with_ancestors(cells)[1]
            return
        while True:
            cells = self.parents[cells]
            cells = cells[cells >= 0]
            if not len(cells):
                return
            yield cells

    def _pairs_with_ancestors(self, cells: Array) -> tuple[Array, Array]:
        """Pair each of these cells with each cell above it through any parent, in two arrays."""
        positions, rows = self.tree.ancestry.pairs(self.rows[cells])
        below = cells[positions]
        above = self.find_any(self.documents[below], rows)
        is_pair = (above >= 0) & (above != below)
        return below[is_pair], above[is_pair]

    def best_in_or_below(self, values: Array) -> Array:
        """For each cell, the highest of these values among itself and its descendants through any parent."""
        if not self.tree.other_parents:
            return self.best_below(values)
        below, above = self._pairs_with_ancestors(np.arange(len(values)))
        best = values.copy()
        np.maximum.at(best, above, values[below])
        return best

    def best_below(self, values: Array) -> Array:
        """For each cell, the highest of these values in its subtree of first parents."""
        best = values.copy()
        depths = self.tree.depths[self.rows]
        for depth in range(depths.max(), 1, -1):
            level = np.flatnonzero(depths == depth)
            np.maximum.at(best, self.parents[level], best[level])
        return best

    def document_best(self, values: Array) -> Array:
        """For each document, the highest of these values among its cells."""
        return np.maximum.reduceat(values, self._starts)

    def in_rank_order(self, cells: Array, values: Array) -> Array:
        """These ascending cells by document, and then from the highest value down."""
        return cells[np.lexsort((-values[cells], self.documents[cells]))]

    def ranked(self, cells: Array, values: Array) -> list[list[int]]:
        """The same, as a list for each document."""
        ordered = self.in_rank_order(cells, values).tolist()
        ends = np.searchsorted(self.documents[cells], np.arange(self.count + 1)).tolist()
        return [ordered[ends[document] : ends[document + 1]] for document in range(self.count)]


def _with_ancestors(tree: Hierarchy, keys: Array) -> Array:
    """In ascending order, and without the root."""
    generations = []
    while len(keys):
        generations.append(keys)
        rows = keys % len(tree)
        parent_rows = tree.parents[rows]
        parent_keys = keys - rows + parent_rows
        keys = distinct(parent_keys[parent_rows > 0])
    return distinct(np.concatenate(generations))
