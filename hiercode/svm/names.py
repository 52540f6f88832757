"""Class names as evidence: each is a training document, and each SVM is also biased toward the names on its side."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.svm.centroids import CentroidBias, CentroidProblems
from hiercode.svm.problems import BinaryProblems, ProblemBlock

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
    centroids: tuple[CentroidBias, ...] = ()  # further biases, in which a name counts as a document

    def around(self, problems: BinaryProblems) -> BinaryProblems:
        """The same problems, each with its bias toward the names."""
        for bias in self.centroids:
            problems = CentroidProblems(problems, bias)
        return _NamedProblems(problems, self) if self.count else problems


NO_NAMES = Names(0, 0)


@dataclass(frozen=True)
class _NamedProblems:
    problems: BinaryProblems
    names: Names

    @property
    def features(self) -> Matrix:
        return self.problems.features

    def units(self, size: int) -> list[list[range]]:
        return self.problems.units(size)

    def pose_unit(self, blocks: list[range]) -> Iterator[ProblemBlock]:
        return map(self._with_bias, self.problems.pose_unit(blocks))

    def _with_bias(self, posed: ProblemBlock) -> ProblemBlock:
        rows = np.arange(len(posed.signs)) if posed.documents is None else posed.documents
        is_name = rows >= self.features.shape[0] - self.names.count
        shares = _side_shares(posed.signs[is_name])  # names × problems
        has_documents = (posed.signs[~is_name] > 0).any(axis=0)  # problems
        shares *= np.where(has_documents, self.names.weight, self.names.unseen_weight) * posed.usual_divisors()

        names = posed.features[is_name]  # names × terms
        squares = names.power(2) if sparse.issparse(names) else names**2
        mean_squared_length = squares.sum() / max(is_name.sum(), 1)
        return posed.biased(names.T @ shares / (mean_squared_length or 1))


def _side_shares(signs: Array) -> Array:
    """Names × problems: ±1 over the number of names on the side, or 0 throughout where a side has none."""
    shares = np.zeros(signs.shape)
    for sign in (1, -1):
        on_side = signs == sign
        shares += sign * on_side / np.maximum(on_side.sum(axis=0), 1)
    has_both_sides = (shares > 0).any(axis=0) & (shares < 0).any(axis=0)
    return shares * has_both_sides
