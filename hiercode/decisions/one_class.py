"""One class for each document, scored by its probability."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from hiercode.coding.codes import classes_at, predicted_class
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.core.logistic import softmax
from hiercode.decisions.back_off import backed_off
from hiercode.decisions.confidence import ClassConfidence
from hiercode.decisions.decision import Ranking
from hiercode.heads.scores import GAP, Scores, ScoreTable

_NEVER_SURE = -1.0


@dataclass(frozen=True)
class OneClass:
    tree: Hierarchy  # with a leaf for each label
    rows: Array  # those of the tree that can be scored, in ascending order
    confidence: ClassConfidence | None = None  # None until it is calibrated

    is_multilabel: ClassVar[bool] = False
    has_probabilities: ClassVar[bool] = True
    knows_tree: ClassVar[bool] = True

    @cached_property
    def _row_classes(self) -> list[ClassPath]:
        return classes_at(self.tree, np.arange(len(self.tree)))

    @cached_property
    def labels(self) -> list[ClassPath]:
        return classes_at(self.tree, self.tree.leaves)

    @cached_property
    def classes(self) -> list[ClassPath]:
        return list(dict.fromkeys(classes_at(self.tree, self.rows)))

    def rank(self, scores: Scores, top_k: int | None = None, back_off: float | None = None) -> list[Ranking]:
        table, probabilities = self._with_probabilities(scores)
        if back_off is not None:
            return self._backed_off(table, probabilities, back_off)

        count = top_k or 1
        if count == 1:
            places = table.margins.argmax(axis=1)[:, None]
        else:  # a class may have two rows
            places = np.argsort(-table.margins, axis=1, kind="stable")[:, : 2 * count]
        ranked_rows = np.take_along_axis(table.rows, places, axis=1).tolist()
        ranked_probabilities = np.take_along_axis(probabilities, places, axis=1).tolist()
        return [self._ranking(*pair, count) for pair in zip(ranked_rows, ranked_probabilities, strict=True)]

    def _ranking(self, rows: list[int], probabilities: list[float], count: int) -> Ranking:
        best: dict[ClassPath, float] = {}
        for row, probability in zip(rows, probabilities, strict=True):
            if row != GAP and len(best) < count:
                best.setdefault(self._row_classes[row], probability)
        return Ranking(best, best, dict.fromkeys(best, probabilities[0]))

    def _backed_off(self, table: ScoreTable, probabilities: Array, least: float) -> list[Ranking]:
        ancestry = self.tree.ancestry
        by_row = self._by_row(table, probabilities)
        within = (by_row @ ancestry.mask[: len(self.tree)]).tocsr()  # documents × the ancestry's rows
        within.sort_indices()

        def probability_within(documents: Array, rows: Array) -> Array:
            return np.asarray(within[documents, rows]).ravel()

        documents = np.arange(len(probabilities))
        best = documents, table.margins.argmax(axis=1)
        rows = backed_off(self.tree, documents, table.rows[best], probability_within, least)
        reached = np.minimum(probability_within(documents, rows), 1)

        rankings = []
        for row, probability, of_best in zip(rows, reached.tolist(), probabilities[best].tolist(), strict=True):
            path = predicted_class(ancestry.paths[row])
            # Validation speaks of the best class. An ancestor of it can only be right more often, but the root is
            # no answer.
            sureness = of_best if path else _NEVER_SURE
            rankings.append(Ranking({path: probability}, {path: probability}, {path: sureness}))
        return rankings

    def probabilities(self, scores: Scores) -> Array:
        table, probabilities = self._with_probabilities(scores)
        return (self._by_row(table, probabilities) @ self._class_of_row).toarray()

    def _with_probabilities(self, scores: Scores) -> tuple[ScoreTable, Array]:
        """The scores as a table, and a probability for each of its places."""
        table = scores.table()
        if self.confidence is not None:
            table = one_row_a_class(self.tree, table)
        contending = table.margins[:, : table.contenders]
        probabilities = np.zeros(table.margins.shape)
        if self.confidence is None:
            probabilities[:, : table.contenders] = softmax(contending, table.sharpness)
        else:
            probabilities[:, : table.contenders] = self.confidence.probabilities(contending)
        return table, probabilities

    def _by_row(self, table: ScoreTable, probabilities: Array) -> Matrix:
        """Sparse, documents × the tree's rows."""
        is_class = table.rows != GAP
        ends = np.append(0, is_class.sum(axis=1).cumsum())
        shape = len(probabilities), len(self.tree)
        return sparse.csr_matrix((probabilities[is_class], table.rows[is_class], ends), shape=shape)

    @cached_property
    def _class_of_row(self) -> Matrix:
        """A sparse mask, the tree's rows × `classes`."""
        column = {path: position for position, path in enumerate(self.classes)}
        columns = [column[path] for path in classes_at(self.tree, self.rows)]
        shape = len(self.tree), len(self.classes)
        return sparse.csr_matrix((np.ones(len(columns)), (self.rows, columns)), shape=shape)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {"confidence": self.confidence and self.confidence.stored()}, {"scored_rows": self.rows}

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "OneClass":
        rows = arrays["scored_rows"]
        if rows.ndim != 1 or not np.isin(rows, np.arange(len(tree))).all():
            raise ValueError("its decision does not fit its classes")
        confidence = entries["confidence"]
        return cls(tree, rows, confidence and ClassConfidence.from_stored(confidence))


def one_row_a_class(tree: Hierarchy, table: ScoreTable) -> ScoreTable:
    """Where an inner class is scored beside the leaf for its own documents, only the better of the two stays."""
    scored = table.rows[0]  # inner classes are scored for all documents alike, or for none
    if not tree.child_counts[scored[scored != GAP]].any():
        return table
    places: dict[ClassPath, int] = {}
    is_kept = np.ones(table.margins.shape, dtype=bool)
    for place, path in enumerate(classes_at(tree, scored)):
        first = places.setdefault(path, place)
        if first != place:
            is_kept[:, first] = table.margins[:, first] >= table.margins[:, place]
            is_kept[:, place] = ~is_kept[:, first]
    shape = len(is_kept), len(places)
    rows = table.rows[is_kept].reshape(shape)
    return ScoreTable(rows, table.margins[is_kept].reshape(shape), table.sharpness, len(places))
