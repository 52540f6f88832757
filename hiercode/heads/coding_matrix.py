"""The head of Brank's paper: an SVM for each column of a coding matrix, and a decoder from their values to scores."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hiercode.coding.codes import classes_at
from hiercode.coding.decoders import DECODERS, LOSS_WEIGHTED, Decoder, DecoderChoice, entry_weights
from hiercode.coding.designs import DESIGNS
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.core.logistic import softmax
from hiercode.heads.code_building import InnerFolds, build_code
from hiercode.heads.head import Task, Variant, batches
from hiercode.heads.scores import DenseScores
from hiercode.heads.signals import of_margins
from hiercode.heads.svm_head import SvmHead, svms_from_stored
from hiercode.svm.problems import BinaryProblems, ColumnProblems

# The decoders that validation chooses from, the default first.
SMOOTH_DECODERS = ("exponential", "hinge", "linear")


@dataclass(frozen=True)
class CodingMatrix(SvmHead):
    matrix: Array  # the tree's rows × SVMs
    decoder: DecoderChoice
    sharpness: float  # of its scores
    entry_weights: Array | None = None  # like the matrix, for the decoder `loss-weighted`

    codes: ClassVar[tuple[str, ...]] = tuple(DESIGNS)
    takes_several_labels: ClassVar[bool] = False

    @classmethod
    def fit(cls, task: Task) -> "CodingMatrix":
        matrix, weights = _matrix_and_weights(task)
        ensemble = task.trainer.fit(_problems(task, matrix))
        decoder = task.options.decoder or SMOOTH_DECODERS[0]
        return cls(task.tree, ensemble, matrix, decoder, _usual_sharpness(task.tree, matrix), weights)

    @classmethod
    def trial(cls, task: Task, features: Matrix) -> Iterator[list[Variant]]:
        """Each block of SVMs is applied as soon as it is fitted, which is faster than keeping it."""
        tree = task.tree
        matrix, weights = _matrix_and_weights(task, is_trial=True)
        decisions = task.trainer.decisions(_problems(task, matrix), features)
        sharpness = _usual_sharpness(tree, matrix)
        choices = [task.options.decoder] if task.options.decoder else SMOOTH_DECODERS
        decoders = {choice: Decoder(tree, matrix, choice, weights) for choice in choices}
        for batch in batches(decisions, len(tree) * len(decoders)):
            yield [
                Variant({"decoder": choice}, _decoded(tree, decoder, batch, sharpness))
                for choice, decoder in decoders.items()
            ]

    @property
    def settings(self) -> dict[str, Any]:
        return {"decoder": self.decoder}

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.tree, self.matrix, self.decoder, self.entry_weights)

    @property
    def scored_rows(self) -> Array:
        """Under the vote, inner classes are among them."""
        return self._decoder.candidates

    def row_scores(self, features: Matrix) -> Array:
        """Documents × all rows of the tree, also those that it never predicts."""
        return self._decoder.scores(self.ensemble.decisions(features))

    def scores(self, features: Matrix, top_k: int | None = None) -> DenseScores:
        return _decoded(self.tree, self._decoder, self.ensemble.decisions(features), self.sharpness)

    def signals(self, features: Matrix, count: int) -> list[Matrix]:
        """From probabilities, as the scale of a decoder's scores depends on the matrix."""
        scores = self.scores(features)
        probabilities = softmax(scores.values, self.sharpness)
        return [of_margins(DenseScores(self.tree, scores.rows, probabilities, True).candidates(count))]

    def reliance(self, path: ClassPath) -> Array:
        """How much an SVM's value favours this class over the others that the SVM was trained on."""
        if path not in self._leaves_by_class:
            return np.zeros(self.matrix.shape[1])
        entries = self.matrix[self._leaves_by_class[path]]  # leaves × SVMs
        leads = np.where(entries != 0, entries - self._mean_entries, 0)
        if self.entry_weights is not None:
            weights = self.entry_weights[self._leaves_by_class[path]]
            leads *= weights * np.count_nonzero(entries, axis=1, keepdims=True)  # 1 on average
        return leads.mean(axis=0) / 2

    def distinctive_reliance(self, path: ClassPath) -> Array:
        """An SVM's part is shared out among all classes on the same side of it."""
        reliance = self.reliance(path)
        positives, negatives = self._side_sizes
        return reliance / np.where(reliance > 0, positives, negatives)

    @cached_property
    def _side_sizes(self) -> tuple[Array, Array]:
        """For each SVM, the number of leaves on its +1 side and on its −1 side."""
        entries = self.matrix[self.tree.leaves]
        positives = (entries > 0).sum(axis=0)
        negatives = (entries < 0).sum(axis=0)
        return np.maximum(positives, 1), np.maximum(negatives, 1)

    @cached_property
    def _leaves_by_class(self) -> dict[ClassPath, list[int]]:
        """A class's own leaf or, if it has none, all leaves below it."""
        own_leaves = {}
        leaves_below: dict[ClassPath, list[int]] = {}
        for leaf, path in zip(self.tree.leaves, classes_at(self.tree, self.tree.leaves), strict=True):
            own_leaves[path] = [leaf]
            for depth in range(1, len(path)):
                leaves_below.setdefault(path[:depth], []).append(leaf)
        return leaves_below | own_leaves

    @cached_property
    def _mean_entries(self) -> Array:
        """For each SVM, the mean entry of the leaves that it uses."""
        entries = self.matrix[self.tree.leaves]
        return entries.sum(axis=0) / np.maximum(np.count_nonzero(entries, axis=0), 1)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        arrays = self.stored_svms() | {"matrix": self.matrix}
        if self.entry_weights is not None:
            arrays["entry_weights"] = self.entry_weights
        return {"decoder": self.decoder, "sharpness": self.sharpness}, arrays

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "CodingMatrix":
        matrix = arrays["matrix"]
        rows, columns = matrix.shape
        if rows != len(tree) or entries["decoder"] not in DECODERS:
            raise ValueError("its matrix does not fit its classes or its decoder")
        weights = arrays["entry_weights"] if entries["decoder"] == LOSS_WEIGHTED else None
        if weights is not None and (weights.shape != matrix.shape or not np.isfinite(weights).all()):
            raise ValueError("its decoder's weights do not fit its matrix")
        svms = svms_from_stored(arrays, columns)
        return cls(tree, svms, matrix, entries["decoder"], float(entries["sharpness"]), weights)


