"""A taxonomy. A class is its whole path through its first parents, so `a/other` and `b/other` are distinct."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import DataError

if TYPE_CHECKING:
    from hiercode.core.ancestry import Ancestry

ClassPath = tuple[str, ...]
"""The names from just below the root down to a class. The root itself is `()`."""

OtherParents = Mapping[ClassPath, tuple[ClassPath, ...]]
"""The parents after the first, of each class that has several."""
FIRST_PARENTS_ONLY: OtherParents = {}

MAX_DEPTH = 100


class OtherName(NamedTuple):
    """A synonym, or a name in another language."""

    text: str
    language: str = ""  # a tag in lower case, such as "de", where the file gives one


@dataclass(frozen=True)
class ClassDetails:
    """What is known of a class besides its path."""

    ids: tuple[str, ...] = ()  # from a taxonomy. The first is the one to show
    other_parents: tuple[ClassPath, ...] = ()  # its path goes through the first
    spelling: str | None = None  # its label in the training data, where the `PathStyle` gives another
    name: str | None = None  # where its path ends otherwise, as when an id tells it from a sibling of the same name
    other_names: tuple[OtherName, ...] = ()
    description: str = ""


class TaxonomyClass(NamedTuple):
    """All that a taxonomy says of one class."""

    id: str  # its label, where the file gives no id
    name: str
    label: str
    parents: tuple[str, ...]  # their ids; none at the top
    other_names: tuple[OtherName, ...]
    description: str


class PathStyle(NamedTuple):
    """What a label has before, between and after the names of its path."""

    prefix: str = ""
    separator: str = "/"
    suffix: str = ""


_NO_DETAILS = ClassDetails()
_SLASHES = PathStyle()


@dataclass(frozen=True)
class Hierarchy:
    """Classes in tie order: the root, then level by level, siblings in the order given.

    The arrays below have a row for each class, and describe the tree of first parents.
    """

    paths: tuple[ClassPath, ...]
    root: str = ""
    details: Mapping[ClassPath, ClassDetails] = field(default_factory=dict, hash=False)  # of the classes that have any
    style: PathStyle = _SLASHES
    replacements: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)  # by retired id; may be ()
    language: str = ""  # of the names, where the file has tags
    # The taxonomy that this was cut from, if that has other parents, which may lie outside this part.
    whole: "Hierarchy | None" = field(default=None, compare=False, repr=False)

    @classmethod
    def from_paths(cls, paths: Iterable[Sequence[str]], root: str = "") -> "Hierarchy":
        """Build the smallest tree that holds these classes."""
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

    def stored(self) -> dict[str, Any]:
        """Return all of it, ready for JSON."""
        return {
            "root": self.root,
            "paths": self.paths,
            "details": [{"path": path, **_given(details)} for path, details in self.details.items()],
            "style": self.style._asdict(),
            "replacements": dict(self.replacements),
            "language": self.language,
        }

    @classmethod
    def from_stored(cls, entries: Mapping[str, Any]) -> "Hierarchy":
        """Undo `stored`. Only `root` and `paths` are required."""
        details = {}
        for entry in entries.get("details", []):
            details[tuple(entry["path"])] = ClassDetails(
                ids=tuple(entry.get("ids", ())),
                other_parents=tuple(map(tuple, entry.get("other_parents", ()))),
                spelling=entry.get("spelling"),
                name=entry.get("name"),
                other_names=tuple(OtherName(*other) for other in entry.get("other_names", ())),
                description=entry.get("description", ""),
            )
        paths = tuple(map(tuple, entries["paths"]))
        style = PathStyle(**entries.get("style", {}))
        replacements = {retired: tuple(ids) for retired, ids in entries.get("replacements", {}).items()}
        return cls(paths, entries["root"], details, style, replacements, entries.get("language", ""))

    def __len__(self) -> int:
        return len(self.paths)

    def name(self, path: ClassPath) -> str:
        """Return a class as the experiments write it: the names of its path, joined by slashes."""
        return "/".join(self._from_root(path)) or "/"

    def label(self, path: ClassPath) -> str:
        """Return a class as the training data spelled it, or would have. This is what a model answers."""
        if spelling := self.details.get(path, _NO_DETAILS).spelling:
            return spelling
        names = self._from_root(path)
        if not names:
            return "/"
        return self.style.prefix + self.style.separator.join(names) + self.style.suffix

    def _from_root(self, path: ClassPath) -> ClassPath:
        return (self.root, *path) if self.root else path

    def class_id(self, path: ClassPath) -> str | None:
        ids = self.details.get(path, _NO_DETAILS).ids
        return ids[0] if ids else None

    def class_name(self, path: ClassPath) -> str:
        """Return a class's own name, without those above it."""
        return self.details_of(path).name or (path[-1] if path else self.root)

    def details_of(self, path: ClassPath) -> ClassDetails:
        return self.details.get(path, _NO_DETAILS)

    def id_or_label(self, path: ClassPath) -> str:
        return self.class_id(path) or self.label(path)

    def describe(self, path: ClassPath) -> TaxonomyClass:
        details = self.details_of(path)
        parents = [parent for parent in self.parents_of(path) if parent or self.root]
        return TaxonomyClass(
            id=self.id_or_label(path),
            name=self.class_name(path),
            label=self.label(path),
            parents=tuple(map(self.id_or_label, parents)),
            other_names=details.other_names,
            description=details.description,
        )

    @cached_property
    def classes(self) -> dict[str, TaxonomyClass]:
        """Each class by its id, level by level. The root is one only if it has a name."""
        described = map(self.describe, self.paths if self.root else self.paths[1:])
        return {one.id: one for one in described}

    def parents_of(self, path: ClassPath) -> tuple[ClassPath, ...]:
        """Return all parents of a class, starting with the one on its path. The root has none."""
        if not path:
            return ()
        return (path[:-1], *self.other_parents.get(path, ()))

    @cached_property
    def other_parents(self) -> OtherParents:
        if self.whole is not None:
            return self.whole.other_parents
        return {path: details.other_parents for path, details in self.details.items() if details.other_parents}

    @cached_property
    def ancestry(self) -> "Ancestry":
        """All ancestors of each class, through any parent. Its rows start with this tree's."""
        from hiercode.core.ancestry import Ancestry  # which imports SciPy

        return Ancestry(self.paths, self.other_parents)

    def as_part_of(self, whole: "Hierarchy") -> "Hierarchy":
        """Return these classes with the other parents that they have in a larger taxonomy."""
        return replace(self, whole=whole) if whole.other_parents else self

    @cached_property
    def ids(self) -> dict[str, ClassPath]:
        """The class of each id."""
        return {class_id: path for path, details in self.details.items() for class_id in details.ids}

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
        """Mark each of these classes and those on its path, in a sparse mask of these rows × all classes."""
        from scipy import sparse  # which reading a config does without

        positions = [np.arange(len(rows))]
        ancestors = [np.asarray(rows, dtype=np.intp)]
        while (has_parent := ancestors[-1] > 0).any():
            positions.append(positions[-1][has_parent])
            ancestors.append(self.parents[ancestors[-1][has_parent]])
        cells = np.concatenate(positions), np.concatenate(ancestors)
        return sparse.csr_matrix((np.ones(len(cells[0]), dtype=bool), cells), shape=(len(rows), len(self)))

    def subtree(self, node: int) -> list[int]:
        """Return the rows of a class and all its descendants."""
        found = [node]
        for member in found:
            found.extend(self.children[member])
        return found

    def rows(self, paths: Iterable[ClassPath]) -> Array:
        return np.array([self.index[path] for path in paths], dtype=np.intp)

    def pruned(self, paths: Iterable[ClassPath]) -> "Hierarchy":
        """Keep only these classes and those on their paths, in the same order."""
        paths = set(paths)
        kept = closure(paths) | {()} if paths else set()
        details = {path: known for path, known in self.details.items() if path in kept}
        return replace(self, paths=tuple(path for path in self.paths if path in kept), details=details).as_part_of(self)

    def with_classes(self, paths: Iterable[ClassPath]) -> "Hierarchy":
        """Add these classes, each after its siblings."""
        grown = Hierarchy.from_paths([*self.paths, *paths], self.root)
        return replace(self, paths=grown.paths)

    def with_ids(self, ids: Mapping[str, ClassPath]) -> "Hierarchy":
        """Give the classes these ids."""
        details = dict(self.details)
        for class_id, path in ids.items():
            known = details.get(path, _NO_DETAILS)
            details[path] = replace(known, ids=(*known.ids, class_id))
        return replace(self, details=details)


