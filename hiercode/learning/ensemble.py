"""A set of trained binary classifiers, each perhaps on its own weighting of the terms."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import ConfigError
from hiercode.features.matrices import scaled
from hiercode.runtime.usercode import UserCode


class Ensemble(Protocol):
    def decisions(self, features: Matrix) -> Array:
        """Documents × classifiers. A value above 0 is a vote for the +1 side."""

    def packed(self) -> Self:
        """The same classifiers in as little memory as they can take."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The classifiers of packed ensembles, side by side."""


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
        """`factors` is SVMs × features, or None where rows are not brought to unit length."""
        if factors is None:
            return cls(weights, intercepts)
        excess = np.square(factors, dtype=weights.dtype)
        floor = excess.min(axis=1)
        excess -= floor[:, None]
        return cls(weights, intercepts, floor, excess.T)

    def packed(self) -> "LinearEnsemble":
        return replace(
            self, weights=_packed(self.weights), excess=None if self.excess is None else _packed(self.excess)
        )

    @classmethod
    def joined(cls, parts: Sequence["LinearEnsemble"]) -> "LinearEnsemble":
        weights = sparse.hstack([part.weights for part in parts], "csc").tocsr()
        intercepts = np.concatenate([part.intercepts for part in parts])
        floors = [part.floor for part in parts if part.floor is not None]
        if not floors:
            return cls(weights, intercepts)
        excess = sparse.hstack([part.excess for part in parts], "csc").tocsr()
        return cls(weights, intercepts, np.concatenate(floors), excess)

    def in_float32(self) -> "LinearEnsemble":
        """As a model file holds it."""
        excess = None if self.excess is None else self.excess.astype(np.float32, copy=False)
        return replace(self, weights=self.weights.astype(np.float32, copy=False), excess=excess)

    def decisions(self, features: Matrix) -> Array:
        """SciPy's sparse products add a row's terms in order. BLAS would make a row's sum depend on its batch."""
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
        """Sparse documents × SVMs: what each product is divided by."""
        if self.floor is None:
            return np.ones((rows.shape[0], len(self.intercepts)))
        squares = sparse.csr_matrix((rows.data**2, rows.indices, rows.indptr), shape=rows.shape)
        lengths = np.sqrt(np.asarray(squares.sum(axis=1)) * self.floor + _dense(squares @ self.excess))
        return np.where(lengths > 0, lengths, 1)

    @cached_property
    def _dense_weights(self) -> Array:
        return _dense(self.weights)


def _dense(matrix: Matrix) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _as_csr(dense: Array) -> Matrix:
    """With its zeros stored too, as looking for them would take longer than the product."""
    rows, columns = dense.shape
    indices = np.tile(np.arange(columns, dtype=np.int32), rows)
    return sparse.csr_matrix((dense.ravel(), indices, np.arange(rows + 1) * columns), shape=dense.shape)


def _packed(dense: Array) -> Matrix:
    """As CSC, several times sooner than SciPy's own conversion."""
    rows, columns = dense.shape
    by_column = np.flatnonzero((dense != 0).T)
    starts = np.searchsorted(by_column, np.arange(columns + 1) * rows)
    column, row = np.divmod(by_column, rows)
    return sparse.csc_matrix((dense[row, column], row, starts), shape=dense.shape)


class Member(NamedTuple):
    classifier: Any  # a scikit-learn classifier of 0 and 1, or a number for a constant answer
    factors: Array | None
    normalise: bool
    is_dense: bool  # whether it was fitted to dense features
    code: UserCode | None = None  # which named it

    def decide(self, features: Matrix) -> Array:
        if isinstance(self.classifier, float):
            return np.full(features.shape[0], self.classifier)
        if self.factors is not None:
            features = scaled(features, self.factors, self.normalise)
        features = (
            _dense(features) if self.is_dense and sparse.issparse(features) else features.copy()
        )  # it may change them
        with self.code.blamed() if self.code else nullcontext():
            values = np.ravel(self._values(features)).astype(np.float64)
        if len(values) != features.shape[0] or not np.isfinite(values).all():
            raise ConfigError(
                f"The learner {self.code or type(self.classifier).__name__} must give one finite value for each "
                "document. Check its decision_function, predict_proba or predict."
            )
        return values

    def _values(self, features: Matrix) -> Array:
        if hasattr(self.classifier, "decision_function"):
            return self.classifier.decision_function(features)
        if hasattr(self.classifier, "predict_proba"):
            return 2.0 * np.asarray(self.classifier.predict_proba(features))[:, 1] - 1
        return 2.0 * np.asarray(self.classifier.predict(features)) - 1


@dataclass(frozen=True)
class EstimatorEnsemble:
    """Any scikit-learn classifiers."""

    members: list[Member]

    def decisions(self, features: Matrix) -> Array:
        return np.column_stack([member.decide(features) for member in self.members])

    def packed(self) -> "EstimatorEnsemble":
        return self

    @classmethod
    def joined(cls, parts: Sequence["EstimatorEnsemble"]) -> "EstimatorEnsemble":
        return cls([member for part in parts for member in part.members])
