"""What every head in `HEADS` must do. A new head needs no test of its own to be held to this."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import LEAVES, rows_of, write, write_documents
from scipy import sparse

import hiercode
from hiercode.coding import codes
from hiercode.core.hierarchy import Hierarchy
from hiercode.core.metrics import label_mask
from hiercode.heads import HEADS
from hiercode.heads import head as head_module
from hiercode.heads.head import ClassNames, HeadOptions, Task
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.settings import Svm
from hiercode.svm.solvers import Lanes

# Among them, an inner class with documents of its own, and an only child.
CLASSES = [tuple(name) for name in ("a", "ax", "ay", "bxp", "bxq", "by", "c", "dz")]
TREE = codes.with_own_leaves(Hierarchy.from_paths(CLASSES), CLASSES)
LABELS = codes.classes_at(TREE, TREE.leaves)
NOISE_FEATURES = 6
SEVERAL_LABELS = ("fruit/apple", "fruit/pear", "tool/saw", "fruit/apple|tool/drill", "fruit/pear|tool/saw")

KINDS = [(name, code) for name, head in HEADS.items() for code in head.codes or [None]]
every_kind = pytest.mark.parametrize(("name", "code"), KINDS)
every_head = pytest.mark.parametrize("name", HEADS)


def features_of(leaves, seed):
    """A feature of its own marks each leaf, beside some noise."""
    noise = 0.3 * (np.random.default_rng(seed).random((len(leaves), NOISE_FEATURES)) < 0.3)
    return sparse.csr_matrix(np.hstack([np.eye(len(LABELS))[leaves], noise]))


def task_of(code, leaves=None, form=sparse.csr_matrix):
    leaves = np.arange(10 * len(LABELS)) % len(LABELS) if leaves is None else leaves
    labels = label_mask([[LABELS[leaf]] for leaf in leaves], LABELS)
    trainer = SvmTrainer(Lanes(Svm(loss="squared_hinge", c=10), 0))
    groups = np.arange(len(leaves))
    names = ClassNames(sparse.eye(len(LABELS), len(LABELS) + NOISE_FEATURES, format="csr"), np.arange(len(LABELS)))
    options = HeadOptions(code, parts=("per-label", "centroids", "neighbours", "name-matches"))
    return Task(TREE, form(features_of(leaves, 0)), labels, groups.copy, trainer, options, class_names=names)


def by_row(scores):
    """Documents × the tree's rows, with NaN where there is no score."""
    table = scores.table()
    values = np.full((len(scores), len(TREE) + 1), np.nan)
    np.put_along_axis(values, table.rows, table.margins, axis=1)
    return values[:, :-1]


NEW = features_of(np.arange(len(LABELS)), seed=1)


@every_kind
@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csr_matrix.toarray], ids=["sparse", "dense"])
def test_the_right_class_scores_best_in_both_forms_of_scores(name, code, form):
    head = HEADS[name].fit(task_of(code, form=form))
    scores = head.scores(form(NEW))
    assert head.tree == TREE and head.width == NEW.shape[1] and len(scores) == len(LABELS)
    assert np.nanargmax(by_row(scores), axis=1).tolist() == TREE.leaves.tolist()
    assert set(np.flatnonzero(~np.isnan(by_row(scores)).all(axis=0))) <= set(head.scored_rows)

    candidates = scores.candidates(3)
    ranked = candidates.ranked(np.flatnonzero(candidates.is_leaf), candidates.values)
    assert [candidates.rows[cells[0]] for cells in ranked] == TREE.leaves.tolist()
    assert min(map(len, ranked)) >= 3
    has_parent = candidates.parents >= 0
    assert (candidates.rows[candidates.parents[has_parent]] == TREE.parents[candidates.rows[has_parent]]).all()


@every_kind
def test_scores_depend_on_neither_the_batch_nor_the_run(name, code):
    first, second = (HEADS[name].fit(task_of(code)) for _ in range(2))
    one_by_one = np.vstack([by_row(second.scores(NEW[row])) for row in range(NEW.shape[0])])
    assert np.array_equal(by_row(first.scores(NEW)), one_by_one, equal_nan=True)


@every_kind
def test_a_trial_scores_as_the_head_fitted_with_its_settings_does(name, code, monkeypatch):
    monkeypatch.setattr(head_module, "_SCORES_AT_ONCE", 4 * len(TREE))
    task = task_of(code)
    batches = list(HEADS[name].trial(task, NEW))
    for variants in zip(*batches, strict=True):
        settings = variants[0].settings
        head = HEADS[name].fit(replace(task, options=replace(task.options, **settings)))
        assert head.settings == settings
        tried = np.vstack([by_row(variant.scores) for variant in variants])
        assert tried == pytest.approx(by_row(head.scores(NEW)), abs=1e-4, nan_ok=True)


