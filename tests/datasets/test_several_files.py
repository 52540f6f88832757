"""`--data` given several times."""

import json
import stat
from pathlib import Path

import pytest
from conftest import documents, rows_of, write, write_documents
from hypothesis import given
from hypothesis import strategies as st

import hiercode
from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.datasets.load import load_corpus

QUEUE = "id,text,label,suggested,score\n"
FIXED = "--terms words --c 1 --code one-vs-rest"


def read(files, **flags):
    """`files` has the content of each, by its name."""
    return load_corpus(Dataset(data=tuple(write(name, content) for name, content in files.items()), **flags), False)


def names(corpus):
    return ["|".join(map("/".join, labels)) for labels in corpus.labels]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@given(st.permutations(["x", "y", "z", "x|y", "y|z", "TCP/IP", "x", "X", "y"]), st.integers(1, 8))
def test_a_file_cut_in_two_reads_as_the_whole(labels, cut):
    rows = [f"text {number},{label}\n" for number, label in enumerate(labels)]
    whole = load_corpus(Dataset(data=write("whole.csv", "text,label\n" + "".join(rows))), False)
    parts = read({"a.csv": "text,label\n" + "".join(rows[:cut]), "b.csv": "text,label\n" + "".join(rows[cut:])})
    assert (parts.texts, parts.labels, parts.hierarchy) == (whole.texts, whole.labels, whole.hierarchy)
    assert parts.reading == whole.reading


def test_formats_fields_and_separators_may_differ():
    corpus = read(
        {
            "queue.csv": QUEUE + "q1,one,fruit/pear|tool/saw,,\nq2,waits,,fruit/pear,0.3\n",
            "a.tsv": "body\ttags\ntwo\tfruit > apple;tool > saw\nthree\tfruit > apple\nfour\ttool > saw\n",
            "b.jsonl": lines({"title": "five", "abstract": "more", "labels": ["fruit/apple", "tool/axe"]}),
        }
    )
    assert corpus.texts == ["one", "two", "three", "four", "five\nmore"]
    assert names(corpus) == [
        "fruit/pear|tool/saw",
        "fruit/apple|tool/saw",
        "fruit/apple",
        "tool/saw",
        "fruit/apple|tool/axe",
    ]
    assert corpus.reading.text_columns == ("body",)
    assert corpus.ids == ["q1", "a.tsv:1", "a.tsv:2", "a.tsv:3", "b.jsonl:1"]


def test_a_field_a_level_beside_paths():
    corpus = read(
        {"a.csv": "text,top,low\none,fruit,apple\ntwo,tool,saw\n", "q.csv": QUEUE + "1,three,fruit/apple,,\n"},
        label_columns=("top", "low"),
    )
    assert corpus.labels == [(("fruit", "apple"),), (("tool", "saw"),), (("fruit", "apple"),)]


def test_a_queue_needs_none_of_the_flags_of_the_other_files():
    corpus = read(
        {"q.csv": QUEUE + "1,three,joy|anger,,\n", "a.txt": "one\t0,1\ntwo\t1\n"},
        header=False,
        delimiter="\t",
        text_columns=("1",),
        label_columns=("2",),
        label_separator=",",
        label_names=write("names.txt", "joy\nanger\n"),
    )
    assert names(corpus) == ["anger|joy", "anger|joy", "anger"]


def test_a_named_field_is_for_the_files_that_have_it():
    files = {"a.csv": "text,label,team,client\none,old,x,c\n", "b.csv": "text,label\ntwo,y\nONE,x\n"}
    corpus = read(files, label_columns=("team",), group_column="client")
    assert names(corpus) == ["x", "y", "x"] and corpus.groups().tolist() == [0, 1, 0]
    with pytest.raises(DataError, match=r"a\.csv has no field 'taem'"):
        read(files, label_columns=("taem",))


def test_ids_get_their_files_name_only_where_they_clash():
    first = {"may/t.csv": "id,text,label\n1,one,x\n2,two,y\n"}
    assert read(first | {"june/t.csv": "id,text,label\n3,three,x\n"}).ids == ["1", "2", "3"]
    clashing = read(first | {"june/t.csv": "id,text,label\n2,three,x\n"})
    assert clashing.ids == ["may/t.csv:1", "may/t.csv:2", "june/t.csv:2"]


