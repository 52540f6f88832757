"""The probability from which answers keep a precision, as far as validation supports it."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from hiercode.core.arrays import Array, Arrays

SUPPORT_LEVEL = 0.9  # of the lower bound on precision
FAIR_SAMPLE_REMEDY = "Label some texts from 'hiercode data suggest --random' and train again, or give --validation"


@dataclass(frozen=True)
class Support:
    """How the answers for the validation documents fared. Each array has an entry for each cut-off."""

    cut_offs: Array  # of the probability, descending
    answers: Array  # how many have that probability or more
    right: Array  # how many of those are right
    effective: Array  # how many independent answers they are worth, as the documents of a group may all fare alike

    @classmethod
    def count(cls, probabilities: Array, is_right: Array, group_sizes: Array | None = None) -> "Support":
        """From each answer's probability, whether it is right, and the size of its document's group."""
        negated, position = np.unique(-probabilities, return_inverse=True)
        answers = np.bincount(position, minlength=len(negated)).cumsum()
        right = np.bincount(position[is_right], minlength=len(negated)).cumsum()
        summed_sizes = np.bincount(position, group_sizes, minlength=len(negated)).cumsum()
        return cls(-negated, answers, right, answers * (answers / summed_sizes))

    @classmethod
    def of_nothing(cls) -> "Support":
        """For a model that could not be validated."""
        return cls.count(np.zeros(0), np.zeros(0, dtype=bool))

    @cached_property
    def lower_bounds(self) -> Array:
        """The least precision at each cut-off, by Clopper and Pearson."""
        from scipy.special import betaincinv

        right = self.right * (self.effective / self.answers)
        wrong = self.effective - right
        has_right = right > 0
        bounds = np.zeros(len(right))
        bounds[has_right] = betaincinv(right[has_right], wrong[has_right] + 1, 1 - SUPPORT_LEVEL)
        return bounds

    def cut_off(self, precision: float) -> float | None:
        """The lowest cut-off whose bound reaches this precision."""
        reaching = self.cut_offs[self.lower_bounds >= precision]
        return float(reaching[-1]) if len(reaching) else None

    def best_precision(self) -> float:
        """The highest precision that a cut-off reaches, rounded down."""
        highest = self.lower_bounds.max(initial=0)
        return float(np.floor(100 * highest) / 100)

    def share_kept(self, cut_off: float) -> float:
        """The share of the validation answers that reach this cut-off."""
        return float(self.answers[self.cut_offs >= cut_off][-1] / self.answers[-1])

    def stored(self) -> Arrays:
        return {f"support_{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_stored(cls, arrays: Arrays) -> "Support | None":
        """None if the arrays hold none. Raises ValueError if they disagree."""
        if "support_cut_offs" not in arrays:
            return None
        parts = [arrays[f"support_{field.name}"] for field in fields(cls)]
        shapes = {part.shape for part in parts}
        if len(shapes) > 1 or parts[0].ndim != 1:
            raise ValueError("its record of validation does not fit together")
        return cls(*parts)
