"""Texts to a model's features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.features.terms import (
    Counting,
    TermCounts,
    TermKind,
    count_terms,
    damped,
    document_frequencies,
    frequent_terms,
    in_vocabulary,
    scaled,
    smoothed_idf,
)

TERM_KINDS: dict[str, tuple[TermKind, ...]] = {"words": ("words",), "rich": ("phrases", "characters")}
MAX_TERMS = 2**18


def count_with_lead(texts: Sequence[str], kind: TermKind, lead_weight: int) -> TermCounts:
    """The first line of several, which is the title where fields were joined, counts this many times."""
    if lead_weight > 1:
        texts = [(text[: text.find("\n") + 1]) * (lead_weight - 1) + text for text in texts]
    return count_terms(texts, kind)


@dataclass(frozen=True)
class Block:
    kind: TermKind
    terms: list[str]
    factors: Array

    @classmethod
    def fit(cls, kind: TermKind, counts: TermCounts, with_idf: bool) -> "Block":
        """Word pairs and character runs that only one document has are many, and tell little."""
        frequencies = document_frequencies(counts.matrix)
        is_word = np.array([kind != "characters" and " " not in term for term in counts.terms], dtype=bool)
        kept = frequent_terms(np.where(is_word | (frequencies > 1), frequencies, 0), 1, MAX_TERMS)
        idf = smoothed_idf(frequencies[kept], counts.matrix.shape[0])
        return cls(kind, [counts.terms[term] for term in kept], idf if with_idf else np.ones(len(kept)))

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}


@dataclass(frozen=True)
class Vectoriser:
    """Each block is brought to unit length alone, so that the many character runs do not drown the words."""

    blocks: list[Block]
    counting: Counting
    lead_weight: int

    @property
    def width(self) -> int:
        return sum(len(block.terms) for block in self.blocks)

    def weigh(self, counts: Sequence[TermCounts]) -> Matrix:
        parts = [
            scaled(damped(in_vocabulary(own, block.vocabulary), self.counting), block.factors)
            for block, own in zip(self.blocks, counts, strict=True)
        ]
        return sparse.hstack(parts, "csr") / np.sqrt(len(parts))

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self.weigh([count_with_lead(texts, block.kind, self.lead_weight) for block in self.blocks])

    def knows_a_word(self, features: Matrix) -> Array:
        """Punctuation and runs of characters do not count: nearly any text shares some."""
        return features[:, self._words].getnnz(axis=1) > 0

    @cached_property
    def _words(self) -> Array:
        return np.flatnonzero([any(map(str.isalnum, term)) for term in self.blocks[0].terms])