def test_a_document_that_two_files_label_differently_is_asked_about():
    files = {"a.csv": "id,text,label\n1,one,x\n2,two,y\n", "b.csv": "id,text,label\n1,one,y\n"}
    with pytest.raises(DataError, match=r"line 2 of a\.csv, line 2 of b\.csv"):
        read(files)
    assert names(read(files, repeated_rows="merge")) == ["x|y", "y"]


def test_a_message_names_the_file_at_fault():
    good = {"a.csv": "text,label\none,x\ntwo,y\n"}
    with pytest.raises(DataError, match=r"line 3 of b\.csv: 'z' is not in"):
        read(good | {"b.csv": "text,label\nthree,x\nfour,z\n"}, hierarchy=write("tree.txt", "x\ny\n"))
    with pytest.raises(DataError, match=r"^b\.csv is empty"):
        read(good | {"b.csv": "text,label\n"})
    with pytest.raises(DataError, match=r"a\.csv and b\.svm, one holds text"):
        read(good | {"b.svm": "1 1:0.5\n2 2:0.5\n"})
    with pytest.raises(ConfigError, match="one file"):
        read(good | {"b.csv": "text,label\nthree,x\n"}, features=Path("features.npy"))


def test_a_queue_without_answers_and_a_file_given_again_add_nothing():
    files = {
        "q.csv": QUEUE + "1,waits,,x,\n",
        "a.csv": "text,label\none,x\ntwo,y\n",
        "b/../a.csv": "text,label\none,x\ntwo,y\n",
    }
    assert read(files).texts == ["one", "two"]


def test_features_take_the_width_of_the_widest_file():
    corpus = read({"a.svm": "+1 1:0.5\n-1 2:0.5\n", "b.svm": "1 4:2\n"})
    assert corpus.features.toarray()[:, -1].tolist() == [0, 0, 2] and names(corpus) == ["+1", "-1", "+1"]


def test_train_gives_the_model_of_the_joined_files_and_follows_each(cli):
    pairs = documents()
    write_documents("whole.csv")
    write("a.csv", "text,label\n" + "".join(f"{text},{label}\n" for text, label in pairs[:20]))
    second = write("b.jsonl", lines(*({"text": text, "label": label} for text, label in pairs[20:])))
    second.chmod(0o600)
    train = f"train --data a.csv --data b.jsonl --model m {FIXED}"
    cli(train)
    cli(f"train --data whole.csv --model whole {FIXED}")
    assert cli("predict --model m --data whole.csv").out == cli("predict --model whole --data whole.csv").out
    assert stat.S_IMODE(Path("m").stat().st_mode) == 0o600
    both = cli("evaluate --model m --data a.csv --data b.jsonl")
    assert both.out == cli("evaluate --model m --data whole.csv").out

    again = cli(train)
    assert "Nothing to do" in again.out + again.err
    second.write_text(second.read_text() + lines({"text": "new words", "label": pairs[0][1]}))
    assert "Saved" in cli(train).out
    assert "Saved" in cli("train --data a.csv --data b.jsonl --model again --like m").out
    assert "one file" in cli("predict --model m --data a.csv --data b.jsonl", status=2).err
    assert f"Documents: {len(pairs) + 1}" in cli("data check a.csv b.jsonl").out


def test_a_config_lists_them_and_its_copy_repeats_the_run(cli):
    write_documents("a.csv")
    write_documents("b.csv", seed=1)
    write("study.yaml", "datasets: [{data: [a.csv, b.csv]}]\nmethods: {plain: {}}\nrepeats: 1\n")
    cli("compare study.yaml --out first")
    cli("compare first/config.yaml --out second")
    assert rows_of("first/splits.csv") == rows_of("second/splits.csv")
    assert rows_of("first/splits.csv")[0]["dataset"] == "a+b"
    write_documents("b.csv", seed=2)
    cli("compare study.yaml --out third")
    assert "b.csv has changed" in cli("diff first third").out


def test_python_lists_them():
    paths = [write_documents(name, ("a", "b", "c"), seed=seed) for seed, name in enumerate(["a.csv", "b.csv"])]
    hiercode.run({"dataset": {"data": paths}, "model": {"file": "m", "c": 1, "terms": "words"}}, "train")
    assert hiercode.load_model("m").about["documents"] == 72
