"""Centroids that move among unlabelled vectors, on clusters whose true centres are known."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from hiercode.selection import pool
from hiercode.selection.pool import neighbourhoods, pool_centroids

CLASSES = 6
DIMENSIONS = 40
NO_LABELS = np.zeros(CLASSES, dtype=int)


def around(centres, classes, spread, rng):
    return normalize(centres[classes] + spread * rng.normal(size=(len(classes), DIMENSIONS))).astype(np.float32)


def clusters(seed, count=CLASSES):
    """The centres, and for each a name that only roughly points at it."""
    rng = np.random.default_rng(seed)
    centres = normalize(rng.normal(size=(count, DIMENSIONS)))
    return rng, centres, around(centres, np.arange(CLASSES), 0.25, rng)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "sizes", [[100] * 6, [400, 200, 60, 40, 30, 30], [100] * 9], ids=["even", "uneven", "out of scope"]
)
def test_centroids_classify_better_than_the_names_that_they_start_from(seed, sizes):
    rng, centres, names = clusters(seed, len(sizes))
    classes = np.repeat(np.arange(len(sizes)), sizes)
    found = pool_centroids(neighbourhoods(around(centres, classes, 0.15, rng)), names, NO_LABELS)
    classes = classes[classes < CLASSES]
    new = around(centres, classes, 0.15, rng)
    before, after = (((new @ vectors.T).argmax(axis=1) == classes).mean() for vectors in (names, found.vectors))
    assert found.trust > 0 and after > before


def test_a_pool_whose_clusters_are_not_the_classes_is_not_trusted():
    rng, _, names = clusters(0)
    noise = normalize(rng.normal(size=(1000, DIMENSIONS))).astype(np.float32)
    found = pool_centroids(neighbourhoods(noise), names, NO_LABELS)
    assert found.trust == 0 and not found.vectors.any()


@pytest.mark.parametrize("count", [0, 1, 10])
def test_a_handful_of_texts_and_those_of_unknown_tokens_teach_nothing(count):
    rng, centres, names = clusters(0)
    vectors = np.vstack([around(centres, np.arange(12) % CLASSES, 0.1, rng)[:count], np.zeros((200, DIMENSIONS))])
    assert pool_centroids(neighbourhoods(vectors), names, NO_LABELS).trust == 0


def test_a_class_with_nothing_to_start_from_gets_no_centroid():
    rng, centres, names = clusters(0)
    names[2] = 0
    found = pool_centroids(neighbourhoods(around(centres, np.arange(600) % CLASSES, 0.1, rng)), names, NO_LABELS)
    assert found.vectors.any(axis=1).tolist() == [True, True, False, True, True, True]


def test_neighbours_are_the_nearest_within_each_part(monkeypatch):
    monkeypatch.setattr(pool, "_PART", 60)
    monkeypatch.setattr(pool, "_CELLS_AT_ONCE", 1000)
    vectors = normalize(np.random.default_rng(0).normal(1, 1, size=(100, DIMENSIONS)))
    found = neighbourhoods(vectors)
    mean = normalize(vectors.mean(axis=0, keepdims=True))
    centred = vectors - vectors @ mean.T @ mean
    for start in (0, 50):
        part = centred[start : start + 50]
        expected = start + NearestNeighbors(n_neighbors=11, metric="cosine").fit(part).kneighbors(part)[1]
        assert np.array_equal(np.sort(found.neighbours[start : start + 50]), np.sort(expected))
        assert np.allclose(found.smoothed[start : start + 50], vectors[expected].mean(axis=1))
