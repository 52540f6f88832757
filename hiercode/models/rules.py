"""Choose how decision values become labels, on validation documents. Scores here are better when higher."""

from collections.abc import Sequence

import numpy as np

from hiercode.coding.codes import predicted_class
from hiercode.coding.decoders import Decoder
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import Hierarchy
from hiercode.core.metrics import confusion, hierarchical_scores, multilabel_scores
from hiercode.models.model import softmax
from hiercode.weighting.relevance import chosen_labels

# Nearest to 0 first, so that a tie keeps the SVM's own threshold.
THRESHOLDS = sorted((step / 20 for step in range(-16, 7)), key=abs)
_CALIBRATION_CELLS = 500_000


def decoded(tree: Hierarchy, folds: Sequence[tuple[Array, Array]], decoder: str) -> Array:
    """Class scores of all validation documents, from each fold's matrix and decision values."""
    return np.vstack([Decoder(tree, matrix, decoder).scores(decisions) for matrix, decisions in folds])


def hierarchical_score(tree: Hierarchy, scores: Array, truth: Array, metric: str) -> float:
    classes = [predicted_class(path) for path in tree.paths]
    return hierarchical_scores([classes[row] for row in truth], [classes[row] for row in scores.argmax(axis=1)])[metric]


def calibrate(scores: Array, truth: Array) -> float:
    """The sharpness at which a softmax of the scores makes the true classes likeliest."""
    from scipy.optimize import minimize_scalar

    step = -(-scores.size // _CALIBRATION_CELLS)
    scores, truth = scores[::step], truth[::step]
    # As in Platt's scaling, some doubt is kept, so that a small, perfect sample does not claim certainty.
    doubt = 1 / (len(truth) + 2)
    runner_up = np.argsort(-scores, axis=1, kind="stable")[:, 1]

    def surprise(log_sharpness: float) -> float:
        surprises = -np.log(softmax(scores, np.exp(log_sharpness)) + 1e-300)
        rows = np.arange(len(truth))
        return float(
            (1 - doubt) * np.minimum(surprises[rows, truth], 50).mean() + doubt * surprises[rows, runner_up].mean()
        )

    grid = np.arange(-3.0, 10.0)
    start = min(grid, key=surprise)
    return float(np.exp(minimize_scalar(surprise, bounds=(start - 1, start + 1), options={"xatol": 0.01}).x))


def best_threshold(decisions: Array, truth: Array, metric: str) -> tuple[float, float, bool]:
    """The score, the threshold, and whether each document gets at least its best label."""

    def score(option: tuple[float, bool]) -> float:
        value = multilabel_scores(confusion(truth, chosen_labels(decisions, *option)), len(truth))[metric]
        return -value if metric == "hamming_loss" else value

    options = [(threshold, always) for threshold in THRESHOLDS for always in (False, True)]
    best = max(options, key=score)
    return score(best), *best
