"""Search for a good matrix on validation documents, without training the candidates.

`anneal` designs columns of ±1 over the leaves. A column's decision value is close to the signed sum of
its classes' one-vs-rest values, so one set of SVMs stands in for every column. `advance_swaps` chooses
among columns that are already trained.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hiercode.coding.codes import predicted_class, random_leaf_code
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import Hierarchy, overlaps

COLUMNS_PER_BIT = 4  # the default size is this times log2 of the classes
MAX_DOCUMENTS = 12_000
# A soft choice of class makes the objective smooth, which is easier to climb and harder to overfit.
SHARPNESS = 20.0
# Early on, a flip that loses this much Jaccard per leaf is taken one time in e; at the end, none is.
FIRST_TEMPERATURE = 0.004


class Evidence(NamedTuple):
    """Both are leaves × validation documents."""

    shares: Array  # how far each leaf claims the document, summing to about 1
    gains: Array  # the Jaccard score of predicting that leaf


def gather_evidence(tree: Hierarchy, decisions: Array, true_rows: Array, seed: int) -> Evidence:
    """From the one-vs-rest code's decision values, where −1 is no claim and +1 a full one."""
    if len(true_rows) > MAX_DOCUMENTS:
        kept = np.random.default_rng(seed).permutation(len(true_rows))[:MAX_DOCUMENTS]
        decisions, true_rows = decisions[kept], true_rows[kept]
    if len(tree.leaves) == 2:
        decisions = np.hstack([decisions, -decisions])  # one column served both
    claims = np.maximum(decisions.T.astype(np.float64) + 1, 0) / 2
    classes = [predicted_class(path) for path in tree.paths]
    shared, union = overlaps([classes[leaf] for leaf in tree.leaves], classes)
    shares = claims / np.maximum(claims.sum(axis=0), 0.5)
    return Evidence(np.ascontiguousarray(shares), np.ascontiguousarray((shared / union)[:, true_rows]))


class Chain(NamedTuple):
    """Where annealing stands."""

    result: Array  # the code so far, leaves × m
    decisions: Array  # m × documents
    scores: Array  # leaves × documents
    spent: int  # the flips tried


def anneal(evidence: Evidence, m: int, budget: int, rng: np.random.Generator) -> Array:
    """A leaves × m code with distinct rows and columns, after trying to flip `budget` entries."""
    return advance_chain(evidence, start_chain(evidence, m, rng), budget, rng, budget).result


def _scale(m: int) -> float:
    return min(SHARPNESS / m, 4.0)


def start_chain(evidence: Evidence, m: int, rng: np.random.Generator) -> Chain:
    code = random_leaf_code(len(evidence.shares), m, rng)
    decisions = np.einsum("lj,ld->jd", code, evidence.shares)
    return Chain(code, decisions, _scale(m) * np.einsum("lj,jd->ld", code, decisions), 0)


def advance_chain(evidence: Evidence, chain: Chain, budget: int, rng: np.random.Generator, flips: int) -> Chain:
    """Try about this many more flips, in whole sweeps of a column. Where a chain pauses does not change it.

    The objective is the expected gain under a softmax of the linear decoder's scores. Within one column,
    leaves on the same side share one factor of that softmax, so a flip is judged in time linear in the
    documents, whatever the number of leaves.
    """
    shares, gains = evidence
    code, decisions, scores = np.array(chain.result), np.array(chain.decisions), np.array(chain.scores)
    (leaves, m), scale = code.shape, _scale(code.shape[1])
    if not shares.size:
        return chain._replace(spent=budget)
    tilt = np.exp(4 * scale * shares)  # what moving a leaf to the +1 side does to the odds of that side
    sweeps = range(chain.spent, min(budget, chain.spent + flips), leaves)
    for spent in sweeps:
        column, temperature = spent // leaves % m, FIRST_TEMPERATURE / leaves * max(0, 1 - 1.25 * spent / budget)
        signs = code[:, column]
        scores -= scale * signs[:, None] * decisions[column]
        weights = np.exp(scores - scores.max(axis=0))
        earned = weights * gains
        everything = weights.sum(axis=0), earned.sum(axis=0)
        state = (np.exp(2 * scale * decisions[column]), weights[signs > 0].sum(axis=0), earned[signs > 0].sum(axis=0))
        value = _expected_gain(*state, *everything)
        for leaf in rng.permutation(leaves)[: budget - spent]:
            odds, weight, gain = state
            if signs[leaf] < 0:
                flipped = odds * tilt[leaf], weight + weights[leaf], gain + earned[leaf]
            else:
                flipped = odds / tilt[leaf], weight - weights[leaf], gain - earned[leaf]
            new_value = _expected_gain(*flipped, *everything)
            if new_value > value - temperature * rng.exponential() and _flip_if_valid(code, leaf, column):
                state, value = flipped, new_value
                decisions[column] += 2 * signs[leaf] * shares[leaf]
        scores += scale * signs[:, None] * decisions[column]
    return Chain(code, decisions, scores, sweeps.start + leaves * len(sweeps))


def _expected_gain(odds: Array, weight: Array, gain: Array, all_weight: Array, all_gain: Array) -> float:
    """`weight` and `gain` are the sums over the +1 side."""
    return float((((odds - 1) * gain + all_gain) / ((odds - 1) * weight + all_weight)).mean())


def _flip_if_valid(code: Array, leaf: int, column: int) -> bool:
    code[leaf, column] *= -1
    agreement = np.abs(code[:, column].astype(np.int32) @ code)
    valid = (
        (code == code[leaf]).all(axis=1).sum() == 1
        and (agreement == len(code)).sum() == 1
        and abs(int(code[:, column].sum())) < len(code)
    )
    if not valid:
        code[leaf, column] *= -1
    return bool(valid)


class Swaps(NamedTuple):
    """Where the search among trained columns stands."""

    result: Array  # the best m column numbers so far, ascending
    score: float
    spent: int  # the matrices judged


def start_swaps(m: int) -> Swaps:
    return Swaps(np.arange(m), -np.inf, 0)


def advance_swaps(
    score: Callable[[Array], Array], columns: int, swaps: Swaps, budget: int, rng: np.random.Generator, matrices: int
) -> Swaps:
    """Climb by swapping one column at a time, from random starts, until about this many more matrices are judged.

    `score` judges matrices, given as rows of column numbers, and is asked about `budget` of them in all.
    """
    best, best_score, spent, m = swaps.result, float(swaps.score), int(swaps.spent), len(swaps.result)
    while spent < min(budget, swaps.spent + matrices):
        current, current_score = rng.permutation(columns), -np.inf
        candidates = current[None, :m]
        while spent < budget and len(candidates):
            scores = score(candidates[: budget - spent])
            spent += len(scores)
            if scores.max() <= current_score:
                break
            current, current_score = candidates[scores.argmax()], scores.max()
            others = np.setdiff1d(np.arange(columns), current)
            candidates = np.tile(current, (m * len(others), 1))
            candidates[np.arange(len(candidates)), np.repeat(np.arange(m), len(others))] = np.tile(others, m)
        if current_score > best_score:
            best, best_score = current, current_score
        if m == columns:
            spent = budget
    return Swaps(np.sort(best), best_score, spent)
