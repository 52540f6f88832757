"""Choose the thresholds of the decision for several paths, and calibrate it."""

from dataclasses import replace
from itertools import product

import numpy as np

from hiercode.core.arrays import Array, Arrays
from hiercode.core.bootstrap import group_sizes
from hiercode.core.metrics import RANKING_METRICS, TOP_LABELS, LabelSets
from hiercode.core.outcomes import HIERARCHICAL_METRICS, NO_CLASS, Outcomes, Truth
from hiercode.decisions.calibration import label_confidence
from hiercode.decisions.declining import Support
from hiercode.decisions.several_paths import SeveralPaths
from hiercode.decisions.thresholds import Thresholds
from hiercode.heads.candidates import Candidates
from hiercode.heads.scores import Scores
from hiercode.selection.tuning import Tuning

LOWEST_THRESHOLD = -0.8
_STEPS = range(round(20 * LOWEST_THRESHOLD), 7)
THRESHOLDS = sorted((step / 20 for step in _STEPS), key=abs)  # so that a tie keeps the SVM's own threshold, 0
RARITIES = (0.2, 0.5)
# Thresholds that trail the best by more than this many times the noise would not win on other documents either.
_WITHIN_REACH = 5


class SeveralPathsTuner:
    def __init__(
        self, decision: SeveralPaths, truths: LabelSets, groups: Array, metric: str, noise: float, may_stop: bool = True
    ) -> None:
        """`truths` and `groups` are the validation documents'. A further setting must gain more than `noise`.

        With `may_stop`, answers may stop at an inner class that is no label.
        """
        self._decision = decision
        self._selector = decision.selector
        self._groups = groups
        self._truth = Truth(truths, decision.labels, self._selector.classes, decision.tree.other_parents)
        self._class_of_row = self._truth.numbers(self._selector.classes)
        self._metric = metric
        self._noise = noise
        self._may_stop = may_stop and metric in ("jaccard", *HIERARCHICAL_METRICS)
        self.metrics = self._truth.label_set_metrics

    def sample(self, scores: Scores, first: int) -> Arrays:
        candidates = self._decision.candidates(scores)
        documents = first + candidates.documents.astype(np.int32)
        return {"documents": documents, "rows": candidates.rows.astype(np.int32), "values": candidates.values}

    def tune(self, sample: Arrays) -> Tuning:
        candidates = Candidates(self._decision.tree, **sample)
        near = self._near_a_threshold(candidates)
        if self._metric in RANKING_METRICS:
            return self._tune_ranking(candidates, near)
        answers: dict[Thresholds, Array] = {}
        merits: dict[Thresholds, float] = {}

        def merit(thresholds: Thresholds) -> float:
            if thresholds not in merits:
                answers[thresholds] = self.answer_keys(near, thresholds)
                merits[thresholds] = _merit(Outcomes(self._truth, answers[thresholds]), self._metric)
            return merits[thresholds]

        def improved(best: Thresholds, options: list[Thresholds]) -> Thresholds:
            challenger = max(options, key=merit)
            return challenger if merit(challenger) > merit(best) + self._noise else best

        plain = _all_thresholds(rarity=0.0)
        best = max(plain, key=merit)
        least_merit = merit(best) - _WITHIN_REACH * self._noise
        close = [thresholds for thresholds in plain if merit(thresholds) >= least_merit]
        best = improved(best, _with_rarity(best))
        if self._may_stop and not near.is_leaf.all():
            best = improved(best, _with_stops(best))

        tops = self._tops(candidates, best)
        outcomes = {thresholds: Outcomes(self._truth, answers[thresholds], tops) for thresholds in (best, *close)}
        return Tuning({"thresholds": best}, outcomes[best], list(outcomes.values()))

    def _tune_ranking(self, candidates: Candidates, near: Candidates) -> Tuning:
        """Only the rarity changes a ranking, so the metric chooses that. Micro F1 then says where to cut it off."""
        keys = self.answer_keys(near, Thresholds())  # no ranking metric looks at these
        tops = {rarity: self._tops(candidates, Thresholds(rarity=rarity)) for rarity in (0.0, *RARITIES)}
        merits = {rarity: _merit(Outcomes(self._truth, keys, tops[rarity]), self._metric) for rarity in tops}
        rarity = max(merits, key=merits.__getitem__)
        if merits[rarity] <= merits[0.0] + self._noise:
            rarity = 0.0

        def micro_f1(thresholds: Thresholds) -> float:
            return _merit(Outcomes(self._truth, self.answer_keys(near, thresholds)), "micro_f1")

        best = max(_all_thresholds(rarity), key=micro_f1)
        keys = self.answer_keys(near, best)
        outcomes = {other: Outcomes(self._truth, keys, tops[other]) for other in {rarity, 0.0}}
        return Tuning({"thresholds": best}, outcomes[rarity], list(outcomes.values()))

    def outcomes(self, sample: Arrays, thresholds: Thresholds) -> Outcomes:
        candidates = Candidates(self._decision.tree, **sample)
        tops = self._tops(candidates, thresholds) if self._metric in RANKING_METRICS else None
        return Outcomes(self._truth, self.answer_keys(candidates, thresholds), tops)

    def _near_a_threshold(self, candidates: Candidates) -> Candidates:
        """Most cells are below every threshold, so only the others are looked at again and again."""
        most_lowered = max(RARITIES) * self._selector.rareness[candidates.rows]
        may_pass = candidates.values > LOWEST_THRESHOLD - most_lowered
        may_be_best = candidates.values >= candidates.best_leaf_values - most_lowered
        return candidates.only(candidates.best_below(may_pass | may_be_best))

    def answer_keys(self, candidates: Candidates, thresholds: Thresholds) -> Array:
        """The answers under these thresholds, as `Outcomes` takes them."""
        cells = np.flatnonzero(self._selector.select(candidates, thresholds).is_answer)
        return self._truth.keys_of(candidates.documents[cells], self._class_of_row[candidates.rows[cells]])

    def _tops(self, candidates: Candidates, thresholds: Thresholds) -> Array:
        """Documents × `TOP_LABELS`, as `Outcomes` takes them."""
        selection = self._selector.select(candidates, thresholds)
        classes = self._class_of_row[candidates.rows]
        tops = np.full((candidates.count, TOP_LABELS), NO_CLASS)
        for document, cells in enumerate(self._selector.top(candidates, selection, TOP_LABELS)):
            tops[document, : len(cells)] = classes[cells]
        return tops

    def calibrated(self, decision: SeveralPaths, sample: Arrays, is_fair: Array) -> tuple[SeveralPaths, Support]:
        candidates = Candidates(decision.tree, **sample)
        decision = _calibrated(decision, candidates, self._truth)
        is_answer = self._selector.select(candidates, decision.thresholds).is_answer
        answers = np.flatnonzero(is_answer & is_fair[candidates.documents])
        probabilities = decision.cell_probabilities(candidates)[answers]
        is_right = _are_right(decision, candidates, self._truth)[answers]
        sizes = group_sizes(self._groups)[candidates.documents[answers]]
        return decision, Support.count(probabilities, is_right, sizes)


