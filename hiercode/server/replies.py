"""The bodies of the replies, as the schema describes them, and how each is made."""

import re
from typing import Any, Literal, NotRequired

from fastapi import HTTPException
from typing_extensions import TypedDict  # pydantic refuses the standard one before Python 3.12

from hiercode.core.errors import HiercodeError
from hiercode.models import summary
from hiercode.models.prediction.labels import Label
from hiercode.server.requests import Question
from hiercode.server.watching import Served

REFUSAL_SCHEMA = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
_STRONGEST_TERMS = 10
_FLAG = re.compile(r"--(top-k|back-off|precision)")


class GivenLabel(TypedDict):
    """A class that the model gives to a document."""

    label: str | int | float | bool | None
    class_id: str
    class_name: str
    score: float
    probability: float | None
    explanation: NotRequired[list[str]]
    encoder_share: NotRequired[float]


class Result(TypedDict):
    """A document's labels, best first. There are none where the model declines it."""

    labels: list[GivenLabel]


class Prediction(TypedDict):
    """A result for each document, and the SHA-256 checksum of the model that gave them."""

    model: str
    results: list[Result]


class ModelSummary(TypedDict):
    """What `hiercode inspect` shows: its facts, and then its lines."""

    model: str
    is_multilabel: bool
    classes: int
    text_fields: list[str]
    about: dict[str, Any]
    summary: list[str]


class OtherName(TypedDict):
    text: str
    language: str


class TaxonomyClass(TypedDict):
    id: str
    name: str
    label: str
    parents: list[str]
    other_names: list[OtherName]
    description: str
    is_trained: bool


class Taxonomy(TypedDict):
    """All classes of the model's taxonomy, level by level."""

    model: str
    classes: list[TaxonomyClass]


class Health(TypedDict):
    status: Literal["ok"]


def results(served: Served, question: Question) -> list[Result]:
    try:
        answers = served.classifier.answers(
            question.documents,
            top_k=question.top_k,
            back_off=question.back_off,
            precision=question.precision,
            explain=question.explain,
        )
    except HiercodeError as error:
        with_fields_for_flags = _FLAG.sub(lambda flag: flag[1].replace("-", "_"), str(error))
        raise HTTPException(422, with_fields_for_flags) from None
    return [Result(labels=list(map(_given_label, labels))) for labels in answers]


def _given_label(label: Label) -> GivenLabel:
    given = GivenLabel(
        label=label.label,
        class_id=label.class_id,
        class_name=label.class_name,
        score=label.score,
        probability=label.probability,
    )
    if label.explanation is not None:
        given["explanation"] = label.explanation
    if label.encoder_share is not None:
        given["encoder_share"] = label.encoder_share
    return given


def model_summary(served: Served) -> ModelSummary:
    model = served.model
    return ModelSummary(
        model=served.checksum,
        is_multilabel=model.is_multilabel,
        classes=len(model.decision.labels),
        text_fields=list(model.reading.text_columns),
        about=served.classifier.about,
        summary=summary.describe(model, _STRONGEST_TERMS),
    )


def taxonomy(served: Served) -> Taxonomy:
    model = served.model
    hierarchy = model.hierarchy
    trained = set(map(hierarchy.id_or_label, model.decision.labels))
    descriptions = {hierarchy.id_or_label(path): text for path, text in model.descriptions.items()}
    classes = []
    for one in hierarchy.classes.values():
        other_names = [OtherName(text=other.text, language=other.language) for other in one.other_names]
        described = TaxonomyClass(
            id=one.id,
            name=one.name,
            label=one.label,
            parents=list(one.parents),
            other_names=other_names,
            description=one.description or descriptions.get(one.id, ""),
            is_trained=one.id in trained,
        )
        classes.append(described)
    return Taxonomy(model=served.checksum, classes=classes)
