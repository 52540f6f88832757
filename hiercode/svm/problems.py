"""Binary problems over shared documents, posed by a coding matrix, by label, or among a tree's siblings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.hierarchy import Hierarchy
from hiercode.weighting.schemes import Scheme
from hiercode.weighting.statistics import Cells, ColumnStatistics, TermStatistics

_SAMPLED_DOCUMENTS = 200


@dataclass(frozen=True)
class ProblemBlock:
    """What a solver takes at one time."""

    features: Matrix  # documents × terms
    signs: Array  # documents × problems: +1, −1, or 0 for a document that the problem does not use
    factors: Array | None = None  # problems × terms: each problem's own weighting of sparse features
    normalise: bool = True  # whether rows are brought to unit length after that weighting
    weights: Array | None = None  # documents × problems: multiplies the cost of an error, as sample or class weight
    terms: Array | None = None  # where `features` keeps only some of all the terms: which
    documents: Array | None = None  # likewise for its rows
    bias: Array | None = None  # terms × problems: added to a linear SVM's weights once they are fitted

    def __len__(self) -> int:
        return self.signs.shape[1]

    def weighed_signs(self) -> Array:
        """The signs, with 0 for a document of no weight."""
        return self.signs if self.weights is None else np.where(self.weights > 0, self.signs, np.int8(0))

    def biased(self, bias: Array) -> "ProblemBlock":
        """The same, with this added to any bias that it has."""
        return replace(self, bias=bias if self.bias is None else self.bias + bias)

    def usual_divisors(self) -> Array | float:
        """What each SVM's products are divided by, where it has term factors."""
        if self.factors is None or not self.normalise:
            return 1.0
        step = 1 + len(self.signs) // _SAMPLED_DOCUMENTS
        sample = sparse.csr_matrix(self.features[::step])
        return np.sqrt(sample.power(2) @ self.factors.T**2).mean(axis=0)


def constant_answers(signs: Array) -> Array:
    """For each problem, 0 if it has documents on both sides. Otherwise nothing is trained, and this is the answer."""
    by_problem = np.ascontiguousarray(signs.T)
    has_positive = (by_problem > 0).any(axis=1)
    has_negative = (by_problem < 0).any(axis=1)
    return np.where(has_positive, np.where(has_negative, 0.0, 1.0), -1.0)


class BinaryProblems(Protocol):
    """A set of problems that is posed a block at a time, so that not all need be in memory."""

    @property
    def features(self) -> Matrix: ...

    def units(self, size: int) -> list[list[range]]:
        """All problems in order, in blocks of at most `size`. The blocks of one unit of work share their preparation.

        A result may depend on the cut into blocks, so only the data may decide that.
        """

    def pose_unit(self, blocks: list[range]) -> Iterator[ProblemBlock]: ...


class SeparateBlocks(ABC):
    """Problems whose blocks share no preparation, so that each is a unit of work."""

    @abstractmethod
    def blocks(self, size: int) -> list[range]: ...

    @abstractmethod
    def pose(self, block: range) -> ProblemBlock: ...

    def units(self, size: int) -> list[list[range]]:
        return [[block] for block in self.blocks(size)]

    def pose_unit(self, blocks: list[range]) -> Iterator[ProblemBlock]:
        return map(self.pose, blocks)


def cut(problems: range, size: int) -> list[range]:
    return [problems[start : start + size] for start in range(0, len(problems), size)]


def _normalises(scheme: Scheme | None) -> bool:
    return scheme is None or scheme.normalise


class ColumnProblems(SeparateBlocks):
    """A problem for each column of a coding matrix."""

    def __init__(
        self,
        features: Matrix,
        classes: Array,
        matrix: Array,
        scheme: Scheme | None = None,
        weights: Array | None = None,
    ) -> None:
        """`matrix` is classes × columns. `classes` holds each document's row of it, and `weights` its weight."""
        self._weights = weights
        self.features = sparse.csr_matrix(features) if scheme else features
        self._classes = classes
        self.matrix = matrix
        self._scheme = scheme
        if scheme:
            memberships = sparse.eye(len(matrix), format="csr")[classes]  # documents × classes
            self._statistics = TermStatistics.count(scheme.terms_of(self.features), memberships)

    def blocks(self, size: int) -> list[range]:
        """Blocks that keep together the neighbours that use the same classes, as siblings in the tree code do."""
        is_used = self.matrix != 0  # classes × columns
        differs_from_next = (is_used[:, 1:] != is_used[:, :-1]).any(axis=0)
        changes = np.flatnonzero(differs_from_next) + 1
        blocks: list[range] = []
        for start, stop in pairwise([0, *changes.tolist(), is_used.shape[1]]):
            if blocks and stop - blocks[-1].start <= size:
                start = blocks.pop().start
            blocks += cut(range(start, stop), size)
        return blocks

    def pose(self, block: range) -> ProblemBlock:
        columns = self.matrix[:, block]
        factors = None
        if self._scheme:
            factors = np.array([self._factors(self._scheme, column) for column in columns.T])
        weights = None if self._weights is None else np.tile(self._weights[:, None], len(block))
        signs = columns.take(self._classes, axis=0)
        return ProblemBlock(self.features, signs, factors, _normalises(self._scheme), weights)

    def shared_factors(self) -> Array | None:
        """The terms' factors if there are some and every column has the same, as dense columns have under igm."""
        if not self._scheme:
            return None
        first, *others = self.matrix.T
        factors = self._factors(self._scheme, first)
        are_shared = all(np.array_equal(self._factors(self._scheme, column), factors) for column in others)
        return factors if are_shared else None

    def _factors(self, scheme: Scheme, column: Array) -> Array:
        """The terms' factors for a column, whose smaller side plays the label.

        Which side is +1 must not matter, as class names often decide that.
        """
        surplus = self._statistics.label_sizes @ column
        sides = [sign * column for sign in (1, -1) if sign * surplus <= 0]  # both, if they are equally large
        cells = [Cells(ColumnStatistics(self._statistics, side), 0) for side in sides]
        return np.max(list(map(scheme.factors, cells)), axis=0)


