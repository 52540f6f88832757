"""From margins to probabilities that mean what they say."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hiercode.core.arrays import Array
from hiercode.core.logistic import sigmoid, softmax
from hiercode.heads.scores import SVM_SHARPNESS

TOP = 10  # a document's highest scores are all that its confidence depends on
_KINDS_OF_EVIDENCE = 4
_BEND = -0.35  # the odds of a label rise steeply up to about this margin, and then more slowly


def top_scores(scores: Array) -> Array:
    """Documents × at most `TOP`, descending."""
    descending = np.sort(scores, axis=1)[:, ::-1]
    return np.ascontiguousarray(descending[:, :TOP])


def class_evidence(top: Array, sharpness: float) -> Array:
    """Documents × 4: a softmax's log-odds of the best class, that class's score, its lead, and a constant."""
    best = top[:, 0]
    lead = best - top[:, 1]
    below_runner_up = top[:, 1:] - top[:, 1:2]
    log_odds = sharpness * lead - np.log(np.exp(sharpness * below_runner_up).sum(axis=1))
    return np.column_stack([log_odds, best, lead, np.ones(len(top))])


def label_evidence(margins: Array, best: Array) -> Array:
    """… × 4: a label's margin, how far it lies below its document's best and above a bend, and a constant."""
    kinds = [margins, margins - best, np.maximum(margins - _BEND, 0), np.ones_like(margins)]
    return np.stack(kinds, axis=-1, dtype=np.float64)


@dataclass(frozen=True)
class ClassConfidence:
    """A logistic model of whether the best class is right. The other classes share the rest by a softmax."""

    weights: Array  # of `class_evidence`
    sharpness: float  # of the softmax in that evidence
    rest_sharpness: float

    def of_best(self, top: Array, classes: int) -> Array:
        """Each document's probability that its best class is right, which is always above an even share."""
        logits = (class_evidence(top, self.sharpness) * self.weights).sum(axis=1)
        return np.maximum(sigmoid(logits), (1 + 1e-6) / classes)

    def probabilities(self, scores: Array) -> Array:
        """Documents × classes, in the order of the scores. Of tied classes, the first is a little likelier."""
        documents, classes = scores.shape
        if classes == 1:
            return np.ones(scores.shape)
        best = np.arange(documents), scores.argmax(axis=1)
        of_best = self.of_best(top_scores(scores), classes)[:, None]
        others = scores.copy()
        others[best] = -np.inf
        rest = (1 - of_best) * softmax(others, self.rest_sharpness)

        # Where the runner-up would pass the best class, the rest is spread more evenly.
        even_share = (1 - of_best) / (classes - 1)
        runner_up = rest.max(axis=1, keepdims=True)
        excess = np.maximum(runner_up - (1 - 1e-9) * of_best, 0)
        probabilities = rest + (even_share - rest) * excess / np.maximum(runner_up - even_share, 1e-300)
        probabilities[best] = of_best[:, 0]
        return probabilities

    def stored(self) -> dict[str, Any]:
        return {"weights": self.weights.tolist(), "sharpness": self.sharpness, "rest_sharpness": self.rest_sharpness}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "ClassConfidence":
        return cls(_stored_weights(stored), float(stored["sharpness"]), float(stored["rest_sharpness"]))


@dataclass(frozen=True)
class LabelConfidence:
    """A logistic model of whether a document has a label, shared by all labels."""

    weights: Array  # of `label_evidence`

    def of_cells(self, margins: Array, best: Array) -> Array:
        """The probability for each margin. `best` holds the best margin of each one's document."""
        logits = (label_evidence(margins, best) * self.weights).sum(axis=-1)
        return sigmoid(logits)

    def probabilities(self, margins: Array) -> Array:
        """Documents × labels."""
        return self.of_cells(margins, margins.max(axis=1, keepdims=True))

    def stored(self) -> dict[str, Any]:
        return {"weights": self.weights.tolist()}

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "LabelConfidence":
        return cls(_stored_weights(stored))


def _stored_weights(stored: dict[str, Any]) -> Array:
    return np.array(stored["weights"], dtype=np.float64).reshape(_KINDS_OF_EVIDENCE)


UNCALIBRATED_CLASSES = ClassConfidence(np.array([1.0, 0, 0, 0]), SVM_SHARPNESS, SVM_SHARPNESS)
UNCALIBRATED_LABELS = LabelConfidence(np.array([SVM_SHARPNESS, 0, 0, 0]))
