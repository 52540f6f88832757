"""Class names as evidence: each is a training document, and each SVM is also biased toward the names on its side."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array
from hiercode.svm.problems import ProblemBlock

# For an SVM that has only names on its +1 side. Less, and its class is never predicted; more, and it crowds out others.
UNSEEN_WEIGHT = 4.0


@dataclass(frozen=True)
class Names:
    """The last `count` training documents are class names.

    To a decision value they add `weight` × a document's mean product with the names of the +1 side, less that with
    the names of the −1 side. As this is linear, it becomes part of the SVM's weights.
    """

    count: int
    weight: float
    unseen_weight: float = UNSEEN_WEIGHT

    def weights_for(self, posed: ProblemBlock, documents: int) -> Array:
        rows = np.arange(len(posed.signs)) if posed.documents is None else posed.documents
        is_name = rows >= documents - self.count
        shares = _side_shares(posed.signs[is_name])  # names × problems
        has_documents = (posed.signs[~is_name] > 0).any(axis=0)  # problems
        shares *= np.where(has_documents, self.weight, self.unseen_weight) * posed.usual_divisors()

        names = posed.features[is_name]  # names × terms
        squares = names.power(2) if sparse.issparse(names) else names**2
        mean_squared_length = squares.sum() / max(is_name.sum(), 1)
        return names.T @ shares / (mean_squared_length or 1)


NO_NAMES = Names(0, 0)


def _side_shares(signs: Array) -> Array:
    """Names × problems: ±1 over the number of names on the side, or 0 throughout where a side has none."""
    shares = np.zeros(signs.shape)
    for sign in (1, -1):
        on_side = signs == sign
        shares += sign * on_side / np.maximum(on_side.sum(axis=0), 1)
    has_both_sides = (shares > 0).any(axis=0) & (shares < 0).any(axis=0)
    return shares * has_both_sides
