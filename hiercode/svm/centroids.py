"""Bias each SVM toward the centroids of its sides. On a few documents a class, a mean is steadier than a margin."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.svm.problems import ProblemBlock


class CentroidBias(NamedTuple):
    """A decision value gains `weight` × a document's cosine with the +1 side's mean, less that with the −1 side's.

    Every document is taken to have the usual length, so that the gain is linear and becomes part of the SVM's weights.
    """

    weight: float
    stand_ins: Matrix | None = None  # documents × terms: what each adds to its side's mean, if not its own features

    def weights_for(self, posed: ProblemBlock, documents: int) -> Array:
        features = posed.features
        is_positive = posed.signs > 0  # documents × problems
        is_negative = posed.signs < 0
        members = self._members(posed)
        directions = _unit_sums(members, is_positive) - _unit_sums(members, is_negative)  # terms × problems
        has_both_sides = is_positive.any(axis=0) & is_negative.any(axis=0)

        values = features.data if sparse.issparse(features) else features
        usual_length = np.linalg.norm(values) / np.sqrt(features.shape[0])
        scales = self.weight * has_both_sides * posed.usual_divisors() / (usual_length or 1)
        return directions * scales

    def _members(self, posed: ProblemBlock) -> Matrix:
        """What the means are made of, in the shape of the block's features."""
        members = self.stand_ins
        if members is None:
            return posed.features
        if posed.documents is not None:
            members = members[posed.documents]
        return members if posed.terms is None else members[:, posed.terms]


def _unit_sums(features: Matrix, is_member: Array) -> Array:
    """Return terms × problems: the sum of each problem's members, at unit length."""
    sums = features.T @ is_member.astype(features.dtype)
    lengths = np.linalg.norm(sums, axis=0)
    return sums / np.where(lengths > 0, lengths, 1)
