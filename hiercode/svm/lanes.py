"""Lay a block of problems out in lanes for `descent`, and read its SVMs back."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from hiercode.core.arrays import FLOAT_LANES, Array, Matrix
from hiercode.core.simd import aligned_zeros
from hiercode.features.matrices import document_frequencies, with_terms
from hiercode.svm.descent import Block, Pace, Rows, descend, fill_squared_lengths
from hiercode.svm.ensemble import LinearEnsemble, Solution
from hiercode.svm.packing import floats, unsigned
from hiercode.svm.problems import ProblemBlock, constant_answers
from hiercode.svm.settings import Svm

# Rounding α to float32 moves a gradient by up to ε · C · |x|², which must stay well under the tolerance.
_SMALLEST_FLOAT32_STEP = 10 * float(np.finfo(np.float32).eps)


def solve_in_lanes(problems: ProblemBlock, svm: Svm, seed: int) -> Solution:
    """Fit a block of at most 16 problems, in float32 where that is precise enough."""
    return next(solve_for_each_c(problems, svm, [svm.c], seed))


def solve_for_each_c(problems: ProblemBlock, svm: Svm, costs: Sequence[float], seed: int) -> Iterator[Solution]:
    """Yield the block's solution at each of these ascending values of C. Each fit starts where the last one ended."""
    signs = problems.weighed_signs()
    constants = constant_answers(signs)  # problems
    is_trained = constants == 0
    part, terms = _used_part(replace(problems, signs=signs * is_trained))

    first = replace(svm, c=costs[0])
    with np.errstate(over="ignore", invalid="ignore"):
        rows, block = _laid_out(part, first, np.float32)
    if not _float32_suffices(part, block, replace(svm, c=costs[-1])):
        rows, block = _laid_out(part, first, np.float64)

    count = len(problems)
    for position, c in enumerate(costs):
        if position:
            block = _with_higher_c(block, c / costs[position - 1])
        running = _in_lanes([is_trained], block.signs.dtype)[0]
        unconverged = descend(rows, block, running, _pace(svm), seed)

        weights = block.weights[:-1, :count]  # terms × problems
        intercepts = block.weights[-1, :count] + constants
        if terms is not None:
            all_weights = np.zeros((problems.features.shape[1], count), weights.dtype)
            all_weights[terms] = weights
            weights = all_weights
        ensemble = LinearEnsemble.of(weights, intercepts, problems.factors if problems.normalise else None)
        yield Solution(ensemble, ~unconverged[:count])


def _pace(svm: Svm) -> Pace:
    max_passes = min(svm.max_iterations, 2**62)
    if svm.loss == "hinge":
        return Pace(float(svm.tolerance), max_passes, slight=0.0, relaxation=1.0, warm_passes=0)
    return Pace(float(svm.tolerance), max_passes, slight=0.2 * svm.tolerance, relaxation=1.2, warm_passes=2)


def _with_higher_c(block: Block, ratio: float) -> Block:
    """The start of a fit at `ratio` times the last C. The last α lie within the new bounds, so they stay."""
    ridges = block.ridges / ratio
    block.curvatures[:] += ridges - block.ridges
    weights = _in_lanes(block.weights, block.weights.dtype)  # a copy, as the last solution holds the old ones
    return block._replace(bounds=block.bounds * ratio, ridges=ridges, weights=weights)


def _float32_suffices(problems: ProblemBlock, block: Block, svm: Svm) -> bool:
    largest_cost = svm.c
    if problems.weights is not None:
        largest_cost *= problems.weights.max(initial=0)
    largest_curvature = float(block.curvatures.max(initial=0))
    return _SMALLEST_FLOAT32_STEP * max(largest_cost, 1) * largest_curvature < svm.tolerance


def _used_part(problems: ProblemBlock) -> tuple[ProblemBlock, Array | None]:
    """The problems on just the documents and terms that they use, and those terms, or None for all.

    It cuts only where most documents are unused. The weights then fit in the cache.
    """
    used = np.flatnonzero(np.ascontiguousarray(problems.signs.T).any(axis=0))
    if 2 * len(used) > len(problems.signs):
        return problems, None
    features = problems.features[used]
    factors = problems.factors
    terms = None
    if sparse.issparse(features):
        terms = np.flatnonzero(document_frequencies(features))
        features = with_terms(features, terms)
        if factors is not None:
            factors = factors[:, terms]
    weights = None if problems.weights is None else problems.weights[used]
    return ProblemBlock(features, problems.signs[used], factors, problems.normalise, weights), terms


def _laid_out(problems: ProblemBlock, svm: Svm, precision: type) -> tuple[Rows, Block]:
    """The kernel's arrays, at their starting values. `Block` gives their shapes."""
    documents, terms = problems.features.shape
    rows = _rows(problems.features, precision)
    ones = _in_lanes([[]], precision, padding=1)  # 1 × lanes
    has_factors = problems.factors is not None
    squared_factors = ones if problems.factors is None else _in_lanes(problems.factors.T**2, precision)

    squared_lengths = aligned_zeros((documents, FLOAT_LANES), precision)
    fill_squared_lengths(rows, squared_factors, has_factors, squared_lengths)
    scales = ones
    if has_factors and problems.normalise:
        scales = aligned_zeros((documents, FLOAT_LANES), precision)
        np.divide(1, np.sqrt(squared_lengths), out=scales, where=squared_lengths > 0)
        squared_lengths *= scales
        squared_lengths *= scales

    costs = ones * svm.c
    if problems.weights is not None:
        positive_weights = np.where(problems.weights > 0, problems.weights, 1)
        costs = _in_lanes(positive_weights, precision, padding=1) * svm.c
    if svm.loss == "hinge":
        bounds = costs
        ridges = 0 * costs
    else:
        bounds = np.inf * costs
        ridges = 0.5 / costs
    curvatures = np.add(squared_lengths, 1 + ridges, out=squared_lengths)

    duals = aligned_zeros((documents, FLOAT_LANES), precision)
    weights = aligned_zeros((terms + 1, FLOAT_LANES), precision)
    signs = _in_lanes(problems.signs, precision)
    return rows, Block(signs, bounds, ridges, scales, curvatures, squared_factors, has_factors, duals, weights)


def _rows(features: Matrix, precision: type) -> Rows:
    """The features as the kernel takes them: always of the same types, so that numba compiles once."""
    documents, width = features.shape
    is_dense = not sparse.issparse(features)
    if is_dense:
        values = np.ravel(features)
        terms = np.arange(width)
        starts = np.arange(documents + 1) * width
    else:
        values = features.data
        terms = features.indices
        starts = features.indptr
    return Rows(floats(values, precision), unsigned(terms), np.array(starts, np.uint64), is_dense)


def _in_lanes(table: Array | list, precision: type | np.dtype, padding: float = 0) -> Array:
    """A table with a column per problem, widened to a column per lane."""
    table = np.asarray(table)
    wide = aligned_zeros((len(table), FLOAT_LANES), precision)
    problems = table.shape[1]
    wide[:, :problems] = table
    wide[:, problems:] = padding
    return wide
