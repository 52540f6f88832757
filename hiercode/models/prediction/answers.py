"""A model's answers for a batch of documents. The commands and Python all get theirs here."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hiercode.config.schema import Answering, Config
from hiercode.core.arrays import Matrix
from hiercode.core.errors import ConfigError, DataError
from hiercode.core.hierarchy import ClassPath
from hiercode.decisions.decision import Ranking
from hiercode.decisions.declining import FAIR_SAMPLE_REMEDY
from hiercode.heads.scores import Scores
from hiercode.models.model import Model
from hiercode.models.modelfile import open_model
from hiercode.runtime.workers import Workers


class Answer(NamedTuple):
    scores: dict[ClassPath, float]  # of the predicted classes, best first, before any is declined
    probabilities: dict[ClassPath, float]  # of the same classes; empty if the model has none
    given: list[ClassPath]  # those that are not declined
    is_known: bool  # whether the model knows any of the document's terms


_NO_ANSWER = Answer({}, {}, [], is_known=False)


@dataclass(frozen=True)
class Answerer:
    """Making one refuses what the model cannot do."""

    model: Model
    asked: Answering
    top_k: int | None = None

    def __post_init__(self) -> None:
        back_off = self.asked.back_off
        precision = self.asked.precision
        if self.top_k is not None and self.top_k < 1:
            raise ConfigError(f"--top-k must be at least 1, not {self.top_k}.")
        is_back_off_valid = back_off is None or 0 <= back_off <= 1
        is_precision_valid = precision is None or 0 < precision <= 1
        if not (is_back_off_valid and is_precision_valid):
            raise ConfigError("--back-off and --precision are shares, up to 1. Write 0.95 for 95%.")
        if back_off is not None:
            self._check_back_off()
        _ = self.cut_off

    def _check_back_off(self) -> None:
        if self.top_k:
            raise ConfigError("--back-off gives one class, so it cannot go with --top-k. Leave out one of them.")
        if self.model.is_multilabel and self.model.depth < 2:
            raise ConfigError("--back-off needs a single-label model, or a hierarchy. Leave it out.")
        if not self.model.decision.has_probabilities:
            raise ConfigError("--back-off needs probabilities, which this model of format 1 lacks. Train again.")

    @cached_property
    def cut_off(self) -> float | None:
        """The least probability of an answer."""
        precision = self.asked.precision
        support = self.model.support
        if precision is None:
            return None
        if support is None:
            raise DataError(
                "This model is of format 1, and has no record of its validation. For --precision, train again."
            )
        if not self.model.about.validation_documents:
            raise DataError(
                "This model was never validated, as no class had two different documents, so it cannot keep a "
                "precision. Train again with more documents or with --validation, or leave out --precision."
            )
        cut_off = support.cut_off(precision)
        if cut_off is None and (chosen := self.model.about.chosen_documents):
            others = self.model.about.validation_documents - chosen
            rest = f"The other {others:,} support at most {support.best_precision():.2f}" if others else "None is left"
            raise DataError(
                f"No cut-off reaches a precision of {precision:g}. Of the validation texts, {chosen:,} were chosen for "
                f"being hard or typical, so they cannot show one. {rest}. {FAIR_SAMPLE_REMEDY}."
            )
        if cut_off is None:
            raise DataError(
                f"No cut-off reaches a precision of {precision:g}: validation supports at most "
                f"{support.best_precision():.2f}. Ask for less, or train on more documents."
            )
        return cut_off

    def answers(self, features: Matrix) -> list[Answer]:
        return self.answers_from(self.model.head.scores(features, self.top_k), features)

    def answers_from(self, scores: Scores, features: Matrix) -> list[Answer]:
        """`scores` are the head's for these features."""
        rankings = self.model.decision.rank(scores, self.top_k, self.asked.back_off)
        known = self.model.featuriser.are_known(features).tolist()
        return [self._answer(ranking, is_known) for ranking, is_known in zip(rankings, known, strict=True)]

    def _answer(self, ranking: Ranking, is_known: bool) -> Answer:
        """A text without evidence gets none: its scores would come from the intercepts alone."""
        if not is_known:
            return _NO_ANSWER
        given = list(ranking.scores)
        if self.cut_off is not None:
            given = [path for path, sureness in ranking.sureness.items() if sureness >= self.cut_off]
        return Answer(ranking.scores, ranking.probabilities, given, is_known)


def open_answerer(config: Config, workers: Workers, top_k: int | None = None) -> Answerer:
    assert config.model.file
    return Answerer(open_model(config.model.file, config.model.encoder, workers), config.answering, top_k)


def check_input(model: Model, source: str, ready: Matrix | None, holds_features: bool) -> None:
    """Refuse texts for a model of features, and the reverse.

    `ready` are the features that came beside the file. A file that `holds_features` is as wide as it needs to be.
    """
    has_features = holds_features or ready is not None
    if model.reads_text and has_features:
        raise DataError(
            f"The model was trained on text, and {source} comes with features. Give the texts, or set --format."
        )
    if not model.reads_text and not has_features:
        raise DataError(
            "The model was trained on ready-made features. Give them with --features, or as LIBSVM or ARFF."
        )
    if ready is not None and ready.shape[1] != model.given_width:
        raise DataError(
            f"--features has {ready.shape[1]:,} columns and the model {model.given_width:,}. Make them as for training."
        )
