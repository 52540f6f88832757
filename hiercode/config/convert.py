"""YAML nodes to checked settings, by each key's declared type. Flags take the same road."""

import ast
import re
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from hiercode.baselines import BASELINES
from hiercode.coding.designs import DESIGNS
from hiercode.config import scalars
from hiercode.config.schema import ALL_LABELS, Config, Method, Sizes, Topics, parse_sizes
from hiercode.config.yamltree import Node, nested_paths
from hiercode.core.errors import ConfigError, suggest
from hiercode.runtime.usercode import UserCode, names_code
from hiercode.weighting.factors import FACTORS
from hiercode.weighting.schemes import Scheme

Settings = dict[str, Any]
"""Values by dotted key, such as `svm.c`."""


def _declared_types(schema: Any, prefix: str = "") -> dict[str, Any]:
    hints = typing.get_type_hints(schema, include_extras=True)
    return {prefix + name: kind for name, kind in hints.items()}


def _setting_types() -> dict[str, Any]:
    top = _declared_types(Config)
    found = {"name": top["name"], "seed": top["seed"]}
    for section, schema in SECTIONS.items():
        found |= _declared_types(schema, f"{section}.")
    del found["comparison.datasets"], found["comparison.methods"], found["comparison.grid"]  # config.study reads these
    return found


SECTIONS: dict[str, Any] = {name: kind for name, kind in _declared_types(Config).items() if is_dataclass(kind)}
TYPES = _setting_types()
METHOD_TYPES = _declared_types(Method, "method.")
_CODE_ALIASES = {"ovr": "one-vs-rest", "ovo": "one-vs-one", "dense-random": "dense", "sparse-random": "sparse"}
COMMA_LISTS = (
    "search.codes",
    "weighting.schemes",
    "weighting.subsets",
    "weighting.top_terms",
    "weighting.baselines",
    "weighting.tune_c",
)


def mapping(node: Node, what: str) -> dict[str, Node]:
    if node.is_null:
        return {}
    if not isinstance(node.value, dict):
        raise ConfigError(f"{node.place}: {what} must be a mapping, with a 'key: value' on each line.")
    return node.value


def read_settings(nodes: Mapping[str, Node], folder: Path, also_valid: tuple[str, ...] = ()) -> Settings:
    """The settings in sections and dotted keys alike. Paths are relative to `folder`."""
    settings: Settings = {}
    for key, value in _dotted({name: node for name, node in nodes.items() if name not in also_valid}):
        if key not in TYPES:
            raise ConfigError(f"{value.place}: unknown key '{key}'. {_nearest_key(key, also_valid)}")
        if key in settings:
            raise ConfigError(f"{value.place}: duplicate key '{key}'. Remove one of them.")
        settings[key] = convert(key, value, folder)
    return settings


def key_places(nodes: Mapping[str, Node]) -> dict[str, str]:
    """Where each setting that has a value is written."""
    return {key: node.place for key, node in _dotted(nodes) if key in TYPES and not node.is_null}


def _dotted(nodes: Mapping[str, Node]) -> Iterator[tuple[str, Node]]:
    for name, node in nodes.items():
        if name == "model" and isinstance(node.value, str) and not node.is_null:
            yield "model.file", node  # as the flag --model
        elif name in SECTIONS:
            for key, value in mapping(node, f"'{name}'").items():
                yield f"{name}.{key}", value
        else:
            yield name, node


def _nearest_key(key: str, also_valid: tuple[str, ...]) -> str:
    section, _, name = key.rpartition(".")
    misplaced = [valid for valid in TYPES if valid == name or valid.endswith(f".{name}")]
    if misplaced:
        return f"Did you mean {' or '.join(map(repr, misplaced))}?"
    if section in SECTIONS:
        prefix = f"{section}."
        return suggest(name, [valid.removeprefix(prefix) for valid in TYPES if valid.startswith(prefix)])
    return suggest(key, ["name", "seed", *SECTIONS, *also_valid])


