"""Texts to tf-idf: count the terms, choose a vocabulary from the training documents, and weight it."""

import typing
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.errors import DataError
from hiercode.features.folding import DEFAULT_FOLDING, FOLDINGS, Folding
from hiercode.features.matrices import (
    Counting,
    damped,
    document_frequencies,
    frequent_terms,
    scaled,
    smoothed_idf,
)
from hiercode.features.source import Documents, Tokenising
from hiercode.features.terms import TermCounts, TermKind
from hiercode.features.vocabulary import StemVocabulary, Vocabulary

_LONG_WITH_DIGITS = 8
_LONG_WORD = 24
_NO_TERM = " "  # names the one column of a vocabulary without terms


@dataclass(frozen=True)
class TfIdf:
    """The source of tf-idf features. Its defaults are scikit-learn's."""

    kinds: tuple[TermKind, ...] = ("words",)
    counting: Counting = "raw"
    lead_weight: int = 1
    drops_stop_words: bool = False
    min_documents: int = 1
    max_terms: int | None = None  # of each kind
    with_idf: bool = True
    normalise: bool = True
    forgets: bool = False  # whether to leave out what only one text has and a stored model should not hold
    stems: bool = False  # whether single words are brought to their stems
    class_names: Sequence[str] = ()  # whose stems are always kept, and also count inside compounds
    precision: DTypeLike = np.float64  # of the factors, and so of the features

    def fit(self, training: Documents) -> "Vectoriser":
        vocabularies = [self._vocabulary(training, kind) for kind in self.kinds]
        return Vectoriser(vocabularies, self.counting, self.lead_weight, self.drops_stop_words, self.normalise)

    def _vocabulary(self, training: Documents, kind: TermKind) -> Vocabulary | StemVocabulary:
        counts = self.count(training, kind)
        frequencies = document_frequencies(counts.matrix)
        eligible = frequencies
        if self.forgets:
            texts = frequencies - document_frequencies(counts.matrix[training.repeats()])
            eligible = np.where(_are_forgotten(counts.terms, texts, kind), 0, frequencies)
        columns = self.choose_terms(eligible)
        if self.stems:
            columns = columns[np.argsort(-frequencies[columns], kind="stable")]
        terms = [counts.terms[column] for column in columns.tolist()] if eligible.any() else [_NO_TERM]
        if not self.stems:
            return Vocabulary(kind, terms, self._factors(frequencies[columns], counts), counts.terms, columns)
        stems = StemVocabulary.of(terms, self.class_names, counts.terms)
        return replace(stems, factors=self._factors(document_frequencies(stems.select(counts)), counts))

    def _factors(self, frequencies: Array, counts: TermCounts) -> Array:
        if not self.with_idf:
            return np.ones(len(frequencies), self.precision)
        return smoothed_idf(frequencies, counts.matrix.shape[0]).astype(self.precision)

    def count(self, documents: Documents, kind: TermKind = "words") -> TermCounts:
        counts = documents.counts(Tokenising(kind, self.lead_weight, self.drops_stop_words))
        if counts.terms:
            return counts
        if documents.counts(Tokenising(kind, self.lead_weight)).terms:
            raise DataError(f"{documents.name}: the filter features.stop_words removes every term. Set it to none.")
        raise DataError(f"{documents.name}: no text holds a word of two or more characters. Check --text-column.")

    def choose_terms(self, frequencies: Array) -> Array:
        """The vocabulary as ascending column numbers, from each term's number of training documents."""
        chosen = frequent_terms(frequencies, self.min_documents, self.max_terms)
        if not len(chosen) and self.min_documents > 1:
            raise DataError(
                f"The filter features.min_documents: {self.min_documents} removes every term; "
                f"the commonest is in {frequencies.max()} training documents. Lower it."
            )
        return chosen if len(chosen) else np.arange(1)  # a fold of empty texts still needs a column


def _are_forgotten(terms: Sequence[str], texts: Array, kind: TermKind) -> Array:
    """A mask of the terms to leave out. `texts` counts the different texts that have each.

    The word pairs and character runs of one text are many, tell little, and would spell it out. A long run of letters
    and digits in one text is more likely a password or an account's number than a word.
    """
    is_lone = texts == 1
    if kind == "characters":
        return is_lone
    lone = np.flatnonzero(is_lone)
    is_lone[lone] = [" " in terms[column] or _may_be_secret(terms[column]) for column in lone.tolist()]
    return is_lone


def _may_be_secret(word: str) -> bool:
    if len(word) < _LONG_WITH_DIGITS:
        return False
    return len(word) >= _LONG_WORD or (not word.isalpha() and any(map(str.isdigit, word)))


