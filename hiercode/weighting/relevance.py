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
    counts: tuple[Matrix, Matrix], labels: tuple[Array, Array], scheme: Scheme, normalise: bool, svm: Svm, seed: int
) -> tuple[Array, int]:
    """Train on the first of each pair and test on the second.

    Returns the confusion counts per label, and the number of SVMs that did not converge.
    """
    train_labels, test_labels = labels
    guesses = np.zeros(test_labels.shape, dtype=bool)
    unconverged = 0
    # A label that only the test documents have is not among the "others" of any weight.
    trained = np.flatnonzero(train_labels.any(axis=0))
    for label, factors in zip(trained, label_factors(counts[0], train_labels[:, trained], scheme), strict=True):
        if label == trained[0] or not scheme.same_for_all_labels:
            train, test = (scaled(part, factors, normalise) for part in counts)
        hyperplane = fit_hyperplane(train, train_labels[:, label], svm, seed)
        guesses[:, label] = hyperplane.decide(test) > 0
        unconverged += not hyperplane.converged
    return confusion(test_labels, guesses), unconverged


def chosen_labels(decisions: Array, threshold: float, at_least_one: bool) -> Array:
    chosen = decisions > threshold
    if at_least_one:
        chosen[np.arange(len(decisions)), decisions.argmax(axis=1)] = True
    return chosen
