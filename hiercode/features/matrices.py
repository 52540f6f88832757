"""Operations on sparse counts, documents × terms."""

import copy
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from hiercode.core.arrays import Array, Matrix

Counting = Literal["raw", "sublinear", "binary", "relative"]


def with_terms(counts: Matrix, terms: Array) -> Matrix:
    """`counts[:, terms]` for ascending column numbers, which SciPy is slower at and `weight` needs in every fold."""
    position = np.full(counts.shape[1], -1, dtype=np.int32)
    position[terms] = np.arange(len(terms))
    return renumbered(counts, position, len(terms))


def renumbered(counts: Matrix, position: Array, width: int) -> Matrix:
    """Move each column to its position, or drop it where that is −1."""
    columns = position.take(counts.indices)
    kept = np.flatnonzero(columns >= 0)
    ends = np.searchsorted(kept, counts.indptr).astype(counts.indptr.dtype)
    return sparse.csr_matrix((counts.data.take(kept), columns.take(kept), ends), shape=(counts.shape[0], width))


def with_values(rows: Matrix, values: Array) -> Matrix:
    """CSR rows with other stored values. For one text, SciPy's checks of a new matrix take longer than the sums."""
    changed = copy.copy(rows) if isinstance(rows, sparse.csr_matrix) else sparse.csr_matrix(rows)
    changed.data = values
    return changed


def strongest(matrix: Matrix, counts: int | Array) -> Matrix:
    """Each CSR row with only so many of its values, the largest in size, and any that tie with the last of those."""
    sizes = np.diff(matrix.indptr)
    most = np.broadcast_to(counts, sizes.shape)
    long_rows = np.flatnonzero(sizes > most)
    if not len(long_rows):
        return matrix
    magnitudes = np.abs(matrix.data)
    cutoffs = np.zeros(len(sizes), magnitudes.dtype)
    starts = matrix.indptr[long_rows].tolist()
    ends = matrix.indptr[long_rows + 1].tolist()
    for row, start, end, count in zip(long_rows.tolist(), starts, ends, most[long_rows].tolist(), strict=True):
        cutoffs[row] = np.partition(magnitudes[start:end], -count)[-count]
    kept = np.flatnonzero(magnitudes >= np.repeat(cutoffs, sizes))
    new_ends = np.searchsorted(kept, matrix.indptr).astype(matrix.indptr.dtype)
    return sparse.csr_matrix((matrix.data[kept], matrix.indices[kept], new_ends), shape=matrix.shape)


def values_at(matrix: Matrix, rows: Array, columns: Array) -> Array:
    """The values of these cells. It is quickest where each row's columns are in order."""
    if not len(rows):
        return np.zeros(0, matrix.dtype)
    return np.asarray(matrix[rows, columns]).ravel()


def unit_rows(features: Matrix) -> Matrix:
    """The rows at unit length, as CSR in float32."""
    rows = sparse.csr_matrix(features)
    return scaled(rows, np.ones(rows.shape[1], np.float32)).astype(np.float32, copy=False)


def stacked(parts: Sequence[Matrix]) -> Matrix:
    """The rows of all parts, as CSR if any is sparse."""
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        return sparse.vstack(list(map(sparse.csr_matrix, parts)), "csr")
    return np.vstack(parts)


def has_values(features: Matrix) -> Array:
    """A mask of the rows that are not empty."""
    return features.getnnz(axis=1) > 0 if sparse.issparse(features) else features.any(axis=1)


def document_frequencies(counts: Matrix) -> Array:
    """For each term, the number of documents that have it."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def smoothed_idf(frequencies: Array, documents: int) -> Array:
    """Each term's idf, as scikit-learn computes it."""
    return 1 + np.log((1 + documents) / (1 + frequencies))


def frequent_terms(frequencies: Array, min_documents: int = 1, limit: int | None = None) -> Array:
    """Ascending column numbers of the terms in most documents; ties go to the earlier term."""
    eligible = np.flatnonzero(frequencies >= min_documents)
    if limit is None or limit >= len(eligible):
        return eligible
    cutoff = np.partition(frequencies[eligible], -limit)[-limit]
    eligible = np.flatnonzero(frequencies >= cutoff)  # fewer to sort
    order = np.argsort(-frequencies[eligible], kind="stable")
    return np.sort(eligible[order[:limit]])


def damped(counts: Matrix, counting: Counting, precision: DTypeLike = np.float64) -> Matrix:
    """Counts as floats: raw, 1 + ln(count), 1, or as shares of their row's total."""
    values = counts.data.astype(precision)
    if counting == "sublinear":
        repeated = np.flatnonzero(values > 1)
        values[repeated] = 1 + np.log(values[repeated])
    elif counting == "binary":
        values = np.ones_like(values)
    elif counting == "relative":
        totals = np.asarray(counts.sum(axis=1, dtype=np.float64)).ravel()  # documents
        values /= np.repeat(np.where(totals > 0, totals, 1), np.diff(counts.indptr))
    return with_values(counts, values)


def scaled(counts: Matrix, factors: Array, normalise: bool = True) -> Matrix:
    """Each term times its factor; then, if asked, each row at unit length. An empty row stays empty."""
    values = counts.data * factors[counts.indices]
    if normalise and len(values):
        sizes = np.diff(counts.indptr)
        filled = np.flatnonzero(sizes)
        lengths = np.sqrt(np.add.reduceat(values * values, counts.indptr[filled]))
        values *= np.repeat(1 / np.where(lengths > 0, lengths, 1), sizes[filled])
    return with_values(counts, values)