def _has_letter_or_digit(term: str) -> bool:
    return any(map(str.isalnum, term))


def _is_emoji(term: str) -> bool:
    return unicodedata.category(term[0]) == "So"


@dataclass(frozen=True)
class Vectoriser:
    """A fitted `TfIdf`.

    Each kind of term is brought to unit length alone, so that the many character runs do not drown the words.
    """

    vocabularies: Sequence[Vocabulary | StemVocabulary]
    counting: Counting
    lead_weight: int
    drops_stop_words: bool = False
    normalise: bool = True
    folding: Folding = DEFAULT_FOLDING

    @property
    def width(self) -> int:
        return sum(len(vocabulary.terms) for vocabulary in self.vocabularies)

    def transform(self, documents: Documents) -> Matrix:
        parts = []
        for vocabulary in self.vocabularies:
            counts = documents.counts(
                Tokenising(vocabulary.kind, self.lead_weight, self.drops_stop_words, self.folding)
            )
            if self.counting == "relative":  # to the document's length, so terms outside the vocabulary count too
                values = vocabulary.select(TermCounts(damped(counts.matrix, self.counting), counts.terms))
            else:
                values = damped(vocabulary.select(counts), self.counting, vocabulary.factors.dtype)
            parts.append(scaled(values, vocabulary.factors, self.normalise))
        if len(parts) == 1:
            return parts[0]
        features = sparse.hstack(parts, "csr")
        features.data *= 1 / np.sqrt(len(parts))
        return features

    def are_known(self, features: Matrix) -> Array:
        """A mask of the documents with a known word or emoji. Nearly any has known punctuation and character runs."""
        words_so_far = np.append(0, self._is_word[features.indices].cumsum())
        return np.diff(words_so_far[features.indptr]) > 0

    @cached_property
    def _is_word(self) -> Array:
        terms = self.vocabularies[0].terms
        is_word = np.zeros(self.width, dtype=bool)
        is_word[: len(terms)] = [_has_letter_or_digit(term) or _is_emoji(term) for term in terms]
        return is_word

    def by_word(self, text: str, values: dict[int, float]) -> dict[str, float]:
        """Each word's total. A term's value is shared evenly among the words that it comes from."""
        totals: dict[str, float] = defaultdict(float)
        start = 0
        for vocabulary in self.vocabularies:
            sources = vocabulary.sources(text, self.folding)
            occurrences = Counter(column for column, _ in sources)
            for column, word in sources:
                totals[word] += values.get(start + column, 0) / occurrences[column]
            start += len(vocabulary.terms)
        return totals

    def readable(self) -> dict[int, str]:
        """The words and pairs of words, by column."""
        terms = enumerate(self.vocabularies[0].terms)
        return {column: term for column, term in terms if all(map(_has_letter_or_digit, term.split()))}

    @property
    def character_runs(self) -> range:
        start = 0
        for vocabulary in self.vocabularies:
            if vocabulary.kind == "characters":
                return range(start, start + len(vocabulary.terms))
            start += len(vocabulary.terms)
        return range(0)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        assert self.normalise, "a model file has no place for this setting"
        terms = {vocabulary.kind: vocabulary.terms for vocabulary in self.vocabularies}
        arrays: Arrays = {}
        for vocabulary in self.vocabularies:
            arrays |= vocabulary.stored()
        text = {"counting": self.counting, "lead_weight": self.lead_weight, "folding": self.folding, "terms": terms}
        return {"text": text}, arrays

    @classmethod
    def from_stored(cls, text: dict[str, Any], arrays: Arrays) -> "Vectoriser":
        """Rebuild it from a model file. Raises ValueError if the parts disagree."""
        vocabularies = [_stored_vocabulary(kind, terms, arrays) for kind, terms in text["terms"].items()]
        for vocabulary in vocabularies:
            if vocabulary.kind not in typing.get_args(TermKind) or len(vocabulary.terms) != len(vocabulary.factors):
                raise ValueError("its terms do not fit their factors")
        if text["counting"] not in typing.get_args(Counting):
            raise ValueError("its way of counting is unknown")
        if text["folding"] not in FOLDINGS:
            raise ValueError("its way of folding texts is unknown")
        return cls(vocabularies, text["counting"], int(text["lead_weight"]), folding=text["folding"])


def _stored_vocabulary(kind: TermKind, terms: list[str], arrays: Arrays) -> Vocabulary | StemVocabulary:
    factors = arrays[f"{kind}_factors"]
    if "stem_is_part" not in arrays:
        return Vocabulary(kind, terms, factors)
    if arrays["stem_is_part"].shape != factors.shape:
        raise ValueError("its stems do not fit their factors")
    return StemVocabulary(terms, factors, arrays["stem_is_part"])
