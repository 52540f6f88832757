"""`train --unlabelled`, with a real encoder on some of CLINC150's intents."""

import csv
import json
import zipfile
from pathlib import Path

import pytest
from conftest import rows_of, write, write_documents

import hiercode
from hiercode.config.schema import Dataset, ModelOptions
from hiercode.models.training import unlabelled
from hiercode.models.training.request import TrainingRequest

INTENTS = ("balance", "bill_due", "pay_bill", "transactions", "routing", "spending_history")
NAMES = "train --class-names names.csv --encoder minilm"
FEW = "train --data few.csv --encoder minilm --terms none --c 1"


def write_rows(name, rows, header=("text", "label")):
    with Path(name).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *rows] if header else rows)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors")


@pytest.fixture
def pool(real, pretrained, cache, monkeypatch):
    """Writes the files, and returns the pool's texts with the labels that no model may use."""
    pretrained("minilm")
    monkeypatch.setenv("HIERCODE_CACHE", str(cache))
    corpus = json.loads(real("clinc150/data_full.json").read_bytes())
    rows = {key: [row for row in corpus[key] if row[1] in INTENTS] for key in ("train", "val", "test")}
    write_rows("names.csv", [(intent, intent.replace("_", " ")) for intent in INTENTS], ("class", "description"))
    write_rows("few.csv", rows["val"][::10])
    write_rows("test.csv", rows["test"])
    write("pool.txt", "\n".join(text for text, _ in rows["train"][::2]))
    return rows["train"][::2]


def test_names_and_unlabelled_texts_beat_names_alone(cli, pool):
    cli(f"{NAMES} --model alone")
    cli(f"{NAMES} --model m --unlabelled pool.txt")
    before, after = (cli(f"evaluate --model {name} --data test.csv").metrics["accuracy"] for name in ("alone", "m"))
    assert after > before + 0.03
    assert "It also learnt from 300 unlabelled texts." in cli("inspect m").out

    texts = [text for text, _ in pool]
    from_python = hiercode.train(class_names="names.csv", encoder="minilm", unlabelled=iter(texts))
    assert from_python.predict(texts) == hiercode.load_model("m").predict(texts)


@pytest.mark.slow
def test_neither_labels_nor_order_nor_copies_in_the_pool_count_and_no_text_is_kept(cli, pool):
    cli("train --data few.csv --encoder minilm --model plain --unlabelled pool.txt")
    write_rows("labelled.csv", [(text, "routing") for text, _ in [*pool[::-1], *pool[:50]]])
    cli("train --data few.csv --encoder minilm --model m --unlabelled labelled.csv")
    assert Path("m").read_bytes() == Path("plain").read_bytes()

    cli("train --data few.csv --encoder minilm --model without")
    with zipfile.ZipFile("m") as ours, zipfile.ZipFile("without") as theirs:
        assert ours.namelist() == theirs.namelist()
        content = b"".join(map(ours.read, ours.namelist()))
    assert not any(text.encode() in content for text, _ in pool)
    assert hiercode.load_model("m").about["unlabelled_texts"] == 300


@pytest.mark.parametrize("flag", ["--test", "--validation"])
def test_texts_that_are_scored_are_left_out_of_the_pool(cli, pool, flag):
    cli(f"{FEW} {flag} test.csv --model plain --unlabelled pool.txt")
    scored = [row["text"].upper() for name in ("few.csv", "test.csv") for row in rows_of(name)]
    write("all.txt", "\n".join([*scored, *(text for text, _ in pool)]))
    said = cli(f"{FEW} {flag} test.csv --model m --unlabelled all.txt").err
    assert "Left out 192 unlabelled texts" in said and Path("m").read_bytes() == Path("plain").read_bytes()


