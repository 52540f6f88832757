"""The solver in lanes, with liblinear as its oracle."""

import os
import subprocess
import sys
from pathlib import Path

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.svm import LinearSVC
from strategies import seeds

from hiercode.coding import codes
from hiercode.core.hierarchy import Hierarchy
from hiercode.runtime.workers import Workers
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.problems import ColumnProblems, ProblemBlock
from hiercode.svm.settings import Svm
from hiercode.svm.solvers import solutions_by_c, svm_solver

losses = st.sampled_from(["hinge", "squared_hinge"])
solvers = st.sampled_from(["lanes", "liblinear"])


def drawn_problems(seed, count, form, scale=1.0, weighted=False):
    """With two empty rows, and two equal rows of opposite signs. Some draws leave most documents unused."""
    rng = np.random.default_rng(seed)
    features = rng.poisson(0.6, (40, 9)) * rng.normal(size=(40, 9)) * scale
    features[:2], features[3] = 0, features[2]
    signs = rng.integers(-1, 2, size=(40, count)).astype(np.int8)
    signs[2], signs[3], signs[rng.choice([15, 40]) :] = 1, -1, 0
    factors = rng.choice([0, 0.3, 1, -2], size=(count, 9)) if form in ("factors", "unit rows") else None
    weights = rng.choice([0, 0.2, 1, 3], size=signs.shape) if weighted else None
    if weighted:
        weights[2:4] = 1
    features = features if form == "dense" else sparse.csr_matrix(features)
    return ProblemBlock(features, signs, factors, form == "unit rows", weights)


def rows_as_seen(problems, problem):
    rows = sparse.csr_matrix(problems.features).toarray()
    if problems.factors is not None:
        rows = rows * problems.factors[problem]
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1) if problems.normalise else rows


def check_against_liblinear(problems, svm, objectives_within, decisions_within, solution=None):
    ensemble, converged = solution or svm_solver(svm, 0).solve(problems)
    assert converged.all()
    decisions = ensemble.decisions(problems.features)
    assert type(ensemble).joined([ensemble.packed()]).decisions(problems.features) == pytest.approx(decisions, abs=1e-4)
    for problem, signs in enumerate(problems.signs.T):
        rows, weights = rows_as_seen(problems, problem), ensemble.weights[:, problem].astype(float)
        if problems.factors is not None:
            weights /= np.where(problems.factors[problem] == 0, 1, problems.factors[problem])
        costs = svm.c * (np.ones(len(rows)) if problems.weights is None else problems.weights[:, problem])
        used = (signs != 0) & (costs > 0)
        oracle = LinearSVC(loss=svm.loss, tol=1e-9, max_iter=10**7, dual=True, random_state=0)
        oracle.fit(rows[used], signs[used], sample_weight=costs[used])
        ours = naive.svm_objective(rows, signs, costs, weights, ensemble.intercepts[problem], svm.loss)
        theirs = naive.svm_objective(rows, signs, costs, oracle.coef_[0], oracle.intercept_[0], svm.loss)
        assert ours == pytest.approx(theirs, rel=objectives_within)
        assert decisions[:, problem] == pytest.approx(oracle.decision_function(rows), abs=decisions_within)


@pytest.mark.parametrize("form", ["sparse", "dense", "factors", "unit rows"])
@given(seeds, st.integers(1, 16), losses, st.sampled_from([0.1, 1]), st.booleans())
def test_objectives_and_decisions_equal_liblinears(form, seed, count, loss, c, weighted):
    problems = drawn_problems(seed, count, form, scale=0.3, weighted=weighted)
    # Under the hinge, weights come only as near as the root of the tolerance. The next test goes closer.
    check_against_liblinear(problems, Svm(c, loss, 1e-4, 10**6, "lanes"), 2e-4, 0.03 if loss == "hinge" else 1e-3)


@given(seeds, losses, st.sampled_from(["sparse", "dense", "unit rows"]), st.sampled_from([0.1, 1, 20]))
def test_unscaled_features_and_a_tolerance_past_float32(seed, loss, form, scale):
    check_against_liblinear(drawn_problems(seed, 3, form, scale), Svm(1, loss, 1e-8, 10**7, "lanes"), 1e-6, 1e-4)


@given(seeds, losses, st.sampled_from(["sparse", "dense", "factors", "unit rows"]), st.booleans())
def test_a_fit_that_starts_from_the_last_c_ends_at_liblinears(seed, loss, form, weighted):
    problems, costs = drawn_problems(seed, 2, form, weighted=weighted), [0.05, 0.4, 2]
    solutions = list(solutions_by_c(problems, Svm(1, loss, 1e-8, 10**7, "lanes"), costs, 0))
    for c, solution in zip(costs, solutions, strict=True):
        check_against_liblinear(problems, Svm(c, loss), 1e-6, 1e-4, solution)


@given(seeds, losses, st.sampled_from(["sparse", "dense", "factors", "unit rows"]))
def test_liblinear_takes_the_same_problems(seed, loss, form):
    check_against_liblinear(drawn_problems(seed, 3, form, weighted=True), Svm(1, loss, 1e-8, 10**7), 1e-6, 1e-4)


