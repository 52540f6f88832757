"""A trained model."""

from dataclasses import dataclass
from typing import Any

from hiercode.core.hierarchy import Hierarchy
from hiercode.features.source import Featuriser, ReadyMade
from hiercode.learning.confidence import Support
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.learning.rules import Rule, Thresholding


@dataclass(frozen=True)
class Model:
    hierarchy: Hierarchy
    featuriser: Featuriser
    ensemble: LinearEnsemble
    rule: Rule
    reading: dict[str, Any]  # the fields and separators of the training file, to read others like it
    about: dict[str, Any]  # what `train` chose, for people to read
    support: Support | None = None  # which a model of format 1 lacks

    @property
    def is_multilabel(self) -> bool:
        return isinstance(self.rule, Thresholding)

    @property
    def has_probabilities(self) -> bool:
        return not self.is_multilabel or self.rule.confidence is not None

    @property
    def reads_text(self) -> bool:
        return not isinstance(self.featuriser, ReadyMade)

    @property
    def given_width(self) -> int:
        """The number of ready-made features that it takes."""
        return self.featuriser.given_width if isinstance(self.featuriser, ReadyMade) else 0
