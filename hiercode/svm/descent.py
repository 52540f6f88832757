"""Dual coordinate descent (Hsieh et al., ICML 2008) for 16 linear SVMs at once, one in each lane of a vector.

With a sign y and a cost C for each document x, a lane minimises

    (|w|² + b²) / 2 + Σ C · max(0, 1 − y (w·x + b))^p        p = 1 (hinge) or 2 (squared hinge)

through its dual, which has a variable 0 ≤ α ≤ U for each document, with w = Σ α y x and b = Σ α y. The hinge
has U = C and D = 0; the squared hinge has U = ∞ and D = 1 / 2C. A visit to a document finds the gradient
G = y (w·x + b) − 1 + D α, and moves α by −G / (|x|² + 1 + D), within its bounds. As in liblinear, a lane has
converged when the gradients that the bounds do not block span no more than the tolerance, over all documents.

The squared hinge leaves most documents between their bounds, where liblinear's rule never sets one aside, though
few still move. So a `Pace` passes over those whose gradients are a small share of the tolerance. It also oversteps,
and begins with the few documents of the smaller sides.

A lane with term factors f sees s·f∘x in place of x, where the scale s brings the row to unit length. No such
copy is made. The lane keeps v = f∘w, so that w·(s·f∘x) = s (v·x), and a step δ adds δ y s f²∘x to v.

The lanes share the order of visits and nothing else. A sign of 0 hides a document from a lane.

The kernels multiply an index by a truth value, as in `document * has_scales`, to pick row 0 without a branch.
"""

from typing import NamedTuple

import numpy as np

from hiercode.core.arrays import FLOAT_LANES, Array
from hiercode.core.simd import any_greater, compiled, if_greater, load, prefetch, splat, store

# Documents come in random order, so their data is asked for this many visits ahead.
_AHEAD = 4
_CACHED_TERMS = 2**14  # the weights of more terms are asked for too, one visit ahead
_ENTRIES_A_LINE = np.uint64(16)  # of the cache


class Rows(NamedTuple):
    """Documents × terms, as CSR. The rows of a dense matrix all share one list of terms."""

    values: Array  # stored entries
    terms: Array  # stored entries, or terms if dense
    starts: Array  # documents + 1
    is_dense: bool


class Block(NamedTuple):
    """The state of 16 SVMs. Each array has a column per lane; a single row stands for all documents or terms."""

    signs: Array  # documents: y
    bounds: Array  # documents or 1: U
    ridges: Array  # documents or 1: D
    scales: Array  # documents or 1: s
    curvatures: Array  # documents: |s·f∘x|² + 1 + D
    squared_factors: Array  # terms or 1: f²
    has_factors: bool
    duals: Array  # documents: α
    weights: Array  # terms + 1: v, and then b


class Pace(NamedTuple):
    """When to stop, and short cuts on the way there. They change neither the optimum nor the test of convergence."""

    tolerance: float
    max_passes: int
    slight: float  # a document whose unblocked gradients are all smaller than this is not moved
    relaxation: float  # multiplies each step; between 0 and 2
    warm_passes: int  # are made first, over only the documents that are on some lane's smaller side, if those are few


@compiled
def fill_squared_lengths(rows: Rows, squared_factors: Array, has_factors: bool, lengths: Array) -> None:
    """Write |f∘x|² into `lengths`, which is documents × lanes."""
    values, terms, starts, is_dense = rows
    for document in range(len(lengths)):
        start = starts[document]
        skipped = start * is_dense
        total = splat(0, lengths)
        for entry in range(start, starts[document + 1]):
            term = terms[entry - skipped]
            value = splat(values[entry], lengths)
            total = total + value * value * load(squared_factors, (term * has_factors, 0))
        store(lengths, (document, 0), total)


@compiled
def descend(rows: Rows, block: Block, running: Array, pace: Pace, seed: int) -> Array:
    """Fit the lanes where `running` is 1, in place, and return a mask of those that have not converged.

    Passes shrink to the documents that some lane still needs. A lane that meets the tolerance on those waits
    for the others, and then a pass over all documents confirms it or sends it back to work.
    """
    tolerance = pace.tolerance
    max_passes = pace.max_passes
    documents = len(block.signs)
    order = np.arange(documents + 2 * _AHEAD)
    order[documents:] = 0  # looking ahead runs past the end
    unconverged = running > 0  # lanes
    passes = np.zeros(FLOAT_LANES, np.int64)
    extremes = np.empty((2, FLOAT_LANES), running.dtype)  # the highest gradients, and the lowest
    extremes[0] = np.inf
    extremes[1] = -np.inf
    state = np.uint64(seed)
    if pace.warm_passes:
        minority = _minority_first(order[:documents], block.signs)
        for _ in range(pace.warm_passes if 2 * minority < documents else 0):
            state = _shuffle(order[:minority], state)
            _pass(rows, block, order, minority, running, extremes.copy(), pace, np.bool_(True))

    active = documents
    while True:
        state = _shuffle(order[:active], state)
        is_full = active == documents
        active = _pass(rows, block, order, active, running, extremes, pace, passes.max() == 0)
        for lane in range(FLOAT_LANES):
            if running[lane]:
                passes[lane] += 1
                is_met = extremes[0, lane] - extremes[1, lane] <= tolerance
                if is_met and is_full:
                    unconverged[lane] = False
                if is_met or passes[lane] == max_passes:
                    running[lane] = 0
        waiting = working = 0
        for lane in range(FLOAT_LANES):
            waiting += unconverged[lane] and passes[lane] < max_passes
            working += running[lane] > 0
        if not waiting:
            return unconverged
        if not working:
            active = documents
            for lane in range(FLOAT_LANES):
                running[lane] = unconverged[lane] and passes[lane] < max_passes


