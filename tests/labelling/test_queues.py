"""How a queue is written and read back."""

import json
from pathlib import Path

import numpy as np
import pytest
from conftest import write

from hiercode.config.schema import Dataset
from hiercode.datasets.load import load_corpus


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
