"""What every source of features does, and the documents that it takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.folds import group_numbers
from hiercode.features.encoders.encoding import encode
from hiercode.features.encoders.files import Encoder
from hiercode.features.folding import DEFAULT_FOLDING, Folding, comparable
from hiercode.features.terms import TermCounts, TermKind, count_terms, stacked_counts, without_stop_words
from hiercode.runtime.workers import Workers


@dataclass(frozen=True)
class Tokenising:
    """How texts are cut into terms."""

    kind: TermKind = "words"
    lead_weight: int = 1  # the first of several lines, which is the title where fields were joined, counts this often
    drops_stop_words: bool = False
    folding: Folding = DEFAULT_FOLDING

    def count(self, texts: Sequence[str]) -> TermCounts:
        counts = count_terms(map(self._with_lead_repeated, texts), self.kind, self.folding)
        return without_stop_words(counts) if self.drops_stop_words else counts

    def _with_lead_repeated(self, text: str) -> str:
        lead = text[: text.find("\n") + 1]  # empty where there is only one line
        return lead * (self.lead_weight - 1) + text


@dataclass(frozen=True)
class Documents:
    """Some rows of a collection, which is tokenised and encoded once however many folds are taken from it."""

    name: str  # for messages
    _texts: Sequence[str]
    _features: Matrix | None = None  # ready-made: the collection's documents × features
    _rows: Array | None = None  # ours in the collection, or None for all
    _counts: dict[Tokenising, TermCounts] = field(default_factory=dict)
    _vectors: dict[Encoder, Array] = field(default_factory=dict)
    _originals: list[Array] = field(default_factory=list)  # once it is known, the row of each text's first copy
    _parts: tuple["Documents", "Documents"] | None = None  # of a joined collection, which borrows their work

    def take(self, rows: Array) -> "Documents":
        """Some of these documents, by row numbers or by a mask."""
        present = np.arange(len(self._texts)) if self._rows is None else self._rows
        return replace(self, _rows=present[rows])

    def counts(self, tokenising: Tokenising) -> TermCounts:
        """The documents' term counts, with a column for every term of the whole collection."""
        if tokenising not in self._counts:
            self._counts[tokenising] = self._counted(tokenising)
        matrix, terms = self._counts[tokenising]
        return TermCounts(self._selected(matrix), terms)

    def _counted(self, tokenising: Tokenising) -> TermCounts:
        if self._parts is None:
            return tokenising.count(self._texts)
        first, second = self._parts
        return stacked_counts(first.counts(tokenising), second.counts(tokenising))

    def repeats(self) -> Array:
        """A mask of the documents whose text an earlier one of them has too."""
        if self._parts and self._rows is None:
            return np.concatenate([part.repeats() for part in self._parts])
        if not self._originals:
            self._originals.append(group_numbers(map(comparable, self._texts)))
        originals = self._selected(self._originals[0])
        is_repeat = np.ones(len(originals), dtype=bool)
        is_repeat[np.unique(originals, return_index=True)[1]] = False
        return is_repeat

    def vectors(self, encoder: Encoder, workers: Workers, after_saving: Callable[[], None] | None = None) -> Array:
        if encoder not in self._vectors:
            self._vectors[encoder] = encode(encoder, self._texts, workers, after_saving)
        return self._selected(self._vectors[encoder])

    def followed_by(self, others: "Documents") -> "Documents":
        """A new collection, of the texts of both."""
        return Documents(self.name, [*self.texts(), *others.texts()], _parts=(self, others))

    def texts(self) -> Sequence[str]:
        return self._texts if self._rows is None else [self._texts[row] for row in self._rows]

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

    def by_word(self, text: str, values: dict[int, float]) -> dict[str, float]:
        """Some values of a document's features, by column, summed for each thing that a reader would name."""

    def readable(self) -> dict[int, str]:
        """The names of the features that mean something to a reader, by column."""

    @property
    def character_runs(self) -> range:
        """Their columns. Kept for one document, they would spell out the words that the terms leave out."""

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Its part of a model file: entries of the description, and arrays."""


class FeatureSource(Protocol):
    def fit(self, training: Documents) -> Featuriser: ...
