"""Move each class's centroid to where the unlabelled texts near it lie thickest.

This is k-means on an encoder's vectors, started at the classes' names and labelled texts and held near them. It takes
the classes to be clusters of the pool. Where they are not, as with emotions among topics, it does harm, so it also says
how far it can be trusted.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array
from hiercode.features.encoders.files import Encoder
from hiercode.features.source import Documents
from hiercode.runtime.workers import Workers

_NEIGHBOURS = 10
_PART = 16_384  # neighbours are sought among at most this many texts, so that the work is linear in the pool
_CELLS_AT_ONCE = 2**22
_ROUNDS = 6
_START_WEIGHT = 0.5  # of a text's cosine with a class's start, beside that with its centroid
_START_TEXTS = 4  # a centroid is drawn toward its start as by this many texts, and one more for each labelled one
# A text counts half where its cosine with its class's start is this share of the nearest text's.
_HALF_WEIGHT_AT = 0.55
_WEIGHT_WIDTH = 0.06
# Cohen's kappa between the classes of neighbours, at which the pool is trusted not at all and in full.
_LEAST_AGREEMENT = 0.35
_FULL_AGREEMENT = 0.65
_ENOUGH_TEXTS_A_CLASS = 25


class PoolCentroids(NamedTuple):
    vectors: Array  # classes × dimensions, each of unit length or 0
    trust: float  # from 0 to 1


class Neighbourhoods(NamedTuple):
    vectors: Array  # texts × dimensions
    common: Array  # dimensions: the direction of their mean, which tells no class from another
    neighbours: Array  # texts × neighbours: rows, a text's own among them
    smoothed: Array  # texts × dimensions: the mean vector of those


class Pool:
    """Distinct unlabelled texts, in random order. It keeps what all folds and recipes share."""

    def __init__(self, documents: Documents, encoder: Encoder) -> None:
        self.documents = documents
        self._encoder = encoder
        self._neighbourhoods: Neighbourhoods | None = None

    def __len__(self) -> int:
        return len(self.documents.texts())

    def centroids(self, sums: Array, sizes: Array, workers: Workers) -> PoolCentroids:
        """`sums` is classes × dimensions, of each class's name and labelled texts. `sizes` counts those texts."""
        if self._neighbourhoods is None:
            self._neighbourhoods = neighbourhoods(self.documents.vectors(self._encoder, workers))
        return pool_centroids(self._neighbourhoods, sums, sizes)


def neighbourhoods(vectors: Array) -> Neighbourhoods:
    vectors = vectors[vectors.any(axis=1)]  # a text of unknown tokens says nothing
    count = len(vectors)
    common = _unit_rows(vectors.sum(axis=0, keepdims=True))[0]
    neighbours = np.empty((count, min(1 + _NEIGHBOURS, count)), dtype=np.intp)
    smoothed = np.empty_like(vectors)
    for part in _batches(count, _PART):
        centred = _unit_rows(_without(common, vectors[part]))
        for batch in _batches(len(part), _CELLS_AT_ONCE // len(part)):
            distances = -centred[batch] @ centred.T
            nearest = part[distances.argpartition(neighbours.shape[1] - 1, axis=1)[:, : neighbours.shape[1]]]
            neighbours[part[batch]] = nearest
            smoothed[part[batch]] = vectors[nearest].mean(axis=1)
    return Neighbourhoods(vectors, common, neighbours, smoothed)


def pool_centroids(pool: Neighbourhoods, sums: Array, sizes: Array) -> PoolCentroids:
    """A class with neither a name nor a labelled text, as may happen in a fold, gets zeros."""
    has_start = sums.any(axis=1)
    vectors = np.zeros_like(sums)
    starts = _unit_rows(sums[has_start])
    trust = _trust(pool, starts)
    if trust:
        vectors[has_start] = _moved(pool, starts, sizes[has_start])
    return PoolCentroids(vectors, trust)


def _moved(pool: Neighbourhoods, starts: Array, sizes: Array) -> Array:
    texts = np.arange(len(pool.vectors))
    batches = _batches(len(texts), _CELLS_AT_ONCE // len(starts))
    highest_cosines = np.max([(pool.smoothed[batch] @ starts.T).max(axis=0) for batch in batches], axis=0)  # classes
    anchors = (_START_TEXTS + sizes[:, None]).astype(np.float32) * starts
    centroids = np.zeros_like(starts)
    for _ in range(_ROUNDS):
        classes = _nearest(pool.smoothed, centroids + _START_WEIGHT * starts)

        # A text far from its class's start may be of no class at all.
        cosines = np.einsum("td,td->t", pool.smoothed, starts[classes])
        closeness = cosines / np.maximum(highest_cosines[classes], 1e-6)
        weights = (1 + np.tanh((closeness - _HALF_WEIGHT_AT) / (2 * _WEIGHT_WIDTH))) / 2
        members = sparse.csr_matrix((weights, (classes, texts)), shape=(len(starts), len(texts)))
        centroids = _unit_rows(_without(pool.common, members @ pool.vectors + anchors))
    return centroids


def _trust(pool: Neighbourhoods, starts: Array) -> float:
    """High where neighbours are nearest to the same start, and there are enough texts for a mean of each class."""
    if len(starts) < 2 or len(pool.vectors) <= _NEIGHBOURS:
        return 0.0
    classes = _nearest(pool.vectors, starts)
    agreement = (classes[pool.neighbours] == classes[:, None]).mean()
    by_chance = ((np.bincount(classes) / len(classes)) ** 2).sum()
    if by_chance == 1:
        return 0.0
    kappa = (agreement - by_chance) / (1 - by_chance)
    of_agreement = np.clip((kappa - _LEAST_AGREEMENT) / (_FULL_AGREEMENT - _LEAST_AGREEMENT), 0, 1)
    of_size = min(len(classes) / len(starts) / _ENOUGH_TEXTS_A_CLASS, 1) ** 2
    return float(of_agreement * of_size)


def _nearest(vectors: Array, centres: Array) -> Array:
    """For each vector, the centre with which it has the largest product."""
    batches = _batches(len(vectors), _CELLS_AT_ONCE // len(centres))
    return np.concatenate([(vectors[batch] @ centres.T).argmax(axis=1) for batch in batches])


def _batches(count: int, most: int) -> list[Array]:
    """The numbers below `count`, in batches of about one size."""
    return np.array_split(np.arange(count), -(-count // max(most, 1))) if count else []


def _without(direction: Array, vectors: Array) -> Array:
    return vectors - np.outer(vectors @ direction, direction)


def _unit_rows(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
