"""YAML nodes to checked settings, by each key's declared type. Flags take the same road."""

import ast
import math
import re
import types
import typing
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Literal

from hiercode.coding.codes import NAMES as CODES
from hiercode.config.schema import AT_LEAST, BELOW, Config, Method, Sizes, Topics, parse_sizes
from hiercode.config.yamltree import Node, nested_paths
from hiercode.core.errors import ConfigError, suggest
from hiercode.runtime.usercode import UserCode, names_code
from hiercode.weighting.factors import FACTORS
from hiercode.weighting.schemes import Scheme

Settings = dict[str, Any]
"""Values by dotted key, such as `svm.c`."""

SECTIONS: dict[str, Any] = {name: kind for name, kind in typing.get_type_hints(Config).items() if is_dataclass(kind)}
TYPES: dict[str, Any] = {"name": str, "seed": int} | {
    f"{section}.{key}": kind
    for section, fields in SECTIONS.items()
    for key, kind in typing.get_type_hints(fields).items()
    if f"{section}.{key}" not in ("comparison.datasets", "comparison.methods")  # config.study reads these
}
METHOD_TYPES: dict[str, Any] = {f"method.{key}": kind for key, kind in typing.get_type_hints(Method).items()}
_CODE_ALIASES = {"ovr": "one-vs-rest", "ovo": "one-vs-one", "dense-random": "dense", "sparse-random": "sparse"}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_COMMA_LISTS = ("weighting.schemes", "weighting.subsets", "weighting.top_terms", "weighting.baselines")


def mapping(node: Node, what: str) -> dict[str, Node]:
    if node.is_null:
        return {}
    if not isinstance(node.value, dict):
        raise ConfigError(f"{node.place}: {what} must be a mapping, with a 'key: value' on each line.")
    return node.value


def read_settings(nodes: Mapping[str, Node], folder: Path, also_valid: tuple[str, ...] = ()) -> Settings:
    """Sections and dotted keys alike. Paths are relative to `folder`."""
    settings: Settings = {}
    for name, node in nodes.items():
        if name in also_valid:
            continue
        if name == "model" and isinstance(node.value, str) and not node.is_null:
            name = "model.file"  # as the flag --model
        section = (
            {f"{name}.{key}": value for key, value in mapping(node, f"'{name}'").items()}
            if name in SECTIONS
            else {name: node}
        )
        for key, value in section.items():
            if key not in TYPES:
                raise ConfigError(f"{value.place}: unknown key '{key}'. {_nearest_key(key, also_valid)}")
            if key in settings:
                raise ConfigError(f"{value.place}: duplicate key '{key}'. Remove one of them.")
            settings[key] = convert(key, value, folder)
    return settings


def _nearest_key(key: str, also_valid: tuple[str, ...]) -> str:
    section, _, name = key.rpartition(".")
    if misplaced := [valid for valid in TYPES if valid.rpartition(".")[2] == name]:
        return f"Did you mean {' or '.join(map(repr, misplaced))}?"
    if section in SECTIONS:
        return suggest(name, [valid.partition(".")[2] for valid in TYPES if valid.startswith(f"{section}.")])
    return suggest(key, ["name", "seed", *SECTIONS, *also_valid])


def convert(key: str, node: Node, folder: Path, kind: Any = None) -> Any:
    kind = kind or TYPES.get(key) or METHOD_TYPES[key]
    try:
        if kind is Sizes:
            sizes = ",".join(_text(key, item) for item in _items(key, node)).lower()
            parse_sizes(sizes)
            return sizes
        if typing.get_origin(kind) is dict:
            return _parameters(key, node)
        if typing.get_origin(kind) is tuple:
            values = [_scalar(key, item, typing.get_args(kind)[0], folder) for item in _items(key, node)]
            return _refine(key, tuple(values), folder)
        value = _scalar(key, node, kind, folder)
        if key == "dataset.label_separator" and value is not None:
            return node.untrimmed if node.untrimmed.strip(" ") else value or "space"
        if key == "dataset.path_separator" and value is not None:
            return (node.untrimmed or value) if value else "space"  # a label's tabs and line breaks become spaces
        if key.endswith(".encoder") and value and resolve_path(value, folder).is_dir() and value != "minilm":
            return str(resolve_path(value, folder).absolute())
        if key.endswith(".scheme") and value:
            return str(Scheme.parse(value, folder))
        return _code(value, folder) if key.endswith(".code") and value else value
    except ConfigError as error:
        raise ConfigError(f"{node.place}: {error}") from None


