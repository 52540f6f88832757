"""Features that the user brings, as a source: used as they are, or brought to one scale."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.features.matrices import document_frequencies, has_values
from hiercode.features.source import Documents

_HARMLESS_WIDTH = 2**16
_ROUNDING = 1e-9  # a spread below this share of a column's mean is no variation


class Scaling(NamedTuple):
    """A value becomes (value − offset) × factor. Each array has an entry for each feature."""

    offsets: Array
    factors: Array

    @classmethod
    def fit(cls, features: Matrix) -> "Scaling":
        """Standardise the columns that most documents fill, and divide each other one by its largest value.

        So sparse features stay sparse. Rows then get unit length on average, which the usual values of C suit.
        """
        rows = sparse.csr_matrix(features, dtype=np.float64)
        count, width = rows.shape
        offsets = np.zeros(width)
        spreads = abs(rows).max(axis=0).toarray().ravel()
        is_filled = 2 * document_frequencies(rows) > count
        filled = rows[:, is_filled].toarray()  # documents × filled columns
        offsets[is_filled] = filled.mean(axis=0)
        spreads[is_filled] = filled.std(axis=0)

        varies = spreads > _ROUNDING * np.abs(offsets)
        factors = np.divide(1, spreads, out=np.zeros(width), where=varies)
        scaled = cls(offsets, factors).applied_to(rows)
        usual_length = np.sqrt(np.square(scaled.data).sum() / count)
        return cls(offsets, factors / (usual_length or 1))

    def applied_to(self, features: Matrix) -> Matrix:
        if not sparse.issparse(features):
            return ((features - self.offsets) * self.factors).astype(features.dtype)
        ones = sparse.csr_matrix(np.ones((features.shape[0], 1)))
        centred = sparse.csr_matrix(features - ones @ sparse.csr_matrix(self.offsets))
        centred.data *= self.factors[centred.indices]
        return centred


@dataclass(frozen=True)
class ReadyMade:
    """The source, and also what fitting it gives."""

    given_width: int
    scales: bool = False  # whether fitting finds a `scaling`
    columns: Array | None = None  # those that training documents have, ascending, where most of a huge width is empty
    scaling: Scaling | None = None
    # Among sparse features that no training document lacked altogether, a row of zeros is like an empty text.
    needs_values: bool = False

    @property
    def width(self) -> int:
        return self.given_width if self.columns is None else len(self.columns)

    def fit(self, training: Documents) -> "ReadyMade":
        features = training.ready_made
        is_sparse = sparse.issparse(features)
        fitted = self
        # One high index, or hashing, would make every SVM that long.
        if is_sparse and self.given_width > max(features.nnz, _HARMLESS_WIDTH):
            fitted = replace(self, columns=np.union1d(features.indices, [0]))
        kept = fitted.transform(training)
        scaling = Scaling.fit(kept) if self.scales else None
        return replace(fitted, scaling=scaling, needs_values=is_sparse and bool(has_values(kept).all()))

    def transform(self, documents: Documents) -> Matrix:
        features = documents.ready_made
        if self.columns is not None:
            features = _with_columns(features, self.columns)
        return self.scaling.applied_to(features) if self.scaling else features

    def are_known(self, features: Matrix) -> Array:
        is_centred = self.scaling is not None and self.scaling.offsets.any()  # so that zeros are the usual values
        if self.needs_values and not is_centred:
            return has_values(features)
        return np.ones(features.shape[0], dtype=bool)

    def by_word(self, text: str, values: dict[int, float]) -> dict[str, float]:
        return {self._name(column): value for column, value in values.items()}

    def readable(self) -> dict[int, str]:
        return {column: self._name(column) for column in range(self.width)}

    def _name(self, column: int) -> str:
        return f"feature_{column if self.columns is None else self.columns[column]}"

    @property
    def character_runs(self) -> range:
        return range(0)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {}
        if self.columns is not None:
            arrays["feature_columns"] = self.columns
        if self.scaling:
            arrays["feature_offsets"] = self.scaling.offsets
            arrays["feature_factors"] = self.scaling.factors
        return {"given_width": self.given_width, "needs_values": self.needs_values}, arrays

    @classmethod
    def from_stored(cls, description: dict[str, Any], arrays: Arrays, width: int) -> "ReadyMade":
        """Raises ValueError if the parts disagree."""
        scaling = None
        if "feature_factors" in arrays:
            scaling = Scaling(arrays["feature_offsets"], arrays["feature_factors"])
            if not scaling.offsets.shape == scaling.factors.shape == (width,):
                raise ValueError("its scaling does not fit its features")
        return cls(
            given_width=int(description.get("given_width", width)),
            columns=arrays.get("feature_columns"),
            scaling=scaling,
            needs_values=bool(description.get("needs_values")),
        )


def _with_columns(features: Matrix, columns: Array) -> Matrix:
    """`features[:, columns]`, in a time and memory that do not grow with the whole width."""
    cells = sparse.coo_matrix(features)
    positions = np.searchsorted(columns, cells.col).clip(max=len(columns) - 1)
    is_kept = columns[positions] == cells.col
    entries = cells.data[is_kept], (cells.row[is_kept], positions[is_kept])
    return sparse.csr_matrix(entries, shape=(cells.shape[0], len(columns)))
