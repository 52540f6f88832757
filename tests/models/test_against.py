"""Old against new: `evaluate --against` and `train --no-worse-on`."""

import csv
import io
import os
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import documents, rows_of, write

import hiercode
from hiercode.runtime.textfiles import standard_input

FIXED = "--terms words --c 1 --code one-vs-rest"
GUARDED = f"train --data data.csv --model m {FIXED} --no-worse-on test.csv"
AGAINST = "evaluate --model new --against old --data test.csv"
LABELS = ("a", "b", "c", "d")


def write_rows(name, rows, header=("text", "label")):
    with Path(name).open("w", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])


def noisy(each, seed, labels=LABELS):
    return documents(labels, each, seed, noise=40)


def swapped(rows):
    """As after a slip in the export. Validation cannot see it, as the labels are as easy to learn as before."""
    return [(text, {"a": "b", "b": "a"}.get(label, label)) for text, label in rows]


def trained(rows, name, **options):
    model = hiercode.train(*zip(*rows, strict=True), terms="words", c=1, code="one-vs-rest", **options)
    model.save(name)
    return model


def table(ran):
    return {row.pop("metric"): {field: float(value) for field, value in row.items()} for row in ran.rows}


@pytest.fixture
def test_rows():
    rows = noisy(100, seed=9)
    write_rows("test.csv", rows)
    return rows


def test_the_interval_is_that_of_paired_differences_whatever_the_copies(cli, test_rows):
    new = trained(noisy(40, 0), "new")
    old = trained(noisy(3, 1), "old")
    ran = cli(AGAINST)
    assert ran.out.startswith("metric,value,old_value,difference,low,high\n") and ran.err.count("text from") == 1
    found = table(ran)
    for model, field in (("new", "value"), ("old", "old_value")):
        alone = cli(f"evaluate --model {model} --data test.csv").metrics
        assert {metric: row[field] for metric, row in found.items()} == alone

    texts, labels = zip(*test_rows, strict=True)
    gains = (np.array(new.predict(texts)) == labels) * 1.0 - (np.array(old.predict(texts)) == labels)
    margin = 1.96 * gains.std() / np.sqrt(len(gains))
    expected = [gains.mean(), gains.mean() - margin, gains.mean() + margin]
    assert [found["accuracy"][field] for field in ("difference", "low", "high")] == pytest.approx(expected, abs=0.008)

    in_python = new.evaluate(iter(texts), iter(labels), against=old)
    assert in_python["accuracy"] == pytest.approx(found["accuracy"], abs=1e-6)
    assert new.evaluate(texts * 3, labels * 3, against=old)["accuracy"] == pytest.approx(in_python["accuracy"])
    in_one_group = new.evaluate(texts, labels, groups=["x"] * len(texts), against=old)["accuracy"]
    assert (in_one_group["low"], in_one_group["high"]) == (-1, 1)


def test_a_model_against_itself_differs_by_nothing(cli, test_rows, monkeypatch):
    trained(noisy(10, 0), "new")
    standard_input.cache_clear()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("test.csv").read_bytes())))
    found = table(cli("evaluate --model new --against new --data - --precision 0.5"))
    standard_input.cache_clear()
    assert "coverage" in found and all(row["low"] == row["high"] == 0 for row in found.values())


def test_each_model_reads_the_labels_by_its_own_classes(cli, test_rows):
    names = write("names.csv", "id,name\na,Apple\nb,Bread\nc,Cheese\nd,Dates\n")
    trained(noisy(40, 0), "new", hierarchy=names)
    trained(noisy(40, 0, LABELS[:3]), "old")
    accuracy = table(cli(AGAINST))["accuracy"]
    assert 0.6 < accuracy["old_value"] <= 0.75 and accuracy["low"] > 0.1


def test_models_of_two_kinds_meet_on_the_rows_that_both_take(cli, test_rows):
    trained(noisy(40, 0), "new", multi_label=True)
    trained(noisy(40, 0), "old")
    expected = table(cli(AGAINST))
    assert expected["micro_f1"]["old_value"] == expected["accuracy"]["old_value"] > 0.8 and "ndcg_at_5" not in expected
    write_rows("test.csv", [("no label", ""), *test_rows])
    ran = cli(AGAINST)
    assert table(ran) == expected and "1 row that only one" in ran.err
    write_rows("test.csv", [(text, f"{label}|a") for text, label in test_rows])
    assert "With the old model: test.csv is multi-label" in cli(AGAINST, status=1).err


