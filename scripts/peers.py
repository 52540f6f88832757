"""hiercode beside other classifiers, on the same splits and one core.

"Defaults" gives a peer scikit-learn's default tf-idf. "Same features" gives it those that `train` chose,
so what is left of hiercode's lead comes from its code, its weights per SVM and its threshold.
"""

import io
import tempfile
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from corpora import CLINC_FLAGS, DATA, METRICS, splits
from hiclass import LocalClassifierPerParentNode
from libmultilabel import linear
from measuring import chosen_names, hiercode, python, side_by_side
from napkinxc.models import PLT
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

from hiercode import CodingMatrixClassifier
from hiercode.config.schema import Answering, ModelOptions
from hiercode.core.arrays import Array, Matrix
from hiercode.core.metrics import confusion, jaccards, multilabel_scores
from hiercode.datasets.corpus import Corpus
from hiercode.models.answering import Answerer
from hiercode.models.evaluating import Evaluation
from hiercode.models.training import Trainer
from hiercode.runtime.workers import Workers

Predict = Callable[[Matrix], Any]


# Each peer fits features to a corpus, and predicts rows of its hierarchy: one each, or a mask of them.


def label_mask(corpus: Corpus) -> Matrix:
    return corpus.label_matrix(corpus.hierarchy.paths).astype(np.float64)


def scikit_learn(features: Matrix, corpus: Corpus) -> Predict:
    if corpus.is_multilabel:
        # Without the root's empty column, whose constant predictor would move the threshold of all to 0.5.
        fitted = OneVsRestClassifier(LinearSVC(random_state=0)).fit(features, label_mask(corpus)[:, 1:].toarray())
        return lambda test: np.pad(fitted.decision_function(test) > 0, ((0, 0), (1, 0)))
    return LinearSVC(random_state=0).fit(features, corpus.hierarchy.rows(corpus.classes)).predict


def output_codes(features: Matrix, corpus: Corpus) -> Predict:
    size = 12.5 / len(corpus.label_sizes())
    return (
        OutputCodeClassifier(LinearSVC(random_state=0), code_size=size, random_state=0)
        .fit(features, corpus.hierarchy.rows(corpus.classes))
        .predict
    )


def hiclass(features: Matrix, corpus: Corpus) -> Predict:
    fitted = LocalClassifierPerParentNode(LinearSVC(random_state=0)).fit(features, np.array(corpus.classes))
    return lambda test: corpus.hierarchy.rows(map(tuple, fitted.predict(test).tolist()))


def napkinxc(features: Matrix, corpus: Corpus) -> Predict:
    """Given the taxonomy where there is one."""
    tree, used = corpus.hierarchy, sorted(corpus.hierarchy.index[label] for label in corpus.label_sizes())
    number = {row: position for position, row in enumerate(used)}
    folder = tempfile.TemporaryDirectory()
    fitted = PLT(folder.name, threads=1, seed=0)
    if not corpus.is_multilabel:
        fitted.set_tree_structure([(int(parent), row, number.get(row, -1)) for row, parent in enumerate(tree.parents)])
    fitted.fit(
        sparse.csr_matrix(features, dtype=np.float32),
        [[number[tree.index[label]] for label in own] for own in corpus.labels],
    )

    def predict(test: Matrix) -> Array:
        with folder:
            test = sparse.csr_matrix(test, dtype=np.float32)
            if not corpus.is_multilabel:
                return np.array(used)[[own[0] for own in fitted.predict(test, top_k=1)]]
            return np.array(
                [np.isin(range(len(tree)), np.array(used)[own]) for own in fitted.predict(test, threshold=0.5)]
            )

    return predict


def libmultilabel(features: Matrix, corpus: Corpus) -> Predict:
    """Its label tree for one class each; for several, its default, one-vs-rest."""
    used = np.flatnonzero(label_mask(corpus).getnnz(axis=0))
    np.random.seed(0)
    method = linear.train_1vsrest if corpus.is_multilabel else linear.train_tree
    with redirect_stdout(io.StringIO()):
        fitted = method(label_mask(corpus)[:, used], sparse.csr_matrix(features), options="-m 1", verbose=False)

    def predict(test: Matrix) -> Array:
        values = np.full((test.shape[0], len(corpus.hierarchy)), -np.inf)
        values[:, used] = linear.predict_values(fitted, sparse.csr_matrix(test))
        return values > 0 if corpus.is_multilabel else values.argmax(axis=1)

    return predict


