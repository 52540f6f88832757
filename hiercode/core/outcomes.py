"""How each document's answer fared, and every metric that follows from that.

A metric is made of sums over documents. So it can be had for many resamples at once, from `weights`: resamples ×
documents, which says how often each resample holds each document.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from hiercode.core.ancestry import Ancestry
from hiercode.core.arrays import Array, distinct
from hiercode.core.hierarchy import FIRST_PARENTS_ONLY, ClassPath, OtherParents, closure
from hiercode.core.metrics import LOSSES, RANKING_METRICS, TOP_LABELS, LabelSets, f1, ndcgs, set_jaccards

HIERARCHICAL_METRICS = ("hierarchical_precision", "hierarchical_recall", "hierarchical_f1")
ONE_CLASS_METRICS = ("jaccard", "accuracy", *HIERARCHICAL_METRICS)
NO_CLASS = -1
_ROOT = 0


class Truth:
    """The true labels of some documents. Classes are numbered, and a *key* stands for a document and a class."""

    def __init__(
        self,
        label_sets: LabelSets,
        labels: Iterable[ClassPath] = (),
        others: Iterable[ClassPath] = (),
        other_parents: OtherParents = FIRST_PARENTS_ONLY,
    ) -> None:
        """Macro F1 and Hamming loss run over `labels` and the true ones. `others` may be guessed too."""
        all_labels = set(labels).union(*label_sets)
        self.documents = len(label_sets)
        self.classes = [(), *sorted(closure([*all_labels, *others], other_parents))]
        self._ancestry = Ancestry(self.classes, other_parents)
        self.is_label = np.array([path in all_labels for path in self.classes])
        self.is_hierarchical = any(len(path) > 1 for path in all_labels)
        self.keys = self.keys_of_sets(label_sets)
        self.closure_keys = self.with_ancestors(self.keys)
        self.sizes = self.per_document(self.keys)
        self.closure_sizes = self.per_document(self.closure_keys)

    @property
    def label_set_metrics(self) -> tuple[str, ...]:
        """The metrics of several labels a document that mean something for these labels."""
        in_tree = ("jaccard", *HIERARCHICAL_METRICS) if self.is_hierarchical else ()
        return ("hamming_loss", "micro_f1", "macro_f1", *in_tree, *RANKING_METRICS)

    def numbers(self, paths: Iterable[ClassPath]) -> Array:
        return np.array([self._ancestry.index[path] for path in paths], dtype=np.int64)

    def keys_of(self, documents: Array, classes: Array) -> Array:
        return documents.astype(np.int64) * len(self.classes) + classes

    def keys_of_sets(self, label_sets: LabelSets) -> Array:
        """In ascending order."""
        sizes = [len(labels) for labels in label_sets]
        documents = np.repeat(np.arange(len(label_sets)), sizes)
        classes = self.numbers(label for labels in label_sets for label in labels)
        return np.sort(self.keys_of(documents, classes))

    def sets_of(self, keys: Array) -> LabelSets:
        """Each document's classes among these keys."""
        sets: list[list[ClassPath]] = [[] for _ in range(self.documents)]
        for key in keys.tolist():
            document, number = divmod(key, len(self.classes))
            sets[document].append(self.classes[number])
        return sets

    def with_ancestors(self, keys: Array) -> Array:
        """These keys and those of their classes' ancestors, but for the root, in ascending order."""
        documents, classes = np.divmod(keys, len(self.classes))
        positions, ancestors = self._ancestry.pairs(classes)
        return distinct(self.keys_of(documents[positions], ancestors)[ancestors != _ROOT])

    def per_document(self, keys: Array) -> Array:
        """How many of these keys each document has."""
        return np.bincount(keys // len(self.classes), minlength=self.documents)

    def has(self, keys: Array) -> Array:
        """A mask of the keys whose document has that very label."""
        return _is_among(keys, self.keys)

    def lies_within(self, keys: Array) -> Array:
        """A mask of the keys whose document has that class or one below it."""
        return _is_among(keys, self.closure_keys)


class Outcomes:
    """Guesses beside the truth."""

    def __init__(self, truth: Truth, keys: Array, tops: Array | None = None) -> None:
        """`keys` are the guesses. `tops` is documents × `TOP_LABELS`: each one's best classes, or `NO_CLASS`."""
        self.documents = truth.documents
        self._truth = truth
        self._keys = keys
        self._tops = tops
        self._fractions: dict[str, tuple[Array, Array]] = {}  # by metric, as each batch of resamples needs them

    @classmethod
    def of_sets(cls, truth: Truth, guesses: LabelSets, tops: Sequence[Sequence[ClassPath]] = ()) -> "Outcomes":
        return cls(truth, truth.keys_of_sets(guesses), top_table(truth, tops))

    def only_of(self, is_answered: Array) -> "Outcomes":
        """The same, with no guess for the documents outside this mask."""
        if is_answered.all():
            return self
        keys = self._keys[is_answered[self._keys // len(self._truth.classes)]]
        tops = None if self._tops is None else np.where(is_answered[:, None], self._tops, NO_CLASS)
        return Outcomes(self._truth, keys, tops)

    def label_sets(self) -> tuple[LabelSets, LabelSets]:
        """Each document's true classes, and its guessed ones."""
        return self._truth.sets_of(self._truth.keys), self._truth.sets_of(self._keys)

    def never_guessed(self) -> list[ClassPath]:
        """The true labels that are no document's guess, the commonest first."""
        classes = self._truth.classes
        sizes = np.bincount(self._truth.keys % len(classes), minlength=len(classes))
        sizes[self._keys % len(classes)] = 0
        by_size = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return [classes[number] for number in by_size]

    def scores(self, metrics: Iterable[str]) -> dict[str, float]:
        """Each metric on the documents as they are."""
        once_each = np.ones((1, self._truth.documents))
        return {metric: float(self.score(metric, once_each)[0]) for metric in metrics}

    def merit(self, metric: str, weights: Array) -> Array:
        """As `score`, but higher is better, so a loss is negated."""
        score = self.score(metric, weights)
        return -score if metric in LOSSES else score

    def score(self, metric: str, weights: Array) -> Array:
        """The metric on each resample."""
        if metric == "macro_f1":
            return self._macro_f1(weights)
        if metric not in self._fractions:
            self._fractions[metric] = self._fraction(metric)
        return weighted_ratio(*self._fractions[metric], weights)

    def _fraction(self, metric: str) -> tuple[Array, Array]:
        """Each document's part of the metric's numerator, and of its denominator."""
        truth = self._truth
        ones = np.ones(truth.documents)
        if metric in RANKING_METRICS:
            return self._ranking_fraction(metric)
        if metric == "jaccard" or metric in HIERARCHICAL_METRICS:
            return self._hierarchical_fraction(metric)

        hits = truth.per_document(self._hit_keys)
        true_and_guessed = truth.sizes + truth.per_document(self._keys)
        errors = true_and_guessed - 2 * hits
        if metric == "accuracy":
            return errors == 0, ones
        if metric == "hamming_loss":
            return errors, truth.is_label.sum() * ones
        assert metric == "micro_f1", metric
        return 2 * hits, true_and_guessed

    def _ranking_fraction(self, metric: str) -> tuple[Array, Array]:
        """Each is a mean over all documents. As in scikit-learn, one without a true label scores 0."""
        count = RANKING_METRICS[metric]
        is_right = self._top_hits[:, :count]
        true_counts = self._truth.sizes
        ones = np.ones(len(true_counts))
        if metric.startswith("ndcg"):
            return ndcgs(is_right, true_counts), ones
        if metric.startswith("recall"):
            return is_right.sum(axis=1) / np.maximum(true_counts, 1), ones
        return is_right.sum(axis=1), count * ones

    def _hierarchical_fraction(self, metric: str) -> tuple[Array, Array]:
        """Brank's Jaccard counts the root. Precision and recall are micro-averaged and, as is usual, do not."""
        true = self._truth.closure_sizes
        shared = self.shared
        guessed = self._truth.per_document(self._closure_keys)
        if metric == "jaccard":
            return set_jaccards(shared, true, guessed), np.ones(len(true))
        if metric == "hierarchical_precision":
            return shared, guessed
        if metric == "hierarchical_recall":
            return shared, true
        return 2 * shared, true + guessed

    @cached_property
    def _hit_keys(self) -> Array:
        return self._keys[self._truth.has(self._keys)]

    @cached_property
    def _closure_keys(self) -> Array:
        return self._truth.with_ancestors(self._keys)

    @cached_property
    def shared(self) -> Array:
        """For each document, how many of its guesses and their ancestors are right, the root aside."""
        is_right = self._truth.lies_within(self._closure_keys)
        return self._truth.per_document(self._closure_keys[is_right])

    @cached_property
    def _top_hits(self) -> Array:
        """A mask, documents × `TOP_LABELS`."""
        assert self._tops is not None
        keys = self._truth.keys_of(np.arange(len(self._tops))[:, None], self._tops)
        return self._truth.has(keys) & (self._tops != NO_CLASS)

    def _confusion(self, weights: Array) -> Array:
        """3 × resamples × classes: the hits, the false alarms and the misses."""
        hits = self._per_class(self._hit_keys, weights)
        guessed = self._per_class(self._keys, weights)
        true = self._per_class(self._truth.keys, weights)
        return np.array([hits, guessed - hits, true - hits])

    def _per_class(self, keys: Array, weights: Array) -> Array:
        """Resamples × classes: how many of these keys each class has."""
        truth = self._truth
        documents, classes = np.divmod(keys, len(truth.classes))
        shape = len(truth.classes), truth.documents
        by_class = sparse.csr_matrix((np.ones(len(keys)), (classes, documents)), shape=shape)
        return (by_class @ weights.T).T

    def _macro_f1(self, weights: Array) -> Array:
        """A label that is neither true nor guessed counts 0, unless it is only the resample that lacks it."""
        truth = self._truth
        counts = self._confusion(weights)
        occurs = np.zeros(len(truth.classes), dtype=bool)
        occurs[truth.keys % len(occurs)] = True
        occurs[self._keys % len(occurs)] = True
        is_counted = truth.is_label & (counts.any(axis=0) | ~occurs)
        total = f1(counts).sum(axis=1, where=is_counted)
        return total / np.maximum(is_counted.sum(axis=1), 1)


def top_table(truth: Truth, tops: Sequence[Sequence[ClassPath]]) -> Array:
    """Documents × `TOP_LABELS`, as `Outcomes` takes it."""
    table = np.full((truth.documents, TOP_LABELS), NO_CLASS)
    for document, paths in enumerate(tops):
        numbers = truth.numbers(paths[:TOP_LABELS])
        table[document, : len(numbers)] = numbers
    return table


def weighted_ratio(numerators: Array, denominators: Array, weights: Array) -> Array:
    """For each resample, the ratio of two sums over its documents, or 0 where there is nothing to divide by."""
    # einsum, unlike BLAS, sums alike on any number of cores.
    above = np.einsum("rd,d->r", weights, numerators.astype(np.float64))
    below = np.einsum("rd,d->r", weights, denominators.astype(np.float64))
    return above / np.maximum(below, 1)


def hierarchical_scores(
    truths: Sequence[ClassPath], guesses: Sequence[ClassPath], other_parents: OtherParents = FIRST_PARENTS_ONLY
) -> dict[str, float]:
    """The metrics of one class a document."""
    truth = Truth([(path,) for path in truths], others=guesses, other_parents=other_parents)
    return Outcomes.of_sets(truth, [(path,) for path in guesses]).scores(ONE_CLASS_METRICS)


def label_set_scores(
    truths: LabelSets,
    guesses: LabelSets,
    tops: Sequence[Sequence[ClassPath]],
    labels: Iterable[ClassPath],
    other_parents: OtherParents = FIRST_PARENTS_ONLY,
) -> dict[str, float]:
    """The metrics of several labels a document. `tops` are each one's best labels, and `labels` those of training."""
    truth = Truth(truths, labels, set().union(*guesses, *tops), other_parents)
    return Outcomes.of_sets(truth, guesses, tops).scores(truth.label_set_metrics)


def _is_among(keys: Array, ascending: Array) -> Array:
    if not len(ascending):
        return np.zeros(keys.shape, dtype=bool)
    positions = np.searchsorted(ascending, keys)
    return ascending.take(positions, mode="clip") == keys
