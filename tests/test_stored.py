"""What earlier releases stored must open, whole. The files in `stored/` are never regenerated."""

from pathlib import Path

import pytest
from conftest import rows_of, write

from hiercode import load_model
from hiercode.models import modelfile

STORED = Path(__file__).with_name("stored") / "format-1"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("format-1/single", "documents.csv"),
        ("format-1/multi", "documents.csv"),
        ("format-2/wide", "wide.svm"),
        ("format-2/single", "../format-1/documents.csv"),
        ("format-2/multi", "../format-1/documents.csv"),
        ("format-3/balanced", "new.csv"),
        ("format-3/centroids", "new.csv"),
        ("format-3/weighted", "new.csv"),
        ("format-3/paths", "new.csv"),
        ("format-3/fused", "forms.csv"),
        ("format-3/scaled", "features.svm"),
    ],
)
def test_a_stored_model_predicts_as_it_did(cli, name, data):
    model = STORED.parent / f"{name}.model"
    rows = cli("predict --top-k 2 --model", model, "--data", model.parent / data).rows
    expected = rows_of(STORED.parent / f"{name}-predictions.csv")
    assert [row["label"] for row in rows] == [row["label"] for row in expected]
    ours, theirs = ([float(score) for row in table for score in row["score"].split("|")] for table in (rows, expected))
    assert ours == pytest.approx(theirs, abs=1e-4)


def test_a_stored_taxonomy_opens_whole(cli):
    folder = STORED.with_name("format-3")
    rows = cli("predict --top-k 2 --ids --model", folder / "paths.model", "--data", folder / "new.csv").rows
    expected = rows_of(folder / "paths-predictions.csv")
    assert [row["class_id"] for row in rows] == [row["class_id"] for row in expected]
    night_lights = modelfile.load_model(folder / "paths.model").hierarchy.classes["N"]
    assert (night_lights.parents, night_lights.description) == (("H", "T"), "a glow for a nursery")


@pytest.mark.parametrize(("folder", "decodes"), [("format-1", False), ("format-2", True)])
def test_a_model_reads_printed_tokens_as_it_did_in_training(cli, folder, decodes):
    plain = rows_of(STORED / "documents.csv")[0]["text"]
    escaped = "['" + "".join(f"\\x{ord(letter):02x}" for letter in plain) + "']"
    write("new.txt", f"{plain}\n{escaped}\n")
    load_model(STORED.parent / folder / "single.model").save("again.model")
    for model in (STORED.parent / folder / "single.model", "again.model"):
        first, second = cli("predict --format lines --data new.txt --model", model).rows
        assert (first["score"] == second["score"]) == decodes
        first, second = load_model(model).predict_proba([plain, escaped]).tolist()
        assert (first == second) == decodes


RELEASE = STORED.with_name("release-0.1.0")
RELEASED_MODELS = {
    "encoder": "encoded-new.csv",
    "ids": "encoded-new.csv",
    "many": "many-new.csv",
    "vote": "single-new.csv",
    "levels": "paths-new.csv",
    "tree": "paths-new.csv",
}


def numbers(rows, field):
    return [float(number) for row in rows for number in row[field].split("|") if number]


@pytest.mark.parametrize("name", RELEASED_MODELS)
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_released_model_answers_as_it_did(cli, pretrained, name, saved_again):
    if name == "encoder":
        pretrained("minilm")
    model = RELEASE / f"{name}.model"
    if saved_again:
        load_model(model).save("again.model")
        model = "again.model"
    files = ["--model", model, "--data", RELEASE / RELEASED_MODELS[name]]

    for output, flags in (("top-k", "--top-k 2 --probabilities --explain 2"), ("back-off", "--back-off 0.8")):
        rows = cli(f"predict {flags}", *files).rows
        expected = rows_of(RELEASE / f"{name}-{output}.csv")
        if name == "ids":  # the release said that this text has no known term, and that its label was only a guess
            expected[1] = dict.fromkeys(expected[1], "") | {"id": "2"}
        assert list(rows[0]) == list(expected[0])
        for field in rows[0]:
            if field in ("score", "probability", "encoder_share"):
                assert numbers(rows, field) == pytest.approx(numbers(expected, field), abs=1e-4)
            else:
                assert [row[field] for row in rows] == [row[field] for row in expected]

    expected = {row["metric"]: float(row["value"]) for row in rows_of(RELEASE / f"{name}-metrics.csv")}
    metrics = cli("evaluate", *files).metrics
    assert [metric for metric in metrics if not metric.startswith(("ndcg_at", "recall_at"))] == list(expected)
    compared = ["accuracy"] if name == "ids" else expected  # that guess was wrong, but in the right branch
    assert [metrics[metric] for metric in compared] == pytest.approx(
        [expected[metric] for metric in compared], abs=1e-4
    )
