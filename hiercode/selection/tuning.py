"""How a kind of decision is tuned and calibrated on the scores of validation documents."""

from typing import Any, NamedTuple, Protocol

from hiercode.core.arrays import Array, Arrays
from hiercode.core.outcomes import Outcomes
from hiercode.decisions.declining import Support
from hiercode.decisions.thresholds import Thresholds
from hiercode.heads.scores import Scores


class Tuning(NamedTuple):
    settings: dict[str, Any]  # values for fields of a recipe
    outcomes: Outcomes  # under those
    alternatives: list[Outcomes]  # under the settings that other documents might have chosen, these among them

    def only_of(self, is_answered: Array) -> "Tuning":
        """The same, with a miss for each document outside this mask."""
        settled = self.outcomes.only_of(is_answered)
        others = [outcomes.only_of(is_answered) for outcomes in self.alternatives if outcomes is not self.outcomes]
        return Tuning(self.settings, settled, [settled, *others])


class Tuner(Protocol):
    """It knows the validation documents' true labels. A *sample* is as much of their scores as it needs."""

    @property
    def metrics(self) -> tuple[str, ...]:
        """Those that a trial reports."""

    def sample(self, scores: Scores, first: int) -> Arrays:
        """That of one batch, which starts at the document `first`. The batches' arrays are joined end to end."""

    def tune(self, sample: Arrays) -> Tuning: ...

    def outcomes(self, sample: Arrays, thresholds: Thresholds) -> Outcomes:
        """Under these thresholds, with nothing tuned."""

    def calibrated(self, decision: Any, sample: Arrays, is_fair: Array) -> tuple[Any, Support]:
        """A decision of its kind with probabilities fitted to the sample, and how its answers fare there.

        Only the answers for the documents in the mask `is_fair` are counted.
        """
