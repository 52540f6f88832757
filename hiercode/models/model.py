"""A trained model: texts → features → head → scores → decision → answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from hiercode.core.arrays import Array
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.reading import Reading
from hiercode.decisions.decision import Decision
from hiercode.decisions.declining import Support
from hiercode.features.readymade import ReadyMade
from hiercode.features.source import Featuriser
from hiercode.heads.head import Head
from hiercode.selection.recipe import Recipe


@dataclass(frozen=True)
class About:
    """What `train` chose and measured."""

    recipe: Recipe
    documents: int
    seed: int
    metric: str  # which chose the recipe
    encoder: str | None = None  # its name, if the recipe uses one
    unconverged: int = 0  # SVMs
    known_by_name: int = 0  # classes without documents
    descriptions: int = 0  # classes that had one
    validation_documents: int = 0
    validation: dict[str, float] = field(default_factory=dict)  # scores by metric; empty if nothing was validated
    is_corrected: bool = False  # whether those are less the luck of choosing by them, as from release 0.2.0 on
    validation_groups: int = 0  # as how many independent documents those count
    trivial: dict[str, float] = field(default_factory=dict)  # the best scores there of one answer for all documents

    unlabelled_texts: int = 0  # that it learnt from
    chosen_documents: int = 0  # of the validation documents, those that a program chose, which are no fair sample
    scores_chosen_texts: bool = False  # whether the scores are on those too, for want of others

    @property
    def fair_scores(self) -> dict[str, float]:
        """The validation scores, if they say what to expect on new texts."""
        return {} if self.scores_chosen_texts else self.validation

    def stored(self) -> dict[str, Any]:
        """As flat entries for JSON, the recipe's among them."""
        entries = dict(vars(self))
        del entries["recipe"]
        return self.recipe.stored() | entries | {"validation": dict(self.validation), "trivial": dict(self.trivial)}

    @classmethod
    def from_stored(cls, entries: Mapping[str, Any]) -> "About":
        given = {field.name: entries[field.name] for field in fields(cls) if field.name in entries}
        return cls(Recipe.from_stored(entries), **given)


@dataclass(frozen=True)
class Model:
    hierarchy: Hierarchy  # all of it, also the classes that cannot be predicted
    featuriser: Featuriser
    head: Head
    decision: Decision
    reading: Reading  # the fields and separators of the training file, to read others like it
    about: About
    support: Support | None  # None where format 1 kept no record of validation
    descriptions: dict[ClassPath, str] = field(default_factory=dict)  # from --class-names, for `train --like`
    class_sizes: Array | None = None  # the training documents of each of the decision's labels, from format 3 on

    @property
    def is_multilabel(self) -> bool:
        return self.decision.is_multilabel

    @property
    def depth(self) -> int:
        """The number of levels of its labels."""
        return max(map(len, self.decision.labels))

    @property
    def reads_text(self) -> bool:
        return not isinstance(self.featuriser, ReadyMade)

    @property
    def given_width(self) -> int:
        """The number of ready-made features that it takes."""
        return self.featuriser.given_width if isinstance(self.featuriser, ReadyMade) else 0
