"""Which words a model goes by: in one document, and for a class as a whole."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Matrix
from hiercode.core.hierarchy import ClassPath
from hiercode.features.encoded import ENCODER
from hiercode.models.model import Model

_NEGLIGIBLE_RELIANCE = 0.01


class Explanation(NamedTuple):
    words: list[tuple[str, float]]  # in favour of the class, with their weights, heaviest first
    encoder: float | None  # its weight, if the model has one

    @property
    def encoder_share(self) -> float:
        """Of all that speaks for the class."""
        own = max(self.encoder or 0, 0)
        return own / (own + sum(weight for _, weight in self.words) or 1)


def explain(model: Model, text: str, features: Matrix, path: ClassPath) -> Explanation:
    """What adds to the SVMs' values in favour of this class. `features` is the text's one row."""
    row = sparse.csr_matrix(features)
    reliance = model.rule.reliance(path) / model.ensemble.lengths(row)[0]
    values = row.data * (model.ensemble.weights[row.indices] @ reliance)
    by_word = model.featuriser.by_word(text, dict(zip(row.indices.tolist(), values.tolist(), strict=True)))
    encoder = by_word.pop(ENCODER, None)
    # `predict` puts a bar between the words of one label and the next.
    in_favour = [(word, value) for word, value in by_word.items() if value > 0 and "|" not in word]
    return Explanation(sorted(in_favour, key=lambda pair: -pair[1]), encoder)


def strongest_terms(model: Model, count: int) -> Iterator[tuple[ClassPath, list[str]]]:
    """For each class, in the order of the tree."""
    readable, classes = model.featuriser.readable(), sorted(model.rule.classes)
    names, weights = list(readable.values()), model.ensemble.weights[list(readable)].T.tocsr()
    for path in classes:
        reliance = model.rule.own_reliance(path)
        svms = np.flatnonzero(np.abs(reliance) >= _NEGLIGIBLE_RELIANCE * np.abs(reliance).max())
        strengths = sparse.csr_matrix(reliance[svms]) @ weights[svms]
        strongest = np.lexsort((strengths.indices, -strengths.data))[:count]
        yield path, [names[strengths.indices[at]] for at in strongest if strengths.data[at] > 0]
