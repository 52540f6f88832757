"""One linear SVM for one binary problem."""

import threading
import warnings
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from hiercode.core.arrays import Array, Matrix

# liblinear has one random state per process, so seeded fits would differ under threads.
_ONE_FIT_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Svm:
    c: float = 1.0
    loss: Literal["hinge", "squared_hinge"] = "hinge"
    tolerance: float = 1e-4
    max_iterations: int = 1000

    def build(self, seed: int) -> Any:
        from sklearn.svm import LinearSVC

        # dual="auto" would change the solver with the shape of the data.
        return LinearSVC(
            C=self.c, loss=self.loss, tol=self.tolerance, max_iter=self.max_iterations, dual=True, random_state=seed
        )


class Hyperplane(NamedTuple):
    weights: Array
    intercept: float
    converged: bool = True

    def decide(self, features: Matrix) -> Array:
        if isinstance(features, np.ndarray):
            # BLAS sums in an order that depends on its threads and on the number of rows.
            return np.einsum("ij,j->i", features, self.weights) + self.intercept
        return features @ self.weights + self.intercept


def fit_exclusively(estimator: Any, features: Matrix, positive: Array) -> Any:
    """Fit any scikit-learn classifier to 0 and 1, with the same result under threads as without."""
    if not isinstance(features, np.ndarray) and features.indices.dtype != np.int32:
        features = features.copy()
        features.indices, features.indptr = (features.indices.astype(np.int32), features.indptr.astype(np.int32))
    with _ONE_FIT_AT_A_TIME:
        return estimator.fit(features, positive.astype(np.int8))


def fit_hyperplane(features: Matrix, positive: Array, svm: Svm, seed: int) -> Hyperplane:
    """Where all documents are on one side nothing is trained, and the answer is always that side."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning

    if not positive.any() or positive.all():
        return Hyperplane(np.zeros(features.shape[1]), 1.0 if positive.any() else -1.0)
    checked_once = config_context(assume_finite=True, skip_parameter_validation=True)
    with _ONE_FIT_AT_A_TIME, warnings.catch_warnings(), checked_once:
        warnings.simplefilter("ignore", ConvergenceWarning)  # callers count these and say so once
        fitted = fit_exclusively(svm.build(seed), features, positive)
    return Hyperplane(fitted.coef_[0], float(fitted.intercept_[0]), fitted.n_iter_ < svm.max_iterations)


def estimated_seconds(stored_values: int) -> float:
    """The rough cost of one fit, for time estimates."""
    return 0.002 + 1.5e-7 * stored_values
