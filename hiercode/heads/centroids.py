"""Nearest centroids (Rocchio): a class scores by the cosine between a document and the mean of its own documents.

In a fusion, a class's names pull that mean toward them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.errors import counted
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.features.matrices import strongest, unit_rows
from hiercode.heads.head import Head, Task
from hiercode.heads.scores import DenseScores
from hiercode.heads.signals import best_products, by_batch, leaves_within, salient
from hiercode.heads.storage import sparse_from_stored, stored_sparse

_MOST_VALUES = 6_000_000  # of all centroids; each keeps its heaviest
_FEWEST_FEATURES = 150
_NAME_WEIGHT = 0.5  # the length of a class's names, where that of its documents' mean is 1


@dataclass(frozen=True)
class Centroids(Head):
    tree: Hierarchy
    centroids: Matrix  # CSR, features × the tree's leaves; each column is of unit length, or empty

    @classmethod
    def fit(cls, task: Task) -> "Centroids":
        members = sparse.csr_matrix(task.labels.T, dtype=np.float32)  # leaves × documents
        if task.document_weights is not None:
            members = members @ sparse.diags(task.document_weights.astype(np.float32))
        documents = unit_rows(task.features)
        count = max(_FEWEST_FEATURES, _MOST_VALUES // members.shape[0])
        centroids = by_batch(members, lambda some: unit_rows(strongest(some @ documents, count)))
        if names := task.class_names:
            cells = names.leaves, np.arange(len(names.leaves))
            own_names = sparse.csr_matrix((np.ones(len(names.leaves)), cells), (members.shape[0], len(names.leaves)))
            centroids = unit_rows(centroids + _NAME_WEIGHT * unit_rows(own_names @ unit_rows(names.features)))
        return cls(task.tree, centroids.T.tocsr())

    def scores(self, features: Matrix, top_k: int | None = None) -> DenseScores:
        cosines = (unit_rows(features) @ self.centroids).toarray()
        return DenseScores(self.tree, self.tree.leaves, 2 * cosines - 1)

    def signals(self, features: Matrix, count: int) -> list[Matrix]:
        """The cosines, also of many classes that only other heads would suggest."""
        return [best_products(salient(features), self.centroids, 6 * count)]

    def contributions(self, document: Matrix, path: ClassPath) -> Array:
        return unit_rows(document).data * self._leads(self.centroids[document.indices], path)

    def feature_weights(self, paths: Iterable[ClassPath], columns: Array) -> Iterator[Matrix]:
        centroids = self.centroids[columns]
        for path in paths:
            yield sparse.csr_matrix(self._leads(centroids, path))

    def _leads(self, centroids: Matrix, path: ClassPath) -> Array:
        """For each of these features, how much more the class's centroids have of it than the mean centroid."""
        is_within = leaves_within(self.tree, path)
        return centroids @ (is_within / is_within.sum() - 1 / len(is_within))

    @property
    def width(self) -> int:
        return self.centroids.shape[0]

    @property
    def summary(self) -> str:
        return counted(self.centroids.shape[1], "centroid")

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {}, stored_sparse("centroids", self.centroids)

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "Centroids":
        return cls(tree, sparse_from_stored("centroids", arrays, len(tree.leaves)))