@every_kind
def test_a_fold_may_lack_a_class_and_a_document_every_feature(name, code):
    head = HEADS[name].fit(task_of(code, leaves=np.arange(50) % 5))
    table = head.scores(sparse.vstack([NEW, 0 * NEW[0]], "csr")).table()
    assert np.isfinite(table.margins).all()
    best = table.rows[np.arange(5), table.margins[:5].argmax(axis=1)]
    assert best.tolist() == TREE.leaves[:5].tolist()


@every_kind
def test_it_is_stored_as_json_and_plain_arrays(name, code):
    head = HEADS[name].fit(task_of(code))
    entries, arrays = head.stored()
    assert "kind" not in entries and all(values.dtype.kind in "biuf" for values in arrays.values())
    loaded = HEADS[name].from_stored(TREE, json.loads(json.dumps(entries)), arrays)
    assert by_row(loaded.scores(NEW)) == pytest.approx(by_row(head.scores(NEW)), abs=1e-5, nan_ok=True)
    assert loaded.summary == head.summary
    with pytest.raises(ValueError):
        HEADS[name].from_stored(Hierarchy.from_paths("ab"), entries, arrays)


@every_kind
def test_a_class_is_explained_by_its_own_feature(name, code):
    head = HEADS[name].fit(task_of(code))
    weights = list(head.feature_weights(LABELS, np.arange(NEW.shape[1])))
    for leaf, path in enumerate(LABELS):
        assert weights[leaf].toarray().argmax() == leaf
        document = NEW[leaf]
        ancestors = {path[:depth] for depth in range(1, len(path))} - set(LABELS)  # a label stands for itself alone
        for explained in (path, *ancestors):
            contributions = head.contributions(document, explained)
            assert contributions.shape == document.data.shape
            assert document.indices[contributions.argmax()] == leaf and contributions.max() > 0


def names_for(name, labels):
    """The made-up texts hold no class's own name, so the head that matches names is given one that they do hold."""
    if name != "name-matches":
        return None
    leaves = sorted({leaf for label in labels for leaf in label.split("|")})
    return write("names.csv", "label,name\n" + "".join(f"{leaf},w{leaf.encode().hex()}b\n" for leaf in leaves))


@every_head
@pytest.mark.parametrize("labels", [LEAVES, SEVERAL_LABELS], ids=["one class", "several paths"])
def test_it_trains_validates_saves_and_explains(cli, name, labels):
    write_documents(labels=labels, each=20)
    write_documents("test.csv", labels, seed=1)
    line = f"train --data data.csv --model m --terms words --head {name}"
    if names := names_for(name, labels):
        line += f" --class-names {names}"
    if labels is SEVERAL_LABELS and not HEADS[name].takes_several_labels:
        assert "gives one class a document" in cli(line, status=2).err
        return
    cli(line)
    model = hiercode.load_model("m")
    assert model.about["fused"] if name == "fusion" else model.about["head"] == name
    assert model.about["validation"]["jaccard"] > 0.7
    assert cli("evaluate --model m --data test.csv").metrics["jaccard"] > 0.7
    first = cli("predict --model m --data test.csv --explain 1 --probabilities --top-k 1").rows[0]
    assert first["label"] == "fruit/apple" and first["explanation"].startswith("w" + b"fruit".hex())
    assert re.search(f"  tool/saw: (saw, )?w{b'tool'.hex()}", cli("inspect m").out)

    cli("train --data data.csv --model like --like m")
    assert cli("predict --model like --data test.csv").out == cli("predict --model m --data test.csv").out


@every_head
def test_it_runs_in_compare(cli, name):
    write_documents(each=20)
    methods = f"{{fixed: {{head: {name}}}, tuned: {{head: {name}, tune: true, terms: words}}}}"
    dataset = f"data: data.csv, class_names: {names_for(name, LEAVES) or 'null'}"
    cli("compare --out o", write("s.yaml", f"datasets: [{{{dataset}}}]\nmethods: {methods}\nrepeats: 1"))
    scores = {row["method"]: float(row["mean"]) for row in rows_of("o/scores.csv") if row["metric"] == "accuracy"}
    assert min(scores["fixed"], scores["tuned"]) > 0.7 > scores["trivial"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--head centriods", "Did you mean 'centroids'?"),
        ("--head centroids --c 3", "cannot take this c"),
        ("--head label-tree --code levels", "Its codes are tree"),
        ("--head neighbours --no-neighbours", "cannot go with the head neighbours"),
        ("--head name-matches --no-names", "classes whose names are words"),
        ("--head per-label --decoder hinge", "cannot take this decoder"),
    ],
)
def test_an_option_that_a_head_would_ignore_is_refused(cli, flags, message):
    assert message in cli(f"train --data {write_documents()} --model m {flags}", status=2).err
    assert not Path("m").exists()


@every_kind
def test_asking_for_its_usual_few_changes_no_score(name, code):
    head = HEADS[name].fit(task_of(code))
    assert np.array_equal(by_row(head.scores(NEW)), by_row(head.scores(NEW, head.usual_top_k)), equal_nan=True)
