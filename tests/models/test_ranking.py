"""The ranking metrics in `evaluate`, `train` and `compare`."""

import csv
import random
from math import log2
from pathlib import Path

import numpy as np
import pytest
from conftest import rows_of

from hiercode.core.hierarchy import Hierarchy
from hiercode.decisions.several_paths import SeveralPaths
from hiercode.decisions.thresholds import Thresholds
from hiercode.selection.path_tuning import SeveralPathsTuner


def write_tagged(name, count, seed):
    """Three of 96 paths a document, which its words give only weak hints of."""
    rng = random.Random(seed)
    with Path(name).open("w", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["text", "labels"])
        for _ in range(count):
            tags = rng.sample(range(96), 3)
            words = [f"w{tag}x" for tag in [*tags[:2], *rng.sample(range(96), 6)]]
            writer.writerow([" ".join(words), "|".join(f"top{tag % 24}/tag{tag}" for tag in tags)])


@pytest.mark.parametrize("code", ["tree", "one-vs-rest"])
def test_evaluate_scores_what_predict_gives(cli, code):
    write_tagged("data.csv", 400, seed=0)
    write_tagged("test.csv", 60, seed=1)
    trained = cli(f"train --data data.csv --model m --terms words --c 1 --code {code} --metric ndcg_at_5")
    assert "best trial: ndcg_at_5 0." in trained.out
    rows = {row["metric"]: row for row in cli("evaluate --model m --data test.csv --intervals").rows}
    truths = [row["labels"].split("|") for row in rows_of("test.csv")]

    def right_ranks(count):
        predicted = cli(f"predict --model m --data test.csv --top-k {count}").rows
        for row, truth in zip(predicted, truths, strict=True):
            yield [rank for rank, label in enumerate(row["label"].split("|"), start=1) if label in truth]

    def ndcg(ranks):
        return sum(1 / log2(rank + 1) for rank in ranks) / (1 + 1 / log2(3) + 1 / 2)

    expected = {
        "precision_at_5": np.mean([len(ranks) / 5 for ranks in right_ranks(5)]),
        "ndcg_at_5": np.mean(list(map(ndcg, right_ranks(5)))),
        "ndcg_at_20": np.mean(list(map(ndcg, right_ranks(20)))),
        "recall_at_20": np.mean([len(ranks) / 3 for ranks in right_ranks(20)]),
    }
    for metric, value in expected.items():
        assert float(rows[metric]["value"]) == pytest.approx(value, abs=1e-6)
        assert float(rows[metric]["low"]) < value < float(rows[metric]["high"])


def tuned_thresholds(metric, margins, truths):
    """`margins` is documents × a common label and a rare one."""
    tree = Hierarchy.from_paths([("common",), ("rare",)])
    decision = SeveralPaths(tree, np.array([10_000, 1]), 2, Thresholds())
    truths = [[(label,) for label in labels] for labels in truths]
    tuner = SeveralPathsTuner(decision, truths, np.arange(len(truths)), metric, noise=0)
    documents = np.arange(len(truths)).repeat(2)
    sample = {"documents": documents, "rows": np.tile(tree.leaves, len(truths)), "values": np.ravel(margins)}
    return tuner.tune(sample).settings["thresholds"]


def test_a_rarity_that_helps_micro_f1_is_not_let_spoil_the_ranking():
    margins = [[0.5, -0.29]] * 9 + [[-0.21, -0.9]] * 9 + [[0.5, 0.45]]
    truths = [["common", "rare"]] * 9 + [[]] * 9 + [["common"]]
    assert tuned_thresholds("micro_f1", margins, truths).rarity > 0
    assert tuned_thresholds("ndcg_at_5", margins, truths).rarity == 0


def test_a_rarity_that_helps_the_ranking_is_taken():
    assert tuned_thresholds("ndcg_at_5", [[0.1, 0.0], [0.9, -0.9]], [["rare"], ["common"]]).rarity == 0.2


def test_compare_gives_them_and_tests_them_on_one_split(cli, tmp_path):
    write_tagged("data.csv", 300, seed=0)
    write_tagged("test.csv", 60, seed=1)
    methods = "methods: {plain: {}, tuned: {metric: ndcg_at_20, tune: {c: [0.1, 1]}}}"
    (tmp_path / "study.yaml").write_text(f"datasets: [{{data: data.csv, test: test.csv}}]\n{methods}\n")
    cli("compare study.yaml --out out")
    means = {(row["method"], row["metric"]): float(row["mean"]) for row in rows_of("out/scores.csv")}
    tested = {row["metric"] for row in rows_of("out/tests.csv")}
    for metric in ("ndcg_at_5", "ndcg_at_20", "recall_at_20"):
        assert means["plain", metric] > means["trivial", metric] + 0.1 and metric in tested
