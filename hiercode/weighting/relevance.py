"""Binary relevance: an SVM per label, each on its own weighted features."""

from collections.abc import Iterator

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.weighting.schemes import Scheme
from hiercode.weighting.statistics import Cells, TermStatistics


def label_factors(counts: Matrix, labels: Matrix, scheme: Scheme) -> Iterator[Array]:
    """Each label's factors in turn, from these (training) documents alone."""
    statistics = TermStatistics(counts, labels)
    return (scheme.factors(Cells(statistics, label)) for label in range(labels.shape[1]))


def chosen_labels(decisions: Array, threshold: float, at_least_one: bool) -> Array:
    chosen = decisions > threshold
    if at_least_one:
        chosen[np.arange(len(decisions)), decisions.argmax(axis=1)] = True
    return chosen
