"""`evaluate`: the metrics of a model's answers on labelled documents."""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hiercode.config.schema import Answering, Dataset
from hiercode.core.arrays import Array
from hiercode.core.bootstrap import intervals
from hiercode.core.errors import DataError
from hiercode.core.hierarchy import ClassPath, closure, overlap
from hiercode.core.metrics import RANKING_METRICS, TOP_LABELS, calibration_error, flat_metric
from hiercode.core.outcomes import ONE_CLASS_METRICS, Outcomes, Truth, weighted_ratio
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents.features import with_width
from hiercode.datasets.userfiles import note_unseen_labels, read_for_model
from hiercode.models.label_kind import stray_rows
from hiercode.models.model import Model
from hiercode.models.prediction.answers import Answer, Answerer, check_input
from hiercode.models.prediction.rows import BATCH_DOCUMENTS, Rows

# A head may search further when it is asked for more labels. So that a metric at k is that of `predict --top-k k`,
# the best few labels are asked for apart from the best `TOP_LABELS`.
_FEW_LABELS = 5
_OF_A_LEVEL = "accuracy_level_"
_SUSPECT_LEAD = 0.1
Tops = list[list[ClassPath]]  # each document's best labels, in order


def read_labelled(model: Model, dataset: Dataset) -> Corpus:
    """Read documents to evaluate the model on, and refuse those that it cannot take."""
    corpus = read_for_model(dataset, model.hierarchy, model.is_multilabel, model.reading)
    corpus = replace(corpus, is_grouped=dataset.groups != "none")
    return checked_for(model, corpus, holds_features=corpus.features is not None and not dataset.features)


def checked_for(model: Model, corpus: Corpus, holds_features: bool) -> Corpus:
    """Refuse documents that the model cannot take. Where the file itself `holds_features`, they get its width."""
    check_input(model, corpus.source, None if holds_features else corpus.features, holds_features)
    trained = set(model.decision.labels)
    labels = list(corpus.label_sizes())
    if labels and trained.isdisjoint(labels):
        raise DataError(
            f"{corpus.source}: the model knows none of its labels, such as '{corpus.hierarchy.label(labels[0])}'. "
            "Check --label-column and --path-separator."
        )
    note_unseen_labels(corpus, trained)
    if holds_features:
        return replace(corpus, features=with_width(corpus.features, model.given_width))
    return corpus


class Claims(NamedTuple):
    """Each array has an entry for each predicted label that has a probability."""

    documents: Array
    probabilities: Array
    is_right: Array