def test_the_pool_is_an_input_of_the_run_and_no_part_of_a_recipe(cli, pool, monkeypatch):
    line = f"{NAMES} --model m --unlabelled pool.txt"
    Path("pool.txt").chmod(0o600)
    cli(line)
    assert Path("m").stat().st_mode & 0o077 == 0
    ran = cli(line)
    assert "Nothing to do" in ran.out + ran.err

    write("pool.txt", "\n".join(text for text, _ in pool[1:]))
    monkeypatch.setattr(unlabelled, "MOST_TEXTS", 250)
    assert "250 of the 299 unlabelled texts" in cli(line).err
    cli("train --data few.csv --like m --model again --unlabelled pool.txt")
    assert hiercode.load_model("again").about["unlabelled_texts"] == 250
    assert "m also learnt from unlabelled texts" in cli("train --data few.csv --like m --model less").err
    assert hiercode.load_model("less").about["unlabelled_texts"] == 0


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--data few.csv", "only beside an encoder"),
        ("--data few.csv --encoder minilm --multi-label", "only where a document has one class"),
        ("--data few.csv --encoder minilm --head centroids", "the head centroids"),
        ("--data test.csv --encoder minilm --terms none --c 1", "add nothing to 180 labelled texts"),
    ],
)
def test_where_they_cannot_help_it_says_so_and_the_model_is_as_without(cli, pool, flags, reason):
    assert reason in cli(f"train {flags} --model m --unlabelled pool.txt").err
    cli(f"train {flags} --model plain")
    assert Path("m").read_bytes() == Path("plain").read_bytes()


def test_a_pool_of_next_to_nothing_is_not_used(cli, pool):
    assert "is a training, validation or test text too" in cli(f"{FEW} --model m --unlabelled few.csv").err
    write("three.txt", "pay my bill\nmy balance\nrouting number\n")
    assert "they are too few" in cli(f"{FEW} --model m --unlabelled three.txt").err


QUEUE = "id,text,label,suggested,score\n1,an apple,a,,\n2,a saw,b,,\n"
BODY = "body,label\nan apple,a\na saw,b\n"


@pytest.mark.parametrize(
    ("data", "name", "content", "flags"),
    [
        (BODY, "pool.txt", "one text\ntwo, or so\n", {"text_columns": ("body",)}),
        (BODY, "pool.csv", 'note,body\nx,one text\ny,"two, or so"\n', {}),
        (
            BODY,
            "pool.jsonl",
            '{"text": "one text", "label": 3}\n{"text": "two, or so"}\n',
            {"label_columns": ("label",)},
        ),
        (BODY, "pool.csv", 'id,text,label,suggested,score\n1,one text,,,\n2,"two, or so",a,,\n', {}),
        (
            QUEUE,
            "pool.json",
            '{"new": [["one text", "x"], ["two, or so", "y"]], "old": []}',
            {"key": "new", "text_columns": ("1",)},
        ),
        (
            "an apple;a\na saw;b\n",
            "pool.txt",
            "one text\ntwo, or so\n",
            {"delimiter": ";", "header": False, "text_columns": ("1",), "label_columns": ("2",)},
        ),
    ],
)
def test_each_file_takes_the_flags_that_are_meant_for_it(data, name, content, flags):
    dataset = Dataset(data=write("data.csv", data), unlabelled=write(name, content), **flags)
    (corpus,) = TrainingRequest.of(dataset, ModelOptions(), seed=0).read()
    assert corpus.texts == ["an apple", "a saw"] and corpus.unlabelled == ["one text", "two, or so"]


def test_a_file_without_texts_is_refused_before_any_work(cli):
    write_documents()
    write("features.svm", "1 1:0.5 2:1\n0 1:1 3:2\n")
    write("empty.csv", "id,text\n1,\n2,\n")
    for name, cause in [("features.svm", "comes with features"), ("empty.csv", "no texts"), ("gone.txt", "gone.txt")]:
        ran = cli(f"train --data data.csv --model m --unlabelled {name}", status=2 if name.endswith("svm") else 1)
        assert cause in ran.err and not Path("m").exists()
