import csv
import io
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import documents, rows_of, write, write_rows
from hypothesis import given
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from strategies import seeds

import hiercode
from hiercode.core.hierarchy import Hierarchy
from hiercode.core.logistic import fit_logistic, sigmoid
from hiercode.heads.evidence import Evidence, learnt_weights, usual_weights
from hiercode.heads.fusion import FusedScores, Fusion
from hiercode.heads.head import HeldOut, Variant

CLASSES = 30
TREE = Hierarchy.from_paths([f"c{number}"] for number in range(CLASSES))


def random_evidence(seed, documents, signals=2):
    values = np.random.default_rng(seed).random((signals, documents, CLASSES))
    return Evidence.of(list(map(sparse.csr_matrix, values)), np.full(CLASSES, 5), CLASSES)


@given(seeds)
def test_the_candidates_are_each_signal_s_best_and_have_every_signal(seed):
    values = np.random.default_rng(seed).random((3, 4, CLASSES))
    evidence = Evidence.of(list(map(sparse.csr_matrix, values)), np.arange(CLASSES), count=2)
    is_candidate = (values >= np.sort(values)[:, :, [-2]]).any(axis=0)
    assert np.array_equal(np.argwhere(is_candidate), np.column_stack([evidence.documents, evidence.leaves]))
    assert evidence.signals == pytest.approx(values[:, is_candidate].T)
    assert np.array_equal(evidence.sizes, evidence.leaves)


def test_a_cell_s_columns_by_hand():
    signals = np.array([[0.25, 0], [1, 0.16], [0.04, 0.64], [0.5, 0.5]], np.float32)
    evidence = Evidence(np.array([0, 0, 0, 1]), np.arange(4), signals, np.array([1, 1, 7, 1]))
    plain = [0.04, 0.64, 0.2, 0.8, 0.04, 1, 1, 0.64, 3**-0.5, 1, 0.16, np.log(7)]
    assert evidence.columns()[2] == pytest.approx([*plain, *np.log(7) * np.array(plain), 1])


def test_the_regression_is_scikit_learn_s():
    generator = np.random.default_rng(0)
    columns = generator.normal(size=(20_000, 3))
    columns = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    outcomes = generator.random(len(columns)) < sigmoid(columns @ [1, -2, 0.5])
    weights = fit_logistic(np.column_stack([columns, np.ones(len(columns))]), outcomes, np.zeros(4), penalty=100)
    theirs = LogisticRegression(C=1 / 100).fit(columns, outcomes)
    assert weights == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=0.01)


def test_the_probabilities_stay_true_although_few_wrong_candidates_are_drawn():
    evidence = random_evidence(2, documents=3000)
    true_probabilities = sigmoid(6 * evidence.signals[:, 1] - 8)
    is_right = np.random.default_rng(1).random(len(true_probabilities)) < true_probabilities
    weights = learnt_weights([evidence], is_right, np.ones(len(is_right), bool))
    assert np.abs(sigmoid(evidence.logits(weights[None])[:, 0]) - true_probabilities).mean() < 0.004


def test_no_document_is_scored_by_weights_that_its_group_taught():
    groups = np.arange(400) // 2
    scores = FusedScores(TREE, [random_evidence(0, len(groups))], usual_weights(2)[None], CLASSES)

    def margins(labels):
        held_out = HeldOut(lambda: sparse.csr_matrix(labels), groups)
        ((variant,),) = Fusion.taught([[Variant({}, scores)]], held_out)
        return variant.scores.candidates(CLASSES).values.reshape(len(groups), CLASSES)

    labels = np.random.default_rng(1).random((len(groups), CLASSES)) < 0.1
    changed = labels.copy()
    changed[groups == 7] = True
    is_moved = (margins(labels) != margins(changed)).any(axis=1)
    assert not is_moved[groups == 7].any() and is_moved.sum() == len(groups) / 2


def write_catalogue(name, count, seed, classes=300):
    """Many rare subjects. A text names its subjects, in a form that few others share, among words of no meaning."""
    rng = random.Random(seed)
    letters = "bdfglmpt"
    subjects = ["".join(random.Random(number).choices(letters, k=7)) for number in range(classes)]
    rows = [("text", "labels")]
    for _ in range(count):
        own = rng.sample(subjects, 2)
        words = [subject + "".join(rng.choices("uovw", k=4)) for subject in own]
        rows.append((" ".join([*words, *(f"noise{rng.randrange(3000)}" for _ in range(25))]), "|".join(own)))
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return write(name, stream.getvalue())


def arrays_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name.removesuffix(".npy") for name in archive.namelist()}


