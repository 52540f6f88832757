"""Labelled documents, whatever they were read from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeVar

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import DataError
from hiercode.core.folds import feature_groups, group_numbers, text_groups
from hiercode.core.hierarchy import ClassPath, Hierarchy, OtherParents, deepest
from hiercode.core.metrics import label_mask
from hiercode.datasets.reading import UNSETTLED, Reading
from hiercode.features.folding import comparable
from hiercode.features.matrices import stacked
from hiercode.features.source import Documents

_T = TypeVar("_T")


@dataclass(frozen=True)
class Corpus:
    source: str  # for messages
    ids: list[str]
    texts: list[str]
    labels: list[tuple[ClassPath, ...]]
    hierarchy: Hierarchy  # from the training documents; a test label may lie outside it
    features: Matrix | None = None  # ready-made, in place of the texts
    is_test: Array | None = None  # None where the split is ours to draw
    reading: Reading = UNSETTLED
    remarks: tuple[str, ...] = ()  # for `data check`, on what the reader left out
    places: list[str] = field(default_factory=list)  # in the user's file, such as "line 7"; empty for a named corpus
    descriptions: dict[ClassPath, str] = field(default_factory=dict)  # from --class-names
    group_keys: list[str] = field(default_factory=list)  # each document's cell in the group field, if there is one
    is_grouped: bool = True  # False under `dataset.groups: none`
    is_chosen: Array | None = None  # marks what a program queued as hard or typical; None where there is no such
    unlabelled: list[str] = field(default_factory=list)  # further texts, from --unlabelled, which are no documents

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_multilabel(self) -> bool:
        return any(len(labels) != 1 for labels in self.labels)

    @property
    def classes(self) -> list[ClassPath]:
        """The one label of each document."""
        return [labels[0] for labels in self.labels]

    def without_test(self) -> "Corpus":
        return self if self.is_test is None else self.take(~self.is_test)

    def without_ancestors(self, other_parents: OtherParents | None = None) -> "Corpus":
        """Drop each label that stands beside its descendant, to which it adds nothing. By default all parents count."""
        if other_parents is None:
            other_parents = self.hierarchy.other_parents
        used = set(chain.from_iterable(self.labels))
        if len(deepest(used, other_parents)) == len(used):  # no label is above any other
            return self
        reduced = [deepest(labels, other_parents) if len(labels) > 1 else labels for labels in self.labels]
        return replace(self, labels=reduced)

    def as_single_paths(self) -> "Corpus | None":
        """If every row lists one class with its ancestors, return the labelled rows with that class alone."""
        if all(len(labels) < 2 for labels in self.labels):
            return None
        reduced = self.without_ancestors()
        sizes = np.array(list(map(len, reduced.labels)))
        return reduced.take(sizes == 1) if sizes.max() == 1 else None

    def documents(self) -> Documents:
        """Return what features are made from."""
        return Documents(self.source, self.texts, self.features)

    def groups(self) -> Array:
        """Return a number for each document, which is the same throughout a group. No split may part a group.

        Copies of a text, or of ready-made features, are one group, and so are documents with the same group key. An
        empty text or key joins nothing.
        """
        if not self.is_grouped:
            return np.arange(len(self))
        copies = self._copies()
        if not self.group_keys:
            return copies
        return _joined_groups(copies, group_numbers(self.group_keys))

    def _copies(self) -> Array:
        if self.features is None:
            return text_groups(map(comparable, self.texts))
        return feature_groups(self.features)

    def shares_group_with(self, other: "Corpus") -> Array:
        """Mark each of these documents that is in one group with a document of a corpus that was read apart."""
        if not (self.is_grouped and other.is_grouped and len(self) and len(other)):
            return np.zeros(len(self), dtype=bool)
        groups = self.followed_by(other).groups()
        return np.isin(groups[: len(self)], groups[len(self) :])

    def followed_by(self, other: "Corpus") -> "Corpus":
        """Append another corpus's documents. All else is this one's, and none is marked for testing."""
        group_keys = []
        if self.group_keys or other.group_keys:
            for part in (self, other):
                group_keys += part.group_keys or [""] * len(part)
        is_chosen = None
        if self.is_chosen is not None or other.is_chosen is not None:
            is_chosen = np.concatenate([part._chosen_mask() for part in (self, other)])
        return replace(
            self,
            ids=self.ids + other.ids,
            texts=self.texts + other.texts,
            labels=self.labels + other.labels,
            places=self.places + other.places if self.places and other.places else [],
            group_keys=group_keys,
            features=_stacked_features(self, other),
            is_test=None,
            is_chosen=is_chosen,
        )

    def _chosen_mask(self) -> Array:
        return np.zeros(len(self), dtype=bool) if self.is_chosen is None else self.is_chosen

    def rough_stored_values(self) -> int:
        """Estimate how many non-zero features the documents have, without tokenising them."""
        if self.features is not None:
            return int(self.features.size)
        return sum(min(len(text), 2000) for text in self.texts) // 12

    def label_sizes(self) -> Counter[ClassPath]:
        """Count the documents of each label."""
        return Counter(chain.from_iterable(self.labels))

    def take(self, rows: Array) -> "Corpus":
        """Select documents by row numbers or by a mask."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        positions = rows.tolist()

        def taken(values: list[_T]) -> list[_T]:
            return [values[position] for position in positions]

        return replace(
            self,
            ids=taken(self.ids),
            texts=taken(self.texts),
            labels=taken(self.labels),
            places=taken(self.places) if self.places else [],
            group_keys=taken(self.group_keys) if self.group_keys else [],
            features=None if self.features is None else self.features[rows],
            is_test=None if self.is_test is None else self.is_test[rows],
            is_chosen=None if self.is_chosen is None else self.is_chosen[rows],
        )

    def label_matrix(self, labels: Sequence[ClassPath]) -> Matrix:
        """Return a sparse mask, documents × these labels."""
        return label_mask(self.labels, labels)


def _joined_groups(first: Array, second: Array) -> Array:
    """Number the groups that arise where documents are together if either grouping has them together."""
    from scipy.sparse.csgraph import connected_components  # slow to import, and only a group field needs it

    # A graph whose nodes are the groups of both groupings. Each document is an edge between its two.
    offset = first.max() + 1
    nodes = offset + second.max() + 1
    edges = sparse.coo_matrix((np.ones(len(first), dtype=bool), (first, offset + second)), shape=(nodes, nodes))
    _, components = connected_components(edges, directed=False)
    return group_numbers((components[first] + 1).tolist())


def _stacked_features(first: Corpus, second: Corpus) -> Matrix | None:
    if first.features is None and second.features is None:
        return None
    if first.features is None or second.features is None:
        raise DataError(f"Of {first.source} and {second.source}, one holds text and one features. Give two of a kind.")
    if first.features.shape[1] != second.features.shape[1]:
        raise DataError(
            f"{first.source} has {first.features.shape[1]:,} features and {second.source} "
            f"{second.features.shape[1]:,}. Make both in the same way."
        )
    return stacked([first.features, second.features])
