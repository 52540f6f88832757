"""What `data suggest` gains over random labels and over small-text, and how long a round takes."""

import csv
import json
import os
import statistics
import time
import warnings
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np
from corpora import DATA, splits
from measuring import run_benchmarks, timed

import hiercode
from hiercode.api.labelling import suggest_queue
from hiercode.config.schema import Dataset, ModelOptions
from hiercode.datasets.corpus import Corpus
from hiercode.features.encoders.cache import VectorCache
from hiercode.features.encoders.encoding import _key
from hiercode.features.encoders.files import Encoder
from hiercode.labelling.suggestion import SuggestionRequest
from hiercode.report.curves import curve_figure
from hiercode.report.figures import Layout, Plot, house_style
from hiercode.runtime.workers import Workers

FIGURE = Path(__file__).resolve().parents[1] / "docs/figures/labelling.png"
DOMAINS = DATA / "clinc150/domains.json"
SEEDS = range(5)
ROUND = 150
SIZES = (150, 450, 750)


@cache
def clinc(key: str) -> tuple[list[str], list[str]]:
    """The texts of one split, and their labels."""
    paths = {intent: f"{domain}/{intent}" for domain, own in json.loads(DOMAINS.read_bytes()).items() for intent in own}
    rows = json.loads((DATA / "clinc150/data_full.json").read_bytes())[key]
    return [text for text, _ in rows], [paths[intent] for _, intent in rows]


def rounds(pool: list[str], truth: list, size: int, last: int, **options: object) -> Iterator[tuple[list[str], list]]:
    """Yield the texts and labels after each round, up to `last` of them. Only a chosen text's label is looked up."""
    texts: list[str] = []
    labels: list = []
    while len(texts) < last:
        chosen = hiercode.suggest(pool, size, texts=texts, labels=labels, jobs=1, **options)
        texts = texts + [pool[position] for position in chosen]
        labels = labels + [truth[position] for position in chosen]
        yield texts, labels


def accuracy(texts: list[str], labels: list[str], seed: int, key: str) -> float:
    model = hiercode.train(texts, labels, hierarchy=DOMAINS, encoder="minilm", seed=seed, jobs=1)
    test_texts, test_labels = clinc(key)
    return float(np.mean(np.array(model.predict(test_texts)) == test_labels))


def ours(seed: int, key: str, is_random: bool) -> dict[int, float]:
    options = {"hierarchy": DOMAINS, "encoder": "minilm", "random": is_random, "seed": seed}
    labelled = rounds(*clinc("train"), ROUND, max(SIZES), **options)
    return {len(texts): accuracy(texts, labels, seed, key) for texts, labels in labelled if len(texts) in SIZES}


@cache
def vectors(key: str) -> np.ndarray:
    return hiercode.TextEncoder("minilm").fit_transform(clinc(key)[0])


def small_text(seed: int, key: str, c: float = 10) -> dict[int, float]:
    """Its linear SVM with the strategy of breaking ties, from a random first round. C was chosen on `val`."""
    import small_text as peer

    classes, truth = np.unique(clinc("train")[1], return_inverse=True)
    pool = peer.SklearnDataset(vectors("train"), truth, target_labels=np.arange(len(classes)))
    svm = peer.ConfidenceEnhancedLinearSVC({"C": c, "dual": True, "random_state": seed})
    learner = peer.PoolBasedActiveLearner(peer.SklearnClassifierFactory(svm, len(classes)), peer.BreakingTies(), pool)
    first = np.random.default_rng(seed).choice(len(truth), ROUND, replace=False)
    learner.initialize_data(first, truth[first])
    scores = {}
    for size in range(ROUND, max(SIZES) + 1, ROUND):
        if size > ROUND:
            learner.update(truth[learner.query(ROUND)])
        if size in SIZES:  # by the SVM itself, which knows which classes it has not seen
            scores[size] = float(np.mean(classes[learner.classifier.model.predict(vectors(key))] == clinc(key)[1]))
    return scores


