"""This checkout beside the release that `make bench-release` installs in `.venv-release`, each on one core."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
from corpora import CLINC_FLAGS, METRICS, splits
from measuring import Cost, generate_corpus, hiercode, run_benchmarks

from hiercode.datasets.corpus import Corpus
from hiercode.runtime.files import read_csv

INTERPRETERS = (sys.executable, Path(__file__).resolve().parents[1] / ".venv-release/bin/python")
DENSE = """
import timeit, numpy as np, threadpoolctl, hiercode
threadpoolctl.threadpool_limits(1)
rng = np.random.default_rng(0)
X, weights = rng.normal(size=(15_000, 384)) / 20, rng.normal(size=(384, 150))
model = hiercode.WeightedBinaryRelevance(scheme=None).fit(X[:1500], np.arange(1500) % 150)
for call in (lambda: model.decision_function(X), lambda: X @ weights):
    print(np.median(timeit.repeat(call, number=1, repeat=5)))
"""
READING = """
import pathlib, sys, timeit
from hiercode.config.schema import Dataset
from hiercode.datasets.load import load_corpus
print(timeit.timeit(lambda: load_corpus(Dataset(data=pathlib.Path(sys.argv[1])), False), "gc.enable()", number=1))
"""


def output(interpreter: object, *arguments: object) -> str:
    return subprocess.check_output([str(interpreter), *map(str, arguments)], text=True)


def compare_costs(title: str, line: str, *more: object, rounds: int = 5) -> None:
    def cost(interpreter: object) -> Cost:
        Path("m").unlink(missing_ok=True)  # or train would find nothing to do; the release has no --force for it
        return hiercode(line, *more, "--jobs", 1, interpreter=interpreter)

    costs = [list(map(cost, INTERPRETERS)) for _ in range(rounds)]
    (seconds, megabytes), (release_seconds, release_megabytes) = np.median(costs, axis=0)
    print(
        f"{title}: {seconds:.1f} s, {megabytes:.0f} MB; the release {release_seconds:.1f} s, "
        f"{release_megabytes:.0f} MB; {release_seconds / seconds:.2f} times"
    )


def commands() -> None:
    compare_costs("weight --scheme rrfl", "weight --config reuters --scheme rrfl --force")
    compare_costs("train on CLINC150", "train --model m", *CLINC_FLAGS)
    compare_costs("enumerate --m 10", "enumerate --config odp7 --m 10 --no-select --force")


def dense() -> None:
    (ours, blas), (release, _) = (map(float, output(one, "-c", DENSE).split()) for one in INTERPRETERS)
    print(
        f"150 SVMs on 15,000 × 384 dense features: {ours:.3f} s; the release {release:.2f} s; "
        f"{release / ours:.1f} times; one BLAS product {blas:.3f} s"
    )


def reading() -> None:
    frame = list(csv.DictReader(generate_corpus(Path("plain.csv"), 100_000, 5, 5).open(encoding="utf-8")))
    with Path("lists.csv").open("w", encoding="utf-8") as stream:
        csv.writer(stream).writerows([("text", "labels"), *((row["text"], row["label"].split("/")) for row in frame)])
    Path("records.jsonl").write_text("".join(json.dumps(row) + "\n" for row in frame))
    Path("fasttext.txt").write_text("".join(f"__label__{row['label']} {row['text']}\n" for row in frame))
    Path("features.svm").write_text("".join(f"{row % 9} {row % 97}:1 {100 + row % 89}:0.5\n" for row in range(100_000)))
    book = openpyxl.Workbook()
    for row in [("text", "label"), *(tuple(row.values()) for row in frame[:20_000])]:
        book.active.append(row)
    book.save("sheet.xlsx")
    for path in sorted(Path().iterdir()):
        rounds = [[float(output(one, "-c", READING, path)) for one in INTERPRETERS] for _ in range(5)]
        ours, release = np.median(rounds, axis=0)
        print(f"{path}: {ours:.2f} s; the release {release:.2f} s; {release / ours:.2f} times")


def large_model() -> None:
    many, few = (generate_corpus(Path(f"{size}.csv"), size, 40, 25) for size in (100_000, 10_000))
    compare_costs("train on 1,000 classes and 100,000 documents", "train --model large --data", many, rounds=1)
    small, large = (hiercode("predict --model large --data", path).megabytes for path in (few, many))
    print(f"predict with the release's model: {small:.0f} MB for 10,000 documents, {large:.0f} MB for 100,000")


def table_4() -> None:
    losses = []
    for number, interpreter in enumerate(INTERPRETERS):
        hiercode("weight --config reuters --out", number, interpreter=interpreter)
        losses.append([float(row["hamming_loss"]) for row in read_csv(Path(f"{number}/hamming_loss.csv"))])
    print(f"the {len(losses[0])} losses of Table 4 differ by at most {np.abs(np.subtract(*losses)).max():.7f}")


def write_documents(path: Path, corpus: Corpus) -> None:
    with path.open("w", encoding="utf-8") as stream:
        for text, labels in zip(corpus.texts, corpus.labels, strict=True):
            names = [corpus.hierarchy.name(label) for label in labels]
            print(json.dumps({"text": text, "label": names if corpus.is_multilabel else names[0]}), file=stream)


def test_score(interpreter: object, metric: str, seed: int) -> float:
    flags = f"--data train.jsonl --model m --metric {metric} --seed {seed}"
    Path("m").unlink(missing_ok=True)  # or train would warn that the new model differs from it
    hiercode(f"train {flags}", interpreter=interpreter)
    table = output(interpreter, *["-m", "hiercode", "evaluate", "--model", "m", "--data", "test.jsonl", "--quiet"])
    return float(dict(csv.reader(io.StringIO(table)))[metric])


def accuracy() -> None:
    """The 301 topics have so few documents that the seed decides much: it draws their test set and their folds."""
    for name, metric in METRICS.items():
        if name == "tib-sid":  # the release does not finish it
            continue
        scores = []
        for seed in range(20 if name == "odp-paths" else 1):
            for training, test in splits(name, seed):
                write_documents(Path("train.jsonl"), training)
                write_documents(Path("test.jsonl"), test)
                scores.append([test_score(one, metric, seed) for one in INTERPRETERS])
        for count in sorted({min(5, len(scores)), len(scores)}):
            ours, release = np.mean(scores[:count], axis=0)
            print(f"{name}, {metric}, {count} splits: {ours:.5f}; the release {release:.5f}", flush=True)


if __name__ == "__main__":
    run_benchmarks(__doc__, [commands, dense, reading, table_4, accuracy, large_model])
