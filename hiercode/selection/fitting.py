"""Fit a recipe to a training set or to a fold of it. Every model, trial, method and estimator is fitted here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.metrics import label_mask
from hiercode.decisions.decision import Decision
from hiercode.decisions.one_class import OneClass
from hiercode.decisions.several_paths import SeveralPaths
from hiercode.decisions.thresholds import Thresholds
from hiercode.features.matrices import stacked
from hiercode.features.source import Documents, FeatureSource, Featuriser
from hiercode.heads import HEADS
from hiercode.heads.head import ClassNames, Head, HeadOptions, Task, Variant
from hiercode.heads.scores import Scores
from hiercode.heads.single import kind_of
from hiercode.runtime.workers import Workers
from hiercode.selection.pool import PoolCentroids
from hiercode.selection.recipe import NAME_WEIGHT, Recipe
from hiercode.selection.trainingset import TrainingSet
from hiercode.svm.centroids import CentroidBias
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.names import UNSEEN_WEIGHT, Names
from hiercode.svm.problems import LabelWeights
from hiercode.svm.solvers import svm_solver

# Weights below this share of their SVM's largest are most of a model's size and next to none of its sums.
NEGLIGIBLE_WEIGHT = 0.001
NEGLIGIBLE_IF_LARGE = 0.02
NEGLIGIBLE_IF_VAST = 0.04
_VAST_CLASSES = 10_000
_POOL_WEIGHT = 16.0  # where no text is labelled
_UNSEEN_HEAD_START = 0.4  # over other names, where the other classes have one document each


@dataclass(frozen=True)
class Fitted:
    recipe: Recipe  # with nothing left open
    featuriser: Featuriser
    head: Head
    decision: Decision  # not yet calibrated
    trainer: SvmTrainer  # which has counted the classifiers that did not converge

    def scores(self, documents: Documents, top_k: int | None = None) -> Scores:
        return self.head.scores(self.featuriser.transform(documents), top_k)


def fit_recipe(training: TrainingSet, recipe: Recipe, rows: Array | None = None) -> Fitted:
    """Fit to these rows of the training set, by default to all."""
    trainer = trainer_for(training, recipe)
    featuriser, task = _task(training, recipe, rows, trainer)
    head = training.shape.head(recipe).fit(task)
    recipe = replace(recipe, **head.settings)
    if not training.shape.is_multilabel:
        return Fitted(recipe, featuriser, head, OneClass(training.tree, head.scored_rows), trainer)
    decision = path_decision(training, recipe.thresholds)
    return Fitted(replace(recipe, thresholds=decision.thresholds), featuriser, head, decision, trainer)


class TrialScores(NamedTuple):
    batches: Iterator[list[Variant]]  # the scores of a batch of documents under each open setting
    is_known: Array  # a mask of the documents that a model would answer


def trial_scores(training: TrainingSet, recipe: Recipe, rows: Array | None, others: Documents) -> TrialScores:
    """The same fit, kept only to score other documents."""
    featuriser, task = _task(training, recipe, rows, trainer_for(training, recipe))
    features = featuriser.transform(others)
    return TrialScores(training.shape.head(recipe).trial(task, features), featuriser.are_known(features))


def path_decision(training: TrainingSet, thresholds: Thresholds | None = None) -> SeveralPaths:
    return SeveralPaths(training.tree, training.label_sizes, training.most_labels, thresholds or Thresholds())


def trainer_for(training: TrainingSet, recipe: Recipe) -> SvmTrainer:
    negligible = NEGLIGIBLE_IF_LARGE if training.shape.is_large else NEGLIGIBLE_WEIGHT
    if training.shape.is_large and training.shape.classes > _VAST_CLASSES:
        negligible = NEGLIGIBLE_IF_VAST
    if training.ready_made:  # they may have any scale, so a small weight may matter
        negligible = 0
    solver = training.overrides.solver or svm_solver(recipe.svm, training.seed)
    return SvmTrainer(solver, training.workers, negligible)


def _task(training: TrainingSet, recipe: Recipe, rows: Array | None, trainer: SvmTrainer) -> tuple[Featuriser, Task]:
    """Make the features of these rows, followed by those of any class names, from these alone."""
    documents = training.documents
    labels = training.mask
    weights = training.weights
    if rows is not None:
        documents = documents.take(rows)
        labels = labels[rows]
        weights = weights and weights._replace(documents=weights.documents[rows])

    is_named = _used_names(training, recipe)
    name_count = int(is_named.sum())
    if recipe.balanced:
        weights = _balancing(labels, name_count)
    source = feature_source(training, recipe)
    if name_count:
        names = training.name_documents.take(is_named)
        featuriser = source.fit(documents.followed_by(names))
        parts = [documents, names] if labels.shape[0] else [names]
        features = stacked([featuriser.transform(part) for part in parts])
        name_labels = label_mask([(path,) for path in training.names], training.labels)
        labels = sparse.vstack([labels, name_labels[is_named]], "csr")
    else:
        featuriser = source.fit(documents)
        features = featuriser.transform(documents)

    def groups() -> Array:
        of_documents = training.groups if rows is None else training.groups[rows]
        first_free = of_documents.max(initial=0) + 1
        return np.append(of_documents, first_free + np.arange(name_count))

    biases = [CentroidBias(recipe.centroids)] if recipe.centroids else []
    if recipe.uses_pool:
        biases.append(_pool_bias(training, recipe, rows, labels, featuriser.width))
    task = Task(
        tree=training.tree,
        features=features,
        labels=labels,
        groups=groups,
        trainer=trainer,
        options=_head_options(training, recipe),
        scheme=training.overrides.scheme or recipe.scheme_per_svm(featuriser),
        names=Names(name_count, recipe.names, _unseen_weight(training, recipe)),
        weights=weights,
        class_names=_class_names(training, featuriser) if training.shape.head(recipe).reads_names else None,
        private_columns=featuriser.character_runs,
        biases=biases,
    )
    return featuriser, task


def _head_options(training: TrainingSet, recipe: Recipe) -> HeadOptions:
    first_head = kind_of(training.shape.first_head(recipe), HEADS)
    return HeadOptions(
        code=recipe.code,
        m=recipe.m,
        design=training.overrides.design,
        matrix=training.overrides.matrix,
        decoder=recipe.decoder,
        share=recipe.share,
        code_parameters=recipe.code_parameters,
        parts=(first_head, *recipe.fused),
        fusion_weights=recipe.fusion_weights,
    )


def _class_names(training: TrainingSet, featuriser: Featuriser) -> ClassNames | None:
    counts = [len(names) for names in training.names_to_match]  # leaves
    if not any(counts):
        return None
    return ClassNames(featuriser.transform(training.documents_to_match), np.repeat(np.arange(len(counts)), counts))


def feature_source(training: TrainingSet, recipe: Recipe) -> FeatureSource:
    if training.ready_made:
        return replace(training.ready_made, scales=recipe.scaled)
    return recipe.text_source(training.encoder, training.documents_to_match.texts(), training.shape.is_large)


def _balancing(labels: Matrix, name_count: int) -> LabelWeights | None:
    """Weights under which each class weighs the same, as scikit-learn's "balanced". A class name weighs 1.

    `labels` is a sparse mask, documents × classes, with one class a document.
    """
    sizes = labels.getnnz(axis=0)
    mean_size = labels.shape[0] / max(np.count_nonzero(sizes), 1)
    of_documents = labels @ (mean_size / np.maximum(sizes, 1))
    return LabelWeights.of(np.append(of_documents, np.ones(name_count)), labels)


def pool_centroids(training: TrainingSet, recipe: Recipe, rows: Array | None = None) -> PoolCentroids:
    """Each leaf's centroid among the unlabelled texts, found from these rows and the names that the recipe uses."""
    assert training.pool is not None and training.encoder
    workers = training.workers or Workers(1)
    labels = training.mask if rows is None else training.mask[rows]
    sums = []  # each is leaves × dimensions
    if labels.shape[0]:
        documents = training.documents if rows is None else training.documents.take(rows)
        sums.append(labels.T @ documents.vectors(training.encoder, workers))
    if training.names:
        is_named = _used_names(training, recipe)
        name_labels = label_mask([(path,) for path in training.names], training.labels)
        sums.append(name_labels[is_named].T @ training.name_vectors[is_named])
    return training.pool.centroids(np.array(sums, dtype=np.float32).sum(axis=0), labels.getnnz(axis=0), workers)