class Evaluation:
    """A text with no known term is a miss. Only `coverage` and `precision` take account of declined answers."""

    def __init__(self, answerer: Answerer, corpus: Corpus) -> None:
        model = answerer.model
        if model.decision.knows_tree:
            corpus = corpus.without_ancestors()
        if corpus.is_multilabel and not model.is_multilabel:
            raise DataError(
                f"{corpus.source} is multi-label and the model is not: it has {stray_rows(corpus)}. "
                "Mend those, or check --label-separator."
            )
        self.model = model
        self.corpus = corpus
        self._asked = answerer.asked
        self.answers, short_tops, long_tops = _answers_and_tops(answerer, corpus)
        self.guesses = [tuple(answer.scores) for answer in self.answers]

        guessed: set[ClassPath] = set().union(*self.guesses)
        # A multi-label model's metrics run over all its labels, and a single-label one's over those that occur.
        labels = model.decision.labels if model.is_multilabel else guessed
        ranked = guessed.union(*short_tops, *long_tops)
        self._truth = Truth(corpus.labels, labels, ranked, model.hierarchy.other_parents)
        self._outcomes = Outcomes.of_sets(self._truth, self.guesses, short_tops)
        self._long_outcomes = Outcomes.of_sets(self._truth, self.guesses, long_tops)

    def _is_right(self, path: ClassPath, truth: tuple[ClassPath, ...]) -> bool:
        """Under back-off, and among several paths, an ancestor of a true class is right too."""
        if path in truth:
            return True
        among_paths = self.model.is_multilabel and self.model.decision.knows_tree
        if among_paths or self._asked.back_off is not None:
            return bool(truth) and (not path or path in closure(truth, self.model.hierarchy.other_parents))
        return False

    @cached_property
    def claims(self) -> Claims:
        documents = []
        probabilities = []
        is_right = []
        for document, (answer, truth) in enumerate(zip(self.answers, self.corpus.labels, strict=True)):
            for path, probability in answer.probabilities.items():
                documents.append(document)
                probabilities.append(probability)
                is_right.append(self._is_right(path, truth))
        return Claims(np.array(documents, dtype=np.intp), np.array(probabilities), np.array(is_right, dtype=bool))

    @cached_property
    def _given_counts(self) -> tuple[Array, Array]:
        """For each document, how many classes were given, and how many of those are right."""
        given = []
        right = []
        for answer, truth in zip(self.answers, self.corpus.labels, strict=True):
            paths = answer.given
            if self._asked.back_off is not None:  # the root is then no answer
                paths = [path for path in paths if path]
            given.append(len(paths))
            right.append(sum(self._is_right(path, truth) for path in paths))
        return np.array(given), np.array(right)

    @cached_property
    def _levels(self) -> tuple[Array, Array]:
        """For each document, the levels on its one class's path, and how many of those the guess has right."""
        truths = self.corpus.classes
        right = [
            overlap(truth, guess[0])[0] - 1 if guess else 0 for truth, guess in zip(truths, self.guesses, strict=True)
        ]
        return np.array(list(map(len, truths))), np.array(right)

    @cached_property
    def metric_names(self) -> list[str]:
        if self.model.is_multilabel:
            names = list(self._truth.label_set_metrics)
        else:
            depths, _ = self._levels
            levels = [f"{_OF_A_LEVEL}{level}" for level in range(1, depths.max() + 1)]
            names = [*ONE_CLASS_METRICS, "macro_f1", *levels]
        if len(self.claims.documents):
            names.append("calibration_error")
        if self._asked.precision is not None or self._asked.back_off is not None:
            names += ["coverage", "precision"]
        return names

    @cached_property
    def metrics(self) -> dict[str, float]:
        return {name: self.value(name) for name in self.metric_names}

    def value(self, metric: str) -> float:
        once_each = np.ones((1, len(self.corpus)))
        return float(np.nan_to_num(self.score(metric, once_each)[0]))

    def score(self, metric: str, weights: Array) -> Array:
        """The metric on each resample, or NaN where it has nothing to measure. `weights` is resamples × documents."""
        if metric.startswith(_OF_A_LEVEL):
            level = int(metric.removeprefix(_OF_A_LEVEL))
            depths, right_levels = self._levels
            return _share(right_levels >= level, depths >= level, weights)
        if metric == "calibration_error":
            return np.array([self._calibration_error(row) for row in weights])
        if metric == "coverage":
            given, _ = self._given_counts
            return _share(given > 0, np.ones(len(given)), weights)
        if metric == "precision":
            given, right = self._given_counts
            return _share(right, given, weights)
        is_long = RANKING_METRICS.get(metric, 0) > _FEW_LABELS
        return (self._long_outcomes if is_long else self._outcomes).score(metric, weights)

    def lead_over_validation(self) -> str | None:
        """A clause, if the model does far better here than in validation. No model keeps the texts that it learnt."""
        metric = flat_metric(self.model.is_multilabel)
        validated = self.model.about.fair_scores.get(metric)
        value = self.value(metric)
        largest_standard_error = 0.5 / math.sqrt(len(self.corpus))
        if validated is None or value < validated + max(_SUSPECT_LEAD, 2 * largest_standard_error):
            return None
        return (
            f"has {metric} {value:.4f} here, and had {validated:.4f} in validation. If it was trained on these texts, "
            "the comparison flatters it"
        )

    @cached_property
    def _claims_in_order(self) -> Claims:
        """By probability, which then sorts quickly in every resample."""
        order = np.argsort(self.claims.probabilities, kind="stable")
        return Claims(*(part[order] for part in self.claims))

    def _calibration_error(self, weights: Array) -> float:
        """`weights` says how often each document counts."""
        claims = self._claims_in_order
        repeats = weights[claims.documents].astype(np.intp)
        if not repeats.any():
            return np.nan
        return calibration_error(claims.probabilities.repeat(repeats), claims.is_right.repeat(repeats))

    def metric_table(self) -> Rows:
        """With the header first, and with each metric's interval if that was asked for."""
        if not self._asked.intervals:
            return [("metric", "value"), *self.metrics.items()]
        found = intervals(
            lambda weights: {name: self.score(name, weights) for name in self.metrics}, self.corpus.groups()
        )
        rows: Rows = [("metric", "value", "low", "high")]
        for name, value in self.metrics.items():
            # Resampling raises the calibration error and moves macro F1, at times past the value itself.
            low, high = found.get(name, (0.0, 1.0))
            rows.append((name, value, min(low, value), max(high, value)))
        return rows


def _answers_and_tops(answerer: Answerer, corpus: Corpus) -> tuple[list[Answer], Tops, Tops]:
    """Each document's answer and, from a multi-label model, a short and a long list of its best labels."""
    model = answerer.model
    of_few = Answerer(model, Answering(), _FEW_LABELS)
    of_many = Answerer(model, Answering(), TOP_LABELS)
    answers = []
    short_tops = []
    long_tops = []
    for start in range(0, len(corpus), BATCH_DOCUMENTS):
        rows = np.arange(start, min(start + BATCH_DOCUMENTS, len(corpus)))
        features = model.featuriser.transform(corpus.take(rows).documents())
        scores = model.head.scores(features)
        answers += answerer.answers_from(scores, features)
        if model.is_multilabel:
            short_tops += [answer.given for answer in of_few.answers_from(scores, features)]
            if model.head.usual_top_k < TOP_LABELS:
                scores = model.head.scores(features, TOP_LABELS)
            long_tops += [answer.given for answer in of_many.answers_from(scores, features)]
    return answers, short_tops, long_tops


def _share(parts: Array, wholes: Array, weights: Array) -> Array:
    """For each resample, the sum of its documents' parts over that of their wholes, or NaN if that is 0."""
    has_whole = weights[:, wholes > 0].any(axis=1)
    return np.where(has_whole, weighted_ratio(parts, wholes, weights), np.nan)
