"""An SVM for each label, against all other documents.

one-vs-rest   The leaves alone have SVMs.
levels        Every class has one, and its value is mixed with a share of its parent's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from hiercode.coding.codes import leaf_rows
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.heads.candidates import Candidates, Cells, candidate_count
from hiercode.heads.head import Task, Variant, batches
from hiercode.heads.scores import SparseScores
from hiercode.heads.svm_head import SvmHead, svms_from_stored
from hiercode.svm.problems import LabelProblems, LabelWeights

SHARES = (0.15, 0.3, 0.6)  # of the parent's value, for validation to choose from; the default first


@dataclass(frozen=True)
class SvmPerLabel(SvmHead):
    code: str
    share: float
    most_labels: int  # of a training document

    codes: ClassVar[tuple[str, ...]] = ("one-vs-rest", "levels")

    @classmethod
    def fit(cls, task: Task) -> "SvmPerLabel":
        tree = task.tree
        code = task.options.code or cls.codes[0]
        members = task.labels  # documents × SVMs
        weights = task.weights
        if code == "levels":
            members = (task.labels @ tree.lineages(tree.leaves))[:, 1:]
            weights = LabelWeights.of(task.document_weights, members)
        problems = LabelProblems(task.features, members, task.scheme, weights)
        ensemble = task.trainer.fit(task.biased(problems))
        return cls(tree, ensemble, code, _shares(code, task.options.share)[0], task.most_labels)

    @classmethod
    def trial(cls, task: Task, features: Matrix) -> Iterator[list[Variant]]:
        head = cls.fit(task)
        shares = _shares(head.code, task.options.share)
        for batch in batches(features, len(task.tree)):
            decisions = head.ensemble.decisions(batch)
            yield [Variant({"share": share}, SparseScores(head._best(decisions, share, None))) for share in shares]

    @property
    def settings(self) -> dict[str, Any]:
        return {"share": self.share}

    def scores(self, features: Matrix, top_k: int | None = None) -> SparseScores:
        parts = []
        for batch in batches(features, len(self.tree)):
            parts.append(self._best(self.ensemble.decisions(batch), self.share, top_k))
        return SparseScores(Candidates.joined(parts))

    def _best(self, decisions: Array, share: float, top_k: int | None) -> Candidates:
        """`decisions` is documents × SVMs."""
        tree = self.tree
        count = candidate_count(self.most_labels, top_k)
        if self.code == "one-vs-rest":
            return Candidates.of_leaves(tree, Cells.best(tree.leaves, decisions, count))

        values = np.zeros((len(decisions), len(tree)))
        values[:, 1:] = decisions
        for depth in range(2, tree.depths.max() + 1):
            level = np.flatnonzero(tree.depths == depth)
            of_parents = values[:, tree.parents[level]]
            values[:, level] = (values[:, level] + share * of_parents) / (1 + share)
        candidates = Candidates.of_leaves(tree, Cells.best(tree.leaves, values[:, tree.leaves], count))
        candidates.values[:] = values[candidates.documents, candidates.rows]
        return candidates

    def reliance(self, path: ClassPath) -> Array:
        return self._reliance(path, with_ancestors=True)

    def distinctive_reliance(self, path: ClassPath) -> Array:
        return self._reliance(path, with_ancestors=False)

    def _reliance(self, path: ClassPath, with_ancestors: bool) -> Array:
        tree = self.tree
        (row,) = leaf_rows(tree, [path])
        parts = np.zeros(len(tree))
        if self.code == "one-vs-rest":
            parts[tree.subtree(row)] = 1
            return parts[tree.leaves]
        part = 1.0
        while row:
            parts[row] = part
            part *= self.share
            row = tree.parents[row]
            if not with_ancestors and tree.child_counts[row] > 1:  # an only child has nothing to differ from
                break
        return parts[1:]

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {"code": self.code, "share": self.share, "most_labels": self.most_labels}, self.stored_svms()

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "SvmPerLabel":
        code = entries["code"]
        if code not in cls.codes:
            raise ValueError("its code is unknown")
        svms = len(tree) - 1 if code == "levels" else len(tree.leaves)
        return cls(tree, svms_from_stored(arrays, svms), code, float(entries["share"]), int(entries["most_labels"]))


def _shares(code: str, given: float | None) -> tuple[float, ...]:
    if code != "levels":
        return (0.0,)
    return SHARES if given is None else (given,)
