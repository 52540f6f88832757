"""Bias each SVM toward the centroids of its sides. On a few documents a class, a mean is steadier than a margin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.svm.problems import BinaryProblems, ProblemBlock


@dataclass(frozen=True)
class CentroidProblems:
    """The same problems, whose decision values gain `weight` × a difference of two cosines.

    Those are a document's with the mean of the +1 side, and with that of the −1 side. Every document is taken to have
    the usual length, so that the gain is linear and becomes part of the SVM's weights.
    """

    problems: BinaryProblems
    weight: float

    @property
    def features(self) -> Matrix:
        return self.problems.features

    def units(self, size: int) -> list[list[range]]:
        return self.problems.units(size)

    def pose_unit(self, blocks: list[range]) -> Iterator[ProblemBlock]:
        return map(self._with_bias, self.problems.pose_unit(blocks))

    def _with_bias(self, posed: ProblemBlock) -> ProblemBlock:
        features = posed.features
        is_positive = posed.signs > 0  # documents × problems
        is_negative = posed.signs < 0
        directions = _unit_sums(features, is_positive) - _unit_sums(features, is_negative)  # terms × problems
        has_both_sides = is_positive.any(axis=0) & is_negative.any(axis=0)

        values = features.data if sparse.issparse(features) else features
        usual_length = np.linalg.norm(values) / np.sqrt(features.shape[0])
        scales = self.weight * has_both_sides * posed.usual_divisors() / (usual_length or 1)
        return posed.biased(directions * scales)


def _unit_sums(features: Matrix, is_member: Array) -> Array:
    """Return terms × problems: the sum of each problem's members, at unit length."""
    sums = features.T @ is_member.astype(features.dtype)
    lengths = np.linalg.norm(sums, axis=0)
    return sums / np.where(lengths > 0, lengths, 1)