@pytest.mark.slow
def test_train_fuses_where_that_helps_and_the_user_can_keep_neighbours_out(cli):
    data = write_catalogue("data.csv", 1100, seed=0)
    test = write_catalogue("test.csv", 200, seed=1)
    line = f"train --data {data} --terms stems --c 1 --metric ndcg_at_5"

    told = cli(f"{line} --model fused").err
    assert hiercode.load_model("fused").about["fused"] == ["centroids", "neighbours", "name-matches"]
    assert "--no-neighbours" in told and "vectors_data" in arrays_of("fused")
    assert cli(f"evaluate --model fused --data {test}").metrics["ndcg_at_5"] > 0.95

    told = cli(f"{line} --model discreet --no-neighbours").err
    assert hiercode.load_model("discreet").about["fused"] == ["centroids", "name-matches"]
    assert "--no-neighbours" not in told and "vectors_data" not in arrays_of("discreet")

    cli(f"train --data {data} --model again --like discreet")
    cli(f"train --data {data} --model less --like fused --no-neighbours")
    assert arrays_of("again") == arrays_of("less") == arrays_of("discreet")


def test_train_does_not_fuse_where_the_svms_do_as_well(cli):
    rows = "".join(f"sign{number % 3} filler{number},c{number % 3}\n" for number in range(1000))
    header = "text,label\n"
    output = cli(f"train --data {write('d.csv', header + rows)} --model m --terms words --c 1")
    assert "+ neighbours" in output.out + output.err
    assert "fused" not in hiercode.load_model("m").about


def test_a_fused_method_of_a_study_learns_its_weights(cli):
    write_catalogue("data.csv", 500, seed=0)
    methods = "{alone: {terms: stems}, fused: {terms: stems, neighbours: true}}"
    cli("compare --out o", write("s.yaml", f"datasets: [{{data: data.csv}}]\nmethods: {methods}\nrepeats: 1"))
    scores = {row["method"]: float(row["mean"]) for row in rows_of("o/scores.csv") if row["metric"] == "micro_f1"}
    assert scores["fused"] > 0.9 > scores["alone"]


def test_a_fusion_finds_a_class_of_the_taxonomy_that_has_no_documents(cli):
    data = write_catalogue("data.csv", 400, seed=0, classes=60)
    subjects = sorted({subject for row in rows_of(data) for subject in row["labels"].split("|")})
    taxonomy = write("subjects.csv", "id,name\n" + "".join(f"{name},{name}\n" for name in [*subjects, "zeppelin"]))
    cli(f"train --data {data} --hierarchy {taxonomy} --model m --terms stems --c 1 --neighbours")
    assert hiercode.load_model("m").predict(["noise1 noise2 zeppelins noise3"], top_k=1) == [["zeppelin"]]


def test_a_document_without_any_signal_gets_the_largest_class():
    signal = sparse.csr_matrix([[0, 0, 0], [0.5, 0, 0], [0, 0, 0]])
    evidence = Evidence.of([signal, signal], np.array([1, 2, 9]), count=2)
    assert (evidence.documents.tolist(), evidence.leaves.tolist()) == ([0, 1, 2], [2, 0, 2])


@pytest.mark.parametrize("head", ["name-matches", "centroids"])
def test_a_fusion_without_svms_takes_texts_of_no_known_term(head):
    texts = [f"{name} number {number}" for name in ("apple", "pear") for number in range(5)]
    labels = [text.split()[0] for text in texts]
    model = hiercode.train([*texts, "", ""], [*labels, "apple", "pear"], head=head, neighbours=True)
    answers = model.answers(["", "a pear", "zzz"])
    assert [[answer.label for answer in own] for own in answers] == [[], ["pear"], []]
    assert model.answers([""]) == [[]]


def test_like_takes_the_matrix_of_a_fused_model(cli):
    write_rows("train.csv", [("text", "label"), *documents(each=6)])
    write("design.py", "import numpy\ndef each(task): return 2 * numpy.eye(len(task.classes), dtype=int) - 1\n")
    cli("train --data train.csv --model old --neighbours --code design:each --terms words --c 1")
    Path("design.py").unlink()
    cli("train --data train.csv --model new --like old")
    assert "design:each + centroids + neighbours" in cli("inspect new").out


def test_train_tells_what_the_head_neighbours_keeps(cli):
    write_catalogue("train.csv", 30, seed=0, classes=3)
    assert "Guard it as you do the data" in cli("train --data train.csv --model m --head neighbours").err


def test_a_fusion_of_a_head_that_we_lack_asks_for_an_upgrade(cli):
    write_catalogue("train.csv", 30, seed=0, classes=3)
    cli("train --data train.csv --model m --head centroids --neighbours")
    with zipfile.ZipFile("m") as old, zipfile.ZipFile("newer", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"kind": "neighbours"', b'"kind": "oracle"'))
    assert "the head 'oracle', from a newer hiercode" in cli("inspect newer", status=1).err