def _items(key: str, node: Node) -> list[Node]:
    items = node.value if isinstance(node.value, list) else [] if node.is_null else [node]
    if key in _COMMA_LISTS and items:
        # Joined first, as YAML cuts a formula in a [list] at its commas.
        return [Node(part.strip(), node.place) for part in _comma_parts(",".join(_text(key, item) for item in items))]
    return items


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
    """A mapping, or a list of NAME=VALUE as the flag gives."""
    if isinstance(node.value, dict):
        return {name: _literal(node.value[name]) for name in sorted(node.value)}
    pairs = [_text(key, item).partition("=") for item in _items(key, node)]
    if unpaired := [name for name, equals, _ in pairs if not equals]:
        raise ConfigError(f"The parameter '{unpaired[0]}' has no value. Write it as in C=10.")
    return _parameters(key, Node({name.strip(): Node(value.strip(), node.place) for name, _, value in pairs}, ""))


def _literal(node: Node) -> Any:
    """What looks like a Python literal is one, and the rest is text."""
    if isinstance(node.value, list):
        return list(map(_literal, node.value))
    if isinstance(node.value, dict):
        return {_literal(Node(name, node.place)): _literal(value) for name, value in node.value.items()}
    words = {"true": True, "false": False, "null": None, "~": None}
    try:
        return words[node.value.lower()] if node.value.lower() in words else ast.literal_eval(node.value)
    except (ValueError, SyntaxError):
        return node.value


def _text(key: str, node: Node) -> str:
    if not isinstance(node.value, str):
        raise ConfigError(f"'{key}' takes a single value here, not a list or mapping.")
    return node.value


def _scalar(key: str, node: Node, kind: Any, folder: Path) -> Any:
    options = typing.get_args(kind) if typing.get_origin(kind) in (typing.Union, types.UnionType) else (kind,)
    if node.is_null and types.NoneType in options:
        return None
    if Topics in options:
        return tuple(nested_paths(node))
    text = _text(key, node)
    words = [word for option in options if typing.get_origin(option) is Literal for word in typing.get_args(option)]
    if text.lower() in words:
        return text.lower()
    if int in options and re.fullmatch(r"[-+]?\d[\d_]{0,30}", text):
        return _in_range(key, int(text.replace("_", "")), AT_LEAST.get(key, 1))
    if float in options and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        return _in_range(key, float(text), AT_LEAST.get(key))
    if bool in options and text.lower() in _BOOLEANS:
        return _BOOLEANS[text.lower()]
    if UserCode in options and (names_code(text) or not words):
        return UserCode(text, folder)
    if Path in options and text:
        return resolve_path(text, folder)
    if str in options and not node.is_null:
        return text
    kinds = {int: "a whole number", float: "a number", bool: "true or false", Path: "a path", str: "text"}
    kinds[UserCode] = "MODULE:FUNCTION"
    expected = [*(["a known word"] if words else []), *(kinds[option] for option in options if option in kinds)]
    raise ConfigError(
        f"'{key}' must be {' or '.join(expected)}, not '{text}'. {suggest(text, words) if words else ''}".strip()
    )


def resolve_path(text: str, folder: Path) -> Path:
    return Path(text) if text == "-" else folder / Path(text).expanduser()


def _in_range(key: str, value: float, least: int | None) -> float:
    if value <= 0 if least is None else value < least:
        raise ConfigError(f"'{key}' must be {'above 0' if least is None else f'at least {least}'}, not {value}.")
    if value >= BELOW.get(key, math.inf):
        raise ConfigError(f"'{key}' must be below {BELOW.get(key, math.inf)}, not {value}.")
    return value


def _refine(key: str, values: tuple[Any, ...], folder: Path) -> tuple[Any, ...]:
    if key == "weighting.schemes":
        if not values:
            raise ConfigError(f"'{key}' needs at least one scheme, such as idf.")
        named = [name for value in values for name in (FACTORS if value.lower() == "all" else [value])]
        return tuple(dict.fromkeys(str(Scheme.parse(name, folder)) for name in named))
    if key == "weighting.subsets":
        for value in values:
            if not re.fullmatch(r"first[1-9]\d{0,8}", value.lower()):
                raise ConfigError(f"'{value}' is not a subset. Write FirstK for the K largest labels, as in First9.")
        return tuple(dict.fromkeys(value.capitalize() for value in values))
    return values


def _code(value: str, folder: Path) -> str:
    name = value.lower().replace("_", "-").replace(" ", "-")
    name = _CODE_ALIASES.get(name, name)
    if name in CODES:
        return name
    if not resolve_path(value, folder).is_file():
        raise ConfigError(f"'{value}' is neither a matrix file nor a code. {suggest(value, CODES)}")
    return str(resolve_path(value, folder).absolute())
