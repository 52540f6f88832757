"""What earlier releases stored must open, whole. The files in `stored/` are never regenerated."""

import shutil
from pathlib import Path

import pytest
from conftest import csv_files, rows_of

STORED = Path(__file__).with_name("stored") / "format-1"


@pytest.mark.parametrize("name", ["single", "multi"])
def test_a_stored_model_predicts_as_it_did(cli, name):
    rows = cli("predict --top-k 2 --model", STORED / f"{name}.model", "--data", STORED / "documents.csv").rows
    expected = rows_of(STORED / f"{name}-predictions.csv")
    assert [row["label"] for row in rows] == [row["label"] for row in expected]
    ours, theirs = ([float(score) for row in table for score in row["score"].split("|")] for table in (rows, expected))
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_stored_results_are_finished_and_can_be_reported_and_extended(cli):
    shutil.copytree(STORED, "copy")
    assert "0 run, 4 already finished" in cli("run copy/batch.yaml").out
    cli("report copy/results")
    before = csv_files("copy/results/documents/enumerate")
    ran = cli("enumerate --config copy/batch.yaml --m 3 --out copy/results/documents/enumerate")
    after = csv_files("copy/results/documents/enumerate")
    assert "damaged" not in ran.err and "less what is saved" in ran.err
    assert after["jaccard.csv"].startswith(before["jaccard.csv"]) and after["votes.csv"] == before["votes.csv"]
