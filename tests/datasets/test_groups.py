"""Which documents no split may part."""

import random
from pathlib import Path

import numpy as np
import pytest
from conftest import write
from hypothesis import given
from hypothesis import strategies as st

import hiercode
from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.core.folds import text_groups
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.load import load_corpus, load_validation

TICKETS = "note,customer,label\nLost card,ann,a\nlate parcel,ann,b\nlost  CARD,bob,a\nbroken,bob,b\nhello,,a\nbye,,b\n"


def partition(groups):
    return {frozenset(np.flatnonzero(groups == group).tolist()) for group in groups}


def sets(*groups):
    return set(map(frozenset, groups))


def tickets(**settings):
    return Dataset(data=write("tickets.csv", TICKETS), **{"group_column": "customer"} | settings)


@given(st.lists(st.tuples(st.sampled_from(["", *"abcde"]), st.sampled_from(["", *"abcde"])), min_size=1, max_size=12))
def test_groups_are_what_copies_and_keys_connect(rows):
    texts, keys = map(list, zip(*rows, strict=True))
    corpus = Corpus("", texts, texts, [()] * len(rows), Hierarchy.from_paths([]), group_keys=keys)
    expected = [{row} for row in range(len(rows))]
    for cells in (texts, keys):
        for value in set(cells) - {""}:
            touched = [group for group in expected if any(cells[row] == value for row in group)]
            expected = [group for group in expected if group not in touched] + [set().union(*touched)]
    assert partition(corpus.groups()) == sets(*expected)


def test_the_field_groups_rows_and_is_no_text():
    corpus = load_corpus(tickets(), False)
    assert partition(corpus.groups()) == sets({0, 1, 2, 3}, {4}, {5})
    assert corpus.texts[0] == "Lost card"
    assert partition(corpus.take(np.array([5, 1, 0])).groups()) == sets({0}, {1, 2})


def test_a_field_with_the_name_of_a_text_or_a_label_is_only_the_group():
    data = write("data.csv", "subject,body,label,category\nS,one,a,x\nS,two,b,y\n")
    assert load_corpus(Dataset(data=data, group_column="subject"), False).texts == ["one", "two"]
    assert load_corpus(Dataset(data=data, group_column="label"), False).classes == [("x",), ("y",)]


def test_copies_of_features_are_a_group():
    np.save("features.npy", np.array([[1, 0], [2, 0], [3, 0], [4, 0], [4, 0], [0, 0]]))
    corpus = load_corpus(tickets(features=Path("features.npy")), False)
    assert partition(corpus.groups()) == sets({0, 1}, {2, 3, 4}, {5})


@pytest.mark.parametrize(
    ("other", "shared"),
    [
        ("note,customer,label\nnew,bob,a\nHello,eve,a\nnewer,eve,b\nnewest,,b\n", [True, True, True, False]),
        ("note,label\nnew,a\nHello,a\n", [False, True]),
    ],
)
def test_groups_reach_into_the_test_and_validation_files(other, shared):
    both = load_corpus(tickets(test=write("other.csv", other)), False)
    groups = both.groups()
    assert np.isin(groups[both.is_test], groups[~both.is_test]).tolist() == shared

    dataset = tickets(validation=write("other.csv", other))
    training = load_corpus(dataset, False)
    assert load_validation(dataset, training, False).shares_group_with(training).tolist() == shared


def test_without_groups_each_row_is_its_own():
    dataset = tickets(group_column=None, groups="none", text_columns=("note",), validation=write("v.csv", TICKETS))
    corpus = load_corpus(dataset, False)
    assert len(set(corpus.groups())) == 6
    assert not load_validation(dataset, corpus, False).shares_group_with(corpus).any()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"group_column": "custmer"}, "tickets.csv has no field 'custmer' for --group-column.*customer"),
        ({"group_column": "1-2"}, "takes one field"),
        ({"text_columns": ("customer",)}, "'customer' cannot be both text and group"),
        ({"groups": "none"}, "Leave out one of them"),
        ({"corpus": "demo"}, "demo has no fields"),
    ],
)
def test_a_group_field_that_cannot_apply_is_refused(settings, message):
    with pytest.raises((DataError, ConfigError), match=message):
        load_corpus(tickets(**settings), False)


