"""Texts to term counts. Weighting them is another module's job."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count, pairwise
from typing import Literal, NamedTuple

import numpy as np
import regex
from scipy import sparse

from hiercode.core.arrays import Matrix
from hiercode.features.folding import DEFAULT_FOLDING, FOLDINGS, Folding
from hiercode.features.matrices import renumbered, with_terms

TermKind = Literal["words", "phrases", "characters"]

# `re` is faster, but it ends a word at every combining mark and knows no scripts.
_ASCII_WORD = re.compile(r"\w\w+", re.ASCII)
_ASCII_TOKEN = re.compile(r"\w+|[^\w\s]", re.ASCII)
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_WORD = regex.compile(rf"({_UNSPACED}+)|([\w--{_UNSPACED}]{{2,}}|\p{{Hangul}})", regex.V1)
_TOKEN = regex.compile(rf"({_UNSPACED}+)|([\w--{_UNSPACED}]+|[^\w\s])", regex.V1)
_EDGE_MARKS = regex.compile(r"^\W+|\W+$")
_SEVERAL_WORDS = regex.compile(rf"{_UNSPACED}|[,;|/]", regex.V1)
_LONGEST_WORD = 40


def _split(text: str, ascii_pattern: re.Pattern[str], pattern: "regex.Pattern[str]") -> list[str]:
    if text.isascii():
        return ascii_pattern.findall(text)
    terms = []
    for unspaced, word in pattern.findall(text):
        # Without spaces to go by, single characters and pairs of them stand in for words.
        terms += [word] if word else [*unspaced, *map("".join, pairwise(unspaced))]
    return terms


def words(text: str, folding: Folding = DEFAULT_FOLDING) -> list[str]:
    """Lower-case runs of two or more letters or digits, in any script."""
    return _split(FOLDINGS[folding](text), _ASCII_WORD, _WORD)


def phrases(text: str, folding: Folding = DEFAULT_FOLDING) -> list[str]:
    """Every word, however short, every mark and emoji, and every pair of neighbours."""
    tokens = _split(FOLDINGS[folding](text), _ASCII_TOKEN, _TOKEN)
    return tokens + list(map(" ".join, pairwise(tokens)))


def _character_grams(word: str) -> list[str]:
    padded = f" {word} "
    grams = []
    for size in (3, 4):
        grams += [padded[start : start + size] for start in range(len(padded) - size + 1)]
    return grams


def term_sources(text: str, kind: TermKind, folding: Folding = DEFAULT_FOLDING) -> list[tuple[str, str]]:
    """Each occurrence of a term, with the word that a reader sees it in. A pair is listed for both of its words."""
    fold = FOLDINGS[folding]
    sources = []
    for chunk in fold(text).split():
        word = _EDGE_MARKS.sub("", chunk) or chunk
        is_one_word = len(word) <= _LONGEST_WORD and not _SEVERAL_WORDS.search(word)
        if kind == "characters":
            pieces = [word] if is_one_word else words(chunk, folding)
            for gram in _character_grams(chunk):
                overlapping = [piece for piece in pieces if gram.strip() in piece or piece in gram]
                sources += [(gram, piece) for piece in overlapping or pieces]
        else:
            tokens = words(chunk, folding) if kind == "words" else _split(fold(chunk), _ASCII_TOKEN, _TOKEN)
            sources += [(token, word if is_one_word and token in word else token) for token in tokens]
    if kind == "phrases":
        for (first_term, first_word), (second_term, second_word) in list(pairwise(sources)):
            pair = f"{first_term} {second_term}"
            sources += [(pair, first_word), (pair, second_word)]
    return sources


class TermCounts(NamedTuple):
    matrix: Matrix  # documents × terms
    terms: list[str]  # sorted, so that nothing depends on the order of the documents


def count_terms(texts: Iterable[str], kind: TermKind = "words", folding: Folding = DEFAULT_FOLDING) -> TermCounts:
    """Count the terms of each text, which is tokenised once."""
    if kind == "characters":
        # Cutting up each distinct word once is several times faster than cutting up every text.
        tokens = _count(texts, lambda text: FOLDINGS[folding](text).split())
        grams = _count(tokens.terms, _character_grams)
        matrix = tokens.matrix @ grams.matrix
        matrix.sort_indices()
        return TermCounts(matrix, grams.terms)
    split = {"words": words, "phrases": phrases}[kind]
    return _count(texts, lambda text: split(text, folding))


def _count(texts: Iterable[str], split: Callable[[str], list[str]]) -> TermCounts:
    numbers: dict[str, int] = defaultdict(count().__next__)
    found = array("i")  # every occurrence of a term, by its number
    ends = array("q", [0])  # where each text's occurrences end
    for text in texts:
        found.extend(map(numbers.__getitem__, split(text)))
        ends.append(len(found))
    terms = sorted(numbers)
    rank = np.argsort([numbers[term] for term in terms]).astype(np.int32)
    columns = rank[np.asarray(found)]
    ones = np.ones(len(found), dtype=np.float32)
    matrix = sparse.csr_matrix((ones, columns, ends), shape=(len(ends) - 1, len(terms)))
    matrix.sum_duplicates()
    return TermCounts(matrix, terms)


def stacked_counts(first: TermCounts, second: TermCounts) -> TermCounts:
    """The documents of both, with a column for each term that either has."""
    terms = sorted([*first.terms, *set(second.terms).difference(first.terms)])  # quick, as most are in order
    column_of = {term: column for column, term in enumerate(terms)}
    parts = []
    for matrix, own_terms in (first, second):
        columns = np.fromiter(map(column_of.__getitem__, own_terms), np.int32, len(own_terms))
        parts.append(renumbered(matrix, columns, len(terms)))
    return TermCounts(sparse.vstack(parts, "csr"), terms)


def without_stop_words(counts: TermCounts) -> TermCounts:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    kept = [column for column, term in enumerate(counts.terms) if term not in ENGLISH_STOP_WORDS]
    return TermCounts(
        with_terms(counts.matrix, np.array(kept, dtype=np.intp)), [counts.terms[column] for column in kept]
    )
