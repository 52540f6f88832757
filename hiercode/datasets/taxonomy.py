"""A hierarchy from its own file: nested YAML or JSON, a table of pairs or levels, paths, or an outline."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from hiercode.config.schema import Dataset
from hiercode.config.yamltree import Node, nested_paths, read_yaml
from hiercode.core.errors import DataError, counted, some
from hiercode.core.hierarchy import MAX_DEPTH, ClassPath, Hierarchy, without_shared_root
from hiercode.datasets.classes import fold
from hiercode.datasets.formats.delimited import read_grid
from hiercode.datasets.formats.grid import HEADER_WITHIN, filled
from hiercode.datasets.formats.jsonfiles import parse_json
from hiercode.datasets.labels import split_path, tidy
from hiercode.runtime.notices import notice
from hiercode.runtime.textfiles import read_lines

Pair = tuple[str, str, str]  # place, parent, child
_NOUNS = "name|class|label|category|topic"
_NO_PARENT = {"NULL", "null", "None", "\\N", "-", "0"}
_CHILD_FIELDS = {"child", "name", "class", "label", "category"}


def read_taxonomy(path: Path) -> Hierarchy:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix == ".json":
            paths = _from_node(_as_node(parse_json(str(path), "".join(read_lines(path))), str(path)))
        elif suffix in (".yaml", ".yml"):
            paths = _from_node(read_yaml(path, DataError))
        else:
            paths = _from_lines(path)
    except RecursionError:
        raise DataError(f"{path} is nested more than {MAX_DEPTH} deep, the limit. Flatten it.") from None
    if not paths:
        raise DataError(f"{path} names no classes. Give nested YAML or JSON, or a parent and a child on each line.")
    spelled: dict[ClassPath, ClassPath] = {(): ()}
    for written in paths:
        for depth in range(1, min(len(written), MAX_DEPTH + 2) + 1):
            spelled.setdefault(fold(written[:depth]), (*spelled[fold(written[: depth - 1])], tidy(written[depth - 1])))
    tree = Hierarchy.from_paths(*without_shared_root(filter(None, spelled.values())))
    deepest = tree.names[-1]
    notice(f"{path}: {counted(len(tree) - 1, 'class')} under the root '{tree.names[0]}', such as '{deepest}'.")
    return tree


def _as_node(value: Any, place: str) -> Node:
    if isinstance(value, dict):
        return Node({key: _as_node(below, place) for key, below in value.items()}, place)
    if isinstance(value, list):
        return Node([_as_node(item, f"{place}, item {number}") for number, item in enumerate(value, start=1)], place)
    return Node("" if value is None else str(value).lower() if isinstance(value, bool) else value, place, value is None)


def _from_node(node: Node) -> list[ClassPath]:
    pairs = [_as_pair(item) for item in node.value] if isinstance(node.value, list) else []
    if pairs and all(pairs):
        return _from_pairs(list(filter(None, pairs)))
    if isinstance(node.value, dict) and all(isinstance(below.value, str) for below in node.value.values()):
        parents = [str(below.value) for below in node.value.values() if not below.is_null]
        if len(set(parents)) < len(parents):  # {apple: fruit, pear: fruit} gives each class's parent
            return _from_pairs(
                [(up.place, "" if up.is_null else str(up.value), name) for name, up in node.value.items()]
            )
    node = _named_by_key(node)
    lists_of_children = isinstance(node.value, dict) and all(len(path) <= 2 for path in nested_paths(node))
    if lists_of_children:
        # {a: [b], b: [c]} is a list of each parent's children, and not two trees.
        edges = [(node.place, *path) for path in nested_paths(node) if len(path) == 2]
        if any(child in node.value and child != parent for _, parent, child in edges):
            return _from_pairs([*((node.place, "", str(name)) for name in node.value), *edges])
    return nested_paths(node)


def _as_pair(item: Node) -> Pair | None:
    if isinstance(item.value, dict) and "parent" in item.value and (names := sorted(_CHILD_FIELDS & set(item.value))):
        item = Node([item.value["parent"], item.value[names[0]]], item.place)
    if isinstance(item.value, list) and len(item.value) == 2:
        parent, child = item.value
        if isinstance(parent.value, str) and isinstance(child.value, str):
            return item.place, "" if parent.is_null else parent.value, child.value
    return None


def _named_by_key(node: Node) -> Node:
    """{name: a, children: [...]} to {a: [...]}."""
    if isinstance(node.value, list):
        return Node([_named_by_key(item) for item in node.value], node.place)
    name = node.value.get("name") if isinstance(node.value, dict) else None
    if isinstance(node.value, dict) and name and isinstance(name.value, str) and not name.is_null:
        below = node.value.get("children", Node("", node.place, is_null=True))
        return Node({name.value: _named_by_key(below)}, node.place)
    return node


def _from_lines(path: Path) -> list[ClassPath]:
    lines = ["\n" if line.lstrip().startswith("#") else line for line in read_lines(path)]
    written = [line.rstrip() for line in lines if line.strip()]
    if any(line[0].isspace() for line in written) and not any(re.search(r"\S.*[,;\t>]", line) for line in written):
        return _from_outline(written)
    has_header = any(re.search(r"(?<![a-z])parent(?![a-z])", line, re.IGNORECASE) for line in lines[:HEADER_WITHIN])
    grid = read_grid(str(path), iter(lines), Dataset(header=has_header, label_columns=("parent",)))
    rows = [(f"{path}, {place}", list(map(tidy, cells))) for place, cells in grid if filled(cells)]
    if all(len(cells) == 1 for _, cells in rows):
        for mark in (">", "/"):
            if any(mark in cells[0] for _, cells in rows):
                return _chained([(place, split_path(cells[0], mark)) for place, cells in rows])
        if not all(len(cells[0].split()) == 2 for _, cells in rows):
            return [(cells[0],) for _, cells in rows]
        notice(f"{path}: each line is read as a parent and a child, split at the space.")
        rows = [(place, cells[0].split()) for place, cells in rows]
    width = max((len(cells) for _, cells in rows), default=0)
    return _from_table([(place, cells + [""] * (width - len(cells))) for place, cells in rows])


def _from_outline(lines: list[str]) -> list[ClassPath]:
    paths, above = [], list[tuple[int, str]]()
    for line in lines:
        indent = len(line.expandtabs()) - len(line.expandtabs().lstrip())
        above = [
            *(entry for entry in above[: MAX_DEPTH + 1] if entry[0] < indent),
            (indent, re.sub(r"^\s*([-*] +)?|:$", "", line)),
        ]
        paths.append(tuple(name for _, name in above))
    return paths


def _from_table(rows: list[tuple[str, list[str]]]) -> list[ClassPath]:
    for position, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        header, body = [re.sub(r"[\W_]+", " ", cell.lower()).strip() for cell in cells], rows[position + 1 :]
        parents = [column for column, name in enumerate(header) if re.fullmatch(rf"parent( ?(id|{_NOUNS}))?", name)]
        children = [
            column for column, name in enumerate(header) if re.fullmatch(rf"child( ?(id|{_NOUNS}))?|{_NOUNS}", name)
        ]
        if parents and (children or "id" in header):
            child = children[0] if children else header.index("id")
            names = {cells[header.index("id")]: cells[child] for _, cells in body} if "id" in header else {}
            names = dict.fromkeys(_NO_PARENT - {cells[child] for _, cells in body}, "") | names
            return _from_pairs(
                [(place, names.get(cells[parents[0]], cells[parents[0]]), cells[child]) for place, cells in body]
            )
        if filled(header) > 1 and all(re.fullmatch(rf"(sub ?)*({_NOUNS})|(level|l) ?\d|", name) for name in header):
            return _from_levels([cells for _, cells in body])
    if wide := [place for place, cells in rows if filled(cells[2:])]:
        raise DataError(
            f"{wide[0]}: expected a parent and a child. Head the fields parent and child, or level1, level2 and so on."
        )
    return _from_pairs([(place, *cells[:2]) for place, cells in rows])  # type: ignore[misc]


def _from_levels(rows: list[list[str]]) -> list[ClassPath]:
    """An empty cell at the start of a row repeats the one above, as people type it."""
    paths: list[ClassPath] = [()]
    for cells in rows:
        start = next(level for level, cell in enumerate(cells) if cell)
        paths.append((*paths[-1][:start], *filter(None, cells)))
    return paths[1:]


def _chained(rows: list[tuple[str, ClassPath]]) -> list[ClassPath]:
    """Lines such as `a > b` and `b > c` are pairs; others are whole paths."""
    tops = {path[0] for _, path in rows if path}
    if all(len(path) == 2 for _, path in rows) and any(path[1] in tops for _, path in rows):
        return _from_pairs([(place, path[0], path[1]) for place, path in rows])
    return [path for _, path in rows]


def _from_pairs(pairs: list[Pair]) -> list[ClassPath]:
    spelling: dict[ClassPath, str] = {}
    parents: dict[str, str] = {}
    places: dict[str, str] = {}
    children = defaultdict(list)
    for place, *names in pairs:
        parent, child = (name and spelling.setdefault(fold((name,)), name) for name in names)
        if not (parent and child):
            continue
        if child not in parents:
            parents[child], places[child] = parent, place
            children[parent].append(child)
        elif parents[child] != parent:
            raise DataError(
                f"{place}: '{child}' has two parents, '{parents[child]}' and '{parent}'. "
                "Keep one; for two classes of one name, write the hierarchy as paths or nested YAML."
            )
    paths = [(name,) for name in spelling.values() if name not in parents]
    found: list[ClassPath] = list(paths)
    for path in found:
        if len(path) <= MAX_DEPTH + 1:
            found.extend((*path, child) for child in children[path[-1]])
        else:
            return found  # Hierarchy refuses it, naming the limit
    if stranded := set(parents) - {path[-1] for path in found}:
        trail = dict.fromkeys([name := min(stranded)])
        while (name := parents[name]) not in trail:
            trail[name] = None
        cycle = list(trail)[list(trail).index(name) :]
        raise DataError(f"{places[name]}: a cycle runs through {some(map(repr, cycle), 10)}. Remove one of its pairs.")
    return found
