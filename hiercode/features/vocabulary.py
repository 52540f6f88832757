"""The terms that a vectoriser keeps, and how a collection's counts are brought to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, repeat

import numpy as np

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.features.folding import Folding
from hiercode.features.matrices import renumbered, with_terms
from hiercode.features.stems import parts_of, stem, stem_weights
from hiercode.features.terms import TermCounts, TermKind, term_sources, words


@dataclass(frozen=True)
class Vocabulary:
    """The chosen terms of one kind."""

    kind: TermKind
    terms: list[str]  # sorted
    factors: Array  # one for each term
    # Folds of the collection that it was chosen from need no look-up by name.
    _chosen_from: list[str] | None = field(default=None, repr=False)
    _chosen_columns: Array | None = field(default=None, repr=False)

    def select(self, counts: TermCounts) -> Matrix:
        """The counts with a column for each of these terms; other terms are dropped."""
        if counts.terms is self._chosen_from and self._chosen_columns is not None:
            return with_terms(counts.matrix, self._chosen_columns)
        found = map(self._columns.get, counts.terms, repeat(-1))
        return renumbered(counts.matrix, np.fromiter(found, dtype=np.int32, count=len(counts.terms)), len(self.terms))

    def sources(self, text: str, folding: Folding) -> list[tuple[int, str]]:
        """The column of each occurrence of a term in a text, with the word that a reader sees it in."""
        every_source = term_sources(text, self.kind, folding)
        return [(self._columns[term], word) for term, word in every_source if term in self._columns]

    def stored(self) -> Arrays:
        return {f"{self.kind}_factors": self.factors}

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}


@dataclass(frozen=True)
class StemVocabulary:
    """A column for each stem of some words. One of its words stands for each stem, so that people can read it."""

    terms: list[str]  # sorted
    factors: Array  # one for each term
    is_part: Array  # a mask of the terms that also count inside a compound
    # As above. The weights are that collection's words × these terms.
    _chosen_from: list[str] | None = field(default=None, repr=False)
    _chosen_weights: Matrix | None = field(default=None, repr=False)

    kind: TermKind = "words"

    @classmethod
    def of(cls, common_first: Iterable[str], names: Sequence[str], collection: list[str]) -> "StemVocabulary":
        """The stems of these words and of the names' words, with factors of 1. Those of the names are the parts."""
        name_words = [word for name in names for word in words(name)]
        word_of: dict[str, str] = {}  # by stem
        for word in (*common_first, *name_words):
            word_of.setdefault(stem(word), word)
        stems = sorted(word_of, key=word_of.__getitem__)
        columns = {one: column for column, one in enumerate(stems)}
        parts = set(map(stem, name_words))
        is_part = np.array([one in parts for one in stems])
        terms = [word_of[one] for one in stems]
        return cls(terms, np.ones(len(terms)), is_part, collection, stem_weights(collection, columns, parts))

    def select(self, counts: TermCounts) -> Matrix:
        weights = self._chosen_weights
        if counts.terms is not self._chosen_from:
            weights = stem_weights(counts.terms, self._columns, self._parts)
        selected = counts.matrix @ weights
        selected.sort_indices()
        return selected

    def sources(self, text: str, folding: Folding) -> list[tuple[int, str]]:
        sources = []
        for term, word in term_sources(text, self.kind, folding):
            whole = stem(term)
            stems = [whole, *parts_of(whole, self._parts)]
            sources += [(self._columns[one], word) for one in stems if one in self._columns]
        return sources

    def stored(self) -> Arrays:
        return {"words_factors": self.factors, "stem_is_part": self.is_part}

    @cached_property
    def _columns(self) -> dict[str, int]:
        """By stem."""
        return {stem(term): column for column, term in enumerate(self.terms)}

    @cached_property
    def _parts(self) -> set[str]:
        return set(compress(self._columns, self.is_part.tolist()))