def measured_curves(key: str) -> dict[str, dict[float, tuple[float, float]]]:
    methods = {
        "data suggest": partial(ours, is_random=False),
        "data suggest --random": partial(ours, is_random=True),
        "small-text": small_text,
    }
    curves = {}
    for name, method in methods.items():
        runs = [method(seed, key) for seed in SEEDS]
        scores = {size: [run[size] for run in runs] for size in SIZES}
        curves[name] = {size: (statistics.mean(own), statistics.stdev(own)) for size, own in scores.items()}
        points = (f"{size}: {mean:.4f} ± {spread:.4f}" for size, (mean, spread) in curves[name].items())
        print(f"{name:22}", *points, sep="   ", flush=True)
    return curves


def curve() -> None:
    """Accuracy on CLINC150's test set against the number of labels."""
    curves = measured_curves("test")
    with house_style(Layout()):
        figure = curve_figure({"CLINC150 with minilm": curves}, "labelled texts", "accuracy")
        FIGURE.write_bytes(Plot("labelling", "", figure).render("png"))


def sample(corpus: Corpus, size: int, rng: np.random.Generator) -> tuple[list[str], list[list[str]]]:
    part = corpus.take(np.sort(rng.permutation(len(corpus))[:size]))
    return part.texts, [list(map(corpus.hierarchy.name, labels)) for labels in part.labels]


def other_corpora() -> None:
    """Five rounds of 100 from 5,000 texts, with no list of the classes; the mean of three seeds on 1,500 test texts."""
    for name, encoder, metric in (
        ("odp71", "minilm", "accuracy"),
        ("odp71", None, "accuracy"),
        ("goemotions", "minilm", "micro_f1"),
    ):
        rng = np.random.default_rng(1)
        pool, test = (sample(part, size, rng) for part, size in zip(next(splits(name)), (5000, 1500), strict=True))
        for is_random in (False, True):
            scores = []
            for seed in range(3):
                options = {"encoder": encoder, "multi_label": metric == "micro_f1", "seed": seed}
                *_, labelled = rounds(*pool, 100, 500, random=is_random, **options)
                scores.append(hiercode.train(*labelled, jobs=1, **options).evaluate(*test)[metric]["value"])
            how = "random" if is_random else "chosen"
            print(
                f"{name}, {encoder}, {how}: {metric} {np.mean(scores):.3f} ± {np.std(scores, ddof=1):.3f}", flush=True
            )


def speed() -> None:
    """CPU seconds of a first and a later round, from the files to the queue, on texts that are in the cache.

    The larger pool has each text ten times, with a number added. Its vectors are the text's own with some noise.
    """
    texts, labels = clinc("train")
    with Path("labelled.csv").open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("text", "label"), *zip(texts[::25], labels[::25], strict=True)])
    variants = [f"{text} {number or ''}".strip() for number in range(10) for text in texts]
    noisy = np.tile(vectors("train"), (10, 1))
    noisy[len(texts) :] += np.random.default_rng(0).normal(0, 0.02, noisy[len(texts) :].shape)
    minilm = Encoder.open("minilm")

    def one_round(data: Path | None, encoder: str | None) -> None:
        request = SuggestionRequest(ROUND, ModelOptions(encoder=encoder), seed=0)
        suggest_queue(Path("pool.txt"), Dataset(data=data, hierarchy=DOMAINS), request, Workers(1))

    with mock.patch.dict(os.environ, HIERCODE_CACHE="cache"):
        VectorCache().put({_key(minilm, text): vector for text, vector in zip(variants, noisy, strict=True)})
        Path("pool.txt").write_text("\n".join(texts[:1000]), encoding="utf-8")
        one_round(Path("labelled.csv"), "minilm")  # which loads the libraries
        for size in (len(texts), len(variants)):
            Path("pool.txt").write_text("\n".join(variants[:size]), encoding="utf-8")
            for encoder in ("minilm", None):
                first, later = (
                    timed(partial(one_round, data, encoder), time.process_time) for data in (None, Path("labelled.csv"))
                )
                print(f"{size:,} texts, {encoder}: {first:.1f} s and {later:.1f} s", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", hiercode.DataWarning)
    warnings.filterwarnings("ignore", "The number of unique classes")  # scikit-learn's, on small-text's first round
    run_benchmarks(__doc__, [curve, other_corpora, speed])
