"""Which of a document's candidates are its labels. No label has a threshold of its own, as a rare one has too few
documents to choose it by."""

from typing import NamedTuple

import numpy as np

from hiercode.coding.codes import OWN, classes_at
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import Hierarchy
from hiercode.heads.candidates import Candidates


class Thresholds(NamedTuple):
    threshold: float = 0.0
    at_least_one: bool = False  # whether a document always gets its best label
    rarity: float = 0.0  # a label of n training documents has its threshold lowered by this over √n
    stop_threshold: float | None = None  # for an inner class that is no label; None never stops at one


class Selection(NamedTuple):
    """Each array has an entry for each cell. An inner class with documents of its own speaks for their leaf."""

    label_margins: Array  # over the threshold; −∞ for a class that is no label
    margins: Array  # the same, or that over the stop threshold if it is larger
    is_answer: Array


class Selector:
    """Applies thresholds to the candidates of one tree."""

    def __init__(self, tree: Hierarchy, label_sizes: Array) -> None:
        """`label_sizes` holds each leaf's number of training documents."""
        self.tree = tree
        self.classes = classes_at(tree, np.arange(len(tree)))  # of each row
        self._has_inner_labels = any(path[-1:] == (OWN,) for path in tree.paths)
        # Not the root's, as the root has no cell to speak for it.
        self.is_own_leaf = np.array([len(path) > 1 and path[-1] == OWN for path in tree.paths])
        self.rareness = np.zeros(len(tree))
        self.rareness[tree.leaves] = 1 / np.sqrt(np.maximum(label_sizes, 1))

    def select(self, candidates: Candidates, thresholds: Thresholds) -> Selection:
        label_margins = self._label_margins(candidates, thresholds)
        margins = label_margins
        if thresholds.stop_threshold is not None:
            stop_margins = np.where(candidates.is_leaf, -np.inf, candidates.values - thresholds.stop_threshold)
            margins = np.maximum(label_margins, stop_margins)

        is_answer = margins > 0
        if thresholds.at_least_one:
            has_no_answer = candidates.document_best(margins) <= 0
            is_answer[_best_cells(candidates, label_margins)[has_no_answer]] = True
        for ancestors in candidates.ancestors(np.flatnonzero(is_answer)):
            is_answer[ancestors] = False
        return Selection(label_margins, margins, is_answer)

    def _label_margins(self, candidates: Candidates, thresholds: Thresholds) -> Array:
        lowered = thresholds.threshold - thresholds.rarity * self.rareness[candidates.rows]
        margins = np.where(candidates.is_leaf, candidates.values - lowered, -np.inf)
        own_leaves = np.flatnonzero(self.is_own_leaf[candidates.rows])
        margins[candidates.parents[own_leaves]] = margins[own_leaves]
        margins[own_leaves] = -np.inf
        return margins

    def top(self, candidates: Candidates, selection: Selection, count: int) -> list[list[int]]:
        """The cells of each document's best labels, of which none is above another."""
        label_cells = np.flatnonzero(selection.label_margins > -np.inf)
        ranked = candidates.ranked(label_cells, selection.label_margins)
        if not (self._has_inner_labels or self.tree.other_parents):
            return [cells[:count] for cells in ranked]
        return [self._unrelated(candidates, cells, count) for cells in ranked]

    def _unrelated(self, candidates: Candidates, cells: list[int], count: int) -> list[int]:
        ancestry = self.tree.ancestry
        kept: dict[int, int] = {}  # the cell of each class, by its row
        in_or_above_kept: set[int] = set()
        for cell in cells:
            if len(kept) == count:
                break
            row = ancestry.index[self.classes[candidates.rows[cell]]]
            lineage = ancestry.lineages[row]
            if row not in in_or_above_kept and kept.keys().isdisjoint(lineage):
                kept[row] = cell
                in_or_above_kept |= lineage
        return list(kept.values())


def _best_cells(candidates: Candidates, values: Array) -> Array:
    """For each document, its first cell with the highest value."""
    highest = candidates.document_best(values)
    cells = np.flatnonzero(values == highest[candidates.documents])
    is_first = np.diff(candidates.documents[cells], prepend=-1) > 0
    return cells[is_first]
