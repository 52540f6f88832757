"""A hierarchy from its own file: nested YAML or JSON, parent and child pairs, or a path a line."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from hiercode.config.schema import Dataset
from hiercode.config.yamltree import Node, nested_paths, read_yaml
from hiercode.datasets.classes import fold
from hiercode.datasets.formats.delimited import read_grid
from hiercode.datasets.formats.grid import HEADER_WITHIN, filled
from hiercode.datasets.formats.jsonfiles import parse_json
from hiercode.datasets.labels import split_path, tidy
from hiercode.errors import DataError, some
from hiercode.hierarchy import MAX_DEPTH, ClassPath, Hierarchy, without_shared_root
from hiercode.notices import notice
from hiercode.textfiles import read_lines

Pair = tuple[str, str, str]  # place, parent, child
_CHILD_FIELDS = {"child", "name", "class", "label", "category"}


def read_taxonomy(path: Path) -> Hierarchy:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    try:
        if suffix == ".json":
            paths = _from_node(_as_node(parse_json(str(path), "".join(read_lines(path))), str(path)))
        elif suffix in (".yaml", ".yml"):
            paths = _from_node(read_yaml(path, DataError))
        else:
            paths = _from_rows(path)
    except RecursionError:
        raise DataError(f"{path} is nested more than {MAX_DEPTH} deep, the limit. Flatten it.") from None
    if not paths:
        raise DataError(f"{path} names no classes. Give nested YAML or JSON, or a parent and a child on each line.")
    spelled: dict[ClassPath, ClassPath] = {(): ()}
    for written in paths:
        for depth in range(1, min(len(written), MAX_DEPTH + 2) + 1):
            spelled.setdefault(fold(written[:depth]), (*spelled[fold(written[: depth - 1])], tidy(written[depth - 1])))
    return Hierarchy.from_paths(*without_shared_root(filter(None, spelled.values())))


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


def _from_rows(path: Path) -> list[ClassPath]:
    lines = list(read_lines(path))
    has_header = any(re.search(r"\bparent\b", line, re.IGNORECASE) for line in lines[:HEADER_WITHIN])
    grid = read_grid(str(path), iter(lines), Dataset(header=has_header, label_columns=("parent",)))
    rows = [(f"{path}, {place}", list(map(tidy, cells))) for place, cells in grid if filled(cells)]
    rows = [(place, cells) for place, cells in rows if not cells[0].startswith("#")]
    if all(len(cells) == 1 for _, cells in rows):
        for mark in (">", "/"):
            if any(mark in cells[0] for _, cells in rows):
                return _chained([(place, split_path(cells[0], mark)) for place, cells in rows])
        if not all(len(cells[0].split()) == 2 for _, cells in rows):
            return [(cells[0],) for _, cells in rows]
        notice(f"{path}: each line is read as a parent and a child, split at the space.")
        rows = [(place, cells[0].split()) for place, cells in rows]

    columns = [0, 1]
    for position, (_, cells) in enumerate(rows):
        names = [cell.lower() for cell in cells]
        if "parent" in names and (children := sorted(_CHILD_FIELDS & set(names))):
            columns, rows = [names.index("parent"), names.index(children[0])], rows[position + 1 :]
            break
    else:
        if wide := [place for place, cells in rows if filled(cells[2:])]:
            raise DataError(
                f"{wide[0]}: expected a parent and a child. Keep two fields, or head them parent and child."
            )
    pairs = [(place, *((cells + [""] * max(columns))[column] for column in columns)) for place, cells in rows]
    return _from_pairs([(place, parent, child) if child else (place, "", parent) for place, parent, child in pairs])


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
        if parent and child not in parents:
            parents[child], places[child] = parent, place
            children[parent].append(child)
        elif parent and parents[child] != parent:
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