def score(guesses: Array, training: Corpus, test: Corpus, metric: str) -> float:
    paths = training.hierarchy.paths
    if metric == "jaccard":
        return float(jaccards(test.classes, [paths[row] for row in guesses]).mean())
    return multilabel_scores(confusion(test.label_matrix(paths[1:]).toarray(), guesses[:, 1:]), len(test))[metric]


def compare(name: str) -> None:
    metric = METRICS[name]
    peers = [scikit_learn, *([hiclass] if metric == "jaccard" else []), napkinxc, libmultilabel]
    contests = [("", ModelOptions(metric=metric), peers[:1] if name == "odp-paths" else peers)]
    if name == "odp71":
        contests.append((", 12 SVMs", ModelOptions(m=12), [output_codes]))
    scores: dict[str, list[list[float]]] = {}
    for training, test in splits(name):
        tfidf = TfidfVectorizer()
        plain = tfidf.fit_transform(training.texts), tfidf.transform(test.texts)
        for suffix, asked, rivals in contests:
            model = Trainer(training, asked, 0).run(Workers(1)).model
            print(f"{name}{suffix}: train chose {model.about}", flush=True)
            scores.setdefault(f"hiercode{suffix}", []).append(
                [Evaluation(Answerer(model, Answering()), test).metrics[metric]]
            )
            ours = [model.featuriser.transform(corpus.documents()) for corpus in (training, test)]
            for peer in rivals:
                found = [score(peer(fit, training)(held), training, test, metric) for fit, held in (plain, ours)]
                scores.setdefault(peer.__name__ + suffix, []).append(found)
    print(f"{name}, {metric}: defaults, same features")
    for method, folds in scores.items():
        print(f"  {method:24}", *(f"{value:.5f}" for value in np.mean(folds, axis=0)), flush=True)


def speed() -> None:
    training, _ = next(splits("clinc150"))
    features, names = (
        TfidfVectorizer().fit_transform(training.texts),
        list(map(training.hierarchy.name, training.classes)),
    )
    CodingMatrixClassifier().fit(features, names)  # loads the compiled solver
    ours, *theirs = side_by_side(
        lambda: CodingMatrixClassifier().fit(features, names),
        lambda: hiclass(features, training),
        lambda: napkinxc(features, training),
        rounds=5,
    )
    print(f"fitting the tree code on CLINC150: {ours:.3f} s; hiclass {theirs[0]:.2f} s; napkinXC {theirs[1]:.2f} s")

    baseline = (
        "import json, sys; from sklearn.feature_extraction.text import TfidfVectorizer; "
        "from sklearn.svm import LinearSVC;"
        "texts, labels = zip(*json.load(open(sys.argv[1]))['train']);"
        "LinearSVC().fit(TfidfVectorizer().fit_transform(texts), labels)"
    )
    with tempfile.TemporaryDirectory() as folder:
        whole, plain = side_by_side(
            lambda: hiercode("train --force --jobs 1 --model", Path(folder, "m"), *CLINC_FLAGS),
            lambda: python("-c", baseline, DATA / "clinc150/data_full.json"),
        )
    print(f"train on CLINC150, as commands: {whole:.1f} s; scikit-learn {plain:.1f} s; {whole / plain:.1f} times")
    whole, plain = side_by_side(
        lambda: Trainer(training, ModelOptions(), 0).run(Workers(1)),
        lambda: LinearSVC().fit(TfidfVectorizer().fit_transform(training.texts), names),
    )
    print(f"the same without start-up and files: {whole:.1f} s; scikit-learn {plain:.1f} s; {whole / plain:.1f} times")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        for wanted in chosen_names(__doc__, [*METRICS, "speed"]):
            speed() if wanted == "speed" else compare(wanted)
