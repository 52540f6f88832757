"""Words as crude stems, so that a class's name is found in any of its forms, and inside compounds.

The rules know no language. They suit those in the Latin script, and leave other scripts nearly as they are.
"""

import re
import unicodedata
from array import array
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Matrix

PART_WEIGHT = 0.5  # what a part of a compound counts, where a whole word counts 1
_SHORTEST_PART = 4
_SHORTEST_REST = 3
_SHORTEST_COMPOUND = 8
_LONGEST_COMPOUND = 60
_ACCENT = re.compile("[\u0300-\u036f]")
_SHORTEST_STEM = 4
_LETTERS_OF_ENDINGS = "aeinrs"
# Learned words differ between languages mostly by these, as "Physik" and "fisica" do.
_SPELLINGS = (("ph", "f"), ("k", "c"), ("z", "c"), ("y", "i"), ("th", "t"))


def stem(word: str) -> str:
    """Return a lower-case word without accents and its ending, in one spelling.

    >>> stem("notary"), stem("notaries"), stem("physik"), stem("physics")
    ('nota', 'nota', 'fisic', 'fisic')
    """
    if not word.isascii():
        word = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    for written, plain in _SPELLINGS:
        word = word.replace(written, plain)
    return word[:_SHORTEST_STEM] + word[_SHORTEST_STEM:].rstrip(_LETTERS_OF_ENDINGS)


def parts_of(whole: str, known: Collection[str]) -> Iterator[str]:
    """Yield the known stems that a long stem starts or ends with."""
    if not _SHORTEST_COMPOUND <= len(whole) <= _LONGEST_COMPOUND:
        return
    for length in range(_SHORTEST_PART, len(whole) - _SHORTEST_REST + 1):
        if whole[:length] in known:
            yield whole[:length]
        if whole[-length:] in known:
            yield whole[-length:]


def stem_weights(words: Sequence[str], columns: Mapping[str, int], parts: Collection[str]) -> Matrix:
    """Return words × stems: what each word counts for its own stem, and for any of `parts` within it.

    `columns` holds the column of each stem, the parts among them.
    """
    found = array("i")
    weights = array("f")
    ends = array("i", [0])
    for word in words:
        whole = stem(word)
        if whole in columns:
            found.append(columns[whole])
            weights.append(1)
        for part in parts_of(whole, parts):
            found.append(columns[part])
            weights.append(PART_WEIGHT)
        ends.append(len(found))
    return sparse.csr_matrix((np.asarray(weights), np.asarray(found), np.asarray(ends)), (len(words), len(columns)))
