"""Fit recipes to a training corpus, and score them on validation documents held out of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hiercode.coding import codes
from hiercode.coding.decoders import DecoderChoice
from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import ClassPath
from hiercode.core.metrics import hierarchical_scores
from hiercode.core.splits import validation_masks
from hiercode.datasets.corpus import Corpus
from hiercode.features.source import Documents
from hiercode.learning.calibration import best_sharpness, best_threshold
from hiercode.learning.fitting import Learner
from hiercode.learning.problems import ColumnProblems, LabelProblems
from hiercode.learning.rules import Decoding, Rule, Thresholding
from hiercode.learning.search import CodeChoice, build_code
from hiercode.learning.solvers import Solver, svm_solver
from hiercode.models.recipes import Recipe
from hiercode.runtime.workers import Workers

SMOOTH_DECODERS = ("exponential", "hinge", "linear")
_CALIBRATION_CELLS = 500_000


class HeldOut(NamedTuple):
    """What some SVMs made of documents that they never saw."""

    code: Array | None  # None for multi-label data
    decisions: Array  # documents × SVMs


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
        self.corpus, self.seed, self._workers = corpus, seed, workers
        self.documents = documents or corpus.documents()
        sizes = corpus.label_sizes()
        self.labels: list[ClassPath] = [path for path in corpus.hierarchy.paths if path in sizes]
        self.is_multilabel = is_multilabel or corpus.is_multilabel
        self.tree = codes.with_own_leaves(corpus.hierarchy, self.labels)
        self.validation_masks = validation_masks(corpus.labels, seed)
        self.given_matrix: Array | None = None  # the tree's rows × columns, from a file
        self.given_solver: Solver | None = None  # in place of the recipes' SVM
        # A sparse mask of documents × labels, or each document's row of the tree.
        self.truth: Any = (
            corpus.label_matrix(self.labels) if self.is_multilabel else codes.leaf_rows(self.tree, corpus.classes)
        )

    def learner(self, recipe: Recipe) -> Learner:
        return Learner(self.given_solver or svm_solver(recipe.svm, self.seed), self._workers)

    def problems(
        self, recipe: Recipe, features: Matrix, truth: Any, learner: Learner
    ) -> ColumnProblems | LabelProblems:
        scheme, matrix = recipe.scheme_per_svm, self.given_matrix
        if self.is_multilabel:
            return LabelProblems(features, truth, scheme)
        if matrix is None:
            matrix = build_code(CodeChoice(recipe.code, recipe.m), self.tree, features, truth, scheme, learner)
        return ColumnProblems(features, truth, matrix, scheme)

    def try_on(self, others: Documents, recipe: Recipe, learner: Learner, among: Array | None = None) -> HeldOut:
        """Vocabulary, weights, code and SVMs all come from the documents `among` ours, by default from all."""
        fitting, truth = self.documents, self.truth
        if among is not None:
            fitting, truth = fitting.take(among), truth[among]
        featuriser = recipe.source(self.corpus).fit(fitting)
        problems = self.problems(recipe, featuriser.transform(fitting), truth, learner)
        decisions = learner.decisions(problems, featuriser.transform(others))
        return HeldOut(problems.matrix if isinstance(problems, ColumnProblems) else None, decisions)


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    score: float  # higher is better, so Hamming loss is negated
    rule: dict[str, Any]  # the decoder, or the threshold, that gave it
    unconverged: int
    sample_scores: Array | None = None  # some validation documents × the tree's rows, to calibrate on


class Validator:
    """Scores recipes, all on the same validation documents."""

    def __init__(self, training: TrainingSet, metric: str, decoder: DecoderChoice | None) -> None:
        self._training, self._metric = training, metric
        self._decoders: Sequence[DecoderChoice] = [decoder] if decoder else SMOOTH_DECODERS
        self._masks = training.validation_masks
        self._truth = training.truth[np.concatenate([np.flatnonzero(held) for held in self._masks])]
        self.documents = self._truth.shape[0]
        self._sample = np.arange(self.documents)[:: 1 + self.documents * len(training.tree) // _CALIBRATION_CELLS]
        # About a standard error of the difference between two good recipes. A smaller gain may be luck.
        self.noise = 0.2 / np.sqrt(max(self.documents, 1))
        if metric == "hamming_loss":
            self.noise /= len(training.labels)

    def merit(self, trial: Trial) -> float:
        """The tree code's SVMs are small and train several times faster, so it wins a close call."""
        return trial.score + self.noise if trial.recipe.code == "tree" else trial.score

    def validate(self, recipe: Recipe) -> Trial:
        training, learner = self._training, self._training.learner(recipe)
        folds = [training.try_on(training.documents.take(held), recipe, learner, ~held) for held in self._masks]
        if self._training.is_multilabel:
            score, threshold, at_least_one = 0.0, 0.0, False
            if self.documents:
                decisions = np.vstack([fold.decisions for fold in folds])
                score, threshold, at_least_one = best_threshold(decisions, self._truth, self._metric)
            return Trial(recipe, score, {"threshold": threshold, "at_least_one": at_least_one}, learner.unconverged)
        if not self.documents:
            return Trial(recipe, 0.0, {"decoder": self._decoders[0]}, learner.unconverged)
        scores = {decoder: self._decoded_score(folds, decoder) for decoder in self._decoders}
        decoder = max(scores, key=scores.__getitem__)
        sample = self._sample_scores(folds, decoder)
        return Trial(recipe, scores[decoder], {"decoder": decoder}, learner.unconverged, sample)

    def rule(self, trial: Trial, problems: ColumnProblems | LabelProblems) -> Rule:
        """The trial's rule, for the SVMs of these problems."""
        if isinstance(problems, LabelProblems):
            return Thresholding(self._training.labels, **trial.rule)
        sharpness = 1.0
        if trial.sample_scores is not None:
            sharpness = best_sharpness(trial.sample_scores, self._truth[self._sample])
        return Decoding(self._training.tree, problems.matrix, trial.rule["decoder"], sharpness)

    def _decoding(self, fold: HeldOut, decoder: DecoderChoice) -> Decoding:
        assert fold.code is not None
        return Decoding(self._training.tree, fold.code, decoder)

    def _decoded_score(self, folds: list[HeldOut], decoder: DecoderChoice) -> float:
        chosen = np.concatenate([self._decoding(fold, decoder).choose(fold.decisions) for fold in folds])
        truths, guesses = (codes.classes_at(self._training.tree, rows) for rows in (self._truth, chosen))
        return hierarchical_scores(truths, guesses)[self._metric]

    def _sample_scores(self, folds: list[HeldOut], decoder: DecoderChoice) -> Array:
        is_sampled = np.isin(np.arange(self.documents), self._sample)
        ends = np.cumsum([len(fold.decisions) for fold in folds])
        pairs = zip(folds, np.split(is_sampled, ends[:-1]), strict=True)
        return np.vstack([self._decoding(fold, decoder).scores(fold.decisions[sampled]) for fold, sampled in pairs])
