"""How a queue is written and read back."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import documents, rows_of, write, write_rows
from hypothesis import given, settings
from hypothesis import strategies as st

import hiercode
from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.documents.document import document_text
from hiercode.datasets.load import load_corpus
from hiercode.datasets.reading import UNSETTLED
from hiercode.labelling.queue import Entry, OfferedTexts, queue_rows
from hiercode.runtime.files import csv_bytes


def read(path):
    return load_corpus(Dataset(data=Path(path)), multilabel=False)


def chosen(corpus):
    return None if corpus.is_chosen is None else corpus.is_chosen.tolist()


@pytest.mark.parametrize(
    ("field", "cells", "expected"),
    [
        ("reason", ["typical", "random", "doubted"], [True, False, True]),
        ("reason", ["random", "Random ", ""], [False, False, True]),
        ("reason", ["random"] * 3, None),
        ("score", ["1"] * 3, [True] * 3),
        ("change", ["", "split", ""], None),
        ("change,reason", [",uncertain", "split,", ",random"], [True, False, False]),
    ],
)
def test_a_queue_says_which_rows_were_chosen(field, cells, expected):
    rows = [f"text {row},{'ab'[row % 2]},,{cell}" for row, cell in enumerate(cells)]
    write("queue.csv", "\n".join([f"text,label,suggested,{field}", *rows, f"waits,,a,{cells[0]}"]))
    assert chosen(read("queue.csv")) == expected


def test_a_queue_stays_one_under_capitalised_headings():
    corpus = read(write("queue.csv", "ID,Text,LABEL,Suggested,Reason\n7,one,a|b,,random\n8,two,,a,x\n9,three,b,,x\n"))
    assert (corpus.ids, chosen(corpus)) == (["7", "9"], [False, True])


def test_the_mark_follows_its_documents():
    queue = read(write("queue.csv", "text,label,suggested,reason\none,a,,typical\ntwo,b,,random\n"))
    plain = read(write("plain.csv", "text,label,reason\nthree,a,typical\nfour,b,typical\n"))
    assert chosen(plain) is None and chosen(plain.followed_by(plain)) is None
    assert chosen(plain.followed_by(queue)) == [False, False, True, False]
    assert chosen(queue.followed_by(plain).take(np.array([3, 0]))) == [False, True]


@pytest.mark.parametrize("is_short", [False, True])
def test_the_mark_and_the_id_come_back_from_label_studio(is_short):
    tasks = []
    for number, (reason, label) in enumerate([("uncertain", "a"), ("random", "b"), ("", "a")], start=1):
        data = {"text": f"text {number}", "queue_id": f"t{number}", "reason": reason}
        result = {"from_name": "label", "value": {"choices": [label]}}
        full = {"id": number, "data": data, "annotations": [{"id": number, "result": [result]}]}
        short = data | {"id": number, "label": label, "annotator": 1, "annotation_id": number}
        tasks.append(short if is_short else full)
    corpus = read(write("export.json", json.dumps(tasks)))
    assert (corpus.ids, chosen(corpus)) == (["t1", "t2", "t3"], [True, False, False])


PIECES = st.sampled_from([*"=+-@'\",;|\t\n\r\\ a1é[]#\0", "\r\n", "b,c,,,\n", "word", "id,text", "\ud83d", "\ufeff"])


@settings(max_examples=150)
@given(st.lists(st.lists(PIECES, min_size=1, max_size=8).map("".join), min_size=2, max_size=6))
def test_any_text_is_inert_in_a_spreadsheet_and_reads_back_as_its_copy(texts):
    texts = list(filter(None, (document_text([text]) for text in texts)))
    tree = Hierarchy.from_paths([("a",), ("b",)])
    entries = [Entry(f"={row}x", text, label=[tree.paths[1 + row % 2]]) for row, text in enumerate(["p", "q", *texts])]
    content = csv_bytes(queue_rows(entries, tree, ["reason"]))
    for row in csv.reader(io.StringIO(content.decode(), newline="")):
        assert not any(cell[:1] in tuple("=+-@") and cell.strip("+-1|") for cell in row)
    corpus = load_corpus(Dataset(data=write("queue.csv", content), repeated_rows="keep"), multilabel=False)
    assert corpus.ids == [entry.id for entry in entries]
    for text, again in zip(texts, corpus.texts[2:], strict=True):
        assert again == text or not {"\0", "\ufeff", "\ud83d"}.isdisjoint(text)
    offered = OfferedTexts(corpus.texts, UNSETTLED)
    assert not any(map(offered.add, texts))


CLEAR = [text for text, _ in documents(seed=9, noise=0)]  # of each class in turn
NEW = [CLEAR[0], "zzz", " ".join(sorted(set(" ".join(CLEAR).split()))), "ZZZ ", "", "=qqq"]


@pytest.fixture
def model(cli):
    write_rows(
        "old.csv", [("text", "label", "who"), *((*row, n % 30) for n, row in enumerate(documents(each=30, noise=8)))]
    )
    write_rows("new.csv", [("text", "who"), *((text, "ann") for text in NEW)])
    cli("train --data old.csv --group-column who --model m --terms words --c 1")


def test_predict_queues_what_it_cannot_answer_and_keeps_a_persons_work(cli, model, monkeypatch):
    plain = cli("predict --model m --data new.csv")
    clear, mixed = (float(plain.rows[row]["score"]) for row in (0, 2))
    monkeypatch.setattr("hiercode.labelling.unsure.SURE", (clear + mixed) / 2)
    assert cli("predict --model m --data new.csv --queue q.csv").out == plain.out
    queue = {row["id"]: row for row in rows_of("q.csv")}
    assert queue["3"]["suggested"] == plain.rows[2]["label"]
    assert {key: row["reason"] for key, row in queue.items()} == {"2": "declined", "3": "uncertain", "6": "declined"}
    assert {(row["label"], row["who"]) for row in queue.values()} == {("", "ann")} and queue["6"]["text"] == "'=qqq"

    worked_on = "\ufeffnote,suggested,label,text\r\nmine,,tool/saw,zzz\r\n,,,'=QQQ".encode()
    write("q.csv", worked_on)
    for _ in range(2):
        cli("predict --model m --data new.csv --queue q.csv --out answers.csv --top-k 2")
        assert Path("q.csv").read_bytes() == worked_on + f"\n,{queue['3']['suggested']},,{NEW[2]}\n".encode()
    cli("train --data old.csv --data q.csv --group-column who --like m --model next")
    assert hiercode.load_model("next").about["documents"] == 121


def test_under_a_precision_the_queue_has_what_is_declined(cli, model):
    answers = cli("predict --model m --data new.csv --precision 0.9 --queue q.csv").rows
    assert [row["id"] for row in answers if row["label"]] == ["1"]
    assert [(row["id"], row["reason"], bool(row["suggested"])) for row in rows_of("q.csv")] == [
        ("2", "declined", False),
        ("3", "declined", True),
        ("6", "declined", False),
    ]


def test_an_empty_queue_does_not_stop_training(cli, model):
    cli("predict --model m --queue q.csv --data", write("sure.txt", NEW[0]))
    assert Path("q.csv").read_text() == "id,text,label,suggested,score,reason,who\n"
    cli("train --data old.csv --data q.csv --like m --model next")


def test_predict_replaces_no_other_file_by_a_queue(cli, model):
    write("excel.csv", "text;label;suggested\ncafé;a;\n".encode("cp1252"))
    write("open.csv", 'text,label,suggested\n"one,a,\n')
    for name, status in [("old.csv", 1), ("excel.csv", 1), ("open.csv", 1), ("new.csv", 2), ("m", 2)]:
        before = Path(name).read_bytes()
        assert not cli("predict --model m --data new.csv --queue", name, status=status).out
        assert Path(name).read_bytes() == before
    for flags in ("q.csv --out ./q.csv", "-", "missing/q.csv"):
        assert not cli(f"predict --model m --data new.csv --queue {flags}", status=2).out


def test_a_queue_is_as_private_as_its_texts(cli, model):
    Path("new.csv").chmod(0o600)
    cli("predict --model m --data new.csv --queue q.csv")
    assert Path("q.csv").stat().st_mode & 0o077 == 0


def test_a_model_of_several_labels_queues_its_doubts(cli):
    write_rows("old.csv", [("text", "label"), *documents(("a", "b", "c", "a|b"), each=30, noise=0)])
    cli("train --data old.csv --model m --terms words --c 1")
    cli("predict --model m --queue q.csv --data", write("new.txt", "w61a w61b w61c w62a w62b w62c\nzzz\n"))
    assert [(row["id"], row["suggested"], row["reason"]) for row in rows_of("q.csv")] == [("2", "", "declined")]


def test_the_answers_to_an_audit_correct_the_file_beside_them(cli):
    rows = documents(each=30, noise=0)
    rows[0] = rows[0][0], "tool/drill"
    rows[41] = rows[41][0], "tool/drill"
    rows[42] = rows[42][0], "fruit/apple"
    write_rows("d.csv", [("text", "label"), *rows, (rows[0][0].upper(), "tool/drill")])
    queue = {row["id"]: row for row in cli("data audit d.csv --queue").rows}
    assert set(queue) == {"1", "42", "43"}
    assert list(queue["1"].values())[1:4] == [rows[0][0], "", "fruit/apple"]
    assert (queue["1"]["reason"], queue["1"]["old_label"]) == ("doubted", "tool/drill")

    queue["1"]["label"] = "fruit/apple"
    queue["43"]["label"] = "/"
    write_rows("q.csv", [queue["1"].keys(), *(row.values() for row in queue.values())])
    expected = [label for _, label in rows] + ["fruit/apple"]
    expected[0] = "fruit/apple"
    del expected[42]
    for names in (["d.csv", "q.csv"], ["q.csv", "d.csv"]):
        corpus = load_corpus(Dataset(data=tuple(map(Path, names))), multilabel=False)
        assert ["/".join(path) for path in corpus.classes] == expected and corpus.is_chosen is None

    write_rows("later.csv", [queue["1"].keys(), (queue["1"] | {"label": "fruit/pear"}).values()])
    corpus = load_corpus(Dataset(data=tuple(map(Path, ["d.csv", "q.csv", "later.csv"]))), multilabel=False)
    assert len(corpus) == 120 and corpus.classes[0] == corpus.classes[-1] == ("fruit", "pear")


def test_migration_keeps_the_mark_and_makes_none_of_a_users_field(cli):
    write("classes.txt", "a\nb\n")
    write("queue.csv", "text,label,suggested\none,a,\ntwo,b,\n")
    write("plain.csv", "text,label,reason\none,a,late\ntwo,b,lost\n")
    for name, expected in [("queue.csv", [True, True]), ("plain.csv", None)]:
        write("new.csv", cli("taxonomy migrate classes.txt classes.txt --data", name).out)
        assert chosen(read("new.csv")) == expected


@pytest.mark.parametrize("delimiter", ";\t")
def test_predict_adds_to_a_queue_as_a_spreadsheet_saved_it(cli, model, delimiter):
    saved = "\ufeffText;Label;Suggested\r\nzzz;tool/saw;\r\n".replace(";", delimiter).encode()
    write("q.csv", saved)
    cli("predict --model m --queue q.csv --data", write("new.txt", "zzz\nqqq; www\tyyy\n"), "--format", "lines")
    added = '"qqq; www\tyyy"' + 2 * delimiter + "\n"
    assert Path("q.csv").read_bytes() == saved + added.encode()


def write_own_file_and_queue():
    rows = list(documents(each=12, noise=8))
    write("own.txt", "".join(f"{label};{text}\n" for text, label in rows[:24]))
    write_rows("q.csv", [("text", "label", "suggested", "reason"), *((*row, "", "random") for row in rows[24:])])
    return "--no-header --delimiter ; --text-column 2 --label-column 1 --terms words --c 1 --model m"


@pytest.mark.parametrize("role", ["--validation", "--test", "--no-worse-on"])
def test_a_queue_that_judges_a_model_needs_none_of_the_flags_of_the_training_file(cli, role):
    flags = write_own_file_and_queue()
    assert "q.csv: text from 'text'; label from 'label'" in cli(f"train --data own.txt {role} q.csv {flags}").err


@pytest.mark.parametrize("role", ["--validation", "--no-worse-on"])
def test_queues_are_judged_on_a_file_that_needs_flags(cli, role):
    flags = write_own_file_and_queue()
    assert "own.txt: text from" in cli(f"train --data q.csv {role} own.txt {flags}").err


def test_a_queue_that_waits_is_told_to_be_filled_in(cli):
    write("q.csv", "text,label,suggested\none,,a\n")
    assert "Fill in the field 'label'" in cli("train --data q.csv --model m", status=1).err


@pytest.mark.parametrize(("typed", "cause"), [("a|/", "no label applies"), ("a, b", "several"), ("a;b", "several")])
def test_a_slip_of_the_hand_does_not_become_a_class(typed, cause):
    write_rows("q.csv", [("text", "label", "suggested"), ("one", "a|b", ""), ("two", "a", ""), ("three", typed, "")])
    with pytest.raises(DataError, match=f"line 4: .*{cause}"):
        read("q.csv")


def test_a_class_may_hold_a_comma_beside_its_parts():
    write_rows("old.csv", [("text", "label"), ("1", "a|b"), ("2", "a"), ("3", "a, b"), ("4", "b")])
    write_rows("q.csv", [("text", "label", "suggested"), ("one", "a|b", ""), ("two", "a", ""), ("three", "a, b", "")])
    for dataset in (Dataset(data=(Path("old.csv"), Path("q.csv"))), Dataset(data=Path("q.csv"), label_separator="|")):
        assert load_corpus(dataset, multilabel=False).labels[-1] == (("a, b",),)


def test_a_queue_that_was_saved_twice_counts_once():
    early = write("early.csv", "id,text,label,suggested\n1,one,a,\n2,two,b,\n3,three,,\n")
    late = write("late.csv", "id;text;label;suggested\n1;one;a;\n2;two;b;\n3;three;a;\n")
    assert load_corpus(Dataset(data=(early, late)), multilabel=False).texts == ["one", "two", "three"]
    assert len(load_corpus(Dataset(data=(early, late), repeated_rows="keep"), multilabel=False)) == 5


@pytest.mark.parametrize("encoding", ["utf-8", "iso8859-16"])
def test_a_queue_takes_the_named_encoding_only_if_it_is_not_utf_8(encoding):
    own = write("own.csv", "text,label\nțară,a\n".encode("iso8859-16"))
    saved = write("q.csv", "text,label,suggested\nși,b,\n".encode(encoding))
    assert load_corpus(Dataset(data=(own, saved), encoding="iso8859-16"), multilabel=False).texts == ["țară", "și"]
