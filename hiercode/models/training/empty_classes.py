"""Whether a model also answers with the classes of a taxonomy that have a description and no documents.

A published taxonomy lists every class that there is, and not those that occur. Held-out documents cannot show what such
classes gain, but they show what they cost, by the answers that they take from the others. On few labels, most
classes that occur have no document yet, and the gain is estimated from those that have only one.
"""

from collections.abc import Callable
from dataclasses import replace

from hiercode.core.errors import counted
from hiercode.runtime.notices import notice
from hiercode.selection.recipe import Recipe
from hiercode.selection.search import Choice
from hiercode.selection.shape import Shape
from hiercode.selection.trainingset import TrainingSet
from hiercode.selection.validation import Trial, Validator

_MOST_ADDED = 10_000
_GAIN_A_TEXT = 0.3  # in the score of a text whose class has no documents, once that class can be given


def is_worth_trying(shape: Shape, added: int) -> bool:
    """Tell whether there are empty classes to add, and they would not multiply a work that is long already."""
    is_long = added > _MOST_ADDED or replace(shape, classes=shape.classes + added).is_large
    if is_long and added > shape.classes:
        classes = counted(added, "class")
        notice(f"Left out {classes} without documents, which would multiply the work. --names adds them.")
        return False
    return added > 0


def expected_gain(training: TrainingSet) -> float:
    """Estimate what the empty classes add to a score on new texts, which validation cannot see.

    By Good and Turing, about as many new texts are of an unseen class as training texts are alone in theirs.
    """
    shape = training.shape
    if shape.is_multilabel or not shape.has_few_labels:
        return 0.0
    return _GAIN_A_TEXT * int((training.label_sizes == 1).sum()) / shape.documents


def widened(
    choice: Choice, added: int, gain: float, validator: Validator, validate: Callable[[Recipe], Trial]
) -> Choice | None:
    """Return the choice with the `added` empty classes, or None if they cost more than their `gain` and luck."""
    narrow = choice.chosen
    wide = validate(narrow.recipe)
    loss = narrow.merit(validator.metric) - wide.merit(validator.metric)
    classes = f"{counted(added, 'class')} without documents"
    if loss > gain + validator.noise:
        notice(f"Left out {classes}, which cost {loss:.3f} of {validator.metric} in validation. --names adds them.")
        return None

    reason = "which did no harm in validation" if loss <= validator.noise else "as many new texts will be of those"
    notice(f"Added {classes}, known by the taxonomy's words alone, {reason}.")
    scores = {}
    for metric, score in choice.scores.items():
        change = wide.metrics.get(metric, 0) - narrow.metrics.get(metric, 0)
        scores[metric] = min(max(score + change, 0), 1)
    return Choice([wide if trial is narrow else trial for trial in choice.trials], wide, scores)
