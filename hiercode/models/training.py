"""`train`: try a short list of recipes on validation data, and fit the best to all documents.

No one recipe wins on every corpus. Starting from scikit-learn's defaults, each step changes one thing
and is kept if it scores better. Steps that do not depend on costly features come first.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hiercode.coding import codes
from hiercode.coding.decoders import DECODERS
from hiercode.config import schema
from hiercode.core.errors import ConfigError, DataError, some
from hiercode.core.splits import validation_masks
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.matrixfile import read_matrix
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.models import rules
from hiercode.models.model import Decoding, Model, Thresholding
from hiercode.models.recipes import IDF, Recipe, Workbench
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

METRICS = {False: ("jaccard", "accuracy", "hierarchical_f1"), True: ("micro_f1", "macro_f1", "hamming_loss")}
# Weights below this share of their SVM's largest are most of a model's size and next to none of its sums.
NEGLIGIBLE_WEIGHT = 0.001


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    score: float  # higher is better, so Hamming loss is negated
    rule: dict[str, Any]  # the decoder, or the threshold, that gave it
    folds: list[tuple[Any, Any]]  # each fold's matrix and decision values


@dataclass(frozen=True)
class Training:
    model: Model
    metric: str
    trials: list[Trial]
    chosen: Trial
    validation_documents: int


def train(corpus: Corpus, asked: schema.Model, seed: int, workers: Workers) -> Training:
    bench = Workbench(corpus, seed, workers)
    metric = _checked(bench, asked)
    if asked.code and asked.code not in codes.NAMES:
        bench.given_matrix = read_matrix(Path(asked.code), bench.tree)
        asked = replace(asked, code=Path(asked.code).name)
    judge = _Judge(bench, metric, asked.decoder)
    start = _starting_recipe(bench, asked)
    trials = [judge(start)]
    best = trials[0]
    for alternatives in _steps(bench, asked):
        for change in alternatives:
            trials.append(judge(replace(best.recipe, **change)))
            is_better = judge.merit(trials[-1]) > judge.merit(best)
            best = trials[-1] if is_better else best
            # Decision values are large, and only these two trials can still be chosen.
            trials = [trial if trial is best or trial is trials[0] else replace(trial, folds=[]) for trial in trials]
            if is_better:
                break
    if best.score - trials[0].score < judge.noise:
        best = trials[0]

    fitted = bench.fit(best.recipe, np.zeros(len(bench.corpus), dtype=bool))
    rule: Decoding | Thresholding
    if fitted.matrix is None:
        rule = Thresholding(bench.labels, **best.rule)
    else:
        scores = rules.decoded(bench.tree, best.folds, best.rule["decoder"])
        sharpness = rules.calibrate(scores, judge.truth) if len(scores) else 1.0
        rule = Decoding(bench.tree, fitted.matrix, best.rule["decoder"], sharpness)
    about = {"documents": len(corpus), "seed": bench.seed, "metric": metric} | asdict(best.recipe) | best.rule
    model = Model(
        corpus.hierarchy,
        fitted.vectoriser,
        _pruned(fitted.ensemble, fitted.vectoriser is not None),
        rule,
        corpus.reading,
        about,
    )
    return Training(model, metric, trials, best, judge.documents)


def _checked(bench: Workbench, asked: schema.Model) -> str:
    corpus, metrics = bench.corpus, METRICS[bench.multilabel]
    kind = "multi-label" if bench.multilabel else "single-label"
    if asked.metric not in (None, *metrics):
        raise ConfigError(f"{corpus.source} is {kind}, so --metric must be one of {some(metrics)}.")
    if bench.multilabel and (asked.code or asked.m or asked.decoder):
        raise ConfigError(
            f"{corpus.source} is {kind}, which takes an SVM per label. Leave out --code, --m and --decoder."
        )
    if asked.m and asked.code not in (None, "dense", "sparse", "search"):
        raise ConfigError(f"The code '{asked.code}' has its own number of columns. Leave out --m.")
    if corpus.features is not None and (asked.terms or (asked.scheme and corpus.features.min() < 0)):
        raise DataError("--terms needs texts, and --scheme texts or counts. With these features, leave them out.")
    sizes = corpus.label_sizes()
    for problem, size in (("Only one document", 1), ("On every document", len(corpus))):
        if names := [corpus.hierarchy.name(path) for path in bench.labels if sizes[path] == size]:
            notice(f"{problem}, so little can be learnt: {some(names)}.")
    return asked.metric or metrics[0]


def _starting_recipe(bench: Workbench, asked: schema.Model) -> Recipe:
    code = asked.code or ("search" if asked.m else "one-vs-rest")
    if bench.corpus.features is not None:
        return Recipe(terms="given", scheme=asked.scheme, code=code, m=asked.m)
    counting = "sublinear" if asked.terms == "rich" else "raw"
    return Recipe(asked.terms or "words", counting, scheme=asked.scheme or IDF, code=code, m=asked.m)  # type: ignore[arg-type]


def _steps(bench: Workbench, asked: schema.Model) -> Iterator[list[dict[str, Any]]]:
    """Each step is a list of alternatives, tried in turn until one helps."""
    texts = bench.corpus.texts if bench.corpus.features is None else []
    if not (bench.multilabel or asked.code or asked.m) and bench.tree.depths.max() > 1:
        yield [{"code": "tree"}]
        yield [{"code": "levels"}]
    # Short texts repeat too few words for their counts to matter.
    counts: list[dict[str, Any]] = [{"counting": "sublinear"}] if sum(map(len, texts)) > 200 * len(texts) else []
    if 2 * sum("\n" in text for text in texts) > len(texts):
        counts.insert(0, {"counting": "sublinear", "lead_weight": 3})
    yield counts
    if texts and not asked.scheme:
        yield from (
            [{"scheme": f"{IDF}*sqrt({name})"}] for name in (("rf", "bns", "or") if bench.multilabel else ("rf",))
        )
    if texts and not asked.terms:
        yield [{"terms": "rich", "counting": "sublinear"}]
    yield [{"c": 0.3}, {"c": 3.0}] if bench.multilabel else [{"c": 3.0}, {"c": 0.3}]


class _Judge:
    """Scores recipes, all on the same validation documents."""

    def __init__(self, bench: Workbench, metric: str, decoder: str | None) -> None:
        self._bench, self._metric = bench, metric
        self._decoders = [decoder] if decoder else DECODERS[:3]
        self._masks = validation_masks(bench.corpus.labels, bench.seed)
        truth = bench.truth[np.concatenate([np.flatnonzero(mask) for mask in self._masks])]
        self.truth = truth.toarray() if bench.multilabel else truth
        self.documents = len(self.truth)
        # About a standard error of the difference between two good recipes. A smaller gain may be luck.
        self.noise = 0.2 / np.sqrt(max(self.documents, 1)) / (len(bench.labels) if metric == "hamming_loss" else 1)

    def merit(self, trial: Trial) -> float:
        """The tree code's SVMs are small and train several times faster, so it wins a close call."""
        return trial.score + self.noise * (trial.recipe.code == "tree")

    def __call__(self, recipe: Recipe) -> Trial:
        fits = (self._bench.fit(recipe, mask) for mask in self._masks)
        folds = [(fitted.matrix, fitted.held_out) for fitted in fits]
        if self._bench.multilabel:
            score, threshold, always = 0.0, 0.0, False
            if self.documents:
                score, threshold, always = rules.best_threshold(
                    np.vstack([values for _, values in folds]), self.truth, self._metric
                )
            return Trial(recipe, score, {"threshold": threshold, "at_least_one": always}, [])
        scores = dict.fromkeys(self._decoders, 0.0)
        for decoder in scores if self.documents else ():
            decoded = rules.decoded(self._bench.tree, folds, decoder)  # type: ignore[arg-type]
            scores[decoder] = rules.hierarchical_score(self._bench.tree, decoded, self.truth, self._metric)
        decoder = max(scores, key=scores.__getitem__)
        return Trial(recipe, scores[decoder], {"decoder": decoder}, folds)


def _pruned(ensemble: LinearEnsemble, has_unit_rows: bool) -> LinearEnsemble:
    """Only for text: ready-made features may have any scale, so a small weight may matter."""
    if has_unit_rows:
        weights = ensemble.weights
        largest = np.zeros(weights.shape[1], dtype=weights.dtype)
        np.maximum.at(largest, weights.indices, np.abs(weights.data))
        weights.data[np.abs(weights.data) < NEGLIGIBLE_WEIGHT * largest[weights.indices]] = 0
        weights.eliminate_zeros()
    return ensemble