def convert(key: str, node: Node, folder: Path, kind: Any = None) -> Any:
    """The checked value of a key, by its declared type unless `kind` gives one. An error names the node's place."""
    kind = kind or TYPES.get(key) or METHOD_TYPES[key]
    try:
        value = _typed(key, node, kind, folder)
        if value is None:
            return None
        if key in _SEPARATORS:
            return _SEPARATORS[key](value, node.untrimmed)
        resolve = _RESOLVERS.get(key.rpartition(".")[2])
        return resolve(value, folder) if resolve and value != "" else value
    except ConfigError as error:
        raise ConfigError(f"{node.place}: {error}") from None


def _typed(key: str, node: Node, kind: Any, folder: Path) -> Any:
    if kind is Sizes:
        sizes = _joined(key, _items(key, node)).lower()
        parse_sizes(sizes)
        return sizes
    if typing.get_origin(kind) is dict:
        return _parameters(key, node)
    if tuple[Path, ...] in scalars.alternatives(kind) and Path in scalars.alternatives(kind):
        paths = tuple(_single(key, item, Path, folder) for item in _items(key, node))
        return paths if len(paths) > 1 else next(iter(paths), None)
    if typing.get_origin(kind) is tuple:
        item_kind = typing.get_args(kind)[0]
        return tuple(_single(key, item, item_kind, folder) for item in _items(key, node))
    return _single(key, node, kind, folder)


def _single(key: str, node: Node, kind: Any, folder: Path) -> Any:
    """One value. Text and paths stay as they were written, and pydantic checks the rest."""
    options = scalars.alternatives(kind)
    if node.is_null and types.NoneType in options:
        return None
    if Topics in options:
        return tuple(nested_paths(node))
    text = _text(key, node)
    if str in options:
        if node.is_null:
            raise ConfigError(f"'{key}' must be text, not '{text}'.")
        # As in a flag, the spaces that quotes hold are part of a delimiter or of a sheet's name.
        keeps_spaces = key.startswith("dataset.") and key not in _SEPARATORS
        if keeps_spaces and node.untrimmed:
            return node.untrimmed.rstrip("\n")
        return text
    if Path in options:
        if not text:
            raise ConfigError(f"'{key}' must be a path, not ''.")
        return resolve_path(text, folder)
    if UserCode not in options:
        return scalars.checked(key, text, kind)
    takes_only_code = set(options) <= {UserCode, types.NoneType}
    if takes_only_code or names_code(text):
        return UserCode(text, folder)
    return scalars.checked(key, text, kind, otherwise="MODULE:FUNCTION")


def _items(key: str, node: Node) -> list[Node]:
    """The items of a list. A single value is a list of one."""
    if node.is_null:
        return []
    items = node.value if isinstance(node.value, list) else [node]
    if key in COMMA_LISTS and items:
        # Joined first, as YAML cuts a formula in a [list] at its commas.
        parts = _comma_parts(_joined(key, items))
        return [Node(part.strip(), node.place) for part in parts]
    return items


def _joined(key: str, items: list[Node]) -> str:
    return ",".join(_text(key, item) for item in items)


def _comma_parts(text: str) -> list[str]:
    """Cut at the commas outside brackets."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += f",{piece}"
        else:
            parts.append(piece)
    return parts


def _parameters(key: str, node: Node) -> dict[str, Any]:
    """A learner's parameters, sorted by name, from a mapping or from a list of NAME=VALUE as the flag gives."""
    if isinstance(node.value, dict):
        nodes = node.value
    else:
        nodes = {}
        for item in _items(key, node):
            name, equals, value = _text(key, item).partition("=")
            if not equals:
                raise ConfigError(f"The parameter '{name}' has no value. Write it as in C=10.")
            nodes[name.strip()] = Node(value.strip(), node.place)
    return {name: literal(nodes[name]) for name in sorted(nodes)}


