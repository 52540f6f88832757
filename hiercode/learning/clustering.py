"""Put groups between a class and its very many children, so that no SVM of a tree code has thousands of siblings.

Children are grouped by their documents' mean direction, through balanced 2-means as in Parabel (Prabhu et al., 2018).
"""

import numpy as np
from scipy import sparse

from hiercode.core.arrays import FLOAT_LANES, Array, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.features.matrices import document_frequencies, scaled, with_terms

MAX_CHILDREN = 256
_GROUP_SIZE = 4 * FLOAT_LANES
_HALVINGS_A_LEVEL = 5
_ROUNDS = 6
_MARK = "\0"  # begins a group's name, as no class's can


def is_group(path: ClassPath) -> bool:
    return bool(path) and path[-1].startswith(_MARK)


def without_groups(path: ClassPath) -> ClassPath:
    return tuple(part for part in path if not part.startswith(_MARK))


def with_groups(tree: Hierarchy, features: Matrix, labels: Matrix, seed: int) -> Hierarchy:
    """`labels` is a sparse mask, documents × the tree's leaves."""
    if tree.child_counts.max() <= MAX_CHILDREN:
        return tree
    members = sparse.csr_matrix((labels @ tree.lineages(tree.leaves)).T, dtype=np.float32)
    rng, paths = np.random.default_rng(seed), list(tree.paths)
    for parent, children in enumerate(tree.children):
        groups: list[ClassPath] = [()] * len(children)
        if len(children) > MAX_CHILDREN:
            sums = sparse.csr_matrix(members[children] @ features)
            groups = _groups(scaled(sums, np.ones(sums.shape[1])), rng)
        for child, group in zip(children, groups, strict=True):
            paths[child] = (*paths[parent], *group, tree.paths[child][-1])
    return Hierarchy.from_paths(paths, tree.root)


def _groups(directions: Matrix, rng: np.random.Generator) -> list[ClassPath]:
    """The groups above each row. All lie equally deep, and the levels are about equally wide."""
    halvings = int(np.ceil(np.log2(directions.shape[0] / _GROUP_SIZE)))
    turns = np.zeros((directions.shape[0], halvings), dtype=int)
    parts = [np.arange(directions.shape[0])]
    for halving in range(halvings):
        for rows in parts:
            turns[rows, halving] = _halves(directions[rows], rng)
        parts = [rows[turns[rows, halving] == side] for rows in parts for side in (0, 1)]
    levels = np.array_split(np.arange(halvings), -(-halvings // _HALVINGS_A_LEVEL))
    return [tuple(_MARK + "".join(map(str, own[level])) for level in levels) for own in turns]


def _halves(directions: Matrix, rng: np.random.Generator) -> Array:
    """A mask of one half of the rows."""
    directions = with_terms(directions, np.flatnonzero(document_frequencies(directions)))
    count = directions.shape[0]
    sides = np.zeros((count, 2))
    sides[rng.choice(count, 2, replace=False), [0, 1]] = 1
    for _ in range(_ROUNDS):
        centres = directions.T @ sides
        centres /= np.maximum(np.sqrt(np.square(centres).sum(axis=0)), 1e-30)
        is_second = np.zeros(count, dtype=bool)
        is_second[np.argsort(directions @ (centres[:, 1] - centres[:, 0]), kind="stable")[count // 2 :]] = True
        sides = np.column_stack([~is_second, is_second]).astype(np.float64)
    return is_second
