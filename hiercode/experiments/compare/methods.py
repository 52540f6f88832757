"""Fit a method to a fold's training documents, as `train` would to those alone, and label the others."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.baselines import RIVALS
from hiercode.coding import codes
from hiercode.config.schema import Method, RecipeOptions
from hiercode.core.arrays import Array
from hiercode.core.errors import ConfigError
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.compare.scores import Guesses
from hiercode.features.matrices import scaled
from hiercode.features.source import Documents
from hiercode.learning.rules import Decoding, Thresholding
from hiercode.learning.solvers import NamedLearner
from hiercode.models.recipes import Recipe, starting_recipe, steps
from hiercode.models.training import MULTI_LABEL_METRICS, SINGLE_LABEL_METRICS, take_given_matrix, try_recipes
from hiercode.models.trials import SMOOTH_DECODERS, TrainingSet, Validator


def suited_to(corpus: Corpus, method: Method) -> tuple[Method, list[str]]:
    """The method without the settings that this kind of data has no use for, and their names."""
    unused = ["code", "m", "decoder"] if corpus.is_multilabel else ["threshold", "at_least_one"]
    if corpus.features is not None:
        unused += ["terms", "counts", "lead_weight"]
    if method.metric not in _metrics(corpus.is_multilabel):
        unused.append("metric")
    defaults = {key: getattr(Method(), key) for key in unused}
    return replace(method, **defaults), [key for key in unused if getattr(method, key) != defaults[key]]


def check(name: str, method: Method, corpus: Corpus) -> None:
    if method.m and method.code not in (None, "dense", "sparse", "search"):
        raise ConfigError(
            f"The method '{name}': the code '{method.code}' has its own number of columns. Leave out 'm'."
        )
    if method.scheme and corpus.features is not None and corpus.features.min() < 0:
        raise ConfigError(
            f"The method '{name}' has a scheme, which needs texts or counts, "
            f"and {corpus.source} has negative features. Leave out one of them."
        )
    if method.baseline == "boostexter" and isinstance(corpus.features, np.ndarray) and corpus.features.all():
        raise ConfigError(
            f"The method '{name}' goes by whether a feature is present, and in {corpus.source} none is ever 0. "
            "Leave out one of them."
        )
    if method.learner:
        NamedLearner(method.learner, method.parameters, 0)


def _metrics(is_multilabel: bool) -> tuple[str, ...]:
    return MULTI_LABEL_METRICS if is_multilabel else SINGLE_LABEL_METRICS


def guess(method: Method, training: TrainingSet, others: Documents) -> tuple[Guesses, int]:
    """The labels of the other documents, and how many classifiers did not converge."""
    if method.baseline:
        return _by_rival(method, training, others), 0
    asked: RecipeOptions = method
    if method.learner:
        training.given_solver = NamedLearner(method.learner, method.parameters, training.seed)
        asked = replace(asked, c=1.0)  # there is no C to tune
    asked = take_given_matrix(training, asked)
    if method.tune:
        validator = Validator(training, method.metric or _metrics(training.is_multilabel)[0], method.decoder)
        changes = steps(training.corpus, asked, training.is_multilabel, training.tree.depths.max())
        _, chosen = try_recipes(starting_recipe(training.corpus, asked), changes, validator, validator.validate)
        recipe, rule = chosen.recipe, chosen.rule
    else:
        recipe, rule = _fixed_recipe(method, training.corpus, asked), _fixed_rule(method, training.is_multilabel)
    learner = training.learner(recipe)
    code, decisions = training.try_on(others, recipe, learner)
    if code is None:
        return _named(training.labels, Thresholding(training.labels, **rule).choose(decisions)), learner.unconverged
    rows = Decoding(training.tree, code, **rule).choose(decisions)
    return [(path,) for path in codes.classes_at(training.tree, rows)], learner.unconverged


def _fixed_recipe(method: Method, corpus: Corpus, asked: RecipeOptions) -> Recipe:
    recipe = starting_recipe(corpus, asked)
    return replace(recipe, counting=method.counts or recipe.counting, lead_weight=method.lead_weight or 1)


def _fixed_rule(method: Method, is_multilabel: bool) -> dict[str, Any]:
    if is_multilabel:
        return {"threshold": method.threshold or 0.0, "at_least_one": method.at_least_one}
    return {"decoder": method.decoder or SMOOTH_DECODERS[0]}


def _by_rival(method: Method, training: TrainingSet, others: Documents) -> Guesses:
    """As in `weight`, it gets counts at unit length."""
    assert method.baseline
    corpus = training.corpus
    featuriser = _fixed_recipe(method, corpus, replace(method, scheme="tf")).source(corpus).fit(training.documents)
    fitting, testing = (
        scaled(sparse.csr_matrix(featuriser.transform(documents)), np.ones(featuriser.width))
        for documents in (training.documents, others)
    )
    rival = RIVALS[method.baseline](**method.parameters)
    decisions = rival.fit(fitting, corpus.label_matrix(training.labels).toarray(), training.seed).decisions(testing)
    if not training.is_multilabel:
        return [(training.labels[label],) for label in decisions.argmax(axis=1)]
    return _named(training.labels, Thresholding(training.labels, **_fixed_rule(method, True)).choose(decisions))


def _named(labels: list[ClassPath], chosen: Array) -> Guesses:
    return [tuple(labels[label] for label in np.flatnonzero(row)) for row in chosen]