def calibrated_paths(decision: SeveralPaths, candidates: Candidates, truths: LabelSets) -> SeveralPaths:
    """The decision with probabilities fitted to these documents, which its head never saw."""
    truth = Truth(truths, others=decision.selector.classes, other_parents=decision.tree.other_parents)
    return _calibrated(decision, candidates, truth)


def _calibrated(decision: SeveralPaths, candidates: Candidates, truth: Truth) -> SeveralPaths:
    evidence = candidates.values, candidates.best_leaf_values, _are_right(decision, candidates, truth)
    of_leaves = label_confidence(*(part[candidates.is_leaf] for part in evidence))
    of_inner = label_confidence(*(part[~candidates.is_leaf] for part in evidence))
    return replace(decision, confidence=of_leaves, inner_confidence=of_inner)


def _are_right(decision: SeveralPaths, candidates: Candidates, truth: Truth) -> Array:
    """A mask of the cells. A leaf stands for its label alone, and an inner class for all that lies below it too."""
    class_of_row = truth.numbers(decision.selector.classes)
    keys = truth.keys_of(candidates.documents, class_of_row[candidates.rows])
    is_own_leaf = decision.selector.is_own_leaf[candidates.rows]
    return truth.has(keys) | (truth.lies_within(keys) & ~is_own_leaf)


def _merit(outcomes: Outcomes, metric: str) -> float:
    return float(outcomes.merit(metric, np.ones((1, outcomes.documents)))[0])


def _all_thresholds(rarity: float) -> list[Thresholds]:
    return [
        Thresholds(threshold, at_least_one, rarity) for threshold, at_least_one in product(THRESHOLDS, (False, True))
    ]


def _with_rarity(best: Thresholds) -> list[Thresholds]:
    return [best._replace(threshold=threshold, rarity=rarity) for rarity, threshold in product(RARITIES, THRESHOLDS)]


def _with_stops(best: Thresholds) -> list[Thresholds]:
    """Where an answer can stop at an inner class, its labels can be held to a slightly higher threshold."""
    a_little_higher = [threshold for threshold in THRESHOLDS if 0 <= round(threshold - best.threshold, 2) <= 0.15]
    options = product(THRESHOLDS, a_little_higher, (False, True))
    return [Thresholds(threshold, at_least_one, best.rarity, stop) for stop, threshold, at_least_one in options]
