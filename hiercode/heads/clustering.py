"""Put clusters between a class and its very many children, so that no SVM of a label tree has thousands of siblings.

Children are clustered by their documents' mean direction, through spherical k-means as in Bonsai (Khandagale et al.,
2020), but with a limit on each cluster's size.
"""

import math

import numpy as np
from scipy import sparse

from hiercode.core.arrays import FLOAT_LANES, Array, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.features.matrices import document_frequencies, scaled, with_terms
from hiercode.heads.signals import by_batch

MAX_CHILDREN = 256
_MEAN_SIZE = 128  # classes in a cluster of the lowest level. More give their SVMs more negatives, and take longer
_UNEVENNESS = 2  # a cluster may have this many times the mean size
_UPPER_WIDTH = FLOAT_LANES  # clusters side by side at the upper levels, whose SVMs so fill one block
_LOWEST_WIDTH = 2 * FLOAT_LANES  # and at the lowest, on average at most
_ROUNDS = 6
_CLASSES_AT_ONCE = 1024
_MARK = "\0"  # begins a cluster's name, as no class's can


def is_cluster(path: ClassPath) -> bool:
    return bool(path) and path[-1].startswith(_MARK)


def without_clusters(path: ClassPath) -> ClassPath:
    return tuple(part for part in path if not part.startswith(_MARK))


def with_clusters(tree: Hierarchy, features: Matrix, labels: Matrix, seed: int) -> Hierarchy:
    """The tree with clusters put in. `labels` is a sparse mask, documents × the tree's leaves."""
    if tree.child_counts.max() <= MAX_CHILDREN:
        return tree
    members = sparse.csr_matrix((labels @ tree.lineages(tree.leaves)).T, dtype=np.float32)  # classes × documents
    rng = np.random.default_rng(seed)
    paths = list(tree.paths)
    for parent, children in enumerate(tree.children):
        clusters: list[ClassPath] = [()] * len(children)
        if len(children) > MAX_CHILDREN:
            directions = _directions(members[children], features)
            clusters = _clusters(directions, _levels(len(children)), rng)
        for child, cluster in zip(children, clusters, strict=True):
            paths[child] = (*paths[parent], *cluster, tree.paths[child][-1])
    return Hierarchy.from_paths(paths, tree.root)


def _directions(members: Matrix, features: Matrix) -> Matrix:
    """Classes × terms: the sum of each class's documents, cut down to its heavier terms, at unit length."""
    ones = np.ones(features.shape[1])

    def directions_of(classes: Matrix) -> Matrix:
        sums = scaled(sparse.csr_matrix(classes @ features), ones)
        sizes = np.diff(sums.indptr)
        mean_squares = np.repeat(1 / np.maximum(sizes, 1), sizes)  # stored values
        sums.data[np.square(sums.data) < 0.99 * mean_squares] = 0  # short of 1, so that equal values all stay
        sums.eliminate_zeros()
        return _in_float32(scaled(sums, ones))

    return by_batch(members, directions_of, _CLASSES_AT_ONCE)


def _in_float32(matrix: Matrix) -> Matrix:
    """A compact copy. `astype` would sort each row first."""
    return sparse.csr_matrix((matrix.data.astype(np.float32), matrix.indices.copy(), matrix.indptr), matrix.shape)


def _levels(count: int) -> int:
    """How many levels of clusters go above so many classes."""
    levels = 1
    while _MEAN_SIZE * _LOWEST_WIDTH * _UPPER_WIDTH ** (levels - 1) < count:
        levels += 1
    return levels


def _clusters(directions: Matrix, levels: int, rng: np.random.Generator) -> list[ClassPath]:
    """The clusters above each row. All lie equally deep, so that their paths' losses compare."""
    count = directions.shape[0]
    width = math.ceil(count / _MEAN_SIZE)
    if levels > 1:
        width = min(width, _UPPER_WIDTH)
    assigned = _k_means(directions, width, rng)
    paths: list[ClassPath] = [()] * count
    for cluster in np.unique(assigned).tolist():
        rows = np.flatnonzero(assigned == cluster)
        below = _clusters(directions[rows], levels - 1, rng) if levels > 1 else [()] * len(rows)
        name = f"{_MARK}{cluster}"
        for row, path in zip(rows.tolist(), below, strict=True):
            paths[row] = (name, *path)
    return paths


def _k_means(directions: Matrix, width: int, rng: np.random.Generator) -> Array:
    """Each row's cluster, of `width`."""
    count = directions.shape[0]
    assigned = rng.permutation(count) % width
    if width == 1:
        return assigned
    directions = with_terms(directions, np.flatnonzero(document_frequencies(directions)))
    capacity = math.ceil(_UNEVENNESS * count / width)
    for _ in range(_ROUNDS):
        assigned = _within_capacity(_similarities(directions, assigned, width), capacity)
    return assigned


def _similarities(directions: Matrix, assigned: Array, width: int) -> Array:
    """Rows × clusters: a row's cosine with the sum of a cluster's other rows.

    Sparse rows share few terms, so a sum that held the row itself would keep it wherever it began.
    """
    count, terms = directions.shape
    sizes = np.diff(directions.indptr)
    cells = directions.indices, np.repeat(assigned.astype(np.int32), sizes)
    sums = sparse.coo_matrix((directions.data, cells), shape=(terms, width)).toarray()
    products = (directions @ sums).astype(np.float64)  # rows × clusters

    own = np.arange(count), assigned
    squared_lengths = np.tile(np.bincount(assigned, products[own], width), (count, 1))  # of the sums
    with_itself = np.minimum(sizes, 1)  # each row's product, which is 0 for a class without documents
    squared_lengths[own] += with_itself - 2 * products[own]
    products[own] -= with_itself
    return products / np.sqrt(np.maximum(squared_lengths, 1e-3))


def _within_capacity(similarities: Array, capacity: int) -> Array:
    """Each row's best cluster that has room. Where too many want one, those with most to lose get it."""
    count, width = similarities.shape
    assigned = np.empty(count, np.intp)
    room = np.full(width, capacity)
    waiting = np.arange(count)
    while len(waiting):
        offers = np.where(room > 0, similarities[waiting], -np.inf)  # waiting × clusters
        wanted = offers.argmax(axis=1)
        second_best, best = np.sort(offers, axis=1)[:, -2:].T
        queue = np.lexsort((second_best - best, wanted))
        waiting = waiting[queue]
        wanted = wanted[queue]
        places = np.arange(len(queue)) - np.searchsorted(wanted, wanted)
        is_admitted = places < room[wanted]
        assigned[waiting[is_admitted]] = wanted[is_admitted]
        room -= np.bincount(wanted[is_admitted], minlength=width)
        waiting = waiting[~is_admitted]
    return assigned
