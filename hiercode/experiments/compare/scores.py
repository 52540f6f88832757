"""Every metric of a fold, for a method's guesses and for the best constant answer."""

import numpy as np

from hiercode.core.hierarchy import ClassPath
from hiercode.core.metrics import f1, label_confusion
from hiercode.core.outcomes import ONE_CLASS_METRICS, Truth, hierarchical_scores, label_set_scores
from hiercode.core.trivial import best_constant_scores
from hiercode.datasets.corpus import Corpus

Guesses = list[tuple[ClassPath, ...]]


def score(
    documents: Corpus, guesses: Guesses, tops: Guesses, labels: list[ClassPath], is_multilabel: bool
) -> dict[str, float]:
    """`labels` are the whole dataset's, so that each fold divides by the same number. `tops` are the best labels."""
    other_parents = documents.hierarchy.other_parents
    if is_multilabel:
        right = [set(truth) == set(guess) for truth, guess in zip(documents.labels, guesses, strict=True)]
        return label_set_scores(documents.labels, guesses, tops, labels, other_parents) | {
            "accuracy": float(np.mean(right))
        }
    scores = hierarchical_scores(documents.classes, [guess for (guess,) in guesses], other_parents)
    macro_f1 = float(f1(label_confusion(documents.labels, guesses, labels)).mean())
    return scores | {"micro_f1": scores["accuracy"], "macro_f1": macro_f1}


def trivial_scores(training: Corpus, test: Corpus, labels: list[ClassPath], is_multilabel: bool) -> dict[str, float]:
    """For each metric, the score of giving every document the same answer, chosen on the training documents."""
    other_parents = test.hierarchy.other_parents
    if is_multilabel:
        metrics = [*Truth([], labels, other_parents=other_parents).label_set_metrics, "accuracy"]
    else:
        metrics = [*ONE_CLASS_METRICS, "micro_f1", "macro_f1"]
    return best_constant_scores(training.labels, labels, is_multilabel, metrics, other_parents, test.labels)
