"""A trained model."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hiercode.core.arrays import Matrix
from hiercode.core.hierarchy import Hierarchy
from hiercode.features.source import Featuriser, ReadyMade
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.learning.rules import Ranking, Rule, Thresholding


@dataclass(frozen=True)
class Model:
    hierarchy: Hierarchy
    featuriser: Featuriser
    ensemble: LinearEnsemble
    rule: Rule
    reading: dict[str, Any]  # the fields and separators of the training file, to read others like it
    about: dict[str, Any]  # what `train` chose, for people to read

    @property
    def is_multilabel(self) -> bool:
        return isinstance(self.rule, Thresholding)

    @property
    def reads_text(self) -> bool:
        return not isinstance(self.featuriser, ReadyMade)

    @property
    def given_width(self) -> int:
        """The number of ready-made features that it takes."""
        return self.featuriser.given_width if isinstance(self.featuriser, ReadyMade) else 0

    def rank(self, features: Matrix, top_k: int | None = None, back_off: float | None = None) -> Iterator[Ranking]:
        return self.rule.rank(self.ensemble.decisions(features), top_k, back_off)
