"""Decision rules: the classifiers' decision values in, labels with their scores out."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hiercode.coding.codes import predicted_class
from hiercode.coding.decoders import Decoder, DecoderChoice
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import ClassPath, Hierarchy

Ranking = dict[ClassPath, float]
"""A document's predicted classes with their scores, best first."""

_DOCUMENTS_AT_ONCE = 2048


def softmax(scores: Array, sharpness: float) -> Array:
    weights = np.exp(np.ascontiguousarray(sharpness * (scores - scores.max(axis=1, keepdims=True))))
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Decoding:
    """One class for each document, scored by a probability."""

    tree: Hierarchy  # with a leaf for each class that has documents
    matrix: Array  # the tree's rows × SVMs
    decoder: DecoderChoice
    sharpness: float = 1.0  # of the softmax; `train` calibrates it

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
        batches = np.split(decisions, range(_DOCUMENTS_AT_ONCE, len(decisions), _DOCUMENTS_AT_ONCE))
        return np.concatenate([self.scores(batch).argmax(axis=1) for batch in batches])

    def rank(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[Ranking]:
        scores = self.scores(decisions)
        probabilities = softmax(scores, self.sharpness)
        if back_off is not None:
            yield from self._backed_off(scores.argmax(axis=1), probabilities, back_off)
            return
        for row_probabilities, order in zip(probabilities, np.argsort(-scores, axis=1, kind="stable"), strict=True):
            ranking: Ranking = {}
            for row in order:
                if len(ranking) == (top_k or 1) or self._decoder.excludes(row):
                    break
                ranking.setdefault(predicted_class(self.tree.paths[row]), float(row_probabilities[row]))
            yield ranking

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
    """Any number of labels for each document, each scored by its margin over the threshold."""

    classes: list[ClassPath]  # one for each SVM
    threshold: float = 0.0
    at_least_one: bool = False  # whether a document always gets its best label

    def choose(self, decisions: Array) -> Array:
        """A mask, documents × labels."""
        chosen = decisions > self.threshold
        if self.at_least_one:
            chosen[np.arange(len(decisions)), decisions.argmax(axis=1)] = True
        return chosen

    def rank(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[Ranking]:
        for values, count in zip(decisions, self.choose(decisions).sum(axis=1), strict=True):
            order = np.argsort(-values, kind="stable")[: top_k or count]
            yield {self.classes[label]: float(values[label] - self.threshold) for label in order}


Rule = Decoding | Thresholding
