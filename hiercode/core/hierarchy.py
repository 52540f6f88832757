"""A tree of classes. A class is its whole path, so `a/other` and `b/other` are distinct."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import DataError

ClassPath = tuple[str, ...]
"""The names from just below the root down to a class. The root itself is `()`."""

MAX_DEPTH = 100


@dataclass(frozen=True)
class Hierarchy:
    """Classes in tie order: the root, then level by level, siblings in the order given."""

    paths: tuple[ClassPath, ...]
    root: str = ""

    @classmethod
    def from_paths(cls, paths: Iterable[Sequence[str]], root: str = "") -> "Hierarchy":
        """The smallest tree that holds these classes."""
        children: dict[ClassPath, list[ClassPath]] = {(): []}
        for path in dict.fromkeys(map(tuple, paths)):
            if len(path) > MAX_DEPTH:
                raise DataError(
                    f"The class {'/'.join(path[:3])}/... is {len(path)} levels deep; "
                    f"the limit is {MAX_DEPTH}. Check the path separator."
                )
            for depth in range(1, len(path) + 1):
                if path[:depth] not in children:
                    children[path[:depth]] = []
                    children[path[: depth - 1]].append(path[:depth])
        order: list[ClassPath] = [()]
        for parent in order:
            order.extend(children[parent])
        hierarchy = cls(tuple(order), root)
        name, uses = Counter(hierarchy.names).most_common(1)[0]
        if uses > 1:
            raise DataError(f"Two different classes would both be written '{name}'. Rename one of them.")
        return hierarchy

    def __len__(self) -> int:
        return len(self.paths)

    def name(self, path: ClassPath) -> str:
        """A class as it is written in results."""
        return "/".join((self.root, *path) if self.root else path) or "/"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(self.name, self.paths))

    @cached_property
    def index(self) -> dict[ClassPath, int]:
        return {path: row for row, path in enumerate(self.paths)}

    @cached_property
    def parents(self) -> Array:
        """Each class's parent; −1 for the root."""
        return np.array([self.index[path[:-1]] if path else -1 for path in self.paths])

    @cached_property
    def depths(self) -> Array:
        return np.array([len(path) for path in self.paths])

    @cached_property
    def children(self) -> tuple[list[int], ...]:
        children: tuple[list[int], ...] = tuple([] for _ in self.paths)
        for child, parent in enumerate(self.parents[1:], start=1):
            children[parent].append(child)
        return children

    @cached_property
    def leaves(self) -> Array:
        return np.flatnonzero([not below for below in self.children])

    @cached_property
    def child_counts(self) -> Array:
        return np.bincount(self.parents[1:], minlength=len(self))

    def lineages(self, rows: Array) -> Matrix:
        """A sparse mask, these rows × all: each with its ancestors."""
        from scipy import sparse  # which reading a config does without

        cells = [
            (at, self.index[self.paths[row][:depth]])
            for at, row in enumerate(rows)
            for depth in range(self.depths[row] + 1)
        ]
        return sparse.csr_matrix(
            (np.ones(len(cells), dtype=bool), tuple(np.array(cells).T)), shape=(len(rows), len(self))
        )

    def subtree(self, node: int) -> list[int]:
        """A class and all its descendants."""
        found = [node]
        for member in found:
            found.extend(self.children[member])
        return found

    def rows(self, paths: Iterable[ClassPath]) -> Array:
        return np.array([self.index[path] for path in paths], dtype=np.intp)

    def pruned(self, paths: Iterable[ClassPath]) -> "Hierarchy":
        """Only these classes and their ancestors, in the same order."""
        kept = {path[:depth] for path in set(paths) for depth in range(len(path) + 1)}
        return Hierarchy(tuple(path for path in self.paths if path in kept), self.root)


def closure(paths: Iterable[ClassPath]) -> set[ClassPath]:
    """These classes and their ancestors, without the root."""
    return {path[:depth] for path in paths for depth in range(1, len(path) + 1)}


def deepest(paths: Collection[ClassPath]) -> tuple[ClassPath, ...]:
    """In the same order, without any class that is above another."""
    above = {path[:depth] for path in paths for depth in range(len(path))}
    return tuple(path for path in paths if path not in above)


def are_related(first: ClassPath, second: ClassPath) -> bool:
    """Whether one is the other, or above it."""
    return first[: len(second)] == second[: len(first)]


def overlap(first: ClassPath, second: ClassPath) -> tuple[int, int]:
    """Sizes of the intersection and the union of two classes' ancestor sets, the root included."""
    shared = 0
    for ours, theirs in zip(first, second, strict=False):
        if ours != theirs:
            break
        shared += 1
    return shared + 1, len(first) + len(second) - shared + 1


def overlaps(truths: Sequence[ClassPath], classes: Sequence[ClassPath]) -> tuple[Array, Array]:
    """`overlap` as two tables, a row per true class. A true class need not be among `classes`."""
    table = np.array([[overlap(truth, guess) for guess in classes] for truth in truths], dtype=np.int64)
    return table[..., 0], table[..., 1]


def without_shared_root(paths: Iterable[ClassPath]) -> tuple[list[ClassPath], str]:
    """If all paths share their first part, that is the root."""
    paths = list(paths)
    tops = {path[:1] for path in paths}
    if len(tops) == 1 and any(len(path) > 1 for path in paths):
        return [path[1:] for path in paths], paths[0][0]
    return paths, ""
