"""Compiled loops that move sparse data to and from a solver: cutting out some documents, and packing the weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.core.arrays import FLOAT_LANES, Array, Matrix
from hiercode.core.simd import any_greater, compiled, if_greater, load, splat, store

_LAYOUT: Any = ["C_CONTIGUOUS", "WRITEABLE", "ENSUREARRAY"]


def unsigned(indices: Array) -> Array:
    """Column numbers as kernels take them: of one type, which also spares the test for negative indices."""
    return np.require(indices, np.int32, _LAYOUT).view(np.uint32)


def floats(values: Array, precision: type | None = None) -> Array:
    """Values as kernels take them: by default in float32 if they are that, and else in float64."""
    if precision is None:
        precision = np.float32 if values.dtype == np.float32 else np.float64
    return np.require(values, precision, _LAYOUT)


def with_own_terms(features: Matrix, always_kept: Array) -> tuple[Matrix, Array]:
    """The CSR rows with only the terms that they have and those always kept, and the numbers of these terms."""
    columns = unsigned(features.indices)
    is_kept = np.zeros(features.shape[1], dtype=bool)
    is_kept[always_kept] = True
    _mark(columns, is_kept)
    terms = np.flatnonzero(is_kept)
    position = np.empty(len(is_kept), np.int32)
    position[terms] = np.arange(len(terms))
    narrow = features.data, _looked_up(position, columns), features.indptr
    return sparse.csr_matrix(narrow, shape=(features.shape[0], len(terms))), terms


@compiled
def _mark(columns: Array, is_kept: Array) -> None:
    for column in columns:
        is_kept[column] = True


@compiled
def _looked_up(table: Array, columns: Array) -> Array:
    """`table[columns]`, without NumPy's copy of the indices in 64 bits."""
    found = np.empty(len(columns), np.int32)
    for entry in range(len(columns)):
        found[entry] = table[columns[entry]]
    return found


def packed_columns(dense: Array, negligible: float = 0) -> Matrix:
    """Terms × at most 16 SVMs as CSC, without the values below this share of their column's largest."""
    terms, count = dense.shape
    lanes = dense
    if count != FLOAT_LANES:
        lanes = np.zeros((terms, FLOAT_LANES), dense.dtype)
        lanes[:, :count] = dense
    lanes = floats(lanes)
    largest = np.zeros(FLOAT_LANES, lanes.dtype)
    _fill_largest(lanes, largest)
    # The kernel keeps what is greater than these.
    cutoffs = np.nextafter(negligible * largest, np.zeros_like(largest))
    values, rows, starts = _large_entries(lanes, cutoffs)
    return sparse.csc_matrix((values, rows, starts[: count + 1]), shape=dense.shape)


@compiled
def _fill_largest(lanes: Array, largest: Array) -> None:
    zero = splat(0, lanes)
    so_far = zero
    for term in range(len(lanes)):
        weights = load(lanes, (term, 0))
        sizes = if_greater(weights, zero, weights, zero - weights)
        so_far = if_greater(sizes, so_far, sizes, so_far)
    store(largest, (0,), so_far)


@compiled
def _large_entries(lanes: Array, cutoffs: Array) -> tuple[Array, Array, Array]:
    """The arrays of a CSC matrix of the values whose size is above their lane's cutoff."""
    zero = splat(0, lanes)
    limits = load(cutoffs, (0,))
    kept_terms = np.empty(len(lanes), np.uint32)  # those that some lane keeps
    kept = 0
    for term in range(len(lanes)):
        weights = load(lanes, (term, 0))
        kept_terms[kept] = term
        kept += any_greater(if_greater(weights, zero, weights, zero - weights), limits)

    # Each lane has room for all those terms. A value is always written, and overwritten unless it is kept.
    values = np.empty(FLOAT_LANES * kept, lanes.dtype)
    rows = np.empty(FLOAT_LANES * kept, np.int32)
    room = kept
    ends = np.empty(FLOAT_LANES, np.uint64)
    for lane in range(FLOAT_LANES):
        ends[lane] = lane * room
    for term in kept_terms[:kept]:
        for lane in range(FLOAT_LANES):
            end = ends[lane]
            weight = lanes[term, lane]
            values[end] = weight
            rows[end] = term
            ends[lane] = end + np.uint64(abs(weight) > cutoffs[lane])

    starts = np.zeros(FLOAT_LANES + 1, np.int64)
    total = 0
    for lane in range(FLOAT_LANES):
        for entry in range(lane * room, np.int64(ends[lane])):
            values[total] = values[entry]
            rows[total] = rows[entry]
            total += 1
        starts[lane + 1] = total
    return values[:total].copy(), rows[:total].copy(), starts


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """CSC matrices as one CSR matrix. SciPy would hold a third copy of them on the way."""
    terms = parts[0].shape[0]
    entries = sum(part.nnz for part in parts)
    starts = np.zeros(terms + 1, np.int64)
    for part in parts:
        _count(unsigned(part.indices), starts[1:])
    np.cumsum(starts, out=starts)

    values = np.empty(entries, np.result_type(*{part.dtype for part in parts}))
    columns = np.empty(entries, np.int32)
    ends = starts[:-1].copy()  # terms: of what is filled so far
    width = 0
    for part in parts:
        given = floats(part.data, values.dtype.type), unsigned(part.indices), part.indptr.astype(np.int64)
        _append_columns(*given, width, values, columns, ends)
        width += part.shape[1]
    return sparse.csr_matrix((values, columns, starts), shape=(terms, width))


@compiled
def _count(rows: Array, counts: Array) -> None:
    for row in rows:
        counts[row] += 1


@compiled
def _append_columns(
    values: Array, rows: Array, starts: Array, first: int, all_values: Array, all_columns: Array, ends: Array
) -> None:
    """Write a CSC matrix into the rows of a CSR one, as the columns from `first` on."""
    for column in range(len(starts) - 1):
        for entry in range(starts[column], starts[column + 1]):
            end = np.uintp(ends[rows[entry]])
            all_values[end] = values[entry]
            all_columns[end] = first + column
            ends[rows[entry]] += 1
