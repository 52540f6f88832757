"""Several paths a document, and trees too large for a coding matrix."""

import json
import tracemalloc
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from conftest import documents, rows_of, write, write_documents
from hiclass import metrics as hiclass
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.svm import LinearSVC
from strategies import seeds

import hiercode
from hiercode import SeveralPathsClassifier, hierarchical_jaccard
from hiercode.coding import codes
from hiercode.core.hierarchy import Hierarchy, closure, deepest
from hiercode.core.metrics import label_mask
from hiercode.core.outcomes import label_set_scores
from hiercode.decisions.several_paths import SeveralPaths
from hiercode.decisions.thresholds import Thresholds
from hiercode.heads.head import HeadOptions, Task
from hiercode.heads.label_tree import LabelTree
from hiercode.heads.per_label import SvmPerLabel
from hiercode.models.prediction import rows as predicting
from hiercode.selection.path_tuning import SeveralPathsTuner
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.settings import Svm
from hiercode.svm.solvers import Lanes
from hiercode.weighting.schemes import Scheme

LABELS = ("fruit/apple", "fruit/pear", "tool", "tool/saw/hand", "fruit/apple|tool/saw/power", "fruit/pear|toy/ball")
CLASSES = [tuple(name) for name in ("a", "ax", "ay", "bxp", "bxq", "by", "c", "dz")]
EXACT = Svm(loss="squared_hinge", tolerance=1e-4)


def problem(seed, code, scheme=None):
    rng = np.random.default_rng(seed)
    truths = [(path,) for path in CLASSES]
    truths += [deepest([CLASSES[at] for at in rng.permutation(8)[: rng.integers(4)]]) for _ in range(40)]
    tree = codes.with_own_leaves(Hierarchy.from_paths(CLASSES), CLASSES)
    labels = label_mask(truths, codes.classes_at(tree, tree.leaves))
    counts = np.hstack([labels.toarray() * (rng.random(labels.shape) < 0.7), rng.poisson(0.2, (48, 20))])
    features = sparse.csr_matrix(counts, dtype=float)
    trainer = SvmTrainer(Lanes(EXACT, 0))
    task = Task(tree, features, labels, None, trainer, HeadOptions(code), scheme and Scheme.parse(scheme))
    return (LabelTree if code == "tree" else SvmPerLabel).fit(task), features, truths, labels


def test_the_tree_code_equals_plain_svms_on_each_parents_documents():
    head, features, truths, _ = problem(0, "tree")
    members = [closure(own) | {(), *((*path, ".") for path in own)} for own in truths]
    losses = {(): np.zeros(len(truths))}
    for path in head.tree.paths[1:]:
        rows = [row for row, own in enumerate(members) if path[:-1] in own]
        signs, values = [path in members[row] for row in rows], 1
        if not all(signs):
            values = LinearSVC(tol=1e-8, max_iter=10**5).fit(features[rows], signs).decision_function(features)
        losses[path] = losses[path[:-1]] + np.maximum(0, 1 - values) ** 2
    found = head.scores(features).best
    expected = [
        1 - np.sqrt(losses[head.tree.paths[row]][at]) for at, row in zip(found.documents, found.rows, strict=True)
    ]
    assert len(expected) == 48 * (len(head.tree) - 1) and found.values == pytest.approx(expected, abs=2e-3)


@given(seeds, st.sampled_from([None, "rf", "or"]))
def test_families_decide_as_the_whole_ensemble_does(seed, scheme):
    head, features, _, _ = problem(seed, "tree", scheme)
    whole, tree = head.ensemble.decisions(features), head.tree
    documents, parents = np.array(list(product(range(48), np.flatnonzero(tree.child_counts)))).T
    found = head.ensemble.by_parent(tree.parents[1:]).decisions(features, documents, parents)
    for values, document, parent in zip(found, documents, parents, strict=True):
        svms = np.array(tree.children[parent]) - 1
        assert values[: len(svms)] == pytest.approx(whole[document, svms], abs=1e-5)


