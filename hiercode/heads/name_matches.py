"""Name matches: a class is suggested where a document has every term of one of its names, in any order.

Training tells how often each name's match is right. A name that never matched there is trusted as names are on
average, so a class needs no documents of its own.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.errors import counted
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.features.matrices import document_frequencies, unit_rows, values_at
from hiercode.heads.candidates import candidate_count
from hiercode.heads.head import ClassNames, Head, Task
from hiercode.heads.scores import SparseScores
from hiercode.heads.signals import as_scores, by_batch, leaf_numbers, leaves_within
from hiercode.heads.storage import sparse_from_stored, stored_sparse

_COMMON = 0.5  # a feature of more than this share of the documents, such as "of", is left out of a name
_DOCUMENTS_AT_ONCE = 2000


@dataclass(frozen=True)
class NameMatches(Head):
    tree: Hierarchy
    names: Matrix  # CSR, names × features, at unit length
    leaves: Array  # names: which of the tree's leaves each belongs to, in ascending order
    reliabilities: Array  # names: the share of each one's matches that are right
    sizes: Array  # the training documents of each leaf

    signal_count: ClassVar[int] = 2
    reads_names: ClassVar[bool] = True

    @classmethod
    def fit(cls, task: Task) -> "NameMatches":
        given = task.class_names or ClassNames(task.features[:0], np.zeros(0, np.intp))
        count = task.documents  # any further rows are names, which match themselves
        features = sparse.csr_matrix(task.features)
        is_telling = document_frequencies(features) <= max(_COMMON * features.shape[0], 1)
        names = sparse.csr_matrix(given.features) @ sparse.diags(is_telling.astype(np.float32))
        names.eliminate_zeros()
        has_terms = names.getnnz(axis=1) > 0
        leaves = given.leaves[has_terms]
        names = unit_rows(names[has_terms]).sorted_indices()
        untried = cls(task.tree, names, leaves, np.ones(len(leaves)), task.label_sizes)

        matches = np.zeros(len(leaves))
        hits = np.zeros(len(leaves))
        for start in range(0, count, _DOCUMENTS_AT_ONCE):
            rows = slice(start, min(start + _DOCUMENTS_AT_ONCE, count))
            found = untried._matches(features[rows]).tocoo()
            is_right = values_at(task.labels[rows], found.row, leaves[found.col])
            matches += np.bincount(found.col, minlength=len(leaves))
            hits += np.bincount(found.col[is_right], minlength=len(leaves))
        usual = (hits.sum() + 1) / (matches.sum() + 2)
        return replace(untried, reliabilities=(hits + usual) / (matches + 1))

    def scores(self, features: Matrix, top_k: int | None = None) -> SparseScores:
        """The geometric mean of the two signals."""
        reliabilities, cosines = self.signals(features, 0)
        return as_scores(self.tree, reliabilities.multiply(cosines).sqrt(), self.sizes, candidate_count(1, top_k))

    def signals(self, features: Matrix, count: int) -> list[Matrix]:
        """How reliable each class's matching name is, and its cosine with the document."""
        found = by_batch(features, self._matches, _DOCUMENTS_AT_ONCE).tocoo()
        leaves = self.leaves[found.col]
        # Of a class's several names, the one that fits best speaks for it.
        order = np.lexsort((-found.data * self.reliabilities[found.col], leaves, found.row))
        keys = found.row[order].astype(np.int64) * len(self.sizes) + leaves[order]
        best = order[np.diff(keys, prepend=-1) > 0]

        cells = found.row[best], leaves[best]
        shape = found.shape[0], len(self.sizes)
        reliabilities = sparse.csr_matrix((self.reliabilities[found.col[best]], cells), shape)
        return [reliabilities, sparse.csr_matrix((found.data[best], cells), shape)]

    def _matches(self, features: Matrix) -> Matrix:
        """Documents × names: the cosine of each match. Only names whose heaviest term is there are looked at."""
        rows = unit_rows(features).sorted_indices()
        pairs = (rows @ self._by_heaviest_term).tocoo()
        wanted = self.names[pairs.col]  # pairs × features
        pair_of = np.repeat(np.arange(pairs.nnz), np.diff(wanted.indptr))  # for each wanted term
        values = values_at(rows, pairs.row[pair_of], wanted.indices)
        lacks_a_term = np.bincount(pair_of[values == 0], minlength=pairs.nnz) > 0
        cosines = np.bincount(pair_of, values * wanted.data, minlength=pairs.nnz)
        is_match = ~lacks_a_term & (cosines > 0)
        return sparse.csr_matrix((cosines[is_match], (pairs.row[is_match], pairs.col[is_match])), pairs.shape)

    @cached_property
    def _by_heaviest_term(self) -> Matrix:
        """A mask, features × names."""
        count, width = self.names.shape
        name_of = np.repeat(np.arange(count), np.diff(self.names.indptr))  # for each stored value
        heaviest = np.lexsort((-self.names.data, name_of))[self.names.indptr[:-1]]
        cells = self.names.indices[heaviest], np.arange(count)
        return sparse.csr_matrix((np.ones(count, np.float32), cells), (width, count))

    def contributions(self, document: Matrix, path: ClassPath) -> Array:
        """Each feature's part in the matching names of the class."""
        found = self._matches(document).indices
        own = found[leaves_within(self.tree, path)[self.leaves[found]]]
        return unit_rows(document).data * (self.reliabilities[own] @ self.names[own][:, document.indices])

    def feature_weights(self, paths: Iterable[ClassPath], columns: Array) -> Iterator[Matrix]:
        cells = self.leaves, np.arange(len(self.leaves))
        names_by_leaf = sparse.csr_matrix((self.reliabilities, cells), (len(self.sizes), len(self.leaves)))
        weights = names_by_leaf @ self.names[:, columns]
        for leaf in leaf_numbers(self.tree, paths):
            yield weights[leaf]

    @property
    def width(self) -> int:
        return self.names.shape[1]

    @property
    def summary(self) -> str:
        return counted(len(self.leaves), "name")

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"name_leaves": self.leaves, "name_reliabilities": self.reliabilities, "name_sizes": self.sizes}
        return {"width": self.width}, arrays | stored_sparse("names", self.names)

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "NameMatches":
        names = sparse_from_stored("names", arrays, int(entries["width"]))
        leaves = arrays["name_leaves"]
        reliabilities = arrays["name_reliabilities"]
        has_one_each = leaves.shape == reliabilities.shape == names.shape[:1] and names.getnnz(axis=1).all()
        are_leaves = arrays["name_sizes"].shape == tree.leaves.shape and np.isin(leaves, range(len(tree.leaves))).all()
        if not (has_one_each and are_leaves):
            raise ValueError("its names do not fit its classes")
        return cls(tree, names, leaves, reliabilities, arrays["name_sizes"])
