"""`data suggest` and `hiercode.suggest`."""

import json
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LEAVES, documents, rows_of, write, write_rows

import hiercode
from hiercode.labelling.spread import central_rows

ROWS = documents(each=25, noise=0)
TEXTS = [text for text, _ in ROWS]
TRUTH = dict(ROWS)


def answer(name, rows, truth=TRUTH):
    """Save a queue as a person who knows these labels would."""
    return write_rows(name, [rows[0].keys(), *((row | {"label": truth.get(row["text"], "")}).values() for row in rows)])


@pytest.fixture
def pool():
    write_rows("pool.csv", [("id", "text"), *((f"t{row}", text) for row, text in enumerate(TEXTS))])


@pytest.mark.parametrize("count", [3, 40, 700])
def test_each_well_separated_cluster_gives_its_centre(count):
    rng = np.random.default_rng(count)
    centres = rng.normal(size=(count, 16)) * 100
    offsets = rng.normal(size=(count, 16))
    vectors = np.concatenate([centres + offsets, centres, centres - offsets])
    rows = central_rows(vectors, np.ones(3 * count), count, seed=0)
    assert len(set(rows)) == count
    found = np.isin(np.arange(count, 2 * count), rows)
    assert found.all() if count < 300 else found.mean() > 0.97  # a halving may cut through a cluster


def test_the_heaviest_cluster_comes_first():
    vectors = np.array([[0.0], [1], [2], [50], [90], [91], [92]])
    assert central_rows(vectors, np.array([1, 1, 1, 9, 2, 2, 2]), 3, seed=0).tolist() == [3, 5, 1]


def test_equal_vectors_still_give_as_many_rows():
    for count in (5, 400):
        rows = central_rows(np.zeros((900, 3)), np.ones(900), count, seed=0, taken=2)
        assert len(set(rows)) == count and rows.max() < 898


def test_the_first_round_covers_the_classes_whatever_their_sizes(cli):
    skewed = [text for row, text in enumerate(TEXTS) if TRUTH[text] == LEAVES[0] or row < 16]
    write("pool.txt", "\n".join(skewed))
    rows = cli("data suggest pool.txt --n 6").rows
    assert list(rows[0]) == ["id", "text", "label", "suggested", "score", "reason"]
    assert {TRUTH[row["text"]] for row in rows} == set(LEAVES)
    assert all(skewed[int(row["id"]) - 1] == row["text"] for row in rows)
    assert {(row["label"], row["suggested"], row["reason"]) for row in rows} == {("", "", "typical")}


def test_a_second_queue_keeps_away_from_one_that_waits(cli, pool):
    first = cli("data suggest pool.csv --n 2")
    second = cli("data suggest pool.csv --n 2 --data", write("first.csv", first.out))
    assert {TRUTH[row["text"]] for row in first.rows + second.rows} == set(LEAVES)


def test_later_rounds_take_the_texts_between_classes(cli):
    mixed = [f"{TEXTS[row]} {TEXTS[row + 1]}" for row in range(20, 60)]
    write("pool.txt", "\n".join(TEXTS + mixed))
    write_rows("labelled.csv", [("text", "label"), *ROWS[:20]])
    rows = cli("data suggest pool.txt --n 3 --data labelled.csv").rows
    for row in rows:
        number = 20 + mixed.index(row["text"])
        assert row["suggested"] in (ROWS[number][1], ROWS[number + 1][1]) and 0 < float(row["score"]) < 0.9
    assert len(rows) == 3 and {(row["label"], row["reason"]) for row in rows} == {("", "uncertain")}
    positions = hiercode.suggest(TEXTS + mixed, 3, texts=TEXTS[:20], labels=[label for _, label in ROWS[:20]])
    assert [str(position + 1) for position in positions] == [row["id"] for row in rows]


