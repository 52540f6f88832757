"""What is added to each linear SVM's weights once they are fitted: evidence that is linear, and is not learnt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from hiercode.core.arrays import Array, Matrix
from hiercode.svm.problems import BinaryProblems, ProblemBlock


class Bias(Protocol):
    def weights_for(self, posed: ProblemBlock, documents: int) -> Array:
        """Return terms × problems. `documents` counts all, of which the block may hold only some."""


@dataclass(frozen=True)
class BiasedProblems:
    """The same problems, each with these biases."""

    problems: BinaryProblems
    biases: Sequence[Bias]

    @property
    def features(self) -> Matrix:
        return self.problems.features

    def units(self, size: int) -> list[list[range]]:
        return self.problems.units(size)

    def pose_unit(self, blocks: list[range]) -> Iterator[ProblemBlock]:
        for posed in self.problems.pose_unit(blocks):
            for bias in self.biases:
                posed = posed.biased(bias.weights_for(posed, self.features.shape[0]))
            yield posed
