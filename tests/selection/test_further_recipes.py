"""Scaled features, class weights, and what the summary says of a model that ignores a class."""

import random

import numpy as np
import pytest
from conftest import rows_of, write, write_documents
from scipy import sparse
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import LinearSVC

import hiercode
from hiercode.features.readymade import Scaling


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
@pytest.mark.parametrize(("offset", "spread"), [(0, 1), (0, 100_000), (5e6, 1)])
def test_a_feature_on_a_small_scale_is_found_among_large_ones(form, offset, spread):
    rng = np.random.default_rng(0)
    classes = np.arange(200) % 2
    features = np.column_stack([offset + classes, rng.normal(5e6, spread, (200, 3))])
    hiercode.train(form(features[:100]), classes[:100]).save("m")
    model = hiercode.load_model("m")
    assert model.about["scaled"] and model.predict(form(features[100:])) == classes[100:].tolist()
    assert model.explain(form(features[101:102]), k=1)[0][0] == "feature_0"
    assert hiercode.train(form(features), classes, like="m").about["scaled"]


def test_scaling_is_scikit_learns_and_keeps_sparse_columns_sparse():
    rng = np.random.default_rng(0)
    filled = rng.normal(50, 7, (40, 3))
    rare = rng.normal(0, 9, (40, 2)) * (rng.random((40, 2)) < 0.2)
    features = np.column_stack([filled, rare, np.full(40, 0.1), np.zeros(40)])
    expected = np.column_stack([StandardScaler().fit_transform(filled), MaxAbsScaler().fit_transform(rare)])
    expected /= np.sqrt((expected**2).sum(axis=1).mean())
    scaling = Scaling.fit(features)
    scaled = scaling.applied_to(sparse.csr_matrix(features))
    assert scaled[:, 3:5].nnz == np.count_nonzero(rare)
    for values in (scaled.toarray(), scaling.applied_to(features)):
        assert values[:, :5] == pytest.approx(expected) and not values[:, 5:].any()


def test_class_weights_are_scikit_learns_balanced_ones():
    rng = np.random.default_rng(0)
    classes = (np.arange(600) % 20 == 0).astype(int)
    features = rng.normal(size=(600, 3)) / 2 + classes[:, None] / 2
    ours = hiercode.train(features, classes, balanced=True, scaled=False, c=1).predict(features)
    theirs = LinearSVC(class_weight="balanced").fit(features, classes).predict(features)
    assert theirs.sum() > 3 * classes.sum() and np.mean(ours == theirs) > 0.97


def test_macro_f1_chooses_class_weights_where_they_find_a_rare_class():
    rng = np.random.default_rng(0)
    classes = (np.arange(2000) % 10 == 0).astype(int)
    features = (rng.normal(size=(2000, 4)) + 0.4 * classes[:, None]) / 2
    assert not hiercode.train(features, classes).about["balanced"]
    assert hiercode.train(features, classes, metric="macro_f1").about["balanced"]


def test_the_summary_names_a_class_that_is_never_predicted_and_the_trivial_score(cli):
    rng = random.Random(0)
    words = [f"word{number}" for number in range(50)]
    rows = [f"{' '.join(rng.choices(words, k=8))},{'rare' if row < 5 else 'common'}\n" for row in range(500)]
    write("data.csv", "text,label\n" + "".join(rows))
    said = cli("train --data data.csv --model m --terms words --c 1 --metric accuracy").out
    assert any("class weights" in trial["C"] for trial in rows_of(".m.training/trials.csv"))
    assert "never predicted 1 class: rare" in said and "would score 0.9900" in said

    write_documents()
    said = cli("train --data data.csv --model even --metric accuracy").out
    assert "class weights" not in said and "never" not in said and "would score 0.2500" in said


def test_flags_that_cannot_take_effect_are_refused(cli):
    write_documents(labels=("a", "b", "a|b"))
    for flag in ("--scaled", "--balanced"):
        assert flag in cli(f"train --data data.csv --model m {flag}", status=2).err
