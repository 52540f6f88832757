"""`train`: try recipes on validation data, and fit the best to all documents."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from hiercode.coding import codes
from hiercode.config.schema import ModelOptions
from hiercode.core.errors import ConfigError, DataError, counted, some
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.matrixfile import read_matrix
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.models import limits
from hiercode.models.model import Model
from hiercode.models.recipes import starting_recipe, steps
from hiercode.models.trials import TrainingSet, Trial, Validator
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

SINGLE_LABEL_METRICS = ("jaccard", "accuracy", "hierarchical_f1")
MULTI_LABEL_METRICS = ("micro_f1", "macro_f1", "hamming_loss")
# Weights below this share of their SVM's largest are most of a model's size and next to none of its sums.
NEGLIGIBLE_WEIGHT = 0.001


@dataclass(frozen=True)
class Training:
    model: Model
    metric: str
    trials: list[Trial]
    chosen: Trial
    validation_documents: int


def train(corpus: Corpus, asked: ModelOptions, seed: int, workers: Workers, force: bool = False) -> Training:
    """`force` lifts the limits on the work."""
    if callable(asked.decoder):
        raise ConfigError(
            f"A model file never names code, so train cannot take the decoder {asked.decoder}. Use compare."
        )
    if not force:
        limits.check_labels(corpus)
    training = TrainingSet(corpus, seed, workers)
    metric = _checked_metric(training, asked)
    asked = take_given_matrix(training, asked)
    limits.announce(training, asked, workers.cores, force)
    validator = Validator(training, metric, asked.decoder)
    trials, chosen = try_recipes(training, asked, validator)

    recipe, learner = chosen.recipe, training.learner(chosen.recipe)
    featuriser = recipe.source(corpus).fit(training.documents)
    problems = training.problems(recipe, featuriser.transform(training.documents), training.truth, learner)
    ensemble = learner.fit(problems)
    assert isinstance(ensemble, LinearEnsemble)
    ensemble = ensemble.in_float32()
    if corpus.features is None:  # ready-made features may have any scale, so a small weight may matter
        _drop_negligible_weights(ensemble)
    _note_unconverged(learner.unconverged, sum(trial.unconverged for trial in trials))

    about = {"documents": len(corpus), "seed": seed, "metric": metric, "unconverged": learner.unconverged}
    about |= asdict(recipe) | chosen.rule
    model = Model(corpus.hierarchy, featuriser, ensemble, validator.rule(chosen, problems), corpus.reading, about)
    return Training(model, metric, trials, chosen, validator.documents)


def take_given_matrix(training: TrainingSet, asked: ModelOptions) -> ModelOptions:
    """If the code is a file, read it into the training set, and leave only its name."""
    if not asked.code or asked.code in codes.NAMES:
        return asked
    training.given_matrix = read_matrix(Path(asked.code), training.tree)
    return replace(asked, code=Path(asked.code).name)


def try_recipes(training: TrainingSet, asked: ModelOptions, validator: Validator) -> tuple[list[Trial], Trial]:
    """All trials, and the one to keep."""
    first = best = validator.validate(starting_recipe(training.corpus, asked))
    trials = [first]
    for alternatives in steps(training.corpus, asked, training.is_multilabel, training.tree.depths.max()):
        for change in alternatives:
            trials.append(validator.validate(replace(best.recipe, **change)))
            if validator.merit(trials[-1]) > validator.merit(best):
                best = trials[-1]
                break
    return trials, first if best.score - first.score < validator.noise else best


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
