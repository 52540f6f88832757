"""`weight`: cross-validate weighting schemes with binary relevance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from hiercode.config.schema import Config
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.errors import ConfigError, DataError, counted, some
from hiercode.core.hierarchy import ClassPath
from hiercode.core.metrics import confusion, multilabel_scores
from hiercode.core.significance import holm, paired_t_test
from hiercode.core.splits import repeated_folds
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.kinds import Plan, Tables
from hiercode.experiments.stages import Stage, Stages
from hiercode.experiments.terms import Vocabulary, note_unconverged, rough_stored_values, term_counts
from hiercode.features.terms import damped, scaled
from hiercode.learning.svm import Svm, estimated_seconds, fit_hyperplane
from hiercode.runtime.notices import notice
from hiercode.weighting import published
from hiercode.weighting.schemes import Scheme
from hiercode.weighting.statistics import Cells, TermStatistics

UNIT_SECONDS = 2.5
_SCORES = ("hamming_loss", "micro_f1", "macro_f1")


@dataclass(frozen=True)
class _Subset:
    """The documents of some labels, with the folds that every scheme shares."""

    key: str  # `First9`, or empty for all labels
    rows: Array
    labels: Matrix
    vocabulary: Vocabulary
    held_out: dict[tuple[int, int], Array]  # a mask over `rows` by repeat and fold
    schemes: list[Scheme]

    def unit(self, scheme: Scheme, repeat: int, fold: int) -> str:
        return f"{self.key},{scheme},{repeat},{fold}"

    def seconds_a_fit(self, terms_per_document: float) -> float:
        return estimated_seconds(int(terms_per_document * len(self.rows) / 2))


class _Unit(NamedTuple):
    """One fold under a few schemes, which share its vocabulary and statistics."""

    schemes: dict[str, Scheme]  # by the name of their result
    rows: Array
    labels: Matrix
    held_out: Array
    vocabulary: Vocabulary


def plan_weight(config: Config, corpus: Corpus, parts: list[str]) -> Plan:
    if corpus.features is not None and (isinstance(corpus.features, np.ndarray) or corpus.features.min() < 0):
        raise DataError("Term weighting needs texts, or sparse counts that are not negative. Leave out --features.")
    asked: dict[str, set[Scheme]] = {}
    for key, _, scheme in (part.partition(":") for part in parts):
        asked.setdefault(key, set()).add(Scheme.parse(scheme))
    subsets = [
        _subset(config, corpus, key, sorted(asked[key])) for key in sorted(asked, key=lambda key: (len(key), key))
    ]

    per_document = rough_stored_values(corpus) / len(corpus)
    fits = [len(subset.schemes) * len(subset.held_out) * subset.labels.shape[1] for subset in subsets]
    seconds = sum(count * subset.seconds_a_fit(per_document) for count, subset in zip(fits, subsets, strict=True))

    def run(stages: Stages) -> Tables:
        done = set(stages.saved("folds").get("units", ()))
        units = dict(unit for subset in subsets for unit in _units(subset, done, per_document))
        left = seconds * sum(len(unit.schemes) * unit.labels.shape[1] for unit in units.values()) / sum(fits)
        with stages.workers.warming_up([__name__, "sklearn.svm"], len(units), left):
            counts = (
                term_counts(corpus, config.features)
                if corpus.features is None
                else damped(corpus.features, config.features.counts)
            )
        results = stages.run(Stage("folds", _score, (config, counts), units, left, _merge))
        scores = dict(zip(results["units"].tolist(), results["scores"], strict=True))
        note_unconverged(int(results["scores"][:, -1].sum()))
        return _tabulate(config, counts, subsets, scores)

    return Plan(
        f"{counted(sum(fits), 'SVM')} for {counted(len(set().union(*asked.values())), 'scheme')}", seconds, parts, run
    )


def first_labels(corpus: Corpus, key: str) -> tuple[list[ClassPath], Array]:
    """The labels of a subset such as First9, and the documents that have one of them."""
    sizes = corpus.label_sizes()
    labels = sorted(sizes, key=lambda label: (-sizes[label], label))
    if not key:
        return sorted(labels), np.arange(len(corpus))
    count = int(key.removeprefix("First"))
    if count > len(labels):
        raise ConfigError(f"{corpus.source} has {counted(len(labels), 'label')}, so there is no {key}. Lower --subset.")
    return sorted(labels[:count]), np.flatnonzero(corpus.label_matrix(labels[:count]).getnnz(axis=1))


def _subset(config: Config, corpus: Corpus, key: str, schemes: list[Scheme]) -> _Subset:
    names, rows = first_labels(corpus, key)
    labels, folds = corpus.label_matrix(names)[rows], config.weighting.folds
    if corpus.is_test is not None:
        held_out = {(0, 0): corpus.is_test[rows]}
    else:
        numbers = labels.indices.tolist()
        own = [numbers[start:end] for start, end in pairwise(labels.indptr.tolist())]
        assigned = repeated_folds(own, folds, config.seed, config.weighting.repeats)
        held_out = {(repeat, fold): dealt == fold for repeat, dealt in enumerate(assigned) for fold in range(folds)}
    if any(held.all() or not held.any() for held in held_out.values()):
        raise DataError(
            f"{corpus.source}: {counted(len(rows), 'document')} cannot fill the folds. Add some, or lower --folds."
        )

    shares = np.array([labels[~held].getnnz(axis=0) / (~held).sum() for held in held_out.values()])
    for found, problem in ((shares == 0, "missing from"), (shares == 1, "on every document of")):
        if stuck := [corpus.hierarchy.name(names[label]) for label in np.flatnonzero(found.any(axis=0))]:
            notice(f"{counted(len(stuck), 'label')} {problem} a training fold, where no SVM is trained: {some(stuck)}.")
    return _Subset(key, rows, labels, Vocabulary.of(config.features, published.VOCABULARY.get(key)), held_out, schemes)


def _units(subset: _Subset, done: set[str], terms_per_document: float) -> Iterator[tuple[str, _Unit]]:
    step = max(1, int(UNIT_SECONDS / subset.seconds_a_fit(terms_per_document) / subset.labels.shape[1]))
    for fold, held in subset.held_out.items():
        waiting = [(name, scheme) for scheme in subset.schemes if (name := subset.unit(scheme, *fold)) not in done]
        for start in range(0, len(waiting), step):
            schemes = dict(waiting[start : start + step])
            yield " ".join(schemes), _Unit(schemes, subset.rows, subset.labels, held, subset.vocabulary)


def _score(shared: tuple[Config, Matrix], unit: _Unit) -> Arrays:
    (config, counts), held = shared, unit.held_out
    parts = unit.vocabulary.split(counts, unit.rows[~held], unit.rows[held])
    labels = unit.labels[~held].toarray(), unit.labels[held].toarray()
    found = score_fold(parts, labels, list(unit.schemes.values()), config.features.normalise, config.svm, config.seed)
    scores = [
        [*map(multilabel_scores(confusion, int(held.sum())).get, _SCORES), unconverged]
        for confusion, unconverged in found
    ]
    return {"units": np.array(list(unit.schemes)), "scores": np.array(scores)}


def _merge(first: Arrays, second: Arrays) -> Arrays:
    return {name: np.concatenate([first[name], second[name]]) for name in first}


def _tabulate(config: Config, counts: Matrix, subsets: list[_Subset], scores: dict[str, Array]) -> Tables:
    tables: dict[str, list[Sequence[object]]] = {
        "hamming_loss": [("dataset", "scheme", "hamming_loss", "std", "micro_f1", "macro_f1", "folds")],
        "folds": [("dataset", "scheme", "repeat", "fold", "hamming_loss")],
        "datasets": [("dataset", "classes", "documents", "vocabulary", "pmc", "anl")],
        "ttests": [("dataset", "test", "scheme_a", "scheme_b", "mean_difference", "p_value")],
    }
    means: list[dict[Scheme, float]] = []
    for subset in subsets:
        name = (
            subset.key if config.dataset.corpus == "reuters" and subset.key else f"{config.name} {subset.key}".strip()
        )
        per_document = subset.labels.getnnz(axis=1)
        vocabulary = len(subset.vocabulary.terms(counts[subset.rows]))
        pmc = 100 * float((per_document > 1).mean())
        tables["datasets"].append(
            (name, subset.labels.shape[1], len(subset.rows), vocabulary, pmc, float(per_document.mean()))
        )
        losses = {}
        for scheme in subset.schemes:
            loss, micro, macro, _ = np.array([scores[subset.unit(scheme, *fold)] for fold in subset.held_out]).T
            spread = loss.std(ddof=1) if len(loss) > 1 else None
            tables["hamming_loss"].append(
                (name, str(scheme), loss.mean(), spread, micro.mean(), macro.mean(), len(loss))
            )
            tables["folds"] += [
                (name, str(scheme), *fold, value) for fold, value in zip(subset.held_out, loss, strict=True)
            ]
            losses[scheme] = loss
        if len(subset.held_out) > 1:
            tables["ttests"] += [(name, *row) for row in _corrected_tests(losses, config.weighting.folds)]
        if subset.key:
            means.append({scheme: loss.mean() for scheme, loss in losses.items()})
    tables["ttests"] += [("all", *row) for row in _tests_across_sets(means)]
    return dict(tables)


def _corrected_tests(losses: dict[Scheme, Array], folds: int) -> Iterator[Sequence[object]]:
    """Holm's adjustment runs over all pairs of schemes on this dataset."""
    differences = {(a, b): losses[a] - losses[b] for a, b in combinations(losses, 2)}
    p_values = holm(np.array([paired_t_test(values, 1 / (folds - 1)) for values in differences.values()]))
    for ((a, b), values), p_value in zip(differences.items(), p_values, strict=True):
        yield "corrected_resampled_holm", str(a), str(b), values.mean(), p_value


