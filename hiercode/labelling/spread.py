"""Choose texts that are spread over a set: the one at the centre of each of its clusters."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from hiercode.core.arrays import Array
from hiercode.core.errors import DataError
from hiercode.features.encoders.files import Encoder
from hiercode.features.source import Documents
from hiercode.features.tfidf import TfIdf
from hiercode.runtime.workers import Workers
from hiercode.selection.recipe import MAX_TERMS

_ITERATIONS = 15
_MOST_CLUSTERS = 300  # of one k-means, whose time grows with clusters × texts
_DIMENSIONS = 200
_WORDS = TfIdf(counting="sublinear", max_terms=MAX_TERMS)


def text_vectors(documents: Documents, encoder: Encoder | None, seed: int, workers: Workers) -> Array:
    """Return documents × dimensions: an encoder's vectors, or else the main directions of their words' tf-idf."""
    if encoder:
        return documents.vectors(encoder, workers)
    try:
        words = _WORDS.fit(documents).transform(documents)
    except DataError:  # no text has a word, as may be so of a pool's last few
        return np.zeros((len(documents.texts()), 1))
    if words.shape[1] <= _DIMENSIONS:
        return words.toarray()
    reduction = TruncatedSVD(min(_DIMENSIONS, words.shape[0]), n_iter=2, random_state=seed)
    with threadpool_limits(1):
        return normalize(reduction.fit_transform(words.astype(np.float32)))


def central_rows(vectors: Array, weights: Array, count: int, seed: int, taken: int = 0) -> Array:
    """Return `count` rows, each nearest to the centre of its cluster, the heaviest cluster first.

    The last `taken` rows were chosen before. They add as many clusters, and a cluster that holds one is passed over.
    """
    free = len(vectors) - taken
    # One thread, as the order of a sum would otherwise decide between near ties.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = _clusters(vectors, weights, np.arange(len(vectors)), count + taken, seed)
    clusters = [rows for rows in clusters if rows.max() < free]
    clusters.sort(key=lambda rows: -weights[rows].sum())

    central = []
    for rows in clusters[:count]:
        centre = np.average(vectors[rows], axis=0, weights=weights[rows])
        central.append(rows[np.square(vectors[rows] - centre).sum(axis=1).argmin()])
    others = np.setdiff1d(np.arange(free), central)  # for where many texts have one vector
    return np.concatenate([central, others])[:count].astype(np.intp)


def _clusters(vectors: Array, weights: Array, rows: Array, count: int, seed: int) -> list[Array]:
    """Part these rows into at most `count` clusters, and return the rows of each."""
    if count >= len(rows):
        return list(rows[:, None])
    is_halved = count > _MOST_CLUSTERS
    means = KMeans(2 if is_halved else count, n_init=1, max_iter=_ITERATIONS, random_state=seed)
    means.fit(vectors[rows], sample_weight=weights[rows])
    if not is_halved:
        return [rows[means.labels_ == number] for number in np.unique(means.labels_)]

    axis = means.cluster_centers_[1] - means.cluster_centers_[0]
    first, second = np.array_split(rows[np.argsort(vectors[rows] @ axis, kind="stable")], 2)
    of_second = count // 2
    return [
        *_clusters(vectors, weights, first, count - of_second, seed),
        *_clusters(vectors, weights, second, of_second, seed),
    ]
