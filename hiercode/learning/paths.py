"""Decision rules on a document's candidates: any number of paths, or one among very many."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hiercode.coding.codes import OWN, classes_at, leaf_rows
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import ClassPath, Hierarchy, are_related, deepest
from hiercode.learning.candidates import Candidates
from hiercode.learning.confidence import UNCALIBRATED_CLASSES, UNCALIBRATED_LABELS, ClassConfidence, LabelConfidence
from hiercode.learning.rules import Ranking
from hiercode.learning.scorer import MIN_CANDIDATES, Scorer

FAR_BELOW = -9.0  # the value of a class that is no candidate


class Thresholds(NamedTuple):
    threshold: float = 0.0
    at_least_one: bool = False  # whether a document always gets its best label
    rarity: float = 0.0  # a label of n training documents has its threshold lowered by this over √n
    stop_threshold: float | None = None  # for an inner class that is no label; None never stops at one


class Selection(NamedTuple):
    """Each array has an entry per cell. An inner class with documents of its own speaks for its leaf."""

    label_margins: Array  # −∞ for a class that is no label
    margins: Array  # the same, or that over the stop threshold if it is larger
    is_answer: Array


class Labels:
    """What a rule needs to know of each row of a tree."""

    def __init__(self, tree: Hierarchy, sizes: Array) -> None:
        """`sizes` holds each leaf's training documents."""
        self.tree, self.sizes = tree, sizes
        self.classes = classes_at(tree, np.arange(len(tree)))
        self._has_inner_labels = any(path[-1:] == (OWN,) for path in tree.paths)
        # Not the root's, as the root has no cell to speak for it.
        self.is_own_leaf = np.array([len(path) > 1 and path[-1] == OWN for path in tree.paths])
        self.rareness = np.zeros(len(tree))
        self.rareness[tree.leaves] = 1 / np.sqrt(np.maximum(sizes, 1))

    def select(self, candidates: Candidates, thresholds: Thresholds) -> Selection:
        rows, values = candidates.rows, candidates.values
        lowered = thresholds.threshold - thresholds.rarity * self.rareness[rows]
        label_margins = np.where(candidates.is_leaf, values - lowered, -np.inf)
        own = np.flatnonzero(self.is_own_leaf[rows])
        label_margins[candidates.parents[own]], label_margins[own] = label_margins[own], -np.inf
        margins = label_margins
        if thresholds.stop_threshold is not None:
            margins = np.maximum(margins, np.where(candidates.is_leaf, -np.inf, values - thresholds.stop_threshold))
        is_answer = margins > 0
        if thresholds.at_least_one:
            best = np.flatnonzero(label_margins == candidates.document_best(label_margins)[candidates.documents])
            first = best[np.diff(candidates.documents[best], prepend=-1) > 0]
            is_answer[first[candidates.document_best(margins) <= 0]] = True
        for above in candidates.ancestors(np.flatnonzero(is_answer)):
            is_answer[above] = False
        return Selection(label_margins, margins, is_answer)

    def top(self, candidates: Candidates, selection: Selection, count: int) -> list[list[int]]:
        """Each document's best labels, of which none is above another."""
        ranked = candidates.ranked(np.flatnonzero(selection.label_margins > -np.inf), selection.label_margins)
        if not self._has_inner_labels:
            return [cells[:count] for cells in ranked]
        tops = []
        for cells in ranked:
            kept: dict[int, ClassPath] = {}
            for cell in cells:
                path = self.classes[candidates.rows[cell]]
                if len(kept) < count and not any(are_related(path, other) for other in kept.values()):
                    kept[cell] = path
            tops.append(list(kept))
        return tops


@dataclass(frozen=True)
class _OnCandidates:
    scorer: Scorer

    @cached_property
    def classes(self) -> list[ClassPath]:
        return classes_at(self.scorer.tree, self.scorer.tree.leaves)

    def reliance(self, path: ClassPath) -> Array:
        return self.scorer.reliance(leaf_rows(self.scorer.tree, [path])[0])

    def own_reliance(self, path: ClassPath) -> Array:
        return self.scorer.reliance(leaf_rows(self.scorer.tree, [path])[0], alone=True)