class LabelWeights(NamedTuple):
    """An error costs its document's weight, times that of its side of the label."""

    documents: Array  # documents
    positives: Array  # labels
    negatives: Array  # labels

    @classmethod
    def of(cls, documents: Array | None, labels: Matrix) -> "LabelWeights | None":
        """The weights where only documents have them. None where they have none either."""
        if documents is None:
            return None
        count = labels.shape[1]
        return cls(documents, np.ones(count), np.ones(count))


class LabelProblems(SeparateBlocks):
    """Binary relevance: each label against the documents that lack it."""

    def __init__(
        self, features: Matrix, labels: Matrix, scheme: Scheme | None = None, weights: LabelWeights | None = None
    ) -> None:
        """`labels` is a sparse mask, documents × labels."""
        self._weights = weights
        self.features = sparse.csr_matrix(features) if scheme else features
        self._labels = sparse.csc_matrix(labels)
        self._scheme = scheme
        if scheme:
            self._statistics = TermStatistics.count(scheme.terms_of(self.features), labels)
            # The statistics keep what the scheme needs of them, so that no worker computes it again.
            scheme.factors(Cells(self._statistics, 0))

    def blocks(self, size: int) -> list[range]:
        return cut(range(self._labels.shape[1]), size)

    def pose(self, block: range) -> ProblemBlock:
        has_label = self._labels[:, block.start : block.stop].toarray(order="C")  # documents × problems
        factors = None
        if self._scheme:
            factors = np.array([self._scheme.factors(Cells(self._statistics, label)) for label in block])
        weights = None
        if given := self._weights:
            weights = given.documents[:, None] * np.where(has_label, given.positives[block], given.negatives[block])
        signs = np.where(has_label, np.int8(1), np.int8(-1))
        return ProblemBlock(self.features, signs, factors, _normalises(self._scheme), weights)


class SiblingProblems:
    """Each class of a tree but the root against its siblings, on their parent's documents and those ones' terms."""

    def __init__(
        self,
        features: Matrix,
        members: Matrix,
        tree: Hierarchy,
        scheme: Scheme | None = None,
        weights: Array | None = None,
    ) -> None:
        """`members` is a sparse mask, documents × the tree's rows, that is closed under ancestors."""
        self._members = sparse.csc_matrix(members)
        self._parents = tree.parents[1:]  # problems; ascending
        self._scheme = scheme
        self._weights = weights  # of the documents
        self._top = self._among(features, self._children(0), weights)  # the root has all documents
        self.features = self._top.features

    def units(self, size: int) -> list[list[range]]:
        """A unit for each parent's children. The root's need no cutting out, so each of their blocks is one."""
        starts = np.flatnonzero(np.diff(self._parents, prepend=-1)).tolist()
        families = [cut(range(start, stop), size) for start, stop in pairwise([*starts, len(self._parents)])]
        return [[block] for block in families[0]] + families[1:]

    def pose_unit(self, blocks: list[range]) -> Iterator[ProblemBlock]:
        first = blocks[0].start
        parent = int(self._parents[first])
        if parent == 0:
            yield from self._top.pose_unit(blocks)
            return
        documents = self._documents(parent)
        features, terms = self._cut_out(documents)
        weights = None if self._weights is None else self._weights[documents]
        children = self._children(parent)
        rows = np.searchsorted(documents, children.indices)  # a child's documents are among its parent's
        children = sparse.csc_matrix((children.data, rows, children.indptr), (len(documents), children.shape[1]))
        problems = self._among(features, children, weights)
        for block in blocks:
            posed = problems.pose(range(block.start - first, block.stop - first))
            yield replace(posed, documents=documents, terms=terms)

    def _among(self, features: Matrix, children: Matrix, weights: Array | None) -> LabelProblems:
        return LabelProblems(features, children, self._scheme, LabelWeights.of(weights, children))

    def _children(self, parent: int) -> Matrix:
        """A sparse mask, all documents × the parent's children."""
        first, stop = np.searchsorted(self._parents, [parent, parent + 1]).tolist()
        return self._members[:, first + 1 : stop + 1]

    def _documents(self, parent: int) -> Array:
        start, stop = self._members.indptr[parent : parent + 2]
        if start == stop:  # as may happen in a fold. Any document stands in, as it is on no child's side
            return np.arange(1)
        return np.sort(self._members.indices[start:stop])

    def _cut_out(self, documents: Array) -> tuple[Matrix, Array | None]:
        """These documents' features. Sparse ones keep only some terms, which are returned too."""
        from hiercode.svm.packing import with_own_terms  # numba, which predicting does without

        features = self.features[documents]
        if not sparse.issparse(features):
            return features, None
        width = features.shape[1]
        spared = self._scheme.spared if self._scheme else 0  # the last columns, which a scheme leaves unweighted
        return with_own_terms(features, np.r_[0, width - spared : width])  # with the first, there is at least one