@given(seeds)
def test_the_short_cuts_end_near_the_optimum_where_few_documents_are_positive(seed):
    rng = np.random.default_rng(seed)
    classes = np.arange(200) % 20
    features = sparse.csr_matrix(np.hstack([np.eye(20)[classes], rng.poisson(0.3, (200, 10))]) / 2)
    problems = ProblemBlock(features, np.where(classes[:, None] == np.arange(3), 1, -1), normalise=False)
    check_against_liblinear(problems, Svm(1, "squared_hinge", 0.1, solver="lanes"), 0.02, 0.1)
    check_against_liblinear(problems, Svm(1, "squared_hinge", 1e-4, solver="lanes"), 1e-5, 1e-3)


@pytest.mark.parametrize(("tolerance", "precision"), [(1e-4, np.float32), (1e-7, np.float64)])
def test_float32_serves_where_it_can(tolerance, precision):
    solver = svm_solver(Svm(tolerance=tolerance, solver="lanes"), 0)
    assert solver.solve(drawn_problems(0, 3, "unit rows")).ensemble.weights.dtype == precision


def test_values_whose_squares_overflow_float32():
    problems = ProblemBlock(np.array([[1e25], [-1e25]]), np.array([[1], [-1]]))
    ensemble, converged = svm_solver(Svm(solver="lanes"), 0).solve(problems)
    assert converged.all() and ensemble.decisions(problems.features)[:, 0] == pytest.approx([1, -1])


@pytest.mark.parametrize("solver", ["lanes", "liblinear"])
@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_problem_with_one_side_or_none_has_a_constant_answer(solver, form):
    signs, features = np.array([[1, -1, 0, 1], [1, 0, 0, -1]]), form(np.eye(2))
    for count in (3, 4):
        ensemble, converged = svm_solver(Svm(solver=solver), 0).solve(ProblemBlock(features, signs[:, :count]))
        assert converged.all() and ensemble.decisions(features)[:, :3].tolist() == [[1, -1, -1]] * 2


@pytest.mark.parametrize("solver", ["lanes", "liblinear"])
def test_each_problem_reports_its_own_convergence(solver):
    problems = drawn_problems(1, 2, "dense", scale=1000)
    problems.signs[:, 0] = [1, -1] + [0] * 38  # the two empty rows
    assert svm_solver(Svm(max_iterations=50, solver=solver), 0).solve(problems).converged.tolist() == [True, False]


@given(seeds, solvers, st.sampled_from([np.array, sparse.csr_matrix]))
def test_a_rows_decisions_never_depend_on_its_batch(seed, solver, form):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(30, 70)) / 8
    problems = ColumnProblems(form(features), np.arange(30) % 5, 2 * np.eye(5, dtype=np.int8) - 1)
    ensemble = SvmTrainer(svm_solver(Svm(solver=solver), 0)).fit(problems)
    alone = [ensemble.decisions(form(row[None]))[0].tolist() for row in features]
    assert alone == ensemble.decisions(features).tolist() == ensemble.decisions(form(features)).tolist()


def test_siblings_share_a_block():
    sizes = {"a": 15, "b": 20, "c": 3, "d": 3}
    tree = Hierarchy.from_paths((parent, str(child)) for parent, size in sizes.items() for child in range(size))
    problems = ColumnProblems(np.zeros((1, 1)), np.array([0]), codes.tree_code(tree))
    assert [len(block) for block in problems.blocks(16)] == [4, 15, 16, 4 + 3 + 3]


def fitted_bytes(jobs=1):
    rng = np.random.default_rng(0)
    features, classes = sparse.csr_matrix(rng.poisson(0.2, (300, 50)).astype(float)), rng.integers(40, size=300)
    family = ColumnProblems(features, classes, rng.integers(-1, 2, size=(40, 37)).astype(np.int8))
    ensemble = SvmTrainer(svm_solver(Svm(tolerance=0.1, solver="lanes"), 0), Workers(jobs)).fit(family)
    unit_rows = svm_solver(Svm(loss="squared_hinge", solver="lanes"), 0).solve(drawn_problems(0, 5, "unit rows"))
    return ensemble.weights.data.tobytes() + unit_rows.ensemble.weights.tobytes()


@pytest.mark.slow
def test_neither_jobs_nor_the_cpu_change_a_bit(tmp_path):
    generic = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = (
        "import sys; sys.path.append('..'); import test_solvers; sys.stdout.buffer.write(test_solvers.fitted_bytes())"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(__file__).parent, env=generic, capture_output=True, check=True
    )
    assert ran.stdout == fitted_bytes() == fitted_bytes(jobs=2)


def test_the_seed_changes_only_the_last_digits():
    problems, svm = drawn_problems(0, 4, "unit rows"), Svm(solver="lanes")
    first, second = (svm_solver(svm, seed).solve(problems).ensemble.weights for seed in (0, 1))
    assert (first != second).any() and first == pytest.approx(second, abs=2e-3)
