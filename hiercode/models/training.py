"""`train`: try recipes on validation data, and fit the best to all documents."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from hiercode.coding import codes
from hiercode.config.schema import ModelOptions, RecipeOptions
from hiercode.core.arrays import Arrays
from hiercode.core.errors import ConfigError, DataError, HiercodeError, counted, some
from hiercode.core.metrics import LOSSES
from hiercode.datasets.corpus import Corpus, comparable
from hiercode.datasets.matrixfile import read_matrix
from hiercode.datasets.userfiles import note_unseen_labels
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.models import limits
from hiercode.models.kinds import of_one_kind
from hiercode.models.model import Model
from hiercode.models.recipes import Change, Recipe, starting_recipe, steps
from hiercode.models.reuse import Like
from hiercode.models.trials import TrainingSet, Trial, Validator, calibrated_rule
from hiercode.runtime.files import digest, json_bytes
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

SINGLE_LABEL_METRICS = ("jaccard", "accuracy", "hierarchical_f1")
MULTI_LABEL_METRICS = ("micro_f1", "macro_f1", "hamming_loss")
# Weights below this share of their SVM's largest are most of a model's size and next to none of its sums.
NEGLIGIBLE_WEIGHT = 0.001

Options = TypeVar("Options", bound=RecipeOptions)


class Checkpoints(Protocol):
    def once(self, name: str, compute: Callable[[], Arrays]) -> Arrays:
        """What the step computes, or what it gave under this name in a run that was stopped."""

    def pause(self) -> None:
        """The run may stop here."""


@dataclass(frozen=True)
class Training:
    model: Model
    trials: list[Trial]
    chosen: Trial


class Trainer:
    """Making one refuses the options that this corpus cannot take, and fits nothing."""

    def __init__(self, corpus: Corpus, asked: ModelOptions, seed: int, validation: Corpus | None = None) -> None:
        if callable(asked.decoder):
            raise ConfigError(
                f"A model file never names code, so train cannot take the decoder {asked.decoder}. Use compare."
            )
        like = Like.read(asked) if asked.like else None
        asked = like.options if like else asked
        corpus = of_one_kind(corpus, asked.labels)
        self._training = training = TrainingSet(corpus, seed, None, is_multilabel=asked.labels == "multi")
        if like:
            training.given_matrix = like.matrix_for(training.tree)
        if validation is not None:
            validation = _checked_validation(validation, training)
        self._validator = Validator(training, _checked_metric(training, asked), asked.decoder, validation)
        self._asked = take_given_matrix(training, asked)
        self._first = replace(starting_recipe(corpus, self._asked), **(like.counting if like else {}))
        self._steps = (
            [] if asked.like else list(steps(corpus, self._asked, training.is_multilabel, training.tree.depths.max()))
        )
        self.work = limits.estimate(training, self._asked, self._first, 1 + sum(map(bool, self._steps)))

    def run(self, workers: Workers, checkpoints: Checkpoints | None = None) -> Training:
        training, validator = self._training, self._validator
        training.workers = workers

        def validate(recipe: Recipe) -> Trial:
            if checkpoints is None:
                return validator.validate(recipe)
            name = f"trial {digest(json_bytes(asdict(recipe)))[:16]}"
            return Trial.from_stored(recipe, checkpoints.once(name, lambda: validator.validate(recipe).stored()))

        trials, chosen = try_recipes(self._first, self._steps, validator, validate)
        _check_score(chosen, validator.metric, self._asked.min_score)
        if not validator.documents:
            notice("No class has two different documents, so nothing is validated and the scores are not calibrated.")
        if checkpoints:
            checkpoints.pause()
        return Training(self._fit(trials, chosen), trials, chosen)

    def _fit(self, trials: list[Trial], chosen: Trial) -> Model:
        training, corpus = self._training, self._training.corpus
        recipe, learner = chosen.recipe, training.learner(chosen.recipe)
        featuriser = recipe.source(corpus).fit(training.documents)
        problems = training.problems(recipe, featuriser.transform(training.documents), training.truth, learner)
        ensemble = learner.fit(problems)
        assert isinstance(ensemble, LinearEnsemble)
        ensemble = ensemble.in_float32()
        if corpus.features is None:  # ready-made features may have any scale, so a small weight may matter
            _drop_negligible_weights(ensemble)
        _note_unconverged(learner.unconverged, sum(trial.unconverged for trial in trials))

        about = {"documents": len(corpus), "seed": training.seed, "metric": self._validator.metric}
        about |= {"unconverged": learner.unconverged} | asdict(recipe) | chosen.rule
        about |= {"validation_documents": self._validator.documents, "validation": chosen.metrics}
        rule, support = calibrated_rule(training, chosen, problems)
        return Model(corpus.hierarchy, featuriser, ensemble, rule, corpus.reading, about, support)


def take_given_matrix(training: TrainingSet, asked: Options) -> Options:
    """If the code is a file, read it into the training set, and leave only its name."""
    if not asked.code or asked.code in codes.NAMES or training.given_matrix is not None:
        return asked
    training.given_matrix = read_matrix(Path(asked.code), training.tree)
    return replace(asked, code=Path(asked.code).name)


def try_recipes(
    start: Recipe, changes: Iterable[list[Change]], validator: Validator, validate: Callable[[Recipe], Trial]
) -> tuple[list[Trial], Trial]:
    """All trials, and the one to keep."""
    first = best = validate(start)
    trials = [first]
    for alternatives in changes:
        for change in alternatives:
            trials.append(validate(replace(best.recipe, **change)))
            if validator.merit(trials[-1]) > validator.merit(best):
                best = trials[-1]
                break
    return trials, first if best.score - first.score < validator.noise else best


def _check_score(chosen: Trial, metric: str, least: float | None) -> None:
    if least is None:
        return
    if not chosen.metrics:
        raise DataError("No class has two different documents, so there is no score for --min-score. Add some.")
    score = chosen.metrics[metric]
    if score > least if metric in LOSSES else score < least:
        raise HiercodeError(
            f"The model validates at {metric} {score:.4f}, which is worse than --min-score {least:g}. It is not "
            "saved, and any earlier one stays. Check the data with 'hiercode data check'."
        )


def _checked_validation(validation: Corpus, training: TrainingSet) -> Corpus:
    corpus = training.corpus
    widths = [None if one.features is None else one.features.shape[1] for one in (validation, corpus)]
    if widths[0] != widths[1]:
        raise DataError(f"{validation.source} and {corpus.source} differ in their features. Make both in the same way.")
    if not validation.label_sizes().keys() & set(training.labels):
        raise DataError(f"{validation.source} has none of the labels of {corpus.source}. Check --label-column.")
    note_unseen_labels(validation, set(training.labels))
    if corpus.features is None:
        trained = set(map(comparable, corpus.texts)) - {""}
        is_copy = np.array([comparable(text) in trained for text in validation.texts])
        if is_copy.all():
            raise DataError(f"{validation.source}: every validation text is also a training text. Give other ones.")
        if is_copy.any():
            notice(f"{validation.source}: left out {counted(is_copy.sum(), 'validation text')} that training also has.")
            validation = validation.take(~is_copy)
    return validation if training.is_multilabel else of_one_kind(validation, "single")


def _checked_metric(training: TrainingSet, asked: ModelOptions) -> str:
    """Also refuses the options that this corpus cannot take."""
    corpus = training.corpus
    kind = "multi-label" if training.is_multilabel else "single-label"
    metrics = MULTI_LABEL_METRICS if training.is_multilabel else SINGLE_LABEL_METRICS
    if asked.metric not in (None, *metrics):
        raise ConfigError(f"{corpus.source} is {kind}, so --metric must be one of {some(metrics)}.")
    if training.is_multilabel and (asked.code or asked.m or asked.decoder):
        raise ConfigError(
            f"{corpus.source} is {kind}, which takes an SVM per label. Leave out --code, --m and --decoder."
        )
    if asked.m and asked.code not in (None, "dense", "sparse", "search"):
        raise ConfigError(f"The code '{asked.code}' has its own number of columns. Leave out --m.")
    if corpus.features is not None and (asked.terms or (asked.scheme and corpus.features.min() < 0)):
        raise DataError("--terms needs texts, and --scheme texts or counts. With these features, leave them out.")
    sizes = corpus.label_sizes()
    for problem, size in (("Only one document", 1), ("On every document", len(corpus))):
        if names := [corpus.hierarchy.name(path) for path in training.labels if sizes[path] == size]:
            notice(f"{problem}, so little can be learnt: {some(names)}.")
    return asked.metric or metrics[0]


def _note_unconverged(in_model: int, in_trials: int) -> None:
    if in_model or in_trials:
        notice(
            f"{counted(in_model, 'SVM')} of the model, and {in_trials:,} of the trials, did not converge. "
            "Lower --c, or scale ready-made features to about unit length."
        )


def _drop_negligible_weights(ensemble: LinearEnsemble) -> None:
    weights = ensemble.weights
    largest = np.zeros(weights.shape[1], dtype=weights.dtype)
    np.maximum.at(largest, weights.indices, np.abs(weights.data))
    weights.data[np.abs(weights.data) < NEGLIGIBLE_WEIGHT * largest[weights.indices]] = 0
    weights.eliminate_zeros()