def _matrix_and_weights(task: Task, is_trial: bool = False) -> tuple[Array, Array | None]:
    """Return the matrix, and its entries' weights if the decoder needs them. Both are the tree's rows × columns."""
    folds = InnerFolds(task, is_trial)
    matrix = build_code(task, folds)
    if task.options.decoder != LOSS_WEIGHTED:
        return matrix, None
    leaves = task.tree.leaves
    decisions, labels = folds.out_of_fold(matrix[leaves])
    return matrix, entry_weights(matrix, decisions, leaves[labels])


def _problems(task: Task, matrix: Array) -> BinaryProblems:
    classes = task.tree.leaves[task.labels.indices]
    return task.biased(ColumnProblems(task.features, classes, matrix, task.scheme, task.document_weights))


def _usual_sharpness(tree: Hierarchy, matrix: Array) -> float:
    """A score is a mean of losses, and a softmax of their sums is a fair guess at probabilities."""
    return float(np.count_nonzero(matrix[tree.leaves], axis=1).mean())


def _decoded(tree: Hierarchy, decoder: Decoder, decisions: Array, sharpness: float) -> DenseScores:
    rows = decoder.candidates
    return DenseScores(tree, rows, decoder.scores(decisions).take(rows, axis=1), sharpness=sharpness)