def test_an_attribute_of_arff_groups_rows_and_is_no_feature():
    header = "@relation r\n@attribute who {ann,bob}\n@attribute x numeric\n@attribute class {a,b}\n@data\n"
    data = write("data.arff", header + "{1 1}\n{1 2, 2 b}\n{0 bob, 1 3}\n")
    corpus = load_corpus(Dataset(data=data, test=data, group_column="who"), False)
    assert corpus.features.toarray().ravel().tolist() == [1, 2, 3] * 2
    assert corpus.group_keys == ["ann", "ann", "bob"] * 2


def test_data_check_tells_of_the_groups(cli):
    write("tickets.csv", TICKETS + "stolen,cat,c\nrobbed,cat,c\n")
    write("test.csv", "note,customer,label\nnew,eve,a\nnewer,bob,a\n")
    out = cli("data check tickets.csv --group-column customer --test test.csv").out
    assert "Groups, by 'customer' and by copies: 4; the largest has 4 documents; the field is empty in 2 rows" in out
    assert "all in one group: 1 class (c)" in out
    assert "in a group of the training data: 1 document (id 2)" in out


def test_a_model_needs_the_field_only_where_the_flag_names_it(cli):
    write("tickets.csv", TICKETS)
    write("later.csv", "note,label\nlost card,a\n")
    cli("train --data tickets.csv --group-column customer --model m.bin --c 1 --terms words")
    assert cli("predict --model m.bin --data later.csv").rows[0]["label"] == "a"
    assert cli("evaluate --model m.bin --data later.csv").metrics["accuracy"] == 1
    assert "no field 'customer'" in cli("evaluate --model m.bin --data later.csv --group-column customer", status=1).err


@pytest.mark.parametrize("command", ["enumerate", "sample", "search", "weight", "data audit", "train --model m.bin"])
def test_every_command_that_splits_reads_the_field(cli, command):
    write("tickets.csv", TICKETS)
    assert "no field 'author'" in cli(f"{command} --data tickets.csv --group-column author", status=1).err


def test_compare_reads_the_field_of_each_dataset(cli):
    write("tickets.csv", TICKETS)
    write("study.yaml", "datasets: [{data: tickets.csv}]\nmethods: {idf: {scheme: idf}}\n")
    assert "no field 'author'" in cli("compare study.yaml --group-column author", status=1).err


def test_from_python_groups_keep_validation_honest():
    """Each customer has a word of their own and a random label, so only a split within a customer beats chance."""
    rng = random.Random(0)
    customers = [number for number in range(60) for _ in range(5)]
    texts = [f"customer{number} ticket{row}" for row, number in enumerate(customers)]
    label_of = [rng.choice("ab") for _ in range(60)]
    labels = [label_of[number] for number in customers]
    records = [{"note": text, "who": number} for text, number in zip(texts, customers, strict=True)]

    def accuracy(documents, **grouping):
        return hiercode.train(documents, labels, c=1, terms="words", **grouping).about["validation"]["accuracy"]

    assert accuracy(texts) > 0.9
    assert accuracy(texts, groups=np.array(customers)) < 0.7
    assert accuracy(records, group_column="who") < 0.7
    with pytest.raises(DataError, match="300 documents and 2 values"):
        accuracy(texts, groups=[1, 2])


@given(st.lists(st.sampled_from(["", "a", "b", "ab", "é"])))
def test_texts_are_grouped_by_their_hashes_as_by_themselves(texts):
    expected = [texts.index(text) if text else row for row, text in enumerate(texts)]
    assert text_groups(iter(texts)).tolist() == expected
