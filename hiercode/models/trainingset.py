"""A training corpus, and how a recipe is fitted to it or to a part of it."""

from functools import cached_property
from typing import Any

import numpy as np

from hiercode.coding import codes
from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath
from hiercode.core.splits import validation_masks
from hiercode.datasets.corpus import Corpus
from hiercode.features.source import Documents, Featuriser
from hiercode.learning.fitting import Learner
from hiercode.learning.problems import ColumnProblems
from hiercode.learning.scorer import CODES, Scorer
from hiercode.learning.search import CodeChoice, build_code
from hiercode.learning.solvers import Solver, svm_solver
from hiercode.models.recipes import MAX_MATRIX_CLASSES, Recipe, Shape
from hiercode.runtime.workers import Workers

# Weights below this share of their SVM's largest are most of a model's size and next to none of its sums.
NEGLIGIBLE_WEIGHT, NEGLIGIBLE_IF_LARGE = 0.001, 0.02


class TrainingSet:
    """A corpus, with what all recipes share."""

    def __init__(
        self,
        corpus: Corpus,
        seed: int,
        workers: Workers | None,
        documents: Documents | None = None,
        is_multilabel: bool = False,
    ) -> None:
        """A fold of a larger corpus passes that one's tokenised `documents`, and its kind."""
        self.is_multilabel = is_multilabel or corpus.is_multilabel
        self.corpus, self.seed, self.workers = corpus.without_ancestors(), seed, workers
        self.documents = documents or corpus.documents()
        sizes = self.corpus.label_sizes()
        self.tree = codes.with_own_leaves(corpus.hierarchy, sizes)
        self.labels: list[ClassPath] = codes.classes_at(self.tree, self.tree.leaves)
        self.sizes = np.array([sizes[label] for label in self.labels])
        self.mask: Matrix = self.corpus.label_matrix(self.labels)  # documents × labels
        self.shape = Shape.of(self.corpus, self.tree, self.is_multilabel)
        self.given_matrix: Array | None = None  # the tree's rows × columns, from a file
        self.given_solver: Solver | None = None  # in place of the recipes' SVM

    @cached_property
    def validation_masks(self) -> list[Array]:
        return validation_masks(self.corpus.labels, self.seed, originals=self.corpus.originals())

    def needs_scorer(self, recipe: Recipe, decoder: Any) -> bool:
        """Whether an SVM for each class takes the place of a coding matrix and its decoder."""
        is_vast = len(self.labels) > MAX_MATRIX_CLASSES and recipe.code in CODES and not decoder
        return self.is_multilabel or is_vast

    def learner(self, recipe: Recipe) -> Learner:
        negligible = NEGLIGIBLE_IF_LARGE if self.shape.is_large else NEGLIGIBLE_WEIGHT
        is_text = self.corpus.features is None  # ready-made features may have any scale, so a small weight may matter
        return Learner(self.given_solver or svm_solver(recipe.svm, self.seed), self.workers, negligible * is_text)

    def featurised(self, recipe: Recipe, among: Array | None) -> tuple[Featuriser, Matrix]:
        """Here and below, all is learnt from the documents `among` ours, by default from all."""
        fitting = self.documents if among is None else self.documents.take(among)
        featuriser = recipe.source(self.corpus).fit(fitting)
        return featuriser, featuriser.transform(fitting)

    def columns(
        self, recipe: Recipe, learner: Learner, among: Array | None = None
    ) -> tuple[Featuriser, ColumnProblems]:
        featuriser, features = self.featurised(recipe, among)
        classes = self.tree.leaves[self.mask.indices if among is None else self.mask.indices[among]]
        scheme, matrix = recipe.scheme_per_svm, self.given_matrix
        if matrix is None:
            matrix = build_code(CodeChoice(recipe.code, recipe.m), self.tree, features, classes, scheme, learner)
        return featuriser, ColumnProblems(features, classes, matrix, scheme)

    def scorer(self, recipe: Recipe, learner: Learner, among: Array | None = None) -> tuple[Featuriser, Scorer]:
        featuriser, features = self.featurised(recipe, among)
        labels = self.mask if among is None else self.mask[among]
        return featuriser, Scorer.fit(self.tree, recipe.code, features, labels, recipe.scheme_per_svm, learner)
