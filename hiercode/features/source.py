"""What every source of features does, and the source that does nothing: features that come ready-made."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.features.terms import TermCounts, TermKind, count_terms, without_stop_words


@dataclass(frozen=True)
class Tokenising:
    kind: TermKind = "words"
    lead_weight: int = 1  # the first of several lines, which is the title where fields were joined, counts this often
    drops_stop_words: bool = False

    def count(self, texts: Sequence[str]) -> TermCounts:
        if self.lead_weight > 1:
            texts = [text[: text.find("\n") + 1] * (self.lead_weight - 1) + text for text in texts]
        counts = count_terms(texts, self.kind)
        return without_stop_words(counts) if self.drops_stop_words else counts


@dataclass(frozen=True)
class Documents:
    """Some rows of a collection, which is tokenised once however many folds are taken from it."""

    name: str  # for messages
    _texts: Sequence[str]
    _features: Matrix | None = None
    _rows: Array | None = None
    _counts: dict[Tokenising, TermCounts] = field(default_factory=dict)

    def take(self, rows: Array) -> "Documents":
        """By row numbers or by a mask."""
        return replace(self, _rows=(np.arange(len(self._texts)) if self._rows is None else self._rows)[rows])

    def counts(self, tokenising: Tokenising) -> TermCounts:
        """With a column for every term of the whole collection."""
        if tokenising not in self._counts:
            self._counts[tokenising] = tokenising.count(self._texts)
        matrix, terms = self._counts[tokenising]
        return TermCounts(self._selected(matrix), terms)

    @property
    def ready_made(self) -> Matrix:
        return self._selected(self._features)

    def _selected(self, matrix: Matrix) -> Matrix:
        return matrix if self._rows is None else matrix[self._rows]


class Featuriser(Protocol):
    """A source that has been fitted."""

    @property
    def width(self) -> int: ...

    def transform(self, documents: Documents) -> Matrix:
        """Documents × features. A row depends on its own document alone."""

    def are_known(self, features: Matrix) -> Array:
        """A mask of the transformed documents that give a classifier something to go by."""

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Its part of a model file: entries of the description, and arrays."""


class FeatureSource(Protocol):
    def fit(self, training: Documents) -> Featuriser: ...


@dataclass(frozen=True)
class ReadyMade:
    """The values are used as they are."""

    width: int

    def fit(self, training: Documents) -> "ReadyMade":
        return self

    def transform(self, documents: Documents) -> Matrix:
        return documents.ready_made

    def are_known(self, features: Matrix) -> Array:
        return features.getnnz(axis=1) > 0 if sparse.issparse(features) else features.any(axis=1)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        return {}, {}