CODES = st.sampled_from(["one-vs-rest", "tree", "levels"])


@given(seeds, CODES, st.sampled_from([None, -0.4, 0.2]), st.booleans(), st.sampled_from([0, 0.5]))
def test_no_answer_lies_above_another(seed, code, stop, at_least_one, rarity):
    head, features, _, labels = problem(seed, code)
    decision = SeveralPaths(head.tree, labels.getnnz(axis=0), 3, Thresholds(-0.2, at_least_one, rarity, stop))
    scores = head.scores(features[::-1])  # so that many are wrong
    for top_k, back_off in [(3, None), (None, 0.7), (None, None)]:
        guesses = [list(ranking.scores) for ranking in decision.rank(scores, top_k, back_off)]
        assert all(deepest(own) == tuple(own) and len(set(own)) == len(own) for own in guesses)
    assert all(guesses) or not at_least_one


@given(
    seeds, CODES, st.sampled_from(["micro_f1", "macro_f1", "hamming_loss", "jaccard", "hierarchical_f1", "ndcg_at_5"])
)
def test_tuning_reports_the_scores_of_the_answers_that_its_thresholds_give(seed, code, metric):
    head, features, truths, labels = problem(seed, code)
    untuned = SeveralPaths(head.tree, labels.getnnz(axis=0), 3, Thresholds())
    scores = head.scores(features + features[::-1])
    tuner = SeveralPathsTuner(untuned, truths, np.arange(len(truths)), metric, noise=0)
    tuning = tuner.tune(tuner.sample(scores, 0))

    def scores_of(decision):
        guesses, tops = ([list(ranking.scores) for ranking in decision.rank(scores, top_k)] for top_k in (None, 20))
        return label_set_scores(truths, guesses, tops, CLASSES)

    tuned = scores_of(replace(untuned, **tuning.settings))
    assert tuning.outcomes.scores(tuner.metrics) == pytest.approx(tuned)
    gain = tuned[metric] - scores_of(untuned)[metric]
    assert gain <= 1e-12 if metric == "hamming_loss" else gain >= -1e-12


def test_metrics_by_hand():
    truths, guesses = [[("a", "x"), ("b", "y")], [("c",)]], [[("a", "x"), ("b",)], [("a", "z")]]
    tops = [[("a", "x"), ("c",), ("b", "y")], [("a", "z"), ("c",)]]
    scores = label_set_scores(truths, guesses, tops, [])
    expected = {"jaccard": (4 / 5 + 1 / 4) / 2, "hierarchical_precision": 3 / 5, "hierarchical_recall": 3 / 5}
    expected |= {"micro_f1": 1 / 3, "precision_at_1": 1 / 2, "precision_at_3": 3 / 6, "precision_at_5": 3 / 10}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@given(seeds)
def test_hierarchical_metrics_are_hiclasss(seed):
    rng = np.random.default_rng(seed)
    leaves = [(top, top + low) for top in "abc" for low in "xyz"]  # hiclass tells classes apart by name alone
    truths, guesses = ([[leaves[at] for at in rng.permutation(9)[:2]] for _ in range(6)] for _ in range(2))
    ours = label_set_scores(truths, guesses, guesses, leaves)
    for name in ("precision", "recall", "f1"):
        assert ours[f"hierarchical_{name}"] == pytest.approx(
            getattr(hiclass, name)(np.array(truths), np.array(guesses))
        )


def test_a_set_is_several_paths_and_a_list_is_one():
    assert hierarchical_jaccard([{"a/b", "c/d"}, set()], [{("c", "d"), "a/b"}, "a"]) == (1 + 1 / 2) / 2
    assert hierarchical_jaccard([["a", "b"]], ["a/b"]) == 1
    with pytest.raises(ValueError, match="pass sets"):
        hierarchical_jaccard([["a/b", "c/d"]], [["c/d", "a/b"]])
    with pytest.raises(ValueError, match="map"):
        hierarchical_jaccard([{"a/b"}], [["a/b"]])


