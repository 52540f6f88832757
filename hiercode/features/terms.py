"""Texts to term counts. Weighting them is another module's job."""

import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count, pairwise, repeat
from typing import Literal, NamedTuple

import numpy as np
import regex
from scipy import sparse

from hiercode.core.arrays import Array, Matrix

TermKind = Literal["words", "phrases", "characters"]
Counting = Literal["raw", "sublinear", "binary"]

# `re` is faster, but it ends a word at every combining mark and knows no scripts.
_ASCII_WORD = re.compile(r"\w\w+", re.ASCII)
_ASCII_TOKEN = re.compile(r"\w+|[^\w\s]", re.ASCII)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_WORD = regex.compile(rf"({_UNSPACED}+)|([\w--{_UNSPACED}]{{2,}}|\p{{Hangul}})", regex.V1)
_TOKEN = regex.compile(rf"({_UNSPACED}+)|([\w--{_UNSPACED}]+|[^\w\s])", regex.V1)


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def _split(text: str, ascii_pattern: re.Pattern[str], pattern: "regex.Pattern[str]") -> list[str]:
    text = _fold(text)
    if text.isascii():
        return ascii_pattern.findall(text)
    terms = []
    for unspaced, word in pattern.findall(text):
        # Without spaces to go by, single characters and pairs of them stand in for words.
        terms += [word] if word else [*unspaced, *map("".join, pairwise(unspaced))]
    return terms


def words(text: str) -> list[str]:
    """Lower-case runs of two or more letters or digits, in any script."""
    return _split(text, _ASCII_WORD, _WORD)


def phrases(text: str) -> list[str]:
    """Every word, however short, every mark and emoji, and every pair of neighbours."""
    tokens = _split(text, _ASCII_TOKEN, _TOKEN)
    return tokens + list(map(" ".join, pairwise(tokens)))


def _character_grams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[start : start + size] for size in (3, 4) for start in range(len(padded) - size + 1)]


class TermCounts(NamedTuple):
    matrix: Matrix  # documents × terms
    terms: list[str]  # sorted, so that nothing depends on the order of the documents


def count_terms(texts: Iterable[str], kind: TermKind = "words") -> TermCounts:
    """Tokenise each text once."""
    if kind == "characters":
        # Cutting up each distinct word once is several times faster than cutting up every text.
        tokens = _count(texts, lambda text: _fold(text).split())
        grams = _count(tokens.terms, _character_grams)
        return TermCounts((tokens.matrix @ grams.matrix).sorted_indices(), grams.terms)
    return _count(texts, {"words": words, "phrases": phrases}[kind])


def _count(texts: Iterable[str], split: Callable[[str], list[str]]) -> TermCounts:
    numbers: dict[str, int] = defaultdict(count().__next__)
    found, ends = array("i"), array("q", [0])
    for text in texts:
        found.extend(map(numbers.__getitem__, split(text)))
        ends.append(len(found))
    terms = sorted(numbers)
    rank = np.argsort([numbers[term] for term in terms]).astype(np.int32)
    matrix = sparse.csr_matrix(
        (np.ones(len(found), dtype=np.float32), rank[np.asarray(found)], ends), shape=(len(ends) - 1, len(terms))
    )
    matrix.sum_duplicates()
    return TermCounts(matrix, terms)


def in_vocabulary(counts: TermCounts, vocabulary: Mapping[str, int]) -> Matrix:
    """The counts with a column per term of a sorted vocabulary; other terms are dropped."""
    position = np.fromiter(map(vocabulary.get, counts.terms, repeat(-1)), dtype=np.int32, count=len(counts.terms))
    return _renumbered(counts.matrix, position, len(vocabulary))


def with_terms(counts: Matrix, terms: Array) -> Matrix:
    """`counts[:, terms]` for ascending column numbers, which SciPy is slower at and `weight` needs in every fold."""
    position = np.full(counts.shape[1], -1, dtype=np.int32)
    position[terms] = np.arange(len(terms))
    return _renumbered(counts, position, len(terms))


def _renumbered(counts: Matrix, position: Array, width: int) -> Matrix:
    """Move each column to its position, or drop it where that is −1."""
    columns = position.take(counts.indices)
    kept = np.flatnonzero(columns >= 0)
    ends = np.searchsorted(kept, counts.indptr).astype(counts.indptr.dtype)
    return sparse.csr_matrix((counts.data.take(kept), columns.take(kept), ends), shape=(counts.shape[0], width))


def is_stop_word(terms: Sequence[str]) -> Array:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return np.array([term in ENGLISH_STOP_WORDS for term in terms], dtype=bool)


def document_frequencies(counts: Matrix) -> Array:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def smoothed_idf(frequencies: Array, documents: int) -> Array:
    """As scikit-learn computes it."""
    return 1 + np.log((1 + documents) / (1 + frequencies))


def frequent_terms(frequencies: Array, min_documents: int = 1, limit: int | None = None) -> Array:
    """Ascending column numbers of the terms in most documents; ties go to the earlier term."""
    eligible = np.flatnonzero(frequencies >= min_documents)
    if limit is None or limit >= len(eligible):
        return eligible
    eligible = np.flatnonzero(frequencies >= np.partition(frequencies[eligible], -limit)[-limit])  # fewer to sort
    return np.sort(eligible[np.argsort(-frequencies[eligible], kind="stable")[:limit]])


def damped(counts: Matrix, counting: Counting) -> Matrix:
    """Counts as floats: raw, 1 + ln(count), or 1."""
    values = counts.data.astype(np.float64)
    if counting == "sublinear":
        values = np.where(values > 1, 1 + np.log(np.maximum(values, 1)), values)
    elif counting == "binary":
        values = np.ones_like(values)
    return sparse.csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)


def scaled(counts: Matrix, factors: Array, normalise: bool = True) -> Matrix:
    """Each term times its factor; then, if asked, each row at unit length. An empty row stays empty."""
    values = counts.data * factors.take(counts.indices)
    if normalise and len(values):
        sizes = np.diff(counts.indptr)
        filled = np.flatnonzero(sizes)
        lengths = np.sqrt(np.add.reduceat(values * values, counts.indptr[filled]))
        values *= np.repeat(1 / np.where(lengths > 0, lengths, 1), sizes[filled])
    return sparse.csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)
