"""A label tree: an SVM for each class against its siblings, fitted on their parent's documents.

The squared hinge losses are summed along a path, and a class's margin is 1 − √loss. A beam search visits only the most
promising branches. A cluster's loss counts for less than a class's, as its SVM must cover many unlike classes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hiercode.coding.codes import leaf_rows
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.heads.candidates import Candidates, Cells, candidate_count
from hiercode.heads.clustering import MAX_CHILDREN, is_cluster, with_clusters, without_clusters
from hiercode.heads.head import Task, Variant, batches
from hiercode.heads.scores import SparseScores
from hiercode.heads.svm_head import SvmHead, svms_from_stored
from hiercode.svm.ensemble import SiblingClassifiers
from hiercode.svm.problems import SiblingProblems

BEAM = 5  # the branches that are followed at each level, however poor
CLUSTER_BEAM = 10  # the same among clusters
CLUSTER_WEIGHT = 0.5  # of a cluster's loss
_PROMISING_MARGIN = -0.5  # a further branch is followed if its margin is above this
_EMPTY = np.int64(np.float32(np.inf).view(np.int32)) << 32  # a `_packed` node of infinite loss


@dataclass(frozen=True)
class LabelTree(SvmHead):
    # The tree with clusters put in where a class has very many children. Each of its nodes but the root has an SVM.
    nodes: Hierarchy
    most_labels: int  # of a training document
    cluster_weight: float = 1
    cluster_beam: int | None = None  # where all branches are clusters; with None, these are searched as classes are

    codes: ClassVar[tuple[str, ...]] = ("tree",)

    @classmethod
    def fit(cls, task: Task) -> "LabelTree":
        nodes = with_clusters(task.tree, task.features, task.labels, task.seed)
        rows_of_leaves = _tree_rows(task.tree, nodes)[nodes.leaves]
        leaf_nodes = nodes.leaves[np.argsort(rows_of_leaves)]  # in the order of the labels
        members = task.labels @ nodes.lineages(leaf_nodes)  # documents × nodes
        problems = SiblingProblems(task.features, members, nodes, task.scheme, task.document_weights)
        ensemble = task.trainer.fit(task.biased(problems))
        if len(nodes) == len(task.tree):
            return cls(task.tree, ensemble, nodes, task.most_labels)
        cluster_beam = CLUSTER_BEAM if task.tree.depths.max() == 1 else None
        return cls(task.tree, ensemble, nodes, task.most_labels, CLUSTER_WEIGHT, cluster_beam)

    @classmethod
    def trial(cls, task: Task, features: Matrix) -> Iterator[list[Variant]]:
        """In one batch, as its scores take little memory however many classes there are."""
        yield [Variant({}, cls.fit(task).scores(features))]

    def scores(self, features: Matrix, top_k: int | None = None) -> SparseScores:
        count = min(candidate_count(self.most_labels, top_k), len(self.tree.leaves))
        beam = self._beam(top_k or 0)
        most_visited = max(beam, self.most_labels) * self.nodes.child_counts.max()
        parts = [self._search(batch, count, beam) for batch in batches(features, most_visited)]
        return SparseScores(Candidates.joined(parts))

    def _beam(self, top_k: int) -> int:
        """The branches to follow at each level, which are enough to reach `top_k` leaves."""
        if self.cluster_beam is None:
            return max(BEAM, top_k)
        return max(self.cluster_beam, 1 + int(np.searchsorted(self._fewest_leaves, top_k)))

    @cached_property
    def _fewest_leaves(self) -> Array:
        """How many leaves the smallest of the lowest clusters has, the two smallest have, and so on."""
        lowest = np.unique(self.nodes.parents[self.nodes.leaves])
        return np.sort(self.nodes.child_counts[lowest]).cumsum()

    @cached_property
    def _loss_weights(self) -> Array:
        """Each node's."""
        return np.where(self._rows < 0, self.cluster_weight, 1).astype(np.float32)

    @cached_property
    def _rows(self) -> Array:
        return _tree_rows(self.tree, self.nodes)

    @cached_property
    def _siblings(self) -> SiblingClassifiers:
        return self.ensemble.by_parent(self.nodes.parents[1:])

    @cached_property
    def _first_children(self) -> Array:
        """Each node's first child. Siblings are neighbours, as nodes go level by level."""
        return 1 + np.searchsorted(self.nodes.parents[1:], np.arange(len(self.nodes)))

    def _search(self, features: Matrix, count: int, beam: int) -> Candidates:
        """Each table here has a row for each document, of `_packed` nodes in ascending order of loss."""
        documents = features.shape[0]
        frontier = np.zeros((documents, 1), np.int64)  # the root, at no loss
        leaves = np.zeros((documents, 0), np.int64)
        visited = []
        while frontier.shape[1]:
            new_leaves, inner = self._children(features, frontier)
            leaves = _lowest(np.hstack([leaves, new_leaves]), count)
            frontier = self._followed(inner, beam)
            visited.append(frontier)
        return Candidates.of_leaves(self.tree, self._cells(leaves), self._cells(np.hstack(visited)))

    def _children(self, features: Matrix, frontier: Array) -> tuple[Array, Array]:
        """The children of the frontier's nodes, in no order: a table of the leaves, and one of the others."""
        documents, slots = np.nonzero(frontier < _EMPTY)
        losses, parents = _unpacked(frontier[documents, slots])
        order = np.argsort(parents)  # so that a parent's weights stay in the cache
        documents = documents[order]
        slots = slots[order]
        parents = parents[order]

        decisions = self._siblings.decisions(features, documents, parents)  # parents × the most children
        places = np.arange(decisions.shape[1])
        is_child = places < self.nodes.child_counts[parents, None]
        children = np.where(is_child, self._first_children[parents, None] + places, 0)
        hinge_losses = np.clip(1 - decisions, 0, 1e9)
        packed = _packed(losses[order, None] + self._loss_weights[children] * np.square(hinge_losses), children)

        def table_of(is_kept: Array) -> Array:
            if not is_kept.any():
                return np.zeros((len(frontier), 0), np.int64)
            table = np.full((*frontier.shape, len(places)), _EMPTY)
            table[documents, slots] = np.where(is_kept, packed, _EMPTY)
            return table.reshape(len(frontier), -1)

        is_leaf = self.nodes.child_counts[children] == 0
        return table_of(is_child & is_leaf), table_of(is_child & ~is_leaf)

    def _followed(self, inner: Array, beam: int) -> Array:
        """The next frontier: the beam, and for a document that may have more labels, any further promising nodes."""
        frontier = _lowest(inner, max(beam, self.most_labels))
        further = frontier[:, beam:]
        losses, nodes = _unpacked(further)
        further[losses > self._loss_weights[nodes] * (1 - _PROMISING_MARGIN) ** 2] = _EMPTY
        is_used = (frontier < _EMPTY).any(axis=0)
        return frontier[:, : is_used.sum()]

    def _cells(self, table: Array) -> Cells:
        """The classes among a table's nodes, with their margins."""
        documents, slots = np.nonzero(table < _EMPTY)
        losses, nodes = _unpacked(table[documents, slots])
        rows = self._rows[nodes]
        is_class = rows > 0
        return Cells(documents[is_class], rows[is_class], 1 - np.sqrt(losses[is_class]))

    def reliance(self, path: ClassPath) -> Array:
        return self._reliance(path, with_ancestors=True)

    def distinctive_reliance(self, path: ClassPath) -> Array:
        return self._reliance(path, with_ancestors=False)

    def _reliance(self, path: ClassPath, with_ancestors: bool) -> Array:
        (row,) = leaf_rows(self.tree, [path])
        node = int(np.argmax(self._rows == row))
        parts = np.zeros(len(self.nodes))
        while node:
            parts[node] = self._loss_weights[node]
            node = self.nodes.parents[node]
            if not with_ancestors and self.nodes.child_counts[node] > 1:  # an only child has nothing to differ from
                break
        return parts[1:]

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        entries: dict[str, Any] = {"most_labels": self.most_labels}
        if self.nodes.paths != self.tree.paths:
            entries["nodes"] = self.nodes.paths
            entries["cluster_weight"] = self.cluster_weight
            entries["cluster_beam"] = self.cluster_beam
        return entries, self.stored_svms()

    @classmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> "LabelTree":
        nodes = Hierarchy.from_paths(entries["nodes"], tree.root) if "nodes" in entries else tree
        classes = {without_clusters(path) for path in nodes.paths if not is_cluster(path)}
        if classes != set(tree.paths):
            raise ValueError("its clusters do not fit its classes")
        weight = float(entries.get("cluster_weight", 1))
        beam = entries.get("cluster_beam")
        is_beam_valid = beam is None or (isinstance(beam, int) and 0 < beam <= MAX_CHILDREN)
        if not (0 < weight <= 1 and is_beam_valid):
            raise ValueError("its search of the clusters is out of range")
        ensemble = svms_from_stored(arrays, len(nodes) - 1)
        return cls(tree, ensemble, nodes, int(entries["most_labels"]), weight, beam)


def _tree_rows(tree: Hierarchy, nodes: Hierarchy) -> Array:
    """For each node, its row of the tree, or −1 for a cluster."""
    rows = np.full(len(nodes), -1)
    for node, path in enumerate(nodes.paths):
        if not is_cluster(path):
            rows[node] = tree.index[without_clusters(path)]
    return rows


def _packed(losses: Array, nodes: Array) -> Array:
    """Both as one integer, which sorts by loss and then by node. A float32 of 0 or more sorts as its bits do."""
    bits = losses.astype(np.float32).view(np.int32)
    return bits.astype(np.int64) << 32 | nodes


def _unpacked(packed: Array) -> tuple[Array, Array]:
    """The losses and the nodes."""
    bits = (packed >> 32).astype(np.int32)
    return bits.view(np.float32), packed & 0xFFFFFFFF


def _lowest(table: Array, count: int) -> Array:
    """The `count` lowest of each row, in ascending order."""
    if table.shape[1] > count:
        table = np.partition(table, count - 1, axis=1)[:, :count]
    return np.sort(table, axis=1)
