import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from strategies import seeds

from hiercode.core.hierarchy import Hierarchy
from hiercode.heads.centroids import Centroids
from hiercode.heads.head import Task


@given(seeds)
def test_scores_follow_the_cosine_to_each_class_s_mean(seed):
    features = np.random.default_rng(seed).normal(size=(30, 5))
    classes = np.arange(30) % 3
    labels = sparse.eye(3, dtype=bool, format="csr")[classes]
    head = Centroids.fit(Task(Hierarchy.from_paths("abc"), features, labels, None, None))
    means = [normalize(features)[classes == one].mean(axis=0) for one in range(3)]
    assert head.scores(features).values == pytest.approx(2 * cosine_similarity(features, means) - 1, abs=1e-5)
