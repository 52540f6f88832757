"""From scores to probabilities that mean what they say, and from those to a cut-off that keeps a precision."""

from dataclasses import dataclass

import numpy as np

from hiercode.core.arrays import Array, Arrays

TOP = 10  # a document's highest scores are all that its confidence depends on
SUPPORT_LEVEL = 0.9  # of the lower bound on precision
_BEND = -0.35  # the odds of a label rise steeply up to about this value, and then more slowly
_MAX_LOGIT = 30.0  # so that no probability rounds to 0 or 1


def softmax(scores: Array, sharpness: float) -> Array:
    weights = np.exp(np.ascontiguousarray(sharpness * (scores - scores.max(axis=1, keepdims=True))))
    return weights / weights.sum(axis=1, keepdims=True)


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -_MAX_LOGIT, _MAX_LOGIT)))


def top_scores(scores: Array) -> Array:
    """Documents × at most `TOP`, descending."""
    return np.ascontiguousarray(np.sort(scores, axis=1)[:, : -TOP - 1 : -1])


def class_evidence(top: Array, sharpness: float) -> Array:
    """Documents × 4: a softmax's log-odds of the best class, that class's score, its lead, and a constant."""
    lead = top[:, 0] - top[:, 1]
    log_odds = sharpness * lead - np.log(np.exp(sharpness * (top[:, 1:] - top[:, 1:2])).sum(axis=1))
    return np.column_stack([log_odds, top[:, 0], lead, np.ones(len(top))])


def label_evidence(decisions: Array, best: Array) -> Array:
    """… × 4: a label's decision value, how far it lies below its document's best and above a bend, and a constant."""
    return np.stack(
        [decisions, decisions - best, np.maximum(decisions - _BEND, 0), np.ones_like(decisions)],
        axis=-1,
        dtype=np.float64,
    )


@dataclass(frozen=True)
class ClassConfidence:
    """A logistic model of whether the best class is right. The other classes share the rest by a softmax."""

    weights: Array  # of `class_evidence`
    sharpness: float  # of the softmax in that evidence
    rest_sharpness: float

    def of_best(self, top: Array, classes: int) -> Array:
        """From `top_scores`. The best class is always likelier than an even share."""
        right = sigmoid((class_evidence(top, self.sharpness) * self.weights).sum(axis=1))
        return np.maximum(right, (1 + 1e-6) / classes)

    def probabilities(self, scores: Array) -> Array:
        """Documents × classes, in the order of the scores. Of tied classes, the first is a little likelier."""
        (documents, classes), best = scores.shape, scores.argmax(axis=1)
        if classes == 1:
            return np.ones(scores.shape)
        right = self.of_best(top_scores(scores), classes)[:, None]
        others = scores.copy()
        others[np.arange(documents), best] = -np.inf
        rest, even = (1 - right) * softmax(others, self.rest_sharpness), (1 - right) / (classes - 1)
        # Where the runner-up would pass the best class, the rest is spread more evenly.
        runner_up = rest.max(axis=1, keepdims=True)
        excess = np.maximum(runner_up - (1 - 1e-9) * right, 0)
        probabilities = rest + (even - rest) * excess / np.maximum(runner_up - even, 1e-300)
        probabilities[np.arange(documents), best] = right[:, 0]
        return probabilities


@dataclass(frozen=True)
class LabelConfidence:
    """A logistic model of whether a document has a label, shared by all labels."""

    weights: Array  # of `label_evidence`

    def of_cells(self, decisions: Array, best: Array) -> Array:
        return sigmoid((label_evidence(decisions, best) * self.weights).sum(axis=-1))

    def probabilities(self, decisions: Array) -> Array:
        """Documents × labels."""
        return self.of_cells(decisions, decisions.max(axis=1, keepdims=True))


# About right for an SVM, whose margins are at ±1.
UNCALIBRATED_CLASSES = ClassConfidence(np.array([1.0, 0, 0, 0]), 3.0, 3.0)
UNCALIBRATED_LABELS = LabelConfidence(np.array([3.0, 0, 0, 0]))


@dataclass(frozen=True)
class Support:
    """How the answers for the validation documents fared, at each cut-off of their probability."""

    cut_offs: Array  # descending
    answers: Array  # how many have that probability or more
    right: Array  # how many of those are right

    @classmethod
    def count(cls, probabilities: Array, is_right: Array) -> "Support":
        negated, position = np.unique(-probabilities, return_inverse=True)
        answers, right = (np.bincount(position[mask], minlength=len(negated)) for mask in (slice(None), is_right))
        return cls(-negated, answers.cumsum(), right.cumsum())

    def lower_bounds(self) -> Array:
        """Of the precision at each cut-off, by Clopper and Pearson."""
        from scipy.special import betaincinv

        bounds = betaincinv(np.maximum(self.right, 1), self.answers - self.right + 1, 1 - SUPPORT_LEVEL)
        return np.where(self.right > 0, bounds, 0)

    def cut_off(self, precision: float) -> float | None:
        """The lowest whose bound reaches this precision."""
        reached = self.cut_offs[self.lower_bounds() >= precision]
        return float(reached[-1]) if len(reached) else None

    def best_precision(self) -> float:
        """The highest that a cut-off reaches, rounded down."""
        return float(np.floor(100 * self.lower_bounds().max(initial=0)) / 100)

    def stored(self) -> Arrays:
        return {f"support_{name}": values for name, values in vars(self).items()}

    @classmethod
    def from_stored(cls, arrays: Arrays) -> "Support":
        parts = [arrays[f"support_{name}"] for name in ("cut_offs", "answers", "right")]
        if len({part.shape for part in parts}) > 1 or parts[0].ndim != 1:
            raise ValueError("its record of validation does not fit together")
        return cls(*parts)