@pytest.mark.parametrize("flags", ["--code tree --scheme rf", "--code levels", "--code one-vs-rest --metric jaccard"])
@pytest.mark.slow
def test_every_flag_works_with_several_paths(cli, monkeypatch, flags):
    write_documents(labels=LABELS, each=60, noise=60)
    write_documents("test.csv", LABELS, each=200, noise=60, seed=2)
    cli(f"train --data data.csv --model m --terms words {flags}")
    metrics = cli("evaluate --model m --data test.csv --out o").metrics
    assert metrics["hierarchical_f1"] > metrics["micro_f1"] > 0.6 and metrics["calibration_error"] < 0.1
    predicted = cli("predict --model m --data test.csv --probabilities --explain 2 --levels")
    truths = [set(row["label"].split("|")) for row in rows_of("test.csv")]
    guesses = [set(filter(None, row["label"].split("|"))) for row in predicted.rows]
    assert metrics["jaccard"] == pytest.approx(hierarchical_jaccard(truths, guesses))
    best = [
        row["label"] in truth
        for row, truth in zip(cli("predict --model m --data test.csv --top-k 1").rows, truths, strict=True)
    ]
    assert metrics["precision_at_1"] == pytest.approx(np.mean(best))
    assert cli("evaluate --model m --data test.csv --precision 0.9").metrics["precision"] > 0.85
    assert cli("evaluate --model m --data test.csv --back-off 0.9").metrics["precision"] > 0.87
    assert "fruit" in {row["label"] for row in cli("predict --model m --data test.csv --back-off 0.9").rows}
    assert "  toy/ball: w746f79" in cli("inspect m").out
    monkeypatch.setattr(predicting, "BATCH_DOCUMENTS", 1)
    assert cli("predict --model m --data test.csv --probabilities --explain 2 --levels").out == predicted.out


def test_it_stops_at_an_inner_class_where_the_children_cannot_be_told_apart():
    rng = np.random.default_rng(0)
    texts = [f"{word} note{row}" for row in range(150) for word in ("sweet", "sharp")]
    labels = [[f"fruit/{rng.integers(8)}"] if "sweet" in text else ["tool/saw", "toy/knife"] for text in texts]
    model = hiercode.train(texts, labels, metric="hierarchical_f1")
    assert list(map(set, model.predict(["sweet", "sharp"]))) == [{"fruit"}, {"tool/saw", "toy/knife"}]
    assert model.predict_proba(["sweet"])[0, model.classes.index("fruit")] > 0.9


@pytest.mark.slow
def test_a_class_with_its_ancestors_is_one_path(cli):
    write("tree.yaml", "fruit: [apple, pear]\ntool: [saw, apple]")
    labels = ("fruit/apple", "fruit/pear", "tool/saw", "tool/apple")
    write(
        "d.jsonl",
        "".join(json.dumps({"text": text, "labels": label.split("/")}) + "\n" for text, label in documents(labels)),
    )
    write_documents(labels=labels)
    for name in ("d.jsonl", "data.csv"):
        cli(f"enumerate --data {name} --hierarchy tree.yaml --m 2 --out out-{name}")
        cli(f"train --data {name} --hierarchy tree.yaml --single-label --model {name}.model")
    assert Path("out-d.jsonl/votes.csv").read_text() == Path("out-data.csv/votes.csv").read_text()
    assert len({cli(f"evaluate --data {name} --model {name}.model").out for name in ("d.jsonl", "data.csv")}) == 1
    assert "--single-label" in cli("train --data d.jsonl --hierarchy tree.yaml --model m").err
    assert hiercode.load_model("m").is_multilabel and cli("evaluate --model m --data d.jsonl").metrics["micro_f1"] > 0.9


