"""A trained model, and its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hiercode.coding.codes import predicted_class
from hiercode.coding.decoders import Decoder
from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.models.vectoriser import Vectoriser
from hiercode.weighting.relevance import chosen_labels

Ranking = dict[ClassPath, float]
"""A document's predicted classes with their scores, best first."""


def softmax(scores: Array, sharpness: float) -> Array:
    weights = np.exp(np.ascontiguousarray(sharpness * (scores - scores.max(axis=1, keepdims=True))))
    return weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class Decoding:
    """One class for each document, scored by a probability that was calibrated on validation data."""

    tree: Hierarchy  # with a leaf for each class that has documents
    matrix: Array
    decoder: str
    sharpness: float

    @property
    def classes(self) -> list[ClassPath]:
        return [predicted_class(self.tree.paths[leaf]) for leaf in self.tree.leaves]

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.tree, self.matrix, self.decoder)

    def rank(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[Ranking]:
        scores = self._decoder.scores(decisions)
        probabilities = softmax(scores, self.sharpness)
        if back_off is not None:
            yield from self._backed_off(scores.argmax(axis=1), probabilities, back_off)
            return
        for own, order in zip(probabilities, np.argsort(-scores, axis=1, kind="stable"), strict=True):
            ranking: Ranking = {}
            for row in order:
                if len(ranking) == (top_k or 1) or self._decoder.excludes(row):
                    break
                ranking.setdefault(predicted_class(self.tree.paths[row]), float(own[row]))
            yield ranking

    def _backed_off(self, best: Array, probabilities: Array, least: float) -> Iterator[Ranking]:
        """Climb from the best class until its subtree is probable enough."""
        for row in reversed(range(1, len(self.tree))):
            probabilities[:, self.tree.parents[row]] += probabilities[:, row]
        for row, own in zip(best, probabilities, strict=True):
            while row and own[row] < least:
                row = self.tree.parents[row]
            yield {predicted_class(self.tree.paths[row]): min(float(own[row]), 1.0)}


@dataclass(frozen=True)
class Thresholding:
    """Any number of labels for each document, each scored by its margin over the threshold."""

    classes: list[ClassPath]
    threshold: float
    at_least_one: bool

    def rank(self, decisions: Array, top_k: int | None, back_off: float | None) -> Iterator[Ranking]:
        counts = chosen_labels(decisions, self.threshold, self.at_least_one).sum(axis=1)
        for own, count in zip(decisions, counts, strict=True):
            order = np.argsort(-own, kind="stable")[: top_k or count]
            yield {self.classes[label]: float(own[label] - self.threshold) for label in order}


@dataclass(frozen=True)
class Model:
    hierarchy: Hierarchy
    vectoriser: Vectoriser | None  # None where features are ready-made
    ensemble: LinearEnsemble
    rule: Decoding | Thresholding
    reading: dict[str, Any]  # the fields and separators of the training file, to read others like it
    about: dict[str, Any]  # what `train` chose, for people to read

    @property
    def is_multilabel(self) -> bool:
        return isinstance(self.rule, Thresholding)

    def rank(self, features: Matrix, top_k: int | None = None, back_off: float | None = None) -> Iterator[Ranking]:
        return self.rule.rank(self.ensemble.decisions(features), top_k, back_off)
