"""Decision rules: the classifiers' decision values in, labels with their scores out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hiercode.coding.codes import classes_at, predicted_class
from hiercode.coding.decoders import Decoder, DecoderChoice
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.learning.confidence import ClassConfidence, softmax

Ranking = dict[ClassPath, float]
"""A document's predicted classes with their scores, best first."""

_DOCUMENTS_AT_ONCE = 2048


@dataclass(frozen=True)
class Decoding:
    """One class for each document, scored by a probability."""

    tree: Hierarchy  # with a leaf for each class that has documents
    matrix: Array  # the tree's rows × SVMs
    decoder: DecoderChoice
    sharpness: float = 1.0  # of the softmax that gives the probabilities where there is no `confidence`
    confidence: ClassConfidence | None = None

    @property
    def classes(self) -> list[ClassPath]:
        return [predicted_class(self.tree.paths[leaf]) for leaf in self.tree.leaves]

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.tree, self.matrix, self.decoder)

    def scores(self, decisions: Array) -> Array:
        """Documents × the tree's rows; higher is better."""
        return self._decoder.scores(decisions)

    def choose(self, decisions: Array) -> Array:
        """Each document's row of the tree."""
        return np.concatenate([self.scores(batch).argmax(axis=1) for batch in _batches(decisions)])

    @cached_property
    def candidates(self) -> Array:
        """The rows of the tree that it can predict."""
        return self._decoder.candidates

    @cached_property
    def answers(self) -> list[ClassPath]:
        """The classes that it can predict, each once. Under the vote, inner classes are among them."""
        return list(dict.fromkeys(classes_at(self.tree, self.candidates)))

    @cached_property
    def _rows_of_answers(self) -> Array:
        """2 × `answers`: each one's first and last row. They differ for an inner class that also has a leaf."""
        rows: dict[ClassPath, list[int]] = {}
        for row, path in zip(self.candidates, classes_at(self.tree, self.candidates), strict=True):
            rows.setdefault(path, []).append(row)
        return np.array([(own[0], own[-1]) for own in rows.values()]).T

    def answer_scores(self, decisions: Array) -> Iterator[Array]:
        """Some documents × `answers` at a time."""
        return (self._by_answer(self.scores(batch)) for batch in _batches(decisions))

    def _by_answer(self, scores: Array) -> Array:
        first, last = self._rows_of_answers
        return np.maximum(scores[:, first], scores[:, last])

    def probabilities(self, decisions: Array) -> Array:
        """Documents × `answers`."""
        (first, last), by_row = self._rows_of_answers, self._row_probabilities(self.scores(decisions))
        return by_row[:, first] + np.where(first == last, 0, by_row[:, last])

    def _row_probabilities(self, scores: Array) -> Array:
        if self.confidence is None:
            return softmax(scores, self.sharpness)
        # A class's probability goes to the better of its rows. The best of all stays first among equals.
        (first, last), documents = self._rows_of_answers, np.arange(len(scores))[:, None]
        rows, by_answer = np.where(scores[:, first] >= scores[:, last], first, last), self._by_answer(scores)
        is_best = rows == scores.argmax(axis=1, keepdims=True)
        by_answer[is_best] = np.nextafter(by_answer[is_best], np.inf)
        probabilities = np.zeros(scores.shape)
        probabilities[documents, rows] = self.confidence.probabilities(by_answer)
        return probabilities

    def reliance(self, path: ClassPath) -> Array:
        """For each SVM, how much its value favours this class over the others that the SVM was trained on."""
        if path not in self._leaves_of:
            return np.zeros(self.matrix.shape[1])
        entries = self.matrix[self._leaves_of[path]]
        return np.where(entries != 0, entries - self._mean_entries, 0).mean(axis=0) / 2

    def own_reliance(self, path: ClassPath) -> Array:
        """The same, shared out among all classes on its side, so that what marks a whole branch counts for little."""
        reliance = self.reliance(path)
        return reliance / np.where(reliance > 0, *self._side_sizes)

    @cached_property
    def _side_sizes(self) -> list[Array]:
        return [np.maximum((self.matrix[self.tree.leaves] == sign).sum(axis=0), 1) for sign in (1, -1)]

    @cached_property
    def _leaves_of(self) -> dict[ClassPath, list[int]]:
        """A class's own leaf, or if it has none, all below it."""
        below: dict[ClassPath, list[int]] = {}
        for leaf, path in zip(self.tree.leaves, self.classes, strict=True):
            for depth in range(1, len(path)):
                below.setdefault(path[:depth], []).append(leaf)
        return below | {path: [leaf] for leaf, path in zip(self.tree.leaves, self.classes, strict=True)}

    @cached_property
    def _mean_entries(self) -> Array:
        entries = self.matrix[self.tree.leaves]
        return entries.sum(axis=0) / np.maximum(np.count_nonzero(entries, axis=0), 1)

    def rank(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[Ranking]:
        scores = self.scores(decisions)
        probabilities = self._row_probabilities(scores)
        if back_off is not None:
            yield from self._backed_off(scores.argmax(axis=1), probabilities, back_off)
            return
        orders = scores.argmax(axis=1)[:, None]
        if (top_k or 1) > 1:
            orders = self.candidates[np.argsort(-scores[:, self.candidates], axis=1, kind="stable")]
        for row_probabilities, order in zip(probabilities, orders, strict=True):
            ranking: Ranking = {}
            for row in order:
                if len(ranking) == top_k:
                    break
                ranking.setdefault(predicted_class(self.tree.paths[row]), float(row_probabilities[row]))
            yield ranking

    def answer(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[tuple[Ranking, Ranking]]:
        """Each document's scores, and the probabilities of the same classes."""
        return ((ranking, ranking) for ranking in self.rank(decisions, top_k, back_off))

    def _backed_off(self, best: Array, probabilities: Array, least: float) -> Iterator[Ranking]:
        """Climb from the best class until its subtree is probable enough."""
        for row in reversed(range(1, len(self.tree))):
            probabilities[:, self.tree.parents[row]] += probabilities[:, row]
        for row, subtree_probabilities in zip(best, probabilities, strict=True):
            while row and subtree_probabilities[row] < least:
                row = self.tree.parents[row]
            yield {predicted_class(self.tree.paths[row]): min(float(subtree_probabilities[row]), 1.0)}


@dataclass(frozen=True)
class Thresholding:
    """Any number of labels for each document, each scored by its margin over the threshold.

    This is the rule of `weight` and of models of format 1. It knows no tree, and has no probabilities.
    """

    classes: list[ClassPath]  # one for each SVM
    threshold: float = 0.0
    at_least_one: bool = False  # whether a document always gets its best label

    @property
    def answers(self) -> list[ClassPath]:
        return self.classes

    def reliance(self, path: ClassPath) -> Array:
        return np.eye(1, len(self.classes), self.classes.index(path))[0]

    own_reliance = reliance

    def choose(self, decisions: Array) -> Array:
        """A mask, documents × labels."""
        chosen = decisions > self.threshold
        if self.at_least_one:
            chosen[np.arange(len(decisions)), decisions.argmax(axis=1)] = True
        return chosen

    def answer(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[tuple[Ranking, Ranking]]:
        for values, count in zip(decisions, self.choose(decisions).sum(axis=1), strict=True):
            order = np.argsort(-values, kind="stable")[: top_k or count]
            yield {self.classes[label]: float(values[label] - self.threshold) for label in order}, {}


def _batches(decisions: Array) -> list[Array]:
    return np.split(decisions, range(_DOCUMENTS_AT_ONCE, len(decisions), _DOCUMENTS_AT_ONCE))
