"""The few classes of a tree that a document may belong to. They stand in for a dense table of all classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hiercode.core.arrays import Array, Arrays
from hiercode.core.hierarchy import Hierarchy


@dataclass(frozen=True)
class Candidates:
    """A cell for each of a document's best leaves and for their ancestors but the root, by document and then by row."""

    tree: Hierarchy
    documents: Array  # every document has a cell
    rows: Array  # of the tree
    values: Array  # on the scale of a decision value

    @classmethod
    def closed(cls, tree: Hierarchy, leaves: "Cells", inner: "Cells | None") -> "Candidates":
        """The leaves with their ancestors. Without `inner` values to look up, an ancestor takes its best child's."""
        size = len(tree)
        climbing = leaves.keys(size)
        keys = [climbing]
        while len(climbing := _distinct(_parent_keys(tree, climbing))):
            keys.append(climbing)
        every_key = _distinct(np.concatenate(keys))
        values = np.full(len(every_key), -np.inf)
        if inner is not None and len(keys) > 1:
            inner_keys = inner.keys(size)
            order = np.argsort(inner_keys)
            values = inner.values[order[np.searchsorted(inner_keys, every_key, sorter=order) % len(order)]]
            values = values.astype(np.float64)
        values[np.searchsorted(every_key, keys[0])] = leaves.values
        candidates = cls(tree, *np.divmod(every_key, size), values)
        if inner is None:
            values[:] = candidates.best_below(values)
        return candidates

    @classmethod
    def joined(cls, parts: Sequence["Candidates"]) -> "Candidates":
        starts = np.cumsum([0, *(part.count for part in parts)])
        documents = np.concatenate([part.documents + start for part, start in zip(parts, starts, strict=False)])
        rows, values = np.concatenate([part.rows for part in parts]), np.concatenate([part.values for part in parts])
        return cls(parts[0].tree, documents, rows, values)

    @property
    def count(self) -> int:
        """Of the documents."""
        return int(self.documents[-1]) + 1

    @cached_property
    def starts(self) -> Array:
        """Each document's first cell, and the end."""
        return np.searchsorted(self.documents, np.arange(self.count + 1))

    @cached_property
    def keys(self) -> Array:
        return self.documents.astype(np.int64) * len(self.tree) + self.rows

    @cached_property
    def parents(self) -> Array:
        """Each cell's parent cell, or −1 just below the root."""
        above = self.tree.parents[self.rows]
        return np.where(above > 0, np.searchsorted(self.keys, self.keys - self.rows + above), -1)

    @cached_property
    def is_leaf(self) -> Array:
        return self.tree.child_counts[self.rows] == 0

    def ancestors(self, cells: Array) -> Iterator[Array]:
        """Of these cells, a generation at a time."""
        while len(cells := self.parents[cells][self.parents[cells] >= 0]):
            yield cells

    def best_below(self, values: Array) -> Array:
        """For each cell, the highest of these values in its subtree."""
        best, depths = values.copy(), self.tree.depths[self.rows]
        for depth in range(depths.max(), 1, -1):
            level = np.flatnonzero(depths == depth)
            np.maximum.at(best, self.parents[level], best[level])
        return best

    def document_best(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts[:-1])

    def ranked(self, cells: Array, values: Array) -> list[list[int]]:
        """These ascending cells, by document, from the highest value down."""
        ordered = cells[np.lexsort((-values[cells], self.documents[cells]))].tolist()
        ends = np.searchsorted(self.documents[cells], np.arange(self.count + 1)).tolist()
        return [ordered[ends[document] : ends[document + 1]] for document in range(self.count)]

    def stored(self) -> Arrays:
        return {"documents": self.documents.astype(np.int32), "rows": self.rows.astype(np.int32), "values": self.values}


@dataclass(frozen=True)
class Cells:
    documents: Array
    rows: Array
    values: Array

    def keys(self, tree_size: int) -> Array:
        return self.documents.astype(np.int64) * tree_size + self.rows


def _distinct(keys: Array) -> Array:
    """Ascending. `np.unique` hashes first, and takes ten times as long."""
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) > 0]


def _parent_keys(tree: Hierarchy, keys: Array) -> Array:
    rows = keys % len(tree)
    return (keys - rows + tree.parents[rows])[tree.parents[rows] > 0]
