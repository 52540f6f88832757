"""A set of trained binary classifiers, each perhaps on its own weighting of the terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.features.terms import scaled


@dataclass(frozen=True)
class LinearEnsemble:
    """All SVMs as one sparse matrix.

    An SVM with factors f decides on x·(f∘w) / |f∘x|. So `weights` holds f∘w, and the length comes from
    f² = floor + excess, which is sparse because most terms share the smallest factor.
    """

    weights: Matrix  # features × SVMs
    intercepts: Array
    floor: Array | None = None
    excess: Matrix | None = None

    @classmethod
    def of_one(cls, weights: Array, intercept: float, factors: Array | None) -> "LinearEnsemble":
        def column(values: Array) -> Matrix:
            rows = np.flatnonzero(values != 0).astype(np.int32)
            return sparse.csc_matrix((values[rows], rows, [0, len(rows)]), shape=(len(values), 1), dtype=np.float32)

        if factors is None:
            return cls(column(weights), np.array([intercept]))
        squares = factors**2
        return cls(
            column(weights * factors),
            np.array([intercept]),
            squares.min(keepdims=True),
            column(squares - squares.min()),
        )

    @classmethod
    def joined(cls, parts: Sequence["LinearEnsemble"]) -> "LinearEnsemble":
        weights = sparse.hstack([part.weights for part in parts], "csc").tocsr()
        intercepts = np.concatenate([part.intercepts for part in parts])
        floors = [part.floor for part in parts if part.floor is not None]
        if not floors:
            return cls(weights, intercepts)
        return cls(
            weights, intercepts, np.concatenate(floors), sparse.hstack([part.excess for part in parts], "csc").tocsr()
        )

    def decisions(self, features: Matrix) -> Array:
        """Documents × SVMs. Sparse products keep each row independent of the others."""
        features = sparse.csr_matrix(features, dtype=np.float32)
        products = (features @ self.weights).toarray()
        if self.floor is not None:
            squares = features.multiply(features)
            lengths = np.sqrt(np.asarray(squares.sum(axis=1)) * self.floor + (squares @ self.excess).toarray())
            products = products / np.where(lengths > 0, lengths, 1)
        return products + self.intercepts


@dataclass(frozen=True)
class EstimatorEnsemble:
    """Any scikit-learn classifiers. A number in place of one is a constant answer."""

    members: list[tuple[Any, Array | None]]

    def decisions(self, features: Matrix) -> Array:
        return np.column_stack(
            [
                _decide(member, features if factors is None else scaled(features, factors))
                for member, factors in self.members
            ]
        )


def _decide(member: Any, features: Matrix) -> Array:
    if isinstance(member, float):
        return np.full(features.shape[0], member)
    if hasattr(member, "decision_function"):
        return np.ravel(member.decision_function(features))
    positive = member.predict_proba(features)[:, 1] if hasattr(member, "predict_proba") else member.predict(features)
    return 2.0 * positive - 1
