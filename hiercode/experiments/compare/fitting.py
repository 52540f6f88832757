"""Fit a method to a fold's training documents, as `train` would to those alone, and score other documents."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hiercode.baselines import BASELINES
from hiercode.config.schema import Method
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.decisions.decision import Decision
from hiercode.decisions.one_class import OneClass
from hiercode.decisions.several_labels import SeveralLabels
from hiercode.decisions.thresholds import Thresholds
from hiercode.experiments.compare.pipelines import pipeline_margins
from hiercode.features.encoders.files import Encoder
from hiercode.features.matrices import scaled
from hiercode.features.source import Documents
from hiercode.heads.head import batches
from hiercode.heads.scores import DenseScores, Scores
from hiercode.selection.fitting import feature_source, fit_recipe
from hiercode.selection.options import with_own_code
from hiercode.selection.plan import starting_recipe
from hiercode.selection.recipe import NAME_WEIGHT, OF_METHODS_ALONE, Recipe
from hiercode.selection.shape import Shape
from hiercode.selection.trainingset import TrainingSet
from hiercode.selection.validation import Validator
from hiercode.svm.solvers import NamedLearner


class FittedMethod(NamedTuple):
    scores: Callable[[Documents], Iterator[Scores]]  # a batch at a time
    decision: Decision
    unconverged: int = 0  # classifiers


class FoldTraining:
    """A fold's training documents, tokenised once for every method and trial."""

    def __init__(
        self, corpus: Corpus, documents: Documents, is_multilabel: bool, seed: int, encoders: dict[str, Encoder]
    ) -> None:
        """`is_multilabel` is the kind of the whole dataset. `encoders` are all that its methods name."""
        self.hierarchy: Hierarchy = corpus.hierarchy
        self._corpus = corpus
        self._documents = documents
        self._is_multilabel = is_multilabel
        self._seed = seed
        self._encoders = encoders
        self._sets: dict[tuple[str | None, bool | None], TrainingSet] = {}

    def plain_set(self, method: Method) -> TrainingSet:
        """Return the one training set of all methods with this encoder and this use of class names."""
        kind = method.encoder, method.names
        if kind not in self._sets:
            self._sets[kind] = TrainingSet.of(
                self._corpus,
                self._seed,
                is_multilabel=self._is_multilabel,
                encoder=self._encoders.get(method.encoder or ""),
                uses_names=method.names,
                documents=self._documents,
            )
        return self._sets[kind]

    def set_for(self, method: Method) -> tuple[TrainingSet, Method]:
        """Return the training set with the method's learner and matrix, and the method as a recipe can hold it."""
        training = self.plain_set(method)
        if method.learner:
            solver = NamedLearner(method.learner, method.parameters, training.seed)
            training = replace(training, overrides=replace(training.overrides, solver=solver))
            method = replace(method, c=1.0)  # there is no C to tune
        return with_own_code(training, method)


def fit_method(fold: FoldTraining, method: Method, rows: Array | None = None) -> FittedMethod:
    """Fit a method that leaves nothing to tune to these rows of the fold's training documents, by default to all."""
    training, method = fold.set_for(method)
    if method.baseline:
        return _from_margins(method, training, _baseline_margins(method, training, rows))
    if method.pipeline:
        return _from_margins(method, training, pipeline_margins(method, training, fold.hierarchy, rows))
    return from_recipe(training, fixed_recipe(method, training.shape), rows)


def from_recipe(training: TrainingSet, recipe: Recipe, rows: Array | None = None) -> FittedMethod:
    if recipe.fused and recipe.fusion_weights is None and rows is None:  # with rows, the caller's validation teaches it
        trial = Validator(training, training.shape.metrics[0]).validate(recipe)
        recipe = replace(recipe, fusion_weights=trial.settled.fusion_weights)
    fitted = fit_recipe(training, recipe, rows)

    def scores(documents: Documents) -> Iterator[Scores]:
        return map(fitted.head.scores, batches(fitted.featuriser.transform(documents), len(training.tree)))

    return FittedMethod(scores, fitted.decision, fitted.trainer.unconverged)


def thresholds_of(method: Method) -> Thresholds:
    return Thresholds(method.threshold or 0.0, method.at_least_one)


def with_further_keys(recipe: Recipe, method: Method) -> Recipe:
    """Return the recipe with the keys that a method has and `train` has not."""
    given = {key: getattr(method, key) for key in OF_METHODS_ALONE if getattr(method, key) is not None}
    return replace(recipe, **given)


def fixed_recipe(method: Method, shape: Shape) -> Recipe:
    recipe = with_further_keys(starting_recipe(method, shape), method)
    return replace(
        recipe,
        counting=method.counts or recipe.counting,
        lead_weight=method.lead_weight or 1,
        encoder_weight=1.0 if method.encoder else 0.0,
        names=NAME_WEIGHT if method.names else 0.0,
        thresholds=thresholds_of(method) if shape.is_multilabel else None,
    )


def _from_margins(method: Method, training: TrainingSet, margins: Callable[[Documents], Array]) -> FittedMethod:
    """For a method that learns all labels at once. `margins` gives documents × labels."""
    tree = training.tree

    def scores(documents: Documents) -> Iterator[Scores]:
        yield DenseScores(tree, tree.leaves, margins(documents))

    if not training.shape.is_multilabel:
        return FittedMethod(scores, OneClass(tree, tree.leaves))
    return FittedMethod(scores, SeveralLabels(tree, training.labels, method.threshold or 0.0, method.at_least_one))


def _baseline_margins(method: Method, training: TrainingSet, rows: Array | None) -> Callable[[Documents], Array]:
    """As in `weight`, a baseline gets counts, by default at unit length."""
    assert method.baseline
    documents = training.documents if rows is None else training.documents.take(rows)
    labels = training.mask if rows is None else training.mask[rows]
    recipe = fixed_recipe(replace(method, scheme="tf"), training.shape)
    featuriser = feature_source(training, recipe).fit(documents)

    def features(some: Documents) -> sparse.csr_matrix:
        return scaled(sparse.csr_matrix(featuriser.transform(some)), np.ones(featuriser.width), recipe.normalise)

    fitted = BASELINES[method.baseline](**method.parameters).fit(features(documents), labels.toarray(), training.seed)
    return lambda others: fitted.decisions(features(others))
