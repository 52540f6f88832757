"""The compiled loops around the solver, with NumPy and SciPy as their oracles."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from strategies import seeds

from hiercode.svm import lanes
from hiercode.svm.packing import packed_columns, side_by_side, with_own_terms
from hiercode.svm.problems import ProblemBlock
from hiercode.svm.settings import DEFAULT_SVM

precisions = st.sampled_from([np.float32, np.float64])


def drawn(seed, shape, precision=np.float64):
    """With many zeros and many equal sizes."""
    rng = np.random.default_rng(seed)
    return (rng.integers(-4, 5, shape) * (rng.random(shape) < 0.3)).astype(precision)


@given(seeds, st.integers(1, 9), st.integers(1, 16), st.sampled_from([0, 0.5, 1]), precisions)
def test_packing_keeps_the_weights_from_a_share_of_the_largest_on(seed, terms, count, negligible, precision):
    dense = drawn(seed, (count, terms), precision).T
    expected = np.where(abs(dense) >= negligible * abs(dense).max(axis=0), dense, 0)
    packed = packed_columns(dense, negligible)
    assert packed.dtype == precision and packed.nnz == np.count_nonzero(expected)
    assert (packed.toarray() == expected).all()


@given(seeds, st.lists(st.tuples(st.integers(1, 5), precisions), min_size=1, max_size=4))
def test_joining_equals_scipys(seed, kinds):
    parts = [sparse.csc_matrix(drawn(seed + at, (7, count), kind)) for at, (count, kind) in enumerate(kinds)]
    joined = side_by_side(parts)
    expected = sparse.hstack(parts, "csc").tocsr()
    assert joined.dtype == expected.dtype and joined.shape == expected.shape
    for name in ("data", "indices", "indptr"):
        assert getattr(joined, name).tolist() == getattr(expected, name).tolist()


@given(seeds)
def test_rows_keep_their_own_terms_and_those_asked_for(seed):
    dense = drawn(seed, (2, 12))
    narrow, terms = with_own_terms(sparse.csr_matrix(dense), np.array([0, 11]))
    assert terms.tolist() == sorted({0, 11, *np.flatnonzero(dense.any(axis=0))})
    assert (narrow.toarray() == dense[:, terms]).all()


def test_features_in_float32_reach_the_solver_uncopied(monkeypatch):
    features = sparse.csr_matrix(drawn(0, (20, 9), np.float32))
    given_rows = []
    descend = lanes.descend
    monkeypatch.setattr(lanes, "descend", lambda rows, *others: given_rows.append(rows) or descend(rows, *others))
    lanes.solve_in_lanes(ProblemBlock(features, np.resize([1, -1], (20, 1))), DEFAULT_SVM, 0)
    (rows,) = given_rows
    assert np.shares_memory(rows.values, features.data) and np.shares_memory(rows.terms, features.indices)
