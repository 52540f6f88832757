"""Binary relevance: an SVM per label, each on its own weighted features."""

from collections.abc import Iterator

import numpy as np

from hiercode.arrays import Array, Matrix
from hiercode.metrics import confusion
from hiercode.svm import Svm, fit_hyperplane
from hiercode.text import scaled
from hiercode.weighting.schemes import Scheme
from hiercode.weighting.statistics import Cells, TermStatistics


def label_factors(counts: Matrix, labels: Matrix, scheme: Scheme) -> Iterator[Array]:
    """Each label's factors in turn, from these (training) documents alone."""
    statistics = TermStatistics(counts, labels)
    return (scheme.factors(Cells(statistics, label)) for label in range(labels.shape[1]))


def score_fold(
    counts: tuple[Matrix, Matrix],
    labels: tuple[Array, Array],
    schemes: list[Scheme],
    normalise: bool,
    svm: Svm,
    seed: int,
) -> Iterator[tuple[Array, int]]:
    """Train on the first of each pair and test on the second.

    Yields, for each scheme, the confusion counts per label and the number of SVMs that did not converge.
    """
    (train_counts, test_counts), (train_labels, test_labels) = counts, labels
    # A label that only the test documents have is not among the "others" of any weight.
    trained = np.flatnonzero(train_labels.any(axis=0))
    statistics = TermStatistics(train_counts, train_labels[:, trained])
    test_squares = test_counts.power(2)
    for scheme in schemes:
        guesses = np.zeros(test_labels.shape, dtype=bool)
        unconverged = 0
        for position, label in enumerate(trained):
            if position == 0 or not scheme.same_for_all_labels:
                factors = scheme.factors(Cells(statistics, position))
                train = scaled(train_counts, factors, normalise)
                # Two products cost far less than weighting the test documents.
                lengths = np.sqrt(test_squares @ factors**2) if normalise else np.ones(1)
            weights, intercept, converged = fit_hyperplane(train, train_labels[:, label], svm, seed)
            guesses[:, label] = test_counts @ (weights * factors) / np.where(lengths > 0, lengths, 1) + intercept > 0
            unconverged += not converged
        yield confusion(test_labels, guesses), unconverged


def chosen_labels(decisions: Array, threshold: float, at_least_one: bool) -> Array:
    chosen = decisions > threshold
    if at_least_one:
        chosen[np.arange(len(decisions)), decisions.argmax(axis=1)] = True
    return chosen
