"""What `weight` and `compare` share: the folds that all methods see, and the test between two methods on them."""

from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import DataError, counted
from hiercode.core.significance import holm, paired_t_test
from hiercode.core.splits import repeated_folds

CORRECTED_TEST = "corrected_resampled_holm"
HeldOut = dict[tuple[int, int], Array]
"""A mask of documents, by repeat and fold."""


def shared_folds(source: str, labels: Matrix, is_test: Array | None, folds: int, repeats: int, seed: int) -> HeldOut:
    """`labels` is a sparse mask, documents × labels. Test documents, if there are any, are the only fold."""
    if is_test is not None:
        held_out = {(0, 0): is_test}
    else:
        numbers = labels.indices.tolist()
        by_document = [numbers[start:end] for start, end in pairwise(labels.indptr.tolist())]
        assigned = repeated_folds(by_document, folds, seed, repeats)
        held_out = {(repeat, fold): dealt == fold for repeat, dealt in enumerate(assigned) for fold in range(folds)}
    if any(held.all() or not held.any() for held in held_out.values()):
        raise DataError(
            f"{source}: {counted(labels.shape[0], 'document')} cannot fill the folds. Add some, or lower --folds."
        )
    return held_out


def on_shared_folds(first: Array, second: Array) -> tuple[Array, Array]:
    """A method with fewer repeats has the first ones, and is paired with those alone."""
    shared = min(len(first), len(second))
    return first[:shared], second[:shared]


def corrected_tests(scores: Mapping[str, Array], folds: int) -> Iterator[tuple[str, str, str, float, float]]:
    """From each method's score by fold: the test, a pair, its mean difference, and p, adjusted over all pairs."""
    differences = {(a, b): np.subtract(*on_shared_folds(scores[a], scores[b])) for a, b in combinations(scores, 2)}
    p_values = holm(np.array([paired_t_test(values, 1 / (folds - 1)) for values in differences.values()]))
    for ((a, b), values), p_value in zip(differences.items(), p_values, strict=True):
        yield CORRECTED_TEST, a, b, values.mean(), p_value
