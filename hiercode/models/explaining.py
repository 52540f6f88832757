"""Which words a model goes by: in one document, and for a class as a whole."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Matrix
from hiercode.core.hierarchy import ClassPath
from hiercode.models.model import Model

_NEGLIGIBLE_RELIANCE = 0.01


def explain(model: Model, text: str, features: Matrix, path: ClassPath, count: int) -> list[tuple[str, float]]:
    """The words that add most to the SVMs' values in favour of this class. `features` is the text's one row."""
    row = sparse.csr_matrix(features)
    reliance = model.rule.reliance(path) / model.ensemble.lengths(row)[0]
    values = row.data * (model.ensemble.weights[row.indices] @ reliance)
    by_word = model.featuriser.by_word(text, dict(zip(row.indices.tolist(), values.tolist(), strict=True)))
    # `predict` puts a bar between the words of one label and the next.
    in_favour = [(word, value) for word, value in by_word.items() if value > 0 and "|" not in word]
    return sorted(in_favour, key=lambda pair: -pair[1])[:count]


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