def _given(details: ClassDetails) -> dict[str, Any]:
    return {key: value for key, value in vars(details).items() if value}


def closure(paths: Iterable[ClassPath], other_parents: OtherParents = FIRST_PARENTS_ONLY) -> set[ClassPath]:
    """Return these classes and their ancestors, without the root."""
    found = {path[:depth] for path in paths for depth in range(1, len(path) + 1)}
    new = found if other_parents else set()
    while new:
        new = closure(parent for path in new for parent in other_parents.get(path, ())) - found
        found |= new
    return found


def deepest(paths: Collection[ClassPath], other_parents: OtherParents = FIRST_PARENTS_ONLY) -> tuple[ClassPath, ...]:
    """Drop each class that is above another, and keep the order."""
    above = {path[:depth] for path in paths for depth in range(len(path))}
    if other_parents:
        parents = [parent for path in (*paths, *above) for parent in other_parents.get(path, ())]
        above |= closure(parents, other_parents)
    return tuple(path for path in paths if path not in above)


def overlap(first: ClassPath, second: ClassPath) -> tuple[int, int]:
    """Return the sizes of the intersection and the union of the classes on two paths, the root included."""
    shared = 0
    for first_name, second_name in zip(first, second, strict=False):
        if first_name != second_name:
            break
        shared += 1
    return shared + 1, len(first) + len(second) - shared + 1


def overlaps(truths: Sequence[ClassPath], classes: Sequence[ClassPath]) -> tuple[Array, Array]:
    """Return `overlap` as two tables, truths × classes. A true class need not be one of `classes`."""
    table = np.array([[overlap(truth, guess) for guess in classes] for truth in truths], dtype=np.int64)
    return table[..., 0], table[..., 1]


def without_shared_root(paths: Iterable[ClassPath]) -> tuple[list[ClassPath], str]:
    """Return the paths below the root, and its name: the first part, if all paths share it."""
    paths = list(paths)
    tops = {path[:1] for path in paths}
    if len(tops) == 1 and any(len(path) > 1 for path in paths):
        return [path[1:] for path in paths], paths[0][0]
    return paths, ""