def _pool_bias(training: TrainingSet, recipe: Recipe, rows: Array | None, labels: Matrix, width: int) -> CentroidBias:
    """`labels` are those of the task's documents and names, and the encoder's are the last of its `width` features."""
    centroids = pool_centroids(training, recipe, rows)
    of_documents = sparse.csr_matrix(labels @ centroids.vectors)
    no_terms = sparse.csr_matrix((labels.shape[0], width - of_documents.shape[1]), dtype=of_documents.dtype)
    documents = training.shape.documents if rows is None else len(rows)
    weight = _POOL_WEIGHT * centroids.trust / (1 + documents / training.shape.classes)
    return CentroidBias(weight, sparse.hstack([no_terms, of_documents], "csr"))


def _unseen_weight(training: TrainingSet, recipe: Recipe) -> float:
    """The weight of the name of a class without documents. The more the other classes have, the more it needs."""
    if training.shape.is_multilabel or not training.shape.has_few_labels:
        return UNSEEN_WEIGHT
    sizes = training.label_sizes[training.label_sizes > 0]
    head_start = _UNSEEN_HEAD_START * float(np.sqrt(np.median(sizes)))
    return min(max(recipe.names, NAME_WEIGHT) + head_start, UNSEEN_WEIGHT)


def _used_names(training: TrainingSet, recipe: Recipe) -> Array:
    """A mask of `training.names`. A class without documents has nothing else to go by."""
    if recipe.names or not training.names:
        return np.ones(len(training.names), dtype=bool)
    sizes = dict(zip(training.labels, training.label_sizes.tolist(), strict=True))
    return np.array([sizes[path] == 0 for path in training.names])
