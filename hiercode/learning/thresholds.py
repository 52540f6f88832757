"""Tune and calibrate the rule for several paths, on the candidates of validation documents."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from hiercode.coding.codes import OWN
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import ClassPath, Hierarchy, closure
from hiercode.core.metrics import LOSSES, PRECISIONS_AT, multilabel_scores, set_scores
from hiercode.learning.calibration import label_confidence
from hiercode.learning.candidates import Candidates
from hiercode.learning.confidence import Support
from hiercode.learning.paths import Labels, SeveralPaths, Thresholds, best_leaf_values

LOWEST_THRESHOLD = -0.8
# Nearest to 0 first, so that a tie keeps the SVM's own threshold.
THRESHOLDS = sorted((step / 20 for step in range(round(20 * LOWEST_THRESHOLD), 7)), key=abs)
RARITIES = (0.2, 0.5)
Truths = Sequence[Sequence[ClassPath]]


class Judge:
    """Scores thresholds. There is no threshold for each label: a rare one has too few documents to choose it by."""

    def __init__(self, labels: Labels, candidates: Candidates, truths: Truths) -> None:
        self._labels, self._documents = labels, len(truths)
        # Most cells are below every threshold, so only the others are looked at again and again.
        lowest = LOWEST_THRESHOLD - max(RARITIES) * labels.rareness[candidates.rows]
        is_near = (candidates.values > lowest) | (
            candidates.values >= best_leaf_values(candidates) - max(RARITIES) * labels.rareness[candidates.rows]
        )
        kept = candidates.best_below(is_near)
        self._cells = cells = Candidates(
            labels.tree, *(part[kept] for part in (candidates.documents, candidates.rows, candidates.values))
        )
        closures = list(map(closure, truths))
        self._is_label, self._is_within = _among(cells, truths), _among(cells, closures)
        self._closure_sizes = np.array(list(map(len, closures)))
        sizes = Counter(label for own in truths for label in own)
        self._sizes = np.array([sizes[path] for path in labels.classes]) * ~labels.is_own_leaf
        self._is_column = np.zeros(len(labels.tree), dtype=bool)
        self._is_column[[_row(labels.tree, labels.classes[leaf]) for leaf in labels.tree.leaves]] = True
        self._sizes *= self._is_column

    def score(self, thresholds: Thresholds, metric: str) -> float:
        """Higher is better, so a loss is negated."""
        cells = self._cells
        is_answer = self._labels.select(cells, thresholds).is_answer
        if _is_hierarchical(metric):
            for above in cells.ancestors(np.flatnonzero(is_answer)):
                is_answer[above] = True
            guessed, shared = (
                np.bincount(cells.documents[mask], minlength=self._documents)
                for mask in (is_answer, is_answer & self._is_within)
            )
            return set_scores(shared, self._closure_sizes, guessed)[metric]
        guessed, hits = (
            np.bincount(cells.rows[mask], minlength=len(self._sizes))
            for mask in (is_answer, is_answer & self._is_label)
        )
        counts = np.array([hits, guessed - hits, self._sizes - hits])[:, self._is_column]
        value = multilabel_scores(counts, self._documents)[metric]
        return -value if metric in LOSSES else value

    def best(self, metric: str, noise: float, may_stop: bool = True) -> Thresholds:
        """A further setting is kept only if it gains more than `noise`."""
        metric = "micro_f1" if metric in PRECISIONS_AT else metric  # which no threshold changes

        def best_of(options: Sequence[Thresholds]) -> tuple[float, Thresholds]:
            return max(((self.score(option, metric), option) for option in options), key=lambda pair: pair[0])

        best = best_of([Thresholds(*pair) for pair in product(THRESHOLDS, (False, True))])
        rare = best_of(
            [best[1]._replace(threshold=one, rarity=rarity) for rarity, one in product(RARITIES, THRESHOLDS)]
        )
        best = rare if rare[0] > best[0] + noise else best
        if may_stop and _is_hierarchical(metric) and not self._cells.is_leaf.all():
            nearby = [one for one in THRESHOLDS if 0 <= round(one - best[1].threshold, 2) <= 0.15]
            options = product(THRESHOLDS, nearby, (False, True))
            stopping = best_of([Thresholds(one, always, best[1].rarity, stop) for stop, one, always in options])
            best = stopping if stopping[0] > best[0] + noise else best
        return best[1]


def calibrated(rule: SeveralPaths, candidates: Candidates, truths: Truths) -> tuple[SeveralPaths, Support]:
    """Also how its answers for these documents fare."""
    is_within, best = _among(candidates, list(map(closure, truths))), best_leaf_values(candidates)
    is_own = rule.labels.is_own_leaf[candidates.rows]
    is_right = np.where(is_own, _among(candidates, truths, by_parent=True), is_within)
    of_leaves, of_inner = (
        label_confidence(candidates.values[kind], best[kind], is_right[kind])
        for kind in (candidates.is_leaf, ~candidates.is_leaf)
    )
    rule = replace(rule, confidence=of_leaves, inner_confidence=of_inner)
    is_answer = rule.labels.select(candidates, rule.thresholds).is_answer
    return rule, Support.count(rule.cell_probabilities(candidates)[is_answer], is_within[is_answer])


def _is_hierarchical(metric: str) -> bool:
    return metric == "jaccard" or metric.startswith("hierarchical")


def _row(tree: Hierarchy, path: ClassPath) -> int:
    """The row that answers for a class. The root has no cell, so its own leaf does."""
    return tree.index.get(path or (OWN,), 0)


def _among(candidates: Candidates, classes: Sequence[Collection[ClassPath]], by_parent: bool = False) -> Array:
    """A mask of the cells whose class, or whose parent, is among its document's."""
    tree, rows = candidates.tree, candidates.rows
    keys = [document * len(tree) + _row(tree, path) for document, own in enumerate(classes) for path in own]
    return np.isin(candidates.keys - rows + tree.parents[rows] if by_parent else candidates.keys, keys)
