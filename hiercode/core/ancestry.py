"""The ancestors of classes that may have several parents: all that can be reached upwards."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath, OtherParents, closure


class Ancestry:
    """Some classes, starting with the root, and after them any of their ancestors that they lack."""

    def __init__(self, paths: Sequence[ClassPath], other_parents: OtherParents) -> None:
        """`paths` hold each one's first parent."""
        outside = closure(paths, other_parents).difference(paths) if other_parents else set()
        self.paths = [*paths, *sorted(outside)]
        self.index = {path: row for row, path in enumerate(self.paths)}

        children = []
        parents = []
        for row, path in enumerate(self.paths[1:], start=1):
            for parent in (path[:-1], *other_parents.get(path, ())):
                children.append(row)
                parents.append(self.index[parent])
        count = len(self.paths)
        links = sparse.csr_matrix((np.ones(len(parents), dtype=bool), (children, parents)), shape=(count, count))

        # A mask, classes × classes, of each class itself and all above it.
        self.mask: Matrix = sparse.identity(count, dtype=bool, format="csr")
        generation = links
        while generation.nnz:
            self.mask += generation
            generation = generation @ links
        self.mask.sort_indices()
        self.counts: Array = self.mask.getnnz(axis=1)  # larger for a class than for any of its ancestors

    def pairs(self, rows: Array) -> tuple[Array, Array]:
        """Pair each position in `rows` with its own class, the root and every class between, in two arrays."""
        marks = self.mask[rows]
        return np.repeat(np.arange(len(rows)), self.counts[rows]), marks.indices.astype(np.int64)

    @cached_property
    def lineages(self) -> list[set[int]]:
        """For each class, itself and all above it."""
        rows = self.mask.indices.tolist()
        return [set(rows[start:end]) for start, end in pairwise(self.mask.indptr.tolist())]
