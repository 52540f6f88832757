"""Cut the folds and schemes of `weight` into units, and score them."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from hiercode.config.schema import Config
from hiercode.core.arrays import Arrays, Matrix
from hiercode.core.errors import DataError, counted
from hiercode.core.metrics import multilabel_scores
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.experiment import Plan, Tables, note_unconverged, term_source
from hiercode.experiments.stages import Stage, Stages
from hiercode.experiments.weight.folds import FoldGroup
from hiercode.experiments.weight.subsets import Subset, make_subset
from hiercode.experiments.weight.tables import tabulate
from hiercode.features.matrices import damped
from hiercode.features.source import ReadyMade
from hiercode.learning.fitting import Learner
from hiercode.learning.solvers import Solver, svm_solver
from hiercode.weighting.schemes import Scheme

UNIT_SECONDS = 2.5
# Folds share a unit, and so the lanes of a block, up to this many SVMs a scheme.
MAX_GROUPED_SVMS = 256
_SCORES = ("hamming_loss", "micro_f1", "macro_f1")


def plan_weight(config: Config, corpus: Corpus, parts: list[str], pairs: list[tuple[str, Scheme]]) -> Plan:
    """`pairs` holds each part's subset and scheme."""
    if corpus.features is not None and (isinstance(corpus.features, np.ndarray) or corpus.features.min() < 0):
        raise DataError("Term weighting needs texts, or sparse counts that are not negative. Leave out --features.")
    asked: dict[str, set[Scheme]] = {}
    for key, scheme in pairs:
        asked.setdefault(key, set()).add(scheme)
    keys = sorted(asked, key=lambda key: (len(key), key))
    subsets = [make_subset(config, corpus, key, sorted(asked[key])) for key in keys]
    solver, terms_a_document = svm_solver(config.svm, config.seed), corpus.rough_stored_values() / len(corpus)

    def seconds(subset: Subset) -> float:
        return subset.svms * config.svm.estimated_seconds(int(terms_a_document * len(subset.rows) / 2))

    def run(stages: Stages) -> Tables:
        done = set(stages.saved("folds").get("units", ()))
        units = {
            " ".join(unit.result_names): unit for subset in subsets for unit in _units(subset, done, solver, seconds)
        }
        left = sum(map(seconds, units.values()))
        with stages.workers.warming_up([__name__, "sklearn.svm"], len(units), left, threads=solver.in_lanes):
            documents = corpus.documents()
            if corpus.features is None:
                counts = term_source(config.features).count(documents).matrix
            else:
                counts = ReadyMade(corpus.features.shape[1]).fit(documents).transform(documents)
            counts = damped(counts, config.features.counts)
        results = stages.run(Stage("folds", _score, (counts, solver), units, left, _merge, threads=solver.in_lanes))
        note_unconverged(int(results["scores"][:, -1].sum()))
        return tabulate(config, counts, subsets, dict(zip(results["units"].tolist(), results["scores"], strict=True)))

    svms, schemes = sum(subset.svms for subset in subsets), set().union(*asked.values())
    return Plan(f"{counted(svms, 'SVM')} for {counted(len(schemes), 'scheme')}", sum(map(seconds, subsets)), parts, run)


def _units(subset: Subset, done: set[str], solver: Solver, seconds: Callable[[Subset], float]) -> Iterator[Subset]:
    """A few folds under a few schemes each. Which folds go together depends on neither the schemes nor `done`."""
    folds, most = list(subset.held_out), 1
    if solver.in_lanes:
        most = max(1, min(solver.block_size, MAX_GROUPED_SVMS // len(subset.names)))
    for numbers in np.array_split(range(len(folds)), math.ceil(len(folds) / most)):
        group = replace(subset, held_out={folds[number]: subset.held_out[folds[number]] for number in numbers})
        waiting = [scheme for scheme in subset.schemes if subset.result_name(scheme, *folds[numbers[0]]) not in done]
        step = max(1, int(UNIT_SECONDS * len(group.schemes) / seconds(group)))
        for start in range(0, len(waiting), step):
            yield replace(group, schemes=waiting[start : start + step])


def _score(shared: tuple[Matrix, Solver], unit: Subset) -> Arrays:
    """For each scheme and fold, its scores and a count of SVMs that did not converge. Only the counts' sum is used."""
    counts, solver = shared
    held_out, learner = np.array(list(unit.held_out.values())), Learner(solver)
    group = FoldGroup(counts[unit.rows], unit.labels, held_out, unit.source)
    rows = []
    for scheme in unit.schemes:
        for held, counted_errors in zip(held_out, group.confusions(scheme, unit.names, learner), strict=True):
            scores = multilabel_scores(counted_errors, int(held.sum()))
            rows.append([*(scores[name] for name in _SCORES), 0])
    rows[0][-1] = learner.unconverged
    return {"units": np.array(unit.result_names), "scores": np.array(rows)}


def _merge(first: Arrays, second: Arrays) -> Arrays:
    return {name: np.concatenate([first[name], second[name]]) for name in first}