@pytest.mark.parametrize("seed", range(4))
def test_rounds_offer_each_text_once_and_no_copy(cli, seed):
    rng = random.Random(seed)
    labels = [LEAVES, ("a", "b", "a|b", "c"), LEAVES[:1], ("a/x|b/y", "a/z", "b")][seed]
    rows = documents(labels, each=20 // len(labels), seed=seed)
    rows = [(rng.choice(["", "=", "'-", '"', "@a\n", "<b>&lt;i&gt; "]) + text, label) for text, label in rows]
    records = [text for text, _ in rows] + [f" {text.upper()}" for text, _ in rows[:7]] + ["", " "]
    write("pool.jsonl", "\n".join(json.dumps({"body": text, "label": "secret"}) for text in records))
    offered = []
    earlier = "--strip-html" if seed % 2 else ""
    for number in range(5):
        ran = cli(
            f"data suggest pool.jsonl --text-column body --n 6 --seed {seed} {earlier}", *["--random"][: number == 2]
        )
        assert "secret" not in ran.out
        offered += [int(row["id"]) for row in ran.rows]
        if ran.rows:
            truth = {row["text"]: rng.choice([rows[int(row["id"]) - 1][1]] * 4 + ["", "/"]) for row in ran.rows}
            earlier += f" --data {answer(f'{number}.csv', ran.rows, truth if number or seed else {})}"
    assert sorted(offered) == list(range(1, len(rows) + 1))
    assert ran.out == "id,text,label,suggested,score,reason\n"


def test_the_seed_decides_and_the_pools_labels_do_not(cli):
    write_rows("labelled.csv", [("text", "label"), *ROWS[:8]])
    write_rows("true.csv", [("text", "label"), *ROWS])
    write_rows("bare.csv", [("text",), *((text,) for text in TEXTS)])
    for flags in ("", "--data labelled.csv", "--random"):
        true, bare, other = (
            cli(f"data suggest {name} --n 7 {flags}").out for name in ("true.csv", "bare.csv", "bare.csv --seed 1")
        )
        assert true == bare != other


def test_a_random_queue_is_a_fair_sample_of_the_rows():
    pool = ["common"] * 6 + ["rare one", "rare two"]
    firsts = Counter(hiercode.suggest(pool, 1, random=True, seed=seed)[0] for seed in range(400))
    assert firsts.keys() == {0, 6, 7} and firsts[0] == pytest.approx(300, abs=30)


@pytest.mark.parametrize("classes", ["--hierarchy classes.txt", "--class-names classes.csv"])
def test_a_class_with_only_a_name_is_suggested(cli, classes):
    write("classes.txt", "card\nparcel\npassword\n")
    write("classes.csv", "label,description\ncard,a card\nparcel,a parcel\npassword,a password\n")
    write("pool.txt", "lost my card\nwhere is the parcel\nforgot password again\nxyz\n")
    write("labelled.csv", "text,label\nnew card please,card\nparcel came late,parcel\n")
    write("one.csv", "text,label\nnew card please,card\n")
    for more in ("", "--data one.csv", "--data labelled.csv", "--data labelled.csv --multi-label", "--random"):
        rows = cli(f"data suggest pool.txt {classes} {more}").rows
        assert {row["id"]: row["suggested"] for row in rows} == {"1": "card", "2": "parcel", "3": "password", "4": ""}


def test_classes_that_are_mere_codes_give_no_suggestion(cli, pool):
    rows = cli("data suggest pool.csv --n 2 --hierarchy", write("codes.txt", "A1\nA2\n")).rows
    assert [row["suggested"] for row in rows] == ["", ""]


def test_one_label_and_its_absence(cli, pool):
    write_rows("spam.csv", [("text", "label"), *((text, "spam" * (label == LEAVES[0])) for text, label in ROWS[:12])])
    rows = cli("data suggest pool.csv --n 3 --data spam.csv").rows
    assert [row["reason"] for row in rows] == ["uncertain"] * 3


def test_a_partly_labelled_file_is_its_own_pool(cli):
    rows = [(text, label if row < 97 else "", row % 9) for row, (text, label) in enumerate(ROWS)]
    write_rows("all.csv", [("note", "kind", "who"), *rows])
    ran = cli("data suggest all.csv --data all.csv --text-column note --label-column kind --group-column who")
    assert {row["id"]: row["who"] for row in ran.rows} == {"98": "7", "99": "8", "100": "0"}
    answer("queue.csv", ran.rows, {TEXTS[97]: "/"})
    assert {row["id"] for row in cli("data suggest queue.csv --data queue.csv").rows} == {"99", "100"}


def test_flags_for_the_pool_leave_the_other_files_alone(cli):
    write("pool.json", json.dumps({"train": ROWS, "test": []}))
    write_rows("labelled.csv", [("text", "label"), *ROWS[:8]])
    line = "data suggest pool.json --key train --text-column 1 --n 40"
    answer("1.csv", cli(line).rows)
    answer("2.csv", cli(f"{line} --data 1.csv").rows)
    seen = {row["text"] for name in ("1.csv", "2.csv", "labelled.csv") for row in rows_of(name)}
    last = cli(f"{line} --data 1.csv --data labelled.csv --data 2.csv").rows
    assert {row["text"] for row in last} == set(TEXTS) - seen
    cli("train --data 1.csv --data 2.csv --model m --terms words --c 1")
    assert hiercode.load_model("m").about["documents"] == 80


def test_a_model_of_queues_reads_the_pool_as_they_did(cli):
    write_rows("pool.csv", [("title", "text"), *((text, "please help") for text in TEXTS)])
    answer(
        "queue.csv", cli("data suggest pool.csv --n 20").rows, {f"{text}\nplease help": TRUTH[text] for text in TEXTS}
    )
    cli("train --data queue.csv --model m --terms words --c 1")
    write_rows("joined.csv", [("text",), *((f"{text}\nplease help",) for text in TEXTS)])
    assert cli("predict --model m --data pool.csv").out == cli("predict --model m --data joined.csv").out


@pytest.mark.parametrize("texts", [["one"], ["!", "?", "?!"], ["a b", "b a", "b a b a"]])
def test_the_smallest_pools(texts):
    assert sorted(hiercode.suggest(texts, 5)) == list(range(len(texts)))
    assert len(hiercode.suggest(texts, 2)) == min(2, len(texts))
    assert len(hiercode.suggest(texts, 1, texts=TEXTS[:2], labels=["a", "b"])) == 1


def test_python_takes_frames_and_texts_that_wait():
    frame = pd.DataFrame({"title": "re", "body": TEXTS[:10]}, index=range(50, 60))
    labels = [1, 2, None, None]
    assert sorted(hiercode.suggest(frame, 20, texts=frame[:4], labels=labels)) == list(range(4, 10))
    assert sorted(hiercode.suggest(TEXTS[:4], texts=TEXTS[1:3])) == [0, 3]
    assert sorted(hiercode.suggest(TEXTS[:4], texts=TEXTS[:3], labels=[{"a", "b"}, ["a"], []])) == [3]
    for wrong in ({"n": 0}, {"n": 1.5}, {"labels": ["a"]}, {"texts": ["a"], "labels": ["a", "b"]}):
        with pytest.raises(hiercode.HiercodeError):
            hiercode.suggest(TEXTS, **wrong)


def test_what_is_refused(cli, pool):
    write("features.svm", "1 1:0.5 2:1\n2 1:1\n")
    assert "a pool holds texts" in cli("data suggest features.svm", status=2).err
    assert "a queue holds texts" in cli("data suggest pool.csv --data features.svm", status=2).err
    assert "holds the label" in cli("data suggest pool.csv --data pool.csv", status=1).err
    write("unlabelled.csv", "text,label\none,\n")
    assert "no labelled document" in cli("data suggest pool.csv --data unlabelled.csv", status=1).err
    assert "missing.csv" in cli("data suggest missing.csv", status=1).err


@pytest.mark.slow
def test_chosen_labels_beat_random_ones_on_real_requests(real):
    corpus = json.loads(Path(real("clinc150/data_full.json")).read_text(encoding="utf-8"))
    intents = sorted({intent for _, intent in corpus["train"]})[:30]
    texts, labels = zip(*(row for row in corpus["train"] if row[1] in intents), strict=True)
    held_out = [row for row in corpus["val"] if row[1] in intents]

    def accuracy(is_random):
        rows = []
        for _ in range(4):
            known = {"texts": [texts[row] for row in rows], "labels": [labels[row] for row in rows]}
            rows += hiercode.suggest(texts, 30, random=is_random, **known)
        model = hiercode.train([texts[row] for row in rows], [labels[row] for row in rows], terms="words", c=1)
        return np.mean(np.array(model.predict([text for text, _ in held_out])) == [label for _, label in held_out])

    assert accuracy(is_random=False) > accuracy(is_random=True) + 0.05
