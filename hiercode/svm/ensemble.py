"""A set of trained binary classifiers, each perhaps on its own weighting of the terms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.svm.siblings import LinearSiblings


class Ensemble(Protocol):
    def decisions(self, features: Matrix) -> Array:
        """The decision values, documents × classifiers. A value above 0 is a vote for the +1 side."""

    def packed(self, negligible: float = 0) -> Self:
        """A compact copy of a solver's ensemble, without the weights below this share of a classifier's largest."""

    def widened(self, terms: Array, width: int) -> Self:
        """The packed classifiers, which were fitted to these columns alone, for features of the whole width."""

    def by_parent(self, parents: Array) -> "SiblingClassifiers":
        """The classifiers grouped as siblings. `parents` holds each one's parent, in ascending order."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The classifiers of packed ensembles, side by side."""


class SiblingClassifiers(Protocol):
    def decisions(self, features: Matrix, documents: Array, parents: Array) -> Array:
        """For each pair of a document and a parent, the values of that parent's children: pairs × most children."""


class Solution(NamedTuple):
    ensemble: Ensemble
    converged: Array  # a mask of the classifiers

    @property
    def unconverged(self) -> int:
        return int((~self.converged).sum())


@dataclass(frozen=True)
class LinearEnsemble:
    """All SVMs as one matrix: dense as a solver leaves it, and sparse once it is packed.

    An SVM with factors f on rows of unit length decides on x·(f∘w) / |f∘x|. So `weights` holds f∘w, and the
    length comes from f² = floor + excess, where the excess is sparse because most terms share the smallest factor.
    """

    weights: Matrix  # features × SVMs
    intercepts: Array  # SVMs
    floor: Array | None = None  # SVMs
    excess: Matrix | None = None  # features × SVMs

    @classmethod
    def of(cls, weights: Array, intercepts: Array, factors: Array | None) -> "LinearEnsemble":
        """From a solver's arrays. `factors` is SVMs × features, or None where rows are not brought to unit length."""
        if factors is None:
            return cls(weights, intercepts)
        excess = np.square(factors, dtype=weights.dtype)
        floor = excess.min(axis=1)
        excess -= floor[:, None]
        return cls(weights, intercepts, floor, excess.T)

    def packed(self, negligible: float = 0) -> "LinearEnsemble":
        from hiercode.svm.packing import packed_columns  # numba, which predicting does without

        excess = None if self.excess is None else packed_columns(self.excess)
        return replace(self, weights=packed_columns(self.weights, negligible), excess=excess)

    def widened(self, terms: Array, width: int) -> "LinearEnsemble":
        """The SVMs for features of the whole width. A term that they never saw takes each one's smallest factor."""

        def widen(narrow: Matrix) -> Matrix:
            rows = terms.astype(np.int32).take(narrow.indices)
            return sparse.csc_matrix((narrow.data, rows, narrow.indptr), (width, narrow.shape[1]))

        return replace(self, weights=widen(self.weights), excess=None if self.excess is None else widen(self.excess))

    def by_parent(self, parents: Array) -> "SiblingClassifiers":
        return LinearSiblings(self, parents)

    @classmethod
    def joined(cls, parts: Sequence["LinearEnsemble"]) -> "LinearEnsemble":
        from hiercode.svm.packing import side_by_side

        weights = side_by_side([part.weights for part in parts])
        intercepts = np.concatenate([part.intercepts for part in parts])
        floors = [part.floor for part in parts if part.floor is not None]
        if not floors:
            return cls(weights, intercepts)
        excess = side_by_side([part.excess for part in parts])
        return cls(weights, intercepts, np.concatenate(floors), excess)

    def in_float32(self) -> "LinearEnsemble":
        """A copy in the precision of a model file."""
        excess = None if self.excess is None else self.excess.astype(np.float32, copy=False)
        return replace(self, weights=self.weights.astype(np.float32, copy=False), excess=excess)

    def decisions(self, features: Matrix) -> Array:
        """The decision values, documents × SVMs."""
        # SciPy's sparse products add a row's terms in order. BLAS would make a row's sum depend on its batch.
        if sparse.issparse(features):
            rows = sparse.csr_matrix(features, dtype=self.weights.dtype)
            products = _dense(rows @ self.weights)
        else:
            rows = _as_csr(np.ascontiguousarray(features, dtype=self.weights.dtype))
            products = rows @ self._dense_weights
        if self.floor is not None:
            products = products / self.lengths(rows)
        return products + self.intercepts

    def lengths(self, rows: Matrix) -> Array:
        """What each product of sparse rows is divided by: documents × SVMs."""
        if self.floor is None:
            return np.ones((rows.shape[0], len(self.intercepts)))
        squares = sparse.csr_matrix((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
        totals = np.asarray(squares.sum(axis=1))  # documents × 1
        lengths = np.sqrt(totals * self.floor + _dense(squares @ self.excess))
        return np.where(lengths > 0, lengths, 1)

    @cached_property
    def _dense_weights(self) -> Array:
        return _dense(self.weights)


def _dense(matrix: Matrix) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _as_csr(dense: Array) -> Matrix:
    """A CSR matrix that stores the zeros too, as looking for them would take longer than the product."""
    rows, columns = dense.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    return sparse.csr_matrix((dense.ravel(), indices, np.arange(rows + 1) * columns), shape=dense.shape)