def test_compare_and_the_audit(cli):
    write_documents(labels=LABELS, each=20)
    methods = "{flat: {}, tree: {code: tree, learner: 'sklearn.svm:LinearSVC'}, tuned: {tune: true, terms: words}}"
    cli("compare --out o", write("s.yaml", f"datasets: [{{data: data.csv}}]\nmethods: {methods}\nrepeats: 1"))
    scores = {
        row["method"]: float(row["mean"]) for row in rows_of("o/scores.csv") if row["metric"] == "hierarchical_f1"
    }
    assert min(scores["flat"], scores["tree"], scores["tuned"]) > 0.85 > scores["trivial"]
    cli("report o")
    write("data.csv", Path("data.csv").read_text().replace(",fruit/apple\n", ",toy/ball\n", 1))
    first = cli("data audit data.csv").rows[0]
    assert (first["id"], first["suggested"]) == ("1", "fruit/apple")


@pytest.mark.parametrize("options", [{}, {"code": "levels", "scheme": "rf"}, {"estimator": LogisticRegression(C=100)}])
@pytest.mark.slow
def test_the_estimator(options):
    texts, labels = zip(*documents(LABELS), strict=True)
    X, y = TfidfVectorizer().fit_transform(texts), [set(label.split("|")) for label in labels]
    estimator = SeveralPathsClassifier(**options)
    assert cross_val_score(estimator, X, y, scoring=hiercode.hierarchical_jaccard_scorer, cv=3).min() > 0.85
    probabilities = estimator.fit(X, y).predict_proba(X)
    assert probabilities.shape == (72, 6) and estimator.classes_[probabilities[0].argmax()] == "fruit/apple"


def test_the_estimator_takes_weights_and_listed_ancestors():
    X, y = [[1, 0], [1, 0], [0, 1]] * 9, [{"a", "a/x"}, {"a", "a/y"}, {"b"}] * 9
    for label in ("a/x", "a/y"):
        fitted = SeveralPathsClassifier(class_weight={label: 9}).fit(X, y)
        assert fitted.classes_[fitted.decision_function([[1, 0]]).argmax()] == label
    assert SeveralPathsClassifier().fit(X, y, sample_weight=[1, 0, 1] * 9).score(X, y) == pytest.approx(2 / 3)


def test_the_root_may_be_a_label():
    texts, labels = zip(*documents(("Top", "Top/a/x", "Top/a/y|Top/b"), noise=0), strict=True)
    assert hiercode.train(texts, labels).predict(texts[:1], top_k=2) == [["Top"]]


def many_classes(count, is_flat, labels_each):
    rng = np.random.default_rng(0)
    classes = [[row % count, *rng.integers(count, size=labels_each - 1)] for row in range(3 * count)]
    texts = [" ".join(f"own{one} group{one // 20} note{rng.integers(50)}" for one in own) for own in classes]
    labels = [[f"c{one}" if is_flat else f"g{one // 20}/c{one}" for one in own] for own in classes]
    return texts, labels


@pytest.mark.parametrize(("is_flat", "labels_each"), [(False, 1), (False, 2), (True, 1), (True, 2)])
@pytest.mark.slow
def test_thousands_of_classes_need_no_dense_table(is_flat, labels_each):
    texts, labels = many_classes(4000, is_flat, labels_each)
    hiercode.train(texts[:9], labels[:9])  # compiles the solver
    tracemalloc.start()
    hiercode.train(texts, labels, terms="words", scheme="sidf", c=9, code="tree").save("m")
    model = hiercode.load_model("m")
    predicted = model.predict(texts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(texts) * 4000  # bytes
    found = [own[0] in (one if model.is_multilabel else [one]) for own, one in zip(labels, predicted, strict=True)]
    assert np.mean(found) > 0.9 and "own7" in dict(model.explain(texts[7], label=labels[7][0]))
    if labels_each == 1:
        assert model.predict_proba(texts[:3]).sum(axis=1) == pytest.approx(1)
        assert len(model.predict(texts[:1], top_k=40)[0]) == 40
        assert model.predict(["group3"], back_off=0.6) == ["/" if is_flat else "g3"]
