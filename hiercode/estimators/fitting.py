"""Train the binary classifiers of a coding matrix, or of binary relevance."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state

from hiercode.core.arrays import Array, Matrix
from hiercode.features.terms import scaled
from hiercode.learning.ensemble import EstimatorEnsemble, LinearEnsemble
from hiercode.learning.svm import Svm, estimated_seconds, fit_exclusively, fit_hyperplane
from hiercode.runtime.workers import Workers, progress
from hiercode.weighting.schemes import Scheme
from hiercode.weighting.statistics import Cells, TermStatistics

# scikit-learn's default SVM, stopped where liblinear itself stops by default.
DEFAULT_SVM = Svm(loss="squared_hinge", tolerance=0.1)
COLUMNS_A_UNIT = 8

Problem = tuple[Matrix, Array, Array | None]  # features, which are positive, and the terms' factors


@dataclass(frozen=True)
class ColumnProblems:
    features: Matrix
    classes: Array  # each document's row of the matrix
    matrix: Array
    scheme: Scheme | None

    def __len__(self) -> int:
        return self.matrix.shape[1]

    def pose(self, columns: range) -> Iterator[Problem]:
        """For a scheme, the label is the +1 side and the other labels are the classes on the −1 side."""
        for column in columns:
            signs = self.matrix[self.classes, column]
            used = signs != 0
            features, positive = self.features if used.all() else self.features[used], signs[used] > 0
            factors = None
            if self.scheme:
                _, others = np.unique(self.classes[used][~positive], return_inverse=True)
                sides = np.zeros(len(positive), dtype=np.intp)
                sides[~positive] = others + 1
                labels = sparse.eye(sides.max(initial=0) + 1, format="csr")[sides]
                factors = self.scheme.factors(Cells(TermStatistics(features, labels), 0))
            yield features, positive, factors


class LabelProblems:
    def __init__(self, features: Matrix, labels: Matrix, scheme: Scheme | None) -> None:
        """`labels` is a CSC mask, documents × labels."""
        self.features, self._labels, self._scheme = features, labels, scheme
        self._statistics = TermStatistics(features, labels) if scheme else None
        self._factors(0)  # the statistics keep what the scheme needs of them, so no worker computes it again

    def __len__(self) -> int:
        return self._labels.shape[1]

    def _factors(self, label: int) -> Array | None:
        return self._scheme.factors(Cells(self._statistics, label)) if self._scheme and self._statistics else None

    def pose(self, columns: range) -> Iterator[Problem]:
        for label in columns:
            yield self.features, self._labels[:, label].toarray()[:, 0], self._factors(label)


def workers_for(n_jobs: int | Workers | None) -> Workers:
    return n_jobs if isinstance(n_jobs, Workers) else Workers.from_n_jobs(n_jobs)


def seed_from(random_state: Any) -> int:
    is_seed = isinstance(random_state, int | np.integer)
    return int(random_state if is_seed else check_random_state(random_state).randint(2**31 - 1))


def fit_ensemble(
    problems: ColumnProblems | LabelProblems, estimator: Any, seed: int, workers: Workers
) -> LinearEnsemble | EstimatorEnsemble:
    """`estimator` is a scikit-learn classifier, an `Svm`, or None for the default SVM."""
    estimator = DEFAULT_SVM if estimator is None else estimator
    units = {
        start: range(len(problems))[start : start + COLUMNS_A_UNIT] for start in range(0, len(problems), COLUMNS_A_UNIT)
    }
    used = (
        np.count_nonzero(problems.matrix) / len(problems.matrix)
        if isinstance(problems, ColumnProblems)
        else len(problems)
    )
    seconds = used * estimated_seconds(problems.features.size) / 2
    fitted = {}
    results = workers.run(_fit, (problems, estimator, seed), units, seconds)
    with closing(results), progress("training", len(problems), unit="SVM") as bar:
        for start, members in results:
            fitted[start] = members
            bar.update(len(members))
    members = [member for start in units for member in fitted.pop(start)]
    return LinearEnsemble.joined(members) if isinstance(estimator, Svm) else EstimatorEnsemble(members)


def _fit(shared: tuple[ColumnProblems | LabelProblems, Any, int], columns: range) -> list[Any]:
    problems, estimator, seed = shared
    members: list[Any] = []
    for features, positive, factors in problems.pose(columns):
        weighted = features if factors is None else scaled(features, factors)
        if isinstance(estimator, Svm):
            members.append(LinearEnsemble.of_one(*fit_hyperplane(weighted, positive, estimator, seed)[:2], factors))
        elif positive.all() or not positive.any():
            members.append((1.0 if positive.any() else -1.0, factors))
        else:
            member = clone(estimator)
            unseeded = [
                name for name, value in member.get_params().items() if name.endswith("random_state") and value is None
            ]
            members.append(
                (fit_exclusively(member.set_params(**dict.fromkeys(unseeded, seed)), weighted, positive), factors)
            )
    return members
