"""Fit recipes to a training corpus, and score them on validation documents held out of it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from hiercode.coding import codes
from hiercode.coding.decoders import DecoderChoice
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath
from hiercode.core.metrics import hierarchical_scores, multilabel_scores, sparse_confusion
from hiercode.core.splits import validation_masks
from hiercode.datasets.corpus import Corpus
from hiercode.features.source import Documents
from hiercode.learning.calibration import ClassSample, LabelSample, best_threshold
from hiercode.learning.confidence import UNCALIBRATED_LABELS, Support
from hiercode.learning.fitting import Learner
from hiercode.learning.problems import ColumnProblems, LabelProblems
from hiercode.learning.rules import Decoding, Rule, Thresholding
from hiercode.learning.search import CodeChoice, build_code
from hiercode.learning.solvers import Solver, svm_solver
from hiercode.models.recipes import Recipe
from hiercode.runtime.workers import Workers

SMOOTH_DECODERS = ("exponential", "hinge", "linear")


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
        self.corpus, self.seed, self.workers = corpus, seed, workers
        self.documents = documents or corpus.documents()
        sizes = corpus.label_sizes()
        self.labels: list[ClassPath] = [path for path in corpus.hierarchy.paths if path in sizes]
        self.is_multilabel = is_multilabel or corpus.is_multilabel
        self.tree = codes.with_own_leaves(corpus.hierarchy, self.labels)
        self.given_matrix: Array | None = None  # the tree's rows × columns, from a file
        self.given_solver: Solver | None = None  # in place of the recipes' SVM
        # A sparse mask of documents × labels, or each document's row of the tree.
        self.truth: Any = (
            corpus.label_matrix(self.labels) if self.is_multilabel else codes.leaf_rows(self.tree, corpus.classes)
        )

    @cached_property
    def validation_masks(self) -> list[Array]:
        return validation_masks(self.corpus.labels, self.seed, originals=self.corpus.originals())

    def learner(self, recipe: Recipe) -> Learner:
        return Learner(self.given_solver or svm_solver(recipe.svm, self.seed), self.workers)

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
    metrics: dict[str, float]  # empty where nothing could be held out
    sample: ClassSample | LabelSample | None  # to calibrate on

    def stored(self) -> Arrays:
        """For a checkpoint."""
        outcome = json.dumps([self.score, self.rule, self.unconverged, self.metrics])
        return {"outcome": np.array(outcome), **(self.sample._asdict() if self.sample else {})}

    @classmethod
    def from_stored(cls, recipe: Recipe, arrays: Arrays) -> "Trial":
        score, rule, unconverged, metrics = json.loads(arrays["outcome"].item())
        kind = ClassSample if "decoder" in rule else LabelSample
        sample = kind(*(arrays[name] for name in kind._fields)) if metrics else None
        return cls(recipe, score, rule, unconverged, metrics, sample)


class Validator:
    """Scores recipes, all on the same documents: those given, or else some held out of the training set."""

    def __init__(
        self, training: TrainingSet, metric: str, decoder: DecoderChoice | None, given: Corpus | None = None
    ) -> None:
        self._training, self.metric = training, metric
        self._decoders: Sequence[DecoderChoice] = [decoder] if decoder else SMOOTH_DECODERS
        # The documents of each fold, and the mask of those to train on for it.
        self._folds: list[tuple[Documents, Array | None]]
        if given is None:
            masks = training.validation_masks
            self._folds = [(training.documents.take(held), ~held) for held in masks]
            self._corpus = training.corpus.take(np.concatenate([np.flatnonzero(held) for held in masks]))
        else:
            self._folds, self._corpus = [(given.documents(), None)], given
        self.documents = len(self._corpus)
        # About a standard error of the difference between two good recipes. A smaller gain may be luck.
        self.noise = 0.2 / np.sqrt(max(self.documents, 1))
        if metric == "hamming_loss":
            self.noise /= len(training.labels)

    def merit(self, trial: Trial) -> float:
        """The tree code's SVMs are small and train several times faster, so it wins a close call."""
        return trial.score + self.noise if trial.recipe.code == "tree" else trial.score

    def validate(self, recipe: Recipe) -> Trial:
        training, learner = self._training, self._training.learner(recipe)
        if not self.documents:
            rule = (
                {"threshold": 0.0, "at_least_one": False} if training.is_multilabel else {"decoder": self._decoders[0]}
            )
            return Trial(recipe, 0.0, rule, 0, {}, None)
        folds = [training.try_on(documents, recipe, learner, among) for documents, among in self._folds]
        judge = self._judge_labels if training.is_multilabel else self._judge_classes
        return judge(recipe, folds, learner.unconverged)

    def _judge_labels(self, recipe: Recipe, folds: list[HeldOut], unconverged: int) -> Trial:
        labels, decisions = self._training.labels, np.vstack([fold.decisions for fold in folds])
        truth = self._corpus.label_matrix(labels)
        score, threshold, at_least_one = best_threshold(decisions, truth, self.metric)
        is_chosen = Thresholding(labels, threshold, at_least_one).choose(decisions)
        metrics = multilabel_scores(sparse_confusion(truth, sparse.csr_matrix(is_chosen)), self.documents)
        rule = {"threshold": threshold, "at_least_one": at_least_one}
        return Trial(recipe, score, rule, unconverged, metrics, LabelSample.of(decisions, truth, is_chosen))

    def _judge_classes(self, recipe: Recipe, folds: list[HeldOut], unconverged: int) -> Trial:
        tree, truths = self._training.tree, self._corpus.classes
        decodings, metrics = {}, {}
        for decoder in self._decoders:
            decodings[decoder] = [
                (Decoding(tree, fold.code, decoder), fold.decisions) for fold in folds if fold.code is not None
            ]
            rows = np.concatenate([rule.choose(decisions) for rule, decisions in decodings[decoder]])
            metrics[decoder] = hierarchical_scores(truths, codes.classes_at(tree, rows))
        decoder = max(metrics, key=lambda one: metrics[one][self.metric])
        column = {path: position for position, path in enumerate(decodings[decoder][0][0].answers)}
        batches = (batch for rule, decisions in decodings[decoder] for batch in rule.answer_scores(decisions))
        sample = ClassSample.of(batches, np.array([column.get(path, -1) for path in truths]))
        return Trial(recipe, metrics[decoder][self.metric], {"decoder": decoder}, unconverged, metrics[decoder], sample)


def calibrated_rule(
    training: TrainingSet, trial: Trial, problems: ColumnProblems | LabelProblems
) -> tuple[Rule, Support]:
    """The trial's rule for the SVMs of these problems, and how its answers fared in validation."""
    sample, nothing = trial.sample, Support.count(np.zeros(0), np.zeros(0, dtype=bool))
    if isinstance(problems, LabelProblems):
        if not isinstance(sample, LabelSample):
            return Thresholding(training.labels, **trial.rule, confidence=UNCALIBRATED_LABELS), nothing
        of_labels = sample.confidence()
        support = Support.count(of_labels.of_cells(*sample.chosen.T), sample.is_right)
        return Thresholding(training.labels, **trial.rule, confidence=of_labels), support
    rule = Decoding(training.tree, problems.matrix, trial.rule["decoder"])
    if not isinstance(sample, ClassSample):
        return rule, nothing
    of_classes = sample.confidence()
    support = Support.count(of_classes.of_best(sample.top, len(rule.answers)), sample.is_right)
    return replace(rule, confidence=of_classes), support
