"""Nearest neighbours: the training documents most like a document vote for their labels, by the square of the cosine.

It needs no more than one document of a class, where an SVM has too little to learn from.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.errors import counted
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.features.matrices import strongest, unit_rows, with_values
from hiercode.heads.candidates import candidate_count, most_labels
from hiercode.heads.head import Head, Task
from hiercode.heads.scores import SparseScores
from hiercode.heads.signals import as_scores, best_products, by_batch, leaf_numbers, leaves_within, salient
from hiercode.heads.storage import sparse_from_stored, stored_sparse

NEIGHBOURS = 100
# A feature leads only to the documents in which it weighs most, which bounds the cost of a search.
_DOCUMENTS_A_FEATURE = 20_000
_DOCUMENTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Neighbours(Head):
    tree: Hierarchy
    vectors: Matrix  # CSR, features × training documents: their salient values, and no text
    labels: Matrix  # CSR, training documents × the tree's leaves: the weight of each one's vote
    left_out: range  # of the features

    signal_count: ClassVar[int] = 2

    @classmethod
    def fit(cls, task: Task) -> "Neighbours":
        by_feature = by_batch(task.features, partial(_vectors, task.private_columns), _DOCUMENTS_AT_ONCE).T.tocsr()
        labels = sparse.csr_matrix(task.labels, dtype=np.float32)
        if task.document_weights is not None:
            labels = sparse.csr_matrix(sparse.diags(task.document_weights) @ labels, dtype=np.float32)
        return cls(task.tree, strongest(by_feature, _DOCUMENTS_A_FEATURE), labels, task.private_columns)

    def scores(self, features: Matrix, top_k: int | None = None) -> SparseScores:
        shares = self._vote_shares(self._nearest(features))
        return as_scores(self.tree, shares, self._sizes, candidate_count(self._most_labels, top_k))

    def signals(self, features: Matrix, count: int) -> list[Matrix]:
        """Each class's share of the votes, and about the cosine of its nearest document."""
        cosines = self._nearest(features)
        nearness = (cosines.astype(np.float64).power(8) @ self._has_label).power(1 / 8)  # a soft maximum
        return [self._vote_shares(cosines), nearness]

    def _nearest(self, features: Matrix) -> Matrix:
        """Documents × training documents: the cosines of the neighbours."""
        return best_products(_vectors(self.left_out, features), self.vectors, NEIGHBOURS)

    def _vote_shares(self, cosines: Matrix) -> Matrix:
        return unit_rows(cosines).power(2) @ self.labels

    @cached_property
    def _has_label(self) -> Matrix:
        return self.labels.sign()

    @cached_property
    def _sizes(self) -> Array:
        return self.labels.getnnz(axis=0)

    @cached_property
    def _most_labels(self) -> int:
        return most_labels(self.labels)

    def contributions(self, document: Matrix, path: ClassPath) -> Array:
        """Each feature's part in the votes for the class."""
        cosines = unit_rows(self._nearest(document))
        is_for_class = self.labels[cosines.indices] @ leaves_within(self.tree, path) > 0  # neighbours
        voters = cosines.indices[is_for_class]
        shared = self.vectors[document.indices][:, voters]  # the document's features × voters
        searched = _vectors(self.left_out, document)[:, document.indices].toarray().ravel()
        return searched * (shared @ cosines.data[is_for_class])

    def feature_weights(self, paths: Iterable[ClassPath], columns: Array) -> Iterator[Matrix]:
        """The sum of the class's vectors."""
        by_document = self.vectors[columns].T.tocsr()
        by_leaf = self.labels.T.tocsr()
        for leaf in leaf_numbers(self.tree, paths):
            yield by_leaf[leaf] @ by_document

    @property
    def width(self) -> int:
        return self.vectors.shape[0]

    @property
    def summary(self) -> str:
        return f"the vectors of {counted(self.labels.shape[0], 'document')}"

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        arrays = stored_sparse("vectors", self.vectors) | stored_sparse("vector_labels", self.labels)
        return {"left_out": [self.left_out.start, self.left_out.stop]}, arrays

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "Neighbours":
        labels = sparse_from_stored("vector_labels", arrays, len(tree.leaves))
        return cls(tree, sparse_from_stored("vectors", arrays, labels.shape[0]), labels, range(*entries["left_out"]))


def _vectors(left_out: range, features: Matrix) -> Matrix:
    """What is kept of a training document, and what a new one is searched by."""
    if left_out:
        is_kept = (features.indices < left_out.start) | (features.indices >= left_out.stop)
        features = with_values(features, features.data * is_kept).copy()
        features.eliminate_zeros()
    return salient(features)
