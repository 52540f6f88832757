"""A model's answers for a batch of documents. The commands and Python all get theirs here."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from hiercode.config.schema import Answering, Config
from hiercode.core.arrays import Matrix
from hiercode.core.errors import ConfigError, DataError
from hiercode.core.hierarchy import ClassPath
from hiercode.learning.rules import Ranking
from hiercode.models.model import Model
from hiercode.models.modelfile import open_model
from hiercode.runtime.workers import Workers


class Answer(NamedTuple):
    scores: Ranking  # before any is declined
    probabilities: Ranking  # of the same classes; empty if the model has none
    given: list[ClassPath]  # those that are not declined
    is_known: bool  # whether the model knows any of the document's terms


@dataclass(frozen=True)
class Answerer:
    """Making one refuses what the model cannot do."""

    model: Model
    asked: Answering
    top_k: int | None = None

    def __post_init__(self) -> None:
        back_off, precision = self.asked.back_off, self.asked.precision
        if self.top_k is not None and self.top_k < 1:
            raise ConfigError(f"--top-k must be at least 1, not {self.top_k}.")
        if not (0 <= (back_off or 0) <= 1 and (precision is None or 0 < precision <= 1)):
            raise ConfigError("--back-off and --precision are shares, up to 1. Write 0.95 for 95%.")
        if back_off is not None and self.top_k:
            raise ConfigError("--back-off gives one class, so it cannot go with --top-k. Leave out one of them.")
        if back_off is not None and self.model.is_multilabel:
            if max(map(len, self.model.rule.classes)) < 2:
                raise ConfigError("--back-off needs a single-label model, or a hierarchy. Leave it out.")
            if not self.model.has_probabilities:
                raise ConfigError("--back-off needs probabilities, which this model of format 1 lacks. Train again.")
        _ = self.cut_off

    @cached_property
    def cut_off(self) -> float | None:
        """The least probability of an answer."""
        precision, support = self.asked.precision, self.model.support
        if precision is None:
            return None
        if support is None:
            raise DataError(
                "This model is of format 1, and has no record of its validation. For --precision, train again."
            )
        if (cut_off := support.cut_off(precision)) is None:
            raise DataError(
                f"No cut-off reaches a precision of {precision:g}: validation supports at most "
                f"{support.best_precision():.2f}. Ask for less, or train on more documents."
            )
        return cut_off

    def answers(self, features: Matrix) -> list[Answer]:
        return self.answers_from(self.model.observe(features, self.top_k), features)

    def answers_from(self, observed: Any, features: Matrix) -> list[Answer]:
        model, back_off, cut_off = self.model, self.asked.back_off, self.cut_off
        rankings, probabilities = zip(*model.rule.answer(observed, self.top_k, back_off), strict=True)
        known, given = model.featuriser.are_known(features).tolist(), list(map(list, rankings))
        if cut_off is not None:
            if model.is_multilabel:
                given = [[path for path in own if own[path] >= cut_off] for own in probabilities]
            else:
                # Validation speaks of the best class. An ancestor of it can only be right more often.
                best = probabilities if back_off is None else [own for own, _ in model.rule.answer(observed, 1, None)]
                given = [own if max(top.values()) >= cut_off else [] for own, top in zip(given, best, strict=True)]
                given = [[] if back_off is not None and own == [()] else own for own in given]
            given = [own if is_known else [] for own, is_known in zip(given, known, strict=True)]
        return list(map(Answer, rankings, probabilities, given, known))


def open_answerer(config: Config, workers: Workers, top_k: int | None = None) -> Answerer:
    assert config.model.file
    return Answerer(open_model(config.model.file, config.model.encoder, workers), config.answering, top_k)


def check_probabilities(model: Model) -> None:
    if not model.has_probabilities:
        raise DataError("This multi-label model is of format 1, which has no probabilities. Train again to get them.")


def check_input(model: Model, source: str, ready: Matrix | None, holds_features: bool) -> None:
    """`ready` came beside the file; a file that `holds_features` is as wide as it needs to be."""
    width = model.given_width
    if model.reads_text and (holds_features or ready is not None):
        raise DataError(
            f"The model was trained on text, and {source} comes with features. Give the texts, or set --format."
        )
    if not model.reads_text and not holds_features and ready is None:
        raise DataError(
            "The model was trained on ready-made features. Give them with --features, or as LIBSVM or ARFF."
        )
    if ready is not None and ready.shape[1] != width:
        raise DataError(
            f"--features has {ready.shape[1]:,} columns and the model {width:,}. Make them as for training."
        )
