"""A label tree whose classes are in clusters."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from hiercode.core.hierarchy import Hierarchy
from hiercode.heads.head import Task
from hiercode.heads.label_tree import LabelTree
from hiercode.runtime.workers import Workers
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.settings import DEFAULT_SVM
from hiercode.svm.solvers import svm_solver

CLASSES = 300
FEATURES = sparse.csr_matrix(np.random.default_rng(0).poisson(0.1, (2 * CLASSES, 80)), dtype=np.float32)


def fitted(solver="lanes", jobs=1):
    tree = Hierarchy.from_paths((f"c{number}",) for number in range(CLASSES))
    labels = sparse.vstack([sparse.eye(CLASSES, dtype=bool)] * 2, "csr")
    trainer = SvmTrainer(svm_solver(replace(DEFAULT_SVM, solver=solver), 0), Workers(jobs))
    return LabelTree.fit(Task(tree, FEATURES, labels, None, trainer))


@pytest.fixture(scope="module")
def head():
    return fitted()


@pytest.mark.parametrize(("left_out", "weight"), [((), 0.5), (("cluster_weight", "cluster_beam"), 1)])
def test_a_clusters_loss_counts_half_but_in_earlier_models(head, left_out, weight):
    entries, arrays = head.stored()
    loaded = LabelTree.from_stored(head.tree, {key: entries[key] for key in entries.keys() - left_out}, arrays)
    losses = np.maximum(0, 1 - head.ensemble.decisions(FEATURES[:9])) ** 2  # documents × the nodes but the root
    leaves = {head.nodes.paths[leaf][-1:]: leaf for leaf in head.nodes.leaves}
    found = loaded.scores(FEATURES[:9]).best
    for document, row, margin in zip(found.documents, found.rows, found.values, strict=True):
        leaf = leaves[head.tree.paths[row]]
        loss = losses[document, leaf - 1] + weight * losses[document, head.nodes.parents[leaf] - 1]
        assert margin == pytest.approx(1 - np.sqrt(loss), abs=1e-5)


@pytest.mark.parametrize("top_k", [1, 140, CLASSES, 2 * CLASSES])
def test_the_beam_widens_until_it_reaches_as_many_classes_as_are_asked_for(head, top_k):
    found = replace(head, cluster_beam=1).scores(FEATURES[:50], top_k).best
    assert np.bincount(found.documents).min() >= min(top_k, CLASSES)


@pytest.mark.parametrize("entry", [{"cluster_weight": -1}, {"cluster_weight": np.nan}, {"cluster_beam": 10**9}])
def test_a_stored_search_out_of_range_is_refused(head, entry):
    entries, arrays = head.stored()
    with pytest.raises(ValueError, match="out of range"):
        LabelTree.from_stored(head.tree, entries | entry, arrays)


@pytest.mark.parametrize("solver", ["lanes", pytest.param("liblinear", marks=pytest.mark.slow)])
def test_threads_and_processes_fit_the_same_bytes(solver):
    (entries, arrays), (shared_entries, shared_arrays) = (fitted(solver, jobs).stored() for jobs in (1, 2))
    assert entries == shared_entries
    assert all(arrays[name].tobytes() == shared_arrays[name].tobytes() for name in arrays)