def _tests_across_sets(means: list[dict[Scheme, float]]) -> Iterator[Sequence[object]]:
    """The paper's test. Its sets are nested and so not independent, which makes its p-values too small."""
    for a, b in combinations(sorted(set().union(*means)), 2):
        differences = np.array([own[a] - own[b] for own in means if a in own and b in own])
        if len(differences) > 1:
            yield "paired", str(a), str(b), differences.mean(), paired_t_test(differences)


def score_fold(
    counts: tuple[Matrix, Matrix],
    labels: tuple[Array, Array],
    schemes: list[Scheme],
    normalise: bool,
    svm: Svm,
    seed: int,
) -> Iterator[tuple[Array, int]]:
    """Train on the first of each pair and test on the second.

    Yields, for each scheme, the confusion counts per label and the number of SVMs that did not converge.
    """
    (train_counts, test_counts), (train_labels, test_labels) = counts, labels
    # A label that only the test documents have is not among the "others" of any weight.
    trained = np.flatnonzero(train_labels.any(axis=0))
    statistics = TermStatistics(train_counts, train_labels[:, trained])
    test_squares = test_counts.power(2)
    for scheme in schemes:
        guesses = np.zeros(test_labels.shape, dtype=bool)
        unconverged = 0
        for position, label in enumerate(trained):
            if position == 0 or not scheme.same_for_all_labels:
                factors = scheme.factors(Cells(statistics, position))
                train = scaled(train_counts, factors, normalise)
                # Two products cost far less than weighting the test documents.
                lengths = np.sqrt(test_squares @ factors**2) if normalise else np.ones(1)
            weights, intercept, converged = fit_hyperplane(train, train_labels[:, label], svm, seed)
            guesses[:, label] = test_counts @ (weights * factors) / np.where(lengths > 0, lengths, 1) + intercept > 0
            unconverged += not converged
        yield confusion(test_labels, guesses), unconverged
