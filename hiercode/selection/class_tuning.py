"""Validate and calibrate the decision for one class a document, which has nothing to tune."""

from dataclasses import replace

import numpy as np

from hiercode.coding.codes import classes_at
from hiercode.core.arrays import Array, Arrays
from hiercode.core.bootstrap import group_sizes
from hiercode.core.hierarchy import Hierarchy
from hiercode.core.metrics import LabelSets
from hiercode.core.outcomes import ONE_CLASS_METRICS, Outcomes, Truth
from hiercode.decisions.calibration import ClassSample
from hiercode.decisions.declining import Support
from hiercode.decisions.one_class import OneClass, one_row_a_class
from hiercode.decisions.thresholds import Thresholds
from hiercode.heads.scores import GAP, Scores
from hiercode.selection.tuning import Tuning


class OneClassTuner:
    def __init__(self, tree: Hierarchy, truths: LabelSets, groups: Array, metric: str) -> None:
        """`truths` and `groups` are those of the validation documents. `metric` chooses the recipe."""
        self.metrics = tuple(dict.fromkeys([*ONE_CLASS_METRICS, metric]))
        row_classes = classes_at(tree, np.arange(len(tree)))
        self._tree = tree
        self._groups = groups
        self._truth = Truth(truths, others=row_classes, other_parents=tree.other_parents)
        self._class_of_row = self._truth.numbers(row_classes)
        self._true_classes = self._truth.numbers(label for (label,) in truths)

    def sample(self, scores: Scores, first: int) -> Arrays:
        table = one_row_a_class(self._tree, scores.table())
        rows = table.rows[:, : table.contenders]
        margins = table.margins[:, : table.contenders]
        classes = self._class_of_row[rows]  # documents × places
        true_classes = self._true_classes[first : first + len(scores)]
        is_true = (classes == true_classes[:, None]) & (rows != GAP)
        true_places = np.where(is_true.any(axis=1), is_true.argmax(axis=1), -1)
        guesses = classes[np.arange(len(scores)), margins.argmax(axis=1)]
        return ClassSample.of(margins, true_places, self._truth.documents)._asdict() | {"guesses": guesses}

    def tune(self, sample: Arrays) -> Tuning:
        outcomes = self.outcomes(sample, Thresholds())
        return Tuning({}, outcomes, [outcomes])

    def outcomes(self, sample: Arrays, thresholds: Thresholds) -> Outcomes:
        truth = self._truth
        return Outcomes(truth, truth.keys_of(np.arange(truth.documents), sample["guesses"]))

    def calibrated(self, decision: OneClass, sample: Arrays, is_fair: Array) -> tuple[OneClass, Support]:
        scores = ClassSample(*(sample[name] for name in ClassSample._fields))
        confidence = scores.confidence()
        probabilities = confidence.of_best(scores.top, classes=scores.scores.shape[1])
        support = Support.count(probabilities[is_fair], scores.is_right[is_fair], group_sizes(self._groups[is_fair]))
        return replace(decision, confidence=confidence), support
