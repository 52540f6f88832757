"""A fusion of heads: each names its candidates, and a logistic regression weighs what all say of each.

The regression learns from held-out documents, which validation hands to `taught`. Until then it has usual weights.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, cast

import numpy as np

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.features.matrices import values_at
from hiercode.heads.candidates import MIN_CANDIDATES, Candidates, Cells, candidate_count
from hiercode.heads.evidence import Evidence, column_count, learnt_weights, usual_weights
from hiercode.heads.head import Head, HeldOut, Task, Variant, batches
from hiercode.heads.scores import SVM_SHARPNESS, ScoreTable, SparseScores
from hiercode.heads.signals import leaves_within
from hiercode.heads.single import SINGLE_HEADS, kind_of

_SIGNALS_A_DOCUMENT = 2000  # roughly, of all heads together


@dataclass(frozen=True)
class FusedScores:
    """Scores that keep their evidence, so that they can be weighed again."""

    tree: Hierarchy
    batches: list[Evidence]
    weights: Array  # sets of weights × columns
    count: int  # of leaves to keep for each document
    weighed_by: Array | None = None  # for each document, which set; None takes the first
    are_probabilities = False

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    def table(self) -> ScoreTable:
        return self._scores.table()

    def candidates(self, count: int) -> Candidates:
        return self._scores.best

    @cached_property
    def _scores(self) -> SparseScores:
        parts = []
        start = 0
        for batch in self.batches:
            parts.append(self._best(batch, start))
            start += len(batch)
        return SparseScores(Candidates.joined(parts))

    def _best(self, batch: Evidence, start: int) -> Candidates:
        logits = batch.logits(self.weights)  # cells × sets
        sets = 0 if self.weighed_by is None else self.weighed_by[start + batch.documents]
        margins = logits[np.arange(len(logits)), sets] / SVM_SHARPNESS
        order = np.lexsort((-margins, batch.documents))
        ranks = np.arange(len(order)) - np.searchsorted(batch.documents, batch.documents)
        kept = order[ranks < self.count]
        cells = Cells(batch.documents[kept], self.tree.leaves[batch.leaves[kept]], margins[kept])
        return Candidates.of_leaves(self.tree, cells)


@dataclass(frozen=True)
class Fusion(Head):
    tree: Hierarchy
    parts: list[Head]  # the SVMs first
    weights: Array  # of the columns of its `Evidence`
    sizes: Array  # the training documents of each leaf
    most_labels: int  # of a training document

    fits_svms: ClassVar[bool] = True
    reads_names: ClassVar[bool] = True
    usual_top_k: ClassVar[int] = MIN_CANDIDATES

    @classmethod
    def fit(cls, task: Task) -> "Fusion":
        parts = [SINGLE_HEADS[name].fit(task) for name in task.options.parts]
        given = task.options.fusion_weights
        weights = usual_weights(_signal_count(parts)) if given is None else np.array(given)
        return cls(task.tree, parts, weights, task.label_sizes, task.most_labels)

    @classmethod
    def trial(cls, task: Task, features: Matrix) -> Iterator[list[Variant]]:
        """In one batch, as its scores take little memory however many classes there are."""
        head = cls.fit(task)
        yield [Variant(head.settings, head.scores(features))]

    @classmethod
    def taught(cls, batches: Iterable[list[Variant]], held_out: HeldOut) -> Iterator[list[Variant]]:
        """Each half of the groups is scored by the weights that the other half taught. The model takes their mean."""
        variants = [variant for (variant,) in batches]
        all_scores = [cast(FusedScores, variant.scores) for variant in variants]
        evidence = [batch for scores in all_scores for batch in scores.batches]
        starts = np.cumsum([0, *map(len, evidence)])[:-1]
        documents = np.concatenate([start + batch.documents for start, batch in zip(starts, evidence, strict=True)])
        is_right = values_at(held_out.labels(), documents, np.concatenate([batch.leaves for batch in evidence]))

        _, group_numbers = np.unique(held_out.groups, return_inverse=True)
        halves = group_numbers % 2  # documents
        weights = np.array([learnt_weights(evidence, is_right, halves[documents] != half) for half in (0, 1)])
        settings = variants[0].settings | {"fusion_weights": weights.mean(axis=0).tolist()}
        yield [Variant(settings, replace(all_scores[0], batches=evidence, weights=weights, weighed_by=halves))]

    @property
    def settings(self) -> dict[str, Any]:
        return self.parts[0].settings

    def scores(self, features: Matrix, top_k: int | None = None) -> FusedScores:
        count = max(candidate_count(self.most_labels, None), top_k or 0)
        evidence = [self._evidence(batch, count) for batch in batches(features, _SIGNALS_A_DOCUMENT)]
        return FusedScores(self.tree, evidence, self.weights[None], count)

    def _evidence(self, features: Matrix, count: int) -> Evidence:
        signals = [signal for part in self.parts for signal in part.signals(features, count)]
        return Evidence.of(signals, self.sizes, count)

    def contributions(self, document: Matrix, path: ClassPath) -> Array:
        """Each part's own, scaled to what the class's score would lose without that part."""
        total = np.zeros(document.nnz)
        for part, loss in zip(self.parts, self._losses_without(document, path), strict=True):
            contributions = part.contributions(document, path)
            if in_favour := np.maximum(contributions, 0).sum():
                total += contributions * loss / in_favour
        return total

    def _losses_without(self, document: Matrix, path: ClassPath) -> Array:
        """For each part. A class that is no candidate goes by the SVMs alone."""
        losses = np.zeros(len(self.parts))
        evidence = self._evidence(document, candidate_count(self.most_labels, None))
        cells = np.flatnonzero(leaves_within(self.tree, path)[evidence.leaves])
        if len(cells):
            logits = evidence.logits(self.weights[None])[:, 0]
            best = cells[logits[cells].argmax()]
            part_of_signal = np.repeat(np.arange(len(self.parts)), [part.signal_count for part in self.parts])
            for number in range(len(self.parts)):
                signals = evidence.signals.copy()
                signals[best, part_of_signal == number] = 0
                without = replace(evidence, signals=signals).logits(self.weights[None])[best, 0]
                losses[number] = max(logits[best] - without, 0) / SVM_SHARPNESS
        if not losses.any():
            losses[0] = 1
        return losses

    def feature_weights(self, paths: Iterable[ClassPath], columns: Array) -> Iterator[Matrix]:
        """Those of the SVMs, which alone know what tells a class from the others."""
        return self.parts[0].feature_weights(paths, columns)

    @property
    def width(self) -> int:
        return self.parts[0].width

    @property
    def summary(self) -> str:
        *others, last = (part.summary for part in self.parts)
        return f"{', '.join(others)} and {last}, fused,"

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        all_entries = []
        all_arrays = {"fusion_weights": self.weights, "fusion_sizes": self.sizes}
        for part in self.parts:
            entries, arrays = part.stored()
            all_entries.append({"kind": kind_of(type(part), SINGLE_HEADS)} | entries)
            all_arrays = dict(**all_arrays, **arrays)  # which refuses a name twice
        return {"parts": all_entries, "most_labels": self.most_labels}, all_arrays

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "Fusion":
        parts = [SINGLE_HEADS[part["kind"]].from_stored(tree, part, arrays) for part in entries["parts"]]
        weights = arrays["fusion_weights"]
        sizes = arrays["fusion_sizes"]
        has_one_width = len({part.width for part in parts}) == 1
        has_all_weights = weights.shape == (column_count(_signal_count(parts)),)
        if len(parts) < 2 or not (has_one_width and has_all_weights) or sizes.shape != tree.leaves.shape:
            raise ValueError("its heads do not fit their fusion")
        return cls(tree, parts, weights, sizes, int(entries["most_labels"]))


def _signal_count(parts: list[Head]) -> int:
    return sum(part.signal_count for part in parts)


def first_head(head: Head) -> Head:
    """The head that a recipe's code describes: a fusion's first, or else the head itself."""
    return head.parts[0] if isinstance(head, Fusion) else head
