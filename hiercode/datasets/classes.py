"""Paths as written to the classes of one tree."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping

from hiercode.core.errors import some
from hiercode.core.hierarchy import ClassPath, Hierarchy, without_shared_root
from hiercode.runtime.notices import notice


def fold(path: ClassPath) -> ClassPath:
    """What is left of a path when letter case and Unicode form are ignored."""
    return tuple(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", part).casefold()) for part in path)


def tree_of(written: Counter[ClassPath]) -> Hierarchy:
    """Each class takes its commonest spelling. Siblings are sorted, so the order of rows does not matter."""
    spellings: dict[ClassPath, Counter[str]] = defaultdict(Counter)
    for path, uses in written.items():
        folded = fold(path)
        for depth, part in enumerate(path, start=1):
            spellings[folded[:depth]][unicodedata.normalize("NFC", part)] += uses
    usual = {key: min(seen, key=lambda part: (-seen[part], part)) for key, seen in spellings.items()}
    keys = sorted(set(map(fold, written)))
    paths = [tuple(usual[key[:depth]] for depth in range(1, len(key) + 1)) for key in keys]
    return Hierarchy.from_paths(*without_shared_root(paths))


class ClassFinder:
    """Finds a class by its path, with or without the root, by the end of its path, or by an alias such as its id."""

    def __init__(self, tree: Hierarchy, by_ending: bool, aliases: Mapping[str, ClassPath] | None = None) -> None:
        self.tree, self.aliases = tree, dict(aliases or {})
        self._root = fold((tree.root,)) if tree.root else ()
        self._whole = {fold(path): path for path in tree.paths}
        self._whole |= {self._root + key: path for key, path in self._whole.items()}
        self._whole |= {fold((name,)): path for name, path in zip(tree.names, tree.paths, strict=True) if "/" in name}
        self._endings = defaultdict(list)
        for path in tree.paths if by_ending else ():
            for start in range(1, len(path)):
                self._endings[fold(path[start:])].append(path)
        self._respelled: dict[str, str] = {}
        self._strangers: dict[ClassPath, ClassPath] = {}

    def matches(self, written: ClassPath) -> list[ClassPath]:
        for key in (fold(written), fold(("/".join(written),))):
            if key in self._whole:
                return [self._whole[key]]
        if (alias := "/".join(written)) in self.aliases and fold(written) not in self._endings:
            return [self.aliases[alias]]
        return self._endings.get(fold(written), [])

    @property
    def spellings(self) -> dict[str, None]:
        """The classes' own names, and their aliases."""
        return dict.fromkeys([*(path[-1] for path in self.tree.paths[1:]), *self.aliases])

    def settle(self, written: ClassPath) -> ClassPath:
        """The one match. A label with none becomes a path outside the tree, under its known ancestors."""
        if found := self.matches(written):
            name = self.tree.name(found[0])
            if not name.endswith("/".join(written)) and "/".join(written) not in self.aliases:
                self._respelled["/".join(written)] = name
            return found[0]
        known = next(depth for depth in reversed(range(len(written))) if fold(written[:depth]) in self._whole)
        path = self._whole[fold(written[:known])] + written[known:]
        return self._strangers.setdefault(fold(path), path)

    def report_spellings(self, source: str) -> None:
        if self._respelled:
            pairs = (f"'{written}' as '{name}'" for written, name in sorted(self._respelled.items()))
            notice(f"{source}: labels that differ only in letter case or Unicode form are one class: {some(pairs)}.")
        self._respelled.clear()