def literal(node: Node) -> Any:
    """The Python literal that a node looks like, or else its text."""
    if isinstance(node.value, list):
        return list(map(literal, node.value))
    if isinstance(node.value, dict):
        return {literal(Node(name, node.place)): literal(value) for name, value in node.value.items()}
    words = {"true": True, "false": False, "null": None, "~": None}
    try:
        return words[node.value.lower()] if node.value.lower() in words else ast.literal_eval(node.value)
    except (ValueError, SyntaxError):
        return node.value


def _text(key: str, node: Node) -> str:
    if not isinstance(node.value, str):
        raise ConfigError(f"'{key}' takes a single value here, not a list or mapping.")
    return node.value


def resolve_path(text: str, folder: Path) -> Path:
    return Path(text) if text == "-" else folder / Path(text).expanduser()


def _label_separator(trimmed: str, untrimmed: str) -> str:
    if untrimmed.strip(" "):
        return untrimmed
    return trimmed or "space"


def _path_separator(trimmed: str, untrimmed: str) -> str:
    if not trimmed:
        return "space"  # a label's tabs and line breaks become spaces
    return untrimmed or trimmed


def _encoder(name: str, folder: Path) -> str:
    path = resolve_path(name, folder)
    return str(path.absolute()) if name != "minilm" and path.is_dir() else name


def _scheme(text: str, folder: Path) -> str:
    return str(Scheme.parse(text, folder))


def _schemes(texts: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    if not texts:
        raise ConfigError("'weighting.schemes' needs at least one scheme, such as idf.")
    names: list[str] = []
    for text in texts:
        names += FACTORS if text.lower() == "all" else [text]
    return tuple(dict.fromkeys(_scheme(name, folder) for name in names))


def _subsets(names: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(r"first[1-9]\d{0,8}", name.lower()):
            raise ConfigError(f"'{name}' is not a subset. Write FirstK for the K largest labels, as in First9.")
    return tuple(dict.fromkeys(name.capitalize() for name in names))


def _pairs(pairs: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    """Each SUBSET:SCHEME or SUBSET:BASELINE#REPEATS in its one spelling."""
    spelled = []
    for pair in pairs:
        subset, _, method = (part.strip() for part in pair.partition(":"))
        baseline, _, repeats = method.partition("#")
        if not method or (baseline in BASELINES and not re.fullmatch(r"[1-9]\d{0,3}", repeats)):
            raise ConfigError(f"'{pair}' is not a pair. Write it as in First9:rf, all:idf or First3:bpmll#2.")
        if subset != ALL_LABELS:
            (subset,) = _subsets((subset,), folder)
        spelled.append(f"{subset}:{method if baseline in BASELINES else _scheme(method, folder)}")
    return tuple(spelled)


def _code(value: str, folder: Path) -> str | UserCode:
    name = value.lower().replace("_", "-").replace(" ", "-")
    name = _CODE_ALIASES.get(name, name)
    if name in DESIGNS:
        return name
    if resolve_path(value, folder).is_file():
        return str(resolve_path(value, folder).absolute())
    if names_code(value):
        return UserCode(value, folder)
    raise ConfigError(f"'{value}' is neither a matrix file nor a code, nor MODULE:FUNCTION. {suggest(value, DESIGNS)}")


def _codes(values: tuple[str, ...], folder: Path) -> tuple[str | UserCode, ...]:
    codes = tuple(dict.fromkeys(_code(value, folder) for value in values))
    for code in codes:
        if isinstance(code, str) and code not in DESIGNS:
            raise ConfigError(f"'search.codes' takes names and MODULE:FUNCTION, and {code} is a file. Use compare.")
    return codes


# Spaces count in a separator, so these see the text both trimmed and as it was quoted.
_SEPARATORS = {"dataset.label_separator": _label_separator, "dataset.path_separator": _path_separator}
# Text that names something, to its one spelling or its full path. By the last part of the key, in any section.
_RESOLVERS: dict[str, Callable[[Any, Path], Any]] = {
    "encoder": _encoder,
    "scheme": _scheme,
    "schemes": _schemes,
    "subsets": _subsets,
    "also": _pairs,
    "code": _code,
    "codes": _codes,
}
