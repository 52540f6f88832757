"""The label tree beside Omikuji, at tens of thousands of classes, on the same features and one core.

Each is fitted once, in a process of its own. Its fit is timed in CPU time, once the features are in memory.
"""

import json
import tempfile
from pathlib import Path

import numpy as np
from corpora import splits
from measuring import chosen_names, python
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from hiercode.core.arrays import Matrix
from hiercode.core.outcomes import label_set_scores
from hiercode.selection.recipe import Recipe

RECIPES = {"gnd": Recipe(counting="sublinear", lead_weight=3), "finna": Recipe(counting="sublinear")}
METHODS = ("hiercode", "parabel", "bonsai")
MOST_TEST_DOCUMENTS = 10_000


def write_problem(folder: Path, features: Matrix, labels: Matrix, test: Matrix) -> None:
    has_terms = features.getnnz(axis=1) > 0  # Omikuji refuses a row without
    features = sparse.csr_matrix(features[has_terms], dtype=np.float32)
    labels = labels[has_terms]
    for name, matrix in {"features": features, "labels": labels, "test": test.astype(np.float32)}.items():
        sparse.save_npz(folder / name, matrix, compressed=False)
    with (folder / "train.txt").open("wb") as stream:
        stream.write(b"%d %d %d\n" % (*features.shape, labels.shape[1]))
        dump_svmlight_file(features, labels.astype(np.int8), stream, multilabel=True)


def compare(name: str) -> None:
    training, test = next(splits(name))
    test = test.take(np.arange(0, len(test), 1 + (len(test) - 1) // MOST_TEST_DOCUMENTS))
    classes = sorted(training.label_sizes())
    documents = training.documents()
    featuriser = RECIPES[name].text_source().fit(documents)
    print(f"{name}: {len(training):,} training and {len(test):,} test documents, {len(classes):,} classes", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        features = featuriser.transform(documents)
        write_problem(folder, features, training.label_matrix(classes), featuriser.transform(test.documents()))
        del training, documents, features
        for method in METHODS:
            python(Path(__file__).with_name("fit_one_tree.py"), method, folder)
            result = json.loads((folder / "result.json").read_text())
            tops = [[classes[column] for column in columns] for columns in result["best"]]
            scores = label_set_scores(test.labels, tops, tops, classes)
            print(
                f"  {method:9} nDCG@5 {scores['ndcg_at_5']:.4f}, nDCG@20 {scores['ndcg_at_20']:.4f}; "
                f"fits in {result['fitting']:.1f} s and {result['megabytes']:,.0f} MB; "
                f"ranks in {result['ranking']:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    for wanted in chosen_names(__doc__, RECIPES):
        compare(wanted)