def test_a_model_that_has_learnt_the_texts_is_pointed_out(cli):
    rng = random.Random(0)
    rows = [(f"only{chr(97 + n % 26)}{chr(97 + n // 26)} common", rng.choice(LABELS)) for n in range(200)]
    write_rows("test.csv", rows)
    trained(rows, "old")
    trained([(f"common {text}", label) for text, label in noisy(10, 0)], "new")
    assert "The old model has accuracy 1.0000 here" in cli(AGAINST).err


def test_a_result_folder_follows_the_old_model_too(cli, test_rows):
    trained(noisy(40, 0), "new")
    trained(noisy(3, 1), "old")
    assert cli(f"{AGAINST} --out o").out == cli(AGAINST).out == cli("evaluate --config o/config.yaml").out
    shutil.copy("new", "old")
    cli(f"{AGAINST} --out o")
    assert {float(row["difference"]) for row in rows_of("o/metrics.csv")} == {0}


def test_what_against_refuses(cli, test_rows):
    trained(noisy(10, 0), "new")
    assert "With the old model" in cli(AGAINST, status=1).err
    assert "--per-class" in cli(f"{AGAINST} --per-class", status=2).err
    os.mkfifo("pipe")
    assert "pipe" in cli("evaluate --model new --against new --data pipe", status=2).err


def test_the_guard_sees_a_fall_that_validation_cannot(cli, test_rows):
    write_rows("data.csv", noisy(40, 0))
    assert "nothing to compare" in cli(GUARDED).err
    good = Path("m").read_bytes()
    write_rows("data.csv", swapped(noisy(40, 0)))
    refused = cli(GUARDED, status=1).err
    assert Path("m").read_bytes() == good
    accuracy = table(cli("evaluate --model m.rejected --against m --data test.csv"))["accuracy"]
    assert f"on 400 documents of test.csv, its accuracy is {accuracy['value']:.4f}" in refused
    assert f"between {accuracy['low']:+.4f} and {accuracy['high']:+.4f}" in refused
    cli(f"{GUARDED} --accept-worse")
    assert Path("m.previous").read_bytes() == good


def test_harder_training_data_passes_if_the_file_shows_no_fall(cli, test_rows):
    write_rows("data.csv", noisy(40, 0))
    cli(GUARDED)
    rng = random.Random(0)
    write_rows("data.csv", [*noisy(60, 0), *((f"vague {n}", rng.choice(LABELS)) for n in range(200))])
    cli(f"train --data data.csv --model m {FIXED}", status=1)
    assert "Compared with the old model on 400 documents" in cli(GUARDED).err


def test_validation_decides_where_the_file_is_too_small(cli):
    write_rows("test.csv", documents(LABELS, 1, seed=9)[1:])
    write_rows("data.csv", noisy(40, 0))
    cli(GUARDED)
    rng = random.Random(0)
    write_rows(
        "data.csv",
        [(text, rng.choice("ab") if label in "ab" else label) for text, label in noisy(40, 0)]
        + [(text, "a") for text, _ in documents(["b"], 20)],
    )
    assert "in validation is" in cli(GUARDED, status=1).err


def test_texts_that_training_has_cannot_hide_a_fall(cli, test_rows):
    write_rows("data.csv", noisy(40, 0))
    cli(GUARDED)
    leaked = [(text.upper(), label) for text, label in test_rows if label in "cd"]
    write_rows("data.csv", swapped(noisy(40, 0)) + leaked)
    refused = cli(GUARDED, status=1).err
    assert "leaves out 200 documents" in refused and "on 200 documents" in refused
    assert hiercode.load_model("m.rejected").about["documents"] == 360


@pytest.mark.parametrize(
    ("file", "cause"),
    [("data.csv", "every one of its texts"), ("other.csv", "none of the labels"), ("no.csv", "no.csv")],
)
def test_a_useless_file_stops_before_any_work(cli, file, cause):
    write_rows("data.csv", noisy(10, 0))
    write_rows("other.csv", [("text", "x")])
    assert cause in cli(f"train --data data.csv --model m --no-worse-on {file}", status=1).err
    assert not Path("m").exists()


def test_several_labels_are_judged_by_their_metric_through_python():
    labels = ("a|b", "b", "c|d", "a|d")
    write_rows("test.csv", noisy(50, 9, labels))
    options = {"file": "m", "c": 1, "terms": "words", "metric": "ndcg_at_5", "no_worse_on": "test.csv"}
    config = {"dataset": {"data": "data.csv"}, "model": options}
    write_rows("data.csv", noisy(30, 0, labels))
    hiercode.run(config, "train")
    write_rows("data.csv", [(text, label.translate(str.maketrans("bc", "cb"))) for text, label in noisy(30, 0, labels)])
    with pytest.raises(hiercode.HiercodeError, match="its micro_f1 is"):
        hiercode.run(config, "train")
