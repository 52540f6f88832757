"""The clusters that a label tree puts above very many siblings."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.preprocessing import normalize
from strategies import seeds

from hiercode.core.hierarchy import Hierarchy
from hiercode.heads import clustering


def clustered(features, labels=None):
    """The clusters above each of the flat classes, which by default have a document each."""
    labels = sparse.eye(features.shape[0], dtype=bool, format="csr") if labels is None else labels
    tree = Hierarchy.from_paths((str(label),) for label in range(labels.shape[1]))
    nodes = clustering.with_clusters(tree, features, labels, seed=0)
    assert nodes.child_counts.max() <= clustering.MAX_CHILDREN
    above = {int(nodes.paths[leaf][-1]): nodes.paths[leaf][:-1] for leaf in nodes.leaves}
    return [above[label] for label in range(labels.shape[1])]


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_classes_of_one_topic_share_a_cluster(form):
    topics = np.arange(600) % 30
    features = np.hstack([np.eye(30)[topics], np.eye(600)])  # a term of its topic, and one of its own
    clusters = clustered(form(features))
    assert len(set(clusters)) > 2
    assert len(set(zip(topics, clusters, strict=True))) <= 33


@pytest.mark.parametrize(("count", "depth"), [(256, 0), (257, 1), (4096, 1), (4097, 2)])
@pytest.mark.parametrize("value", [0, 1, 1e200])
@pytest.mark.filterwarnings("ignore:overflow")
def test_classes_that_are_all_alike_still_lie_equally_deep_in_small_clusters(count, depth, value):
    features = sparse.csr_matrix(np.full((count, 2), float(value)))
    assert set(map(len, clustered(features))) == {depth}


@given(seeds, st.integers(2, 5))
def test_a_similarity_is_the_cosine_with_the_clusters_other_rows(seed, width):
    rng = np.random.default_rng(seed)
    rows = normalize(rng.poisson(0.7, (30, 6)) + 0.0)
    assigned = rng.permutation(30) % width
    found = clustering._similarities(sparse.csr_matrix(rows), assigned, width)
    for row, cluster in np.ndindex(found.shape):
        others = rows[(assigned == cluster) & (np.arange(30) != row)].sum(axis=0)
        assert found[row, cluster] == pytest.approx(rows[row] @ normalize([others])[0])


@given(seeds, st.integers(2, 5), st.integers(0, 9))
def test_a_row_is_refused_only_by_full_clusters(seed, width, spare):
    similarities = np.random.default_rng(seed).random((20, width)) + np.arange(width) / 4
    capacity = -(-20 // width) + spare
    assigned = clustering._within_capacity(similarities, capacity)
    sizes = np.bincount(assigned, minlength=width)
    assert sizes.max() <= capacity
    for row, cluster in enumerate(assigned):
        assert (sizes[similarities[row] > similarities[row, cluster]] == capacity).all()