@dataclass(frozen=True)
class SeveralPaths(_OnCandidates):
    """Any number of classes, none above another, each scored by its margin. Flat labels are a tree of one level.

    A class's probability is that the document belongs to it or to a class below it.
    """

    sizes: Array  # each leaf's training documents
    thresholds: Thresholds
    confidence: LabelConfidence = UNCALIBRATED_LABELS
    inner_confidence: LabelConfidence = UNCALIBRATED_LABELS

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.scorer.tree, self.sizes)

    @cached_property
    def answers(self) -> list[ClassPath]:
        """The labels, and then any inner classes that it can stop at."""
        inner = [] if self.thresholds.stop_threshold is None else self.labels.classes[1:]
        return list(dict.fromkeys([*self.classes, *inner]))

    @cached_property
    def _columns(self) -> Array:
        column = {path: position for position, path in enumerate(self.answers)}
        return np.array([column.get(path, -1) for path in self.labels.classes])

    def cell_probabilities(self, candidates: Candidates) -> Array:
        values, best = candidates.values, best_leaf_values(candidates)
        of_leaves, of_inner = (one.of_cells(values, best) for one in (self.confidence, self.inner_confidence))
        return candidates.best_below(np.where(candidates.is_leaf, of_leaves, of_inner))

    def probabilities(self, candidates: Candidates) -> Array:
        """Documents × `answers`, with 0 for a class that is no candidate."""
        table, columns = np.zeros((candidates.count, len(self.answers))), self._columns[candidates.rows]
        cells = np.flatnonzero((columns >= 0) & ~self.labels.is_own_leaf[candidates.rows])
        table[candidates.documents[cells], columns[cells]] = self.cell_probabilities(candidates)[cells]
        return table

    def answer(
        self, candidates: Candidates, top_k: int | None, back_off: float | None
    ) -> Iterator[tuple[Ranking, Ranking]]:
        thresholds = self.thresholds if back_off is None else self.thresholds._replace(at_least_one=True)
        selection, probabilities = self.labels.select(candidates, thresholds), self.cell_probabilities(candidates)
        margins, cells = selection.label_margins if top_k else selection.margins, np.flatnonzero(selection.is_answer)
        if back_off is not None:
            margins = np.where(margins > -np.inf, margins, candidates.values - thresholds.threshold)
            while (is_unsure := probabilities[cells] < back_off).any():
                cells = np.where(is_unsure, candidates.parents[cells], cells)
                cells = np.unique(cells[cells >= 0])
        for own in self.labels.top(candidates, selection, top_k) if top_k else candidates.ranked(cells, margins):
            found = {self.labels.classes[candidates.rows[cell]]: cell for cell in own}
            paths = deepest(found)
            yield tuple({path: float(values[found[path]]) for path in paths} for values in (margins, probabilities))  # type: ignore[misc]


def best_leaf_values(candidates: Candidates) -> Array:
    """For each cell, the value of its document's best leaf."""
    return candidates.document_best(np.where(candidates.is_leaf, candidates.values, -np.inf))[candidates.documents]


def leaf_table(candidates: Candidates) -> tuple[Array, Array]:
    """Documents × `MIN_CANDIDATES` or more: the leaves' rows and values, best first. Gaps have row 0."""
    cells = np.flatnonzero(candidates.is_leaf)
    cells = cells[np.lexsort((-candidates.values[cells], candidates.documents[cells]))]
    documents = candidates.documents[cells]
    places = np.arange(len(cells)) - np.searchsorted(documents, documents)
    rows = np.zeros((candidates.count, max(MIN_CANDIDATES, places.max() + 1)), dtype=np.intp)
    values = np.full(rows.shape, min(FAR_BELOW, candidates.values.min()))
    rows[documents, places], values[documents, places] = candidates.rows[cells], candidates.values[cells]
    return rows, values


@dataclass(frozen=True)
class OnePath(_OnCandidates):
    """One class for each document, scored by a probability, where a coding matrix would be too large to hold."""

    confidence: ClassConfidence = UNCALIBRATED_CLASSES

    @property
    def answers(self) -> list[ClassPath]:
        return self.classes

    def _ranked(self, candidates: Candidates) -> tuple[Array, Array]:
        """Documents × places: positions in `classes` or −1, and probabilities, which the first places share out."""
        rows, values = leaf_table(candidates)
        probabilities = np.zeros(values.shape)
        probabilities[:, :MIN_CANDIDATES] = self.confidence.probabilities(values[:, :MIN_CANDIDATES])
        return np.where(rows > 0, np.searchsorted(self.scorer.tree.leaves, rows), -1), probabilities

    def probabilities(self, candidates: Candidates) -> Array:
        positions, probabilities = self._ranked(candidates)
        table = np.zeros((len(positions), len(self.classes) + 1))  # the last column takes the gaps
        np.put_along_axis(table, positions, probabilities, axis=1)
        return table[:, :-1]

    def answer(
        self, candidates: Candidates, top_k: int | None, back_off: float | None
    ) -> Iterator[tuple[Ranking, Ranking]]:
        count = MIN_CANDIDATES if back_off is not None else top_k or 1
        for positions, probabilities in zip(
            *(part[:, :count].tolist() for part in self._ranked(candidates)), strict=True
        ):
            ranking = {self.classes[at]: value for at, value in zip(positions, probabilities, strict=True) if at >= 0}
            if back_off is not None:
                path, within = next(iter(ranking.items()))
                while path and within < back_off:
                    path = path[:-1]
                    within = sum(value for other, value in ranking.items() if other[: len(path)] == path)
                ranking = {path: min(within, 1.0) if path else 1.0}
            yield ranking, ranking
