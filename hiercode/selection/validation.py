"""Score a recipe on validation documents, and settle its decoder or its thresholds there."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from hiercode.core.arrays import Array, Arrays
from hiercode.core.bootstrap import effective_size
from hiercode.core.folds import Fold
from hiercode.core.hierarchy import ClassPath
from hiercode.core.metrics import LOSSES, LabelSets, label_mask
from hiercode.core.outcomes import Outcomes
from hiercode.core.trivial import best_constant_scores
from hiercode.decisions.decision import Decision
from hiercode.decisions.declining import Support
from hiercode.decisions.thresholds import Thresholds
from hiercode.features.source import Documents
from hiercode.heads.head import Head, HeldOut, Variant
from hiercode.selection.class_tuning import OneClassTuner
from hiercode.selection.fitting import TrialScores, path_decision, trial_scores
from hiercode.selection.optimism import Replay, Resamples
from hiercode.selection.path_tuning import SeveralPathsTuner
from hiercode.selection.recipe import Recipe
from hiercode.selection.trainingset import TrainingSet
from hiercode.selection.tuning import Tuner

FEWEST_FAIR_DOCUMENTS = 30  # for a score, where most validation documents were chosen

Settings = dict[str, Any]  # values for some fields of a recipe
Fit = Callable[[Array | None, Documents], TrialScores]
"""Fits something to these rows of the training set, or to all, and scores other documents."""


class ValidationSet(NamedTuple):
    """Documents that share no group with any that are trained on."""

    documents: Documents
    labels: LabelSets
    groups: Array
    is_chosen: Array | None = None  # marks those that a program chose for a queue, if there are any


@dataclass(frozen=True)
class Trial:
    recipe: Recipe  # as it was tried
    settings: Settings  # those that the trial settled
    metrics: dict[str, float]  # empty where nothing could be held out
    sample: Arrays  # to calibrate on
    replay: Replay | None
    never_predicted: list[ClassPath]  # of the validation documents' labels
    fair_metrics: dict[str, float] = field(default_factory=dict)  # without the chosen texts, where those are left out

    @property
    def settled(self) -> Recipe:
        return replace(self.recipe, **self.settings)

    def merit(self, metric: str) -> float:
        """Higher is better, so a loss is negated."""
        score = self.metrics.get(metric, 0.0)
        return -score if metric in LOSSES else score

    def stored(self) -> Arrays:
        """For a checkpoint."""
        outcome = json.dumps([self.settings, self.metrics, self.never_predicted, self.fair_metrics])
        replay = self.replay._asdict() if self.replay else {}
        return {"outcome": np.array(outcome)} | replay | self.sample

    @classmethod
    def from_stored(cls, recipe: Recipe, arrays: Arrays) -> "Trial":
        sample = dict(arrays)
        settings, metrics, never_predicted, fair_metrics = json.loads(sample.pop("outcome").item())
        if "thresholds" in settings:
            settings["thresholds"] = Thresholds(*settings["thresholds"])
        replay = Replay(*map(sample.pop, Replay._fields)) if metrics else None
        return cls(recipe, settings, metrics, sample, replay, list(map(tuple, never_predicted)), fair_metrics)


class Validator:
    """Scores recipes, all on the same documents: those given, or else some held out of the training set."""

    def __init__(
        self, training: TrainingSet, metric: str, given: ValidationSet | None = None, may_stop: bool = True
    ) -> None:
        """With `may_stop`, the answers of a multi-label model may stop at an inner class that is no label."""
        self.metric = metric
        self._training = training
        self._given = given
        self._may_stop = may_stop
        self._groups = given.groups if given else training.groups[training.validation_folds.tested]
        self.documents = len(self._groups)
        self.is_fair = self._fair_documents()

        # About a standard error of the difference between two good recipes. A smaller gain may be luck.
        self.noise = 0.2 / math.sqrt(max(effective_size(self._groups), 1))
        if metric == "hamming_loss":
            self.noise /= len(training.labels)

    def _fair_documents(self) -> Array:
        """A mask of the validation documents that no program chose, and so are a fair sample."""
        is_chosen = self._given.is_chosen if self._given else self._training.is_chosen
        if is_chosen is None:
            return np.ones(self.documents, dtype=bool)
        return ~is_chosen if self._given else ~is_chosen[self._training.validation_folds.tested]

    @cached_property
    def is_reported(self) -> Array:
        """A mask of the documents that a model's score is reported on: the fair ones, or all if those are too few."""
        fair = int(self.is_fair.sum())
        has_enough = fair >= FEWEST_FAIR_DOCUMENTS or 2 * fair > self.documents
        return self.is_fair if has_enough else np.ones(self.documents, dtype=bool)

    @property
    def reports_chosen_texts(self) -> bool:
        return bool((self.is_reported & ~self.is_fair).any())

    @property
    def effective_size(self) -> float:
        """As how many independent documents the reported ones count."""
        return effective_size(self._groups[self.is_reported])

    @cached_property
    def _truths(self) -> LabelSets:
        if self._given:
            return self._given.labels
        return self._training.label_sets(self._training.validation_folds.tested)

    @cached_property
    def _tuner(self) -> Tuner:
        training = self._training
        truths = self._truths
        if not training.shape.is_multilabel:
            return OneClassTuner(training.tree, truths, self._groups, self.metric)
        return SeveralPathsTuner(path_decision(training), truths, self._groups, self.metric, self.noise, self._may_stop)

    @cached_property
    def _resamples(self) -> Resamples:
        return Resamples(self._groups, self._training.seed)

    def validate(self, recipe: Recipe) -> Trial:
        if not self.documents:
            return Trial(recipe, {}, {}, {}, None, [])
        fit = partial(trial_scores, self._training, recipe)
        variants, samples, is_known = self._samples(fit, self._training.shape.head(recipe))
        tunings = [self._tuner.tune(sample).only_of(is_known) for sample in samples]
        once_each = np.ones((1, self.documents))
        best = int(np.argmax([tuning.outcomes.merit(self.metric, once_each) for tuning in tunings]))

        outcomes = tunings[best].outcomes
        alternatives = [other for tuning in tunings for other in tuning.alternatives]
        return Trial(
            recipe=recipe,
            settings=variants[best] | tunings[best].settings,
            metrics=outcomes.scores(self._tuner.metrics),
            sample=samples[best],
            replay=self._resamples.replay(outcomes, alternatives, self.metric, self._tuner.metrics),
            never_predicted=outcomes.never_guessed(),
            fair_metrics=self._fair_metrics(outcomes),
        )

    def _fair_metrics(self, outcomes: Outcomes) -> dict[str, float]:
        if self.is_reported.all():
            return {}
        weights = self.is_reported[None].astype(np.float64)
        return {metric: float(outcomes.score(metric, weights)[0]) for metric in self._tuner.metrics}

    def outcomes(self, fit: Fit, head: type[Head], thresholds: Iterable[Thresholds]) -> list[Outcomes]:
        """How a fit that leaves nothing open fares under each of these thresholds, which one class has no use for."""
        _, (sample,), _ = self._samples(fit, head)
        return [self._tuner.outcomes(sample, one) for one in thresholds]

    def trivial_scores(self, metrics: Iterable[str]) -> dict[str, float]:
        """For each metric, the best score of giving every reported document the same answer."""
        if not self.documents:
            return {}
        training = self._training
        is_multilabel = training.shape.is_multilabel
        labels = training.labels if is_multilabel else []  # with one class a document, only those that occur count
        truths = list(compress(self._truths, self.is_reported))
        return best_constant_scores(truths, labels, is_multilabel, list(metrics), training.tree.other_parents)

    def _samples(self, fit: Fit, head: type[Head]) -> tuple[list[Settings], list[Arrays], Array]:
        """The head's variants, the tuner's sample of each one's scores, and a mask of the documents with evidence."""
        training = self._training
        known: list[Array] = []  # by fold

        def score(rows: Array | None, others: Documents) -> Iterator[list[Variant]]:
            scores = fit(rows, others)
            known.append(scores.is_known)
            yield from scores.batches

        def score_fold(fold: Fold) -> Iterator[list[Variant]]:
            return score(fold.train, training.documents.take(fold.test))

        if self._given:
            by_fold = [score(None, self._given.documents)]
        else:
            by_fold = training.validation_folds.out_of_fold(score_fold)  # each is fitted when its turn comes
        held_out = HeldOut(partial(label_mask, self._truths, training.labels), self._groups)

        variants: list[Settings] = []
        batches: list[list[Arrays]] = []  # by batch and variant
        scored = 0
        for batch in head.taught(chain.from_iterable(by_fold), held_out):
            variants = [variant.settings for variant in batch]
            batches.append([self._tuner.sample(variant.scores, scored) for variant in batch])
            scored += len(batch[0].scores)
        return variants, [_joined(parts) for parts in zip(*batches, strict=True)], np.concatenate(known)

    def calibrated(self, decision: Decision, trial: Trial) -> tuple[Decision, Support]:
        """The decision with probabilities from this trial, and how its answers fared on the fair documents.

        A chosen text is hard because its scores are close, which the probabilities allow for. So all texts fit those.
        """
        if not trial.sample:
            return decision, Support.of_nothing()
        return self._tuner.calibrated(decision, trial.sample, self.is_fair)


def _joined(parts: tuple[Arrays, ...]) -> Arrays:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
