"""An answer as users get it. `predict`, Python and the server all show these fields."""

from dataclasses import dataclass
from typing import Any

from hiercode.core.arrays import Matrix
from hiercode.models.model import Model
from hiercode.models.prediction.answers import Answer
from hiercode.models.prediction.explanations import explain


@dataclass(slots=True)
class Label:
    """A class that a model gives to a document."""

    label: Any  # as the training data spelled it
    class_id: str  # the label, where the taxonomy has no ids
    class_name: str
    score: float
    probability: float | None  # None from a multi-label model of format 1
    explanation: list[str] | None = None  # on request, the words that weighed most
    encoder_share: float | None = None  # with an explanation, if the model has an encoder


def labels_of(model: Model, answer: Answer, text: str, features: Matrix, row: int, words: int | None) -> list[Label]:
    """Return a document's labels, best first, each explained by up to so many `words`.

    `features` are those of its batch, in which it has this `row`.
    """
    hierarchy = model.hierarchy
    labels = []
    for path in answer.given:
        label = Label(
            label=hierarchy.label(path),
            class_id=hierarchy.id_or_label(path),
            class_name=hierarchy.class_name(path),
            score=answer.scores[path],
            probability=answer.probabilities.get(path),
        )
        if words:
            explanation = explain(model, text, features[row : row + 1], path)
            label.explanation = [word for word, _ in explanation.words[:words]]
            if explanation.encoder is not None:
                label.encoder_share = explanation.encoder_share
        labels.append(label)
    return labels
