"""Search for a good matrix on validation documents, without training the candidates.

`anneal` designs columns of ±1 over the leaves. A column's decision value is close to the signed sum of
its classes' one-vs-rest values, so one set of SVMs stands in for every column. `swap_columns` chooses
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


def anneal(evidence: Evidence, m: int, budget: int, rng: np.random.Generator) -> Array:
    """A leaves × m code with distinct rows and columns, after trying to flip `budget` entries.

    The objective is the expected gain under a softmax of the linear decoder's scores. Within one column,
    leaves on the same side share one factor of that softmax, so a flip is judged in time linear in the
    documents, whatever the number of leaves.
    """
    shares, gains = evidence
    leaves, documents = shares.shape
    code = random_leaf_code(leaves, m, rng)
    scale = min(SHARPNESS / m, 4.0)
    tilt = np.exp(4 * scale * shares)  # what moving a leaf to the +1 side does to the odds of that side
    decisions = np.einsum("lj,ld->jd", code, shares)
    scores = scale * np.einsum("lj,jd->ld", code, decisions)
    for sweep, spent in enumerate(range(0, budget if documents else 0, leaves)):
        column, temperature = sweep % m, FIRST_TEMPERATURE / leaves * max(0, 1 - 1.25 * spent / budget)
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
    return code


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


def swap_columns(score: Callable[[Array], Array], columns: int, m: int, budget: int, rng: np.random.Generator) -> Array:
    """The best m of these columns that was seen while climbing by swaps from random starts.

    `score` judges matrices, given as rows of column numbers, and is asked about `budget` of them.
    """
    best, best_score = np.arange(m), -np.inf
    while budget > 0:
        current, current_score = rng.permutation(columns), -np.inf
        candidates = current[None, :m]
        while budget > 0 and len(candidates):
            scores = score(candidates[:budget])
            budget -= len(scores)
            if scores.max() <= current_score:
                break
            current, current_score = candidates[scores.argmax()], scores.max()
            others = np.setdiff1d(np.arange(columns), current)
            candidates = np.tile(current, (m * len(others), 1))
            candidates[np.arange(len(candidates)), np.repeat(np.arange(m), len(others))] = np.tile(others, m)
        if current_score > best_score:
            best, best_score = current, current_score
        if m == columns:
            break
    return np.sort(best)
