"""Probabilities, cut-offs and the folds that they come from."""

import numpy as np
import pytest
from conftest import LEAVES, documents, rows_of, write, write_documents
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.linear_model import LogisticRegression
from strategies import seeds

import hiercode
from hiercode.core.logistic import fit_logistic
from hiercode.core.metrics import calibration_error
from hiercode.decisions.confidence import ClassConfidence
from hiercode.decisions.declining import Support

NOISY = {"each": 250, "noise": 150}


@given(seeds, st.integers(2, 12))
def test_probabilities_sum_to_one_and_keep_the_order_of_the_scores(seed, classes):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(20, classes)).round(1)
    probabilities = ClassConfidence(rng.normal(size=4), *rng.uniform(0.1, 20, 2)).probabilities(scores)
    in_order = np.take_along_axis(probabilities, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    assert np.allclose(probabilities.sum(axis=1), 1) and probabilities.min() >= 0
    assert (np.diff(in_order, axis=1) <= 1e-12).all() and (probabilities.argmax(axis=1) == scores.argmax(axis=1)).all()


def test_the_logistic_fit_is_scikit_learns_on_much_data():
    rng = np.random.default_rng(0)
    evidence = rng.normal(size=(20_000, 2)) * [1, 50]
    outcomes = evidence @ [1, -0.03] + 0.5 > rng.logistic(size=len(evidence))
    theirs = LogisticRegression(C=1e9).fit(evidence, outcomes)
    ours = fit_logistic(np.column_stack([evidence, np.ones(len(evidence))]), outcomes, np.zeros(3))
    assert ours == pytest.approx([*theirs.coef_[0], *theirs.intercept_], rel=0.01)


@given(seeds, st.sampled_from([0.5, 0.7, 0.9]))
def test_the_cut_off_is_the_lowest_whose_exact_bound_reaches_the_target(seed, target):
    rng = np.random.default_rng(seed)
    probabilities = rng.random(60).round(1)
    is_right = rng.random(60) < probabilities + 0.3

    def bound(cut_off):
        kept = is_right[probabilities >= cut_off]
        return binomtest(int(kept.sum()), len(kept), alternative="greater").proportion_ci(0.9).low

    expected = min((one for one in set(probabilities) if bound(one) >= target), default=None)
    assert Support.count(probabilities, is_right).cut_off(target) == expected


def test_metrics_by_hand():
    probabilities, is_right = np.repeat([0.6, 0.9], 10), np.arange(20) % 10 < 8
    assert calibration_error(probabilities, is_right) == pytest.approx((0.2 + 0.1) / 2)


def test_repeated_texts_do_not_flatter_the_validation():
    rng = np.random.default_rng(0)
    texts, labels = [f"only{row} here{row}" for row in range(100)], list(rng.choice(["a", "b"], 100))
    model = hiercode.train([*texts, *map(str.upper, texts), *texts], labels * 3)
    assert model.about["validation"]["accuracy"] < 0.7


@pytest.mark.parametrize(
    "flags", ["", "--code one-vs-one --decoder hamming", "--code tree --decoder vote", "--code dense --decoder linear"]
)
def test_scores_are_as_high_as_they_are_right(cli, flags):
    write_documents(**NOISY)
    write_documents("test.csv", seed=1, **NOISY)
    cli(f"train --data data.csv --model m --terms words {flags}")
    scores = [float(row["score"]) for row in cli("predict --model m --data test.csv").rows]
    metrics = cli("evaluate --model m --data test.csv").metrics
    assert metrics["accuracy"] < 0.9 and np.mean(scores) == pytest.approx(metrics["accuracy"], abs=0.05)
    assert metrics["calibration_error"] < 0.07


@pytest.mark.slow
@pytest.mark.parametrize(("labels", "noise", "target"), [(LEAVES, 150, 0.75), (("a/x", "a/y", "b", "a/x|b"), 90, 0.85)])
def test_a_precision_is_kept_on_average_over_training_sets(labels, noise, target):
    """One training set may fall short, as the bound has a confidence of 90%."""
    texts, truths = zip(*documents(labels, each=500, noise=noise, seed=99), strict=True)
    precisions = []
    for seed in range(5):
        model = hiercode.train(*zip(*documents(labels, 250, seed, noise), strict=True), terms="words", c=1)
        right = []
        for answer, truth in zip(model.predict(texts, precision=target), truths, strict=True):
            given = answer if model.is_multilabel else filter(None, [answer])
            right += [label in truth.split("|") for label in given]
        precisions.append(np.mean(right))
    assert target < np.mean(precisions) < target + 0.1


def test_predict_agrees_with_evaluate_on_what_is_declined(cli):
    write_documents(**NOISY)
    write("test.csv", write_documents("test.csv", seed=1, **NOISY).read_text() + "unheard of,tool/saw\n")
    cli("train --data data.csv --model m --terms words")
    rows = cli("predict --model m --data test.csv --precision 0.75").rows
    right = [
        row["label"] == truth["label"] for row, truth in zip(rows, rows_of("test.csv"), strict=True) if row["label"]
    ]
    metrics = cli("evaluate --model m --data test.csv --precision 0.75").metrics
    assert (metrics["coverage"], metrics["precision"]) == pytest.approx((len(right) / len(rows), np.mean(right)))
    assert metrics["precision"] > metrics["accuracy"] + 0.05 and metrics["coverage"] > 0.1 and not rows[-1]["label"]
    assert "No cut-off reaches" in cli("predict --model m --data test.csv --precision 0.999", status=1).err
    assert "0.95 for 95%" in cli("predict --model m --data test.csv --precision 95", status=2).err

    rows = cli("predict --model m --data test.csv --back-off 0.8").rows
    backed_off = cli("evaluate --model m --data test.csv --back-off 0.8").metrics
    assert backed_off["coverage"] == pytest.approx(np.mean([row["label"] not in ("/", "") for row in rows]))
    assert backed_off["precision"] > 0.8


def test_a_multi_label_model_has_probabilities_beside_its_margins(cli):
    labels = ("a", "b", "c", "a|b", "b|c")
    write_documents(labels=labels, each=150, noise=60)
    write_documents("test.csv", labels, each=150, noise=60, seed=1)
    cli("train --data data.csv --model m --terms words")
    plain, rows = (cli(f"predict --model m --data test.csv {flag}").rows for flag in ("", "--probabilities"))
    claims = [float(one) for row in rows for one in row.pop("probability").split("|") if one]
    assert rows == plain
    truths = [truth["label"].split("|") for truth in rows_of("test.csv")]
    right = [
        label in truth for row, truth in zip(rows, truths, strict=True) for label in row["label"].split("|") if label
    ]
    assert np.mean(right) < 0.85 and np.mean(claims) == pytest.approx(np.mean(right), abs=0.05)
    assert cli("evaluate --model m --data test.csv --precision 0.9").metrics["precision"] > 0.87


def test_a_validation_file_replaces_the_folds(cli):
    write_documents(each=40, noise=0)
    harder = write_documents("hard.csv", seed=1, **NOISY)
    write("hard.csv", harder.read_text() + ",".join(documents(noise=0)[0]) + "\n")
    ran = cli("train --data data.csv --model m --validation hard.csv")
    assert "Judged on 1,000 validation documents." in ran.out and "left out 1 validation text" in ran.err
    accuracy = cli("evaluate --model m --data hard.csv").metrics["accuracy"]
    assert hiercode.load_model("m").about["validation"]["accuracy"] == pytest.approx(accuracy, abs=0.02)
    assert "also a training text" in cli("train --data data.csv --model m --validation data.csv", status=1).err
