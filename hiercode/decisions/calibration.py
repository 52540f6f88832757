"""Fit probabilities to the scores of validation documents."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from hiercode.core.arrays import Array
from hiercode.core.logistic import fit_logistic, softmax
from hiercode.decisions.confidence import (
    UNCALIBRATED_LABELS,
    ClassConfidence,
    LabelConfidence,
    class_evidence,
    label_evidence,
    top_scores,
)

_SAMPLED_CELLS = 500_000
_DOCUMENTS_TO_ONE_OUT_OF_SCOPE = 4
_MIN_ERRORS = 30  # to tell how the probability of an error is shared among the other classes
_SOFTMAX_ALONE = np.array([1.0, 0, 0, 0])  # as weights of `class_evidence`


class ClassSample(NamedTuple):
    """As much of the validation documents' scores as calibrating one class a document needs."""

    top: Array  # each document's `top_scores`
    is_right: Array  # whether its best class is
    scores: Array  # some documents × classes
    true_columns: Array  # of those documents; −1 for a class that is not scored

    @classmethod
    def of(cls, scores: Array, true_columns: Array, all_documents: int) -> "ClassSample":
        """The sample of one batch of `all_documents`. `scores` is its documents × classes."""
        step = 1 + all_documents * scores.shape[1] // _SAMPLED_CELLS
        is_right = scores.argmax(axis=1) == true_columns
        return cls(top_scores(scores), is_right, scores[::step].astype(np.float32), true_columns[::step])

    @classmethod
    def joined(cls, batches: Sequence["ClassSample"]) -> "ClassSample":
        return cls(*(np.concatenate(parts) for parts in zip(*batches, strict=True)))

    def confidence(self) -> ClassConfidence:
        is_scored = self.true_columns >= 0
        scores = self.scores[is_scored].astype(np.float64)
        true_columns = self.true_columns[is_scored]
        sharpness = best_sharpness(scores, true_columns) if is_scored.any() else 1.0
        if scores.shape[1] == 2:  # the lead is then all that there is to know
            return ClassConfidence(_SOFTMAX_ALONE, sharpness, sharpness)

        rest_sharpness = sharpness
        is_wrong = scores.argmax(axis=1) != true_columns
        if is_wrong.sum() >= _MIN_ERRORS:
            others = scores[is_wrong]
            others[np.arange(len(others)), others.argmax(axis=1)] = -np.inf
            rest_sharpness = best_sharpness(others, true_columns[is_wrong])
        return ClassConfidence(self._weights(sharpness), sharpness, rest_sharpness)

    def _weights(self, sharpness: float) -> Array:
        """The weights of `class_evidence`.

        Without its best class, a document looks like one that is out of scope. Some such cases teach the model to
        doubt a low score, however large its lead. The scale is then set by the real documents alone.
        """
        evidence = class_evidence(self.top, sharpness)
        without_best = self.top[self.is_right][::_DOCUMENTS_TO_ONE_OUT_OF_SCOPE, 1:]
        out_of_scope = class_evidence(without_best, sharpness)
        outcomes = np.append(self.is_right, np.zeros(len(out_of_scope), dtype=bool))
        weights = fit_logistic(np.vstack([evidence, out_of_scope]), outcomes, _SOFTMAX_ALONE)

        logits = (evidence * weights).sum(axis=1)
        with_constant = np.column_stack([logits, np.ones(len(logits))])
        scale, shift = fit_logistic(with_constant, self.is_right, np.array([1.0, 0]))
        return scale * weights + [0, 0, 0, shift]


def label_confidence(margins: Array, best: Array, is_right: Array) -> LabelConfidence:
    """Fit to cells: each a label's margin, its document's best margin, and whether the document has the label."""
    if not len(margins):
        return UNCALIBRATED_LABELS
    sampled = np.random.default_rng(0).permutation(len(margins))[:_SAMPLED_CELLS]
    evidence = label_evidence(margins[sampled], best[sampled])
    weights = fit_logistic(evidence, is_right[sampled], UNCALIBRATED_LABELS.weights)
    slope, _, further_slope_above_bend, _ = weights
    if min(slope, slope + further_slope_above_bend) <= 0:  # few documents can bend it so that higher is less probable
        without_bend = evidence * [1, 1, 0, 1]
        weights = fit_logistic(without_bend, is_right[sampled], UNCALIBRATED_LABELS.weights)
    return LabelConfidence(weights)


def best_sharpness(scores: Array, true_columns: Array) -> float:
    """The sharpness at which a softmax of the scores (documents × classes) makes the true classes likeliest."""
    doubt = 1 / (len(true_columns) + 2)  # as in `fit_logistic`
    documents = np.arange(len(true_columns))
    runners_up = np.argpartition(-scores, 1, axis=1)[:, 1]

    @cache
    def surprise(log_sharpness: float) -> float:
        probabilities = softmax(scores, np.exp(log_sharpness))
        at_truth = -np.log(probabilities[documents, true_columns] + 1e-300)
        at_runner_up = -np.log(probabilities[documents, runners_up] + 1e-300)
        mean_at_truth = np.minimum(at_truth, 50).mean()
        return float((1 - doubt) * mean_at_truth + doubt * at_runner_up.mean())

    # Ever finer steps around the best so far. SciPy's optimisers would cost 20 MB and more time to import.
    best = min(np.arange(-3.0, 10.0), key=surprise)
    for step in 0.5 ** np.arange(1, 8):
        best = min((best, best - step, best + step), key=surprise)
    return float(np.exp(best))