@compiled
def _minority_first(order: Array, signs: Array) -> int:
    """Move the documents on some lane's smaller side to the front of the ascending `order`, and count them.

    Which side is +1 must not matter, as class names often decide that.
    """
    zero = splat(0, signs)
    surplus = zero  # of each lane's +1 side
    for document in range(len(order)):
        surplus = surplus + load(signs, (document, 0))
    count = 0
    for document in range(len(order)):
        if any_greater(zero, surplus * load(signs, (document, 0))):
            order[document], order[count] = order[count], order[document]
            count += 1
    return count


@compiled
def _shuffle(order: Array, state: np.uint64) -> np.uint64:
    """Fisher and Yates's shuffle, on Knuth's 64-bit congruential generator. Returns the generator's next state."""
    for last in range(len(order) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = (state >> np.uint64(32)) * np.uint64(last + 1) >> np.uint64(32)
        order[last], order[other] = order[other], order[last]
    return state


@compiled
def _pass(
    rows: Rows, block: Block, order: Array, active: int, running: Array, extremes: Array, pace: Pace, is_early: bool
) -> int:
    """`_visit`, which numba compiles for each constant value of `is_plain`.

    Most problems are plain: sparse, with no factors and no costs of their own. Their copy has no tests for these.
    """
    if rows.is_dense or block.has_factors or len(block.bounds) > 1:
        return _visit(rows, block, order, active, running, extremes, pace, is_early, False)
    return _visit(rows, block, order, active, running, extremes, pace, is_early, True)


@compiled
def _visit(
    rows: Rows,
    block: Block,
    order: Array,
    active: int,
    running: Array,
    extremes: Array,
    pace: Pace,
    is_early: bool,
    is_plain: bool,
) -> int:
    """Make one pass over `order[:active]`, move the documents that are still needed to the front, and count them.

    `extremes` holds each lane's highest and lowest unblocked gradient: of the last pass on entry, and of this
    one on return. A lane does not need a document that a stronger gradient than those presses against a bound.
    Unless it `is_early`, when the weights still move much, no lane needs one whose gradients are slight either.
    """
    values, terms, starts, is_dense = rows
    signs, bounds, ridges, scales, curvatures, squared_factors, has_factors, duals, weights = block
    has_costs = len(bounds) > 1
    has_scales = len(scales) > 1
    if is_plain:
        is_dense = has_factors = has_costs = has_scales = False
    has_many_terms = len(weights) > _CACHED_TERMS and not is_dense
    zero = splat(0, signs)
    one = splat(1, signs)
    is_running = load(running, (0,))
    intercept = load(weights, (len(weights) - 1, 0))
    ceiling = load(extremes, (0, 0))
    floor = load(extremes, (1, 0))
    slight_square = splat(pace.slight**2, signs)
    relaxation = splat(pace.relaxation, signs)
    sets_slight_aside = pace.slight > 0 and not is_early
    highest = lowest = zero
    kept = 0

    for position in range(active):
        prefetch(starts, (order[position + 2 * _AHEAD],))
        coming = np.uintp(order[position + _AHEAD])
        prefetch(signs, (coming, 0))
        prefetch(duals, (coming, 0))
        prefetch(curvatures, (coming, 0))
        prefetch(scales, (coming * has_scales, 0))
        first = starts[coming]
        after = starts[coming + np.uintp(1)]
        for entry in range(first, after + _ENTRIES_A_LINE, _ENTRIES_A_LINE):
            prefetch(values, (entry,))
            prefetch(terms, (entry - first * is_dense,))
        if has_many_terms:
            following = np.uintp(order[position + 1])
            for entry in range(starts[following], starts[following + np.uintp(1)]):
                prefetch(weights, (terms[entry], 0))

        document = np.uintp(order[position])
        start = starts[document]
        end = starts[document + np.uintp(1)]
        skipped = start * is_dense
        product = zero
        for entry in range(start, end):
            term = terms[entry - skipped]
            product = product + splat(values[entry], zero) * load(weights, (term, 0))
        sign = load(signs, (document, 0)) * is_running
        dual = load(duals, (document, 0))
        scale = load(scales, (document * has_scales, 0))
        bound = load(bounds, (document * has_costs, 0))
        is_used = sign * sign
        ridge = load(ridges, (document * has_costs, 0))
        gradient = sign * (scale * product + intercept) + is_used * (ridge * dual - one)

        can_fall = if_greater(dual, zero, one, zero)
        can_rise = if_greater(bound, dual, one, zero)
        is_needed = if_greater(gradient, ceiling, can_fall, if_greater(floor, gradient, can_rise, one)) * is_used
        if not any_greater(is_needed, zero):
            continue
        gradient = gradient * if_greater(gradient, zero, can_fall, can_rise)
        highest = if_greater(gradient, highest, gradient, highest)
        lowest = if_greater(lowest, gradient, gradient, lowest)
        is_moved = any_greater(gradient * gradient, slight_square)
        if is_moved or not sets_slight_aside:
            order[position], order[kept] = order[kept], order[position]
            kept += 1
        if not is_moved:
            continue

        moved = dual - relaxation * gradient / load(curvatures, (document, 0))
        moved = if_greater(moved, bound, bound, if_greater(moved, zero, moved, zero))
        store(duals, (document, 0), moved)
        step = (moved - dual) * sign
        intercept = intercept + step
        step = step * scale
        for entry in range(start, end):
            term = terms[entry - skipped]
            change = splat(values[entry], zero) * step
            if has_factors:
                change = change * load(squared_factors, (term, 0))
            store(weights, (term, 0), load(weights, (term, 0)) + change)

    store(weights, (len(weights) - 1, 0), intercept)
    store(extremes, (0, 0), highest)
    store(extremes, (1, 0), lowest)
    return kept
