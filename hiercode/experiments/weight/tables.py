"""The result files of `weight`."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from hiercode.config.schema import Config
from hiercode.core.arrays import Array, Matrix
from hiercode.core.significance import holm, paired_t_test
from hiercode.experiments.experiment import Tables
from hiercode.experiments.weight.subsets import Subset
from hiercode.features.matrices import document_frequencies
from hiercode.weighting.schemes import Scheme


def tabulate(config: Config, counts: Matrix, subsets: list[Subset], scores: dict[str, Array]) -> Tables:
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
        vocabulary = len(subset.source.choose_terms(document_frequencies(counts[subset.rows])))
        pmc = 100 * float((per_document > 1).mean())
        tables["datasets"].append(
            (name, subset.labels.shape[1], len(subset.rows), vocabulary, pmc, float(per_document.mean()))
        )
        losses = {}
        for scheme in subset.schemes:
            loss, micro, macro, _ = np.array([scores[subset.result_name(scheme, *fold)] for fold in subset.held_out]).T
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
        differences = np.array([losses[a] - losses[b] for losses in means if a in losses and b in losses])
        if len(differences) > 1:
            yield "paired", str(a), str(b), differences.mean(), paired_t_test(differences)
