"""Fit one label tree to the problem that tree_peers.py wrote to a folder, and write result.json there.

Usage: fit_one_tree.py hiercode|parabel|bonsai FOLDER
"""

import json
import os
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from time import process_time

import numpy as np
from scipy import sparse

TOP_K = 20
Rank = Callable[[sparse.csr_matrix], list[list[int]]]  # each document's best labels


# Each reads the problem, and returns the function that fits it.


def read_for_hiercode(folder: Path) -> Callable[[], Rank]:
    from hiercode.core.hierarchy import Hierarchy
    from hiercode.heads.head import Task
    from hiercode.heads.label_tree import LabelTree
    from hiercode.selection.fitting import NEGLIGIBLE_IF_VAST
    from hiercode.svm.fitting import SvmTrainer
    from hiercode.svm.settings import DEFAULT_SVM
    from hiercode.svm.solvers import Lanes

    def fit(features: sparse.csr_matrix, labels: sparse.csr_matrix) -> Rank:
        tree = Hierarchy.from_paths((str(label),) for label in range(labels.shape[1]))
        trainer = SvmTrainer(Lanes(DEFAULT_SVM, seed=0), negligible=NEGLIGIBLE_IF_VAST)
        head = LabelTree.fit(Task(tree, features, labels, lambda: np.arange(labels.shape[0]), trainer))
        return lambda test: (head.scores(test, TOP_K).table().rows[:, :TOP_K] - 1).tolist()  # row 0 is the root

    features = sparse.load_npz(folder / "features.npz")
    labels = sparse.load_npz(folder / "labels.npz")
    fit(features[:1000], labels[:1000, :1000])  # loads the compiled solver
    return lambda: fit(features, labels)


def read_for_omikuji(folder: Path, is_bonsai: bool) -> Callable[[], Rank]:
    """Through its C interface, as `Model.train_on_data` reads and fits in one call."""
    from omikuji import Model, lib

    settings = Model.default_hyper_param()
    settings.n_trees = 1
    if is_bonsai:
        settings.cluster_balanced = False
        settings.cluster_k = 100
        settings.max_depth = 3
    one_thread = lib.init_omikuji_thread_pool(1)
    problem = lib.load_omikuji_data_set(os.fsencode(folder / "train.txt"), one_thread)

    def fit() -> Rank:
        model = Model(lib.train_omikuji_model(problem, settings, one_thread))
        model.init_prediction_thread_pool(1)

        def best_labels(row: sparse.csr_matrix) -> list[int]:
            pairs = zip(row.indices.tolist(), row.data.tolist(), strict=True)
            return [label for label, _ in model.predict(pairs, top_k=TOP_K)]

        return lambda test: list(map(best_labels, test))

    return fit


def measure(method: str, folder: Path) -> dict[str, object]:
    fit = read_for_hiercode(folder) if method == "hiercode" else read_for_omikuji(folder, method == "bonsai")
    started = process_time()
    rank = fit()
    fitting = process_time() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)

    test = sparse.load_npz(folder / "test.npz")
    started = process_time()
    best = rank(test)
    return {"fitting": fitting, "megabytes": megabytes, "ranking": process_time() - started, "best": best}


if __name__ == "__main__":
    folder = Path(sys.argv[2])
    (folder / "result.json").write_text(json.dumps(measure(sys.argv[1], folder)))
