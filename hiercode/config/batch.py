"""A config's list of experiments, with their grids expanded."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from hiercode.config.convert import TYPES, Settings, mapping, read_settings, resolve_path
from hiercode.config.load import (
    Document,
    build_config,
    bundled_folder,
    find_config,
    folder_name,
    is_study,
    overlay,
    read_config,
    settings_of,
)
from hiercode.config.schema import Config
from hiercode.config.yamltree import Node, word
from hiercode.core.errors import ConfigError, suggest

MAX_EXPERIMENTS = 10_000
_ENTRY_KEYS = ("command", "config", "grid", "folder")
_SHORT_KEYS = {
    "data": "dataset.data",
    "test": "dataset.test",
    "m": "coding.m",
    "n": "coding.n",
    "scheme": "weighting.schemes",
    "subset": "weighting.subsets",
    "baseline": "weighting.baselines",
    "learner": "svm.learner",
    "parameters": "svm.parameters",
    "validation": "dataset.validation",
}


@dataclass(frozen=True)
class Job:
    command: str
    config: Config
    folder: Path
    place: str
    home: Path  # the config's folder


def read_batch(
    document: Document, out: Path | None, flags: Settings, commands: Collection[str]
) -> tuple[Path, list[Job]]:
    """The batch's output folder and its jobs."""
    (top, path), base = document, settings_of(document)
    listed = top.get("experiments")
    if command := only_command(document):
        listed = Node([Node({"command": command}, command.place)], command.place)
    if not listed or not isinstance(listed.value, list) or not listed.value:
        raise ConfigError(
            f"{listed.place if listed else path}: 'experiments' must list what to run, as in "
            "'experiments: [{command: enumerate}]'."
        )
    home = Path() if path.parent == bundled_folder() else path.parent
    root = out or resolve_path(word(top["out"], "out") if "out" in top else f"results/{path.stem}", home)
    return root, [job for entry in listed.value for job in _expand(entry, base, flags, path.parent, root, commands)]


def only_command(document: Document) -> Node | None:
    """That of a config which is one experiment and no list of them."""
    top = document.top
    if "command" in top and "experiments" in top:
        raise ConfigError(f"{top['command'].place}: give either 'command' or a list of 'experiments'.")
    if is_study(document) and not ("command" in top or "experiments" in top):
        return Node("compare", str(document.path))
    return top.get("command")


def _expand(
    entry: Node, base: Settings, flags: Settings, home: Path, root: Path, commands: Collection[str]
) -> list[Job]:
    fixed = _long_keys(mapping(entry, "an experiment"))
    grid = _long_keys(mapping(fixed["grid"], "'grid'")) if "grid" in fixed else {}
    axes: dict[str, list[Node]] = {}
    for key, node in grid.items():
        if key not in TYPES and key not in ("config", "command"):
            raise ConfigError(f"{node.place}: unknown key '{key}'. {suggest(key, ['config', *_SHORT_KEYS, *TYPES])}")
        if not isinstance(node.value, list) or not node.value:
            raise ConfigError(f"{node.place}: '{key}' in a grid takes a list of values, as in [1, 2].")
        if key in flags:
            raise ConfigError(f"{node.place}: the grid varies '{key}', which a flag fixes. Leave out one of them.")
        axes[key] = node.value
    if math.prod(map(len, axes.values())) > MAX_EXPERIMENTS:
        raise ConfigError(f"{entry.place}: the grid has over {MAX_EXPERIMENTS:,} points, the limit. Split it.")

    # The default folder tells commands apart, and datasets too unless two files share a name.
    sources = {key: {Path(_label(node)).name.partition(".")[0] for node in axes[key]} for key in axes}
    told_apart = [
        key for key in axes if key in ("command", "config", "dataset.data") and len(sources[key]) == len(axes[key])
    ]
    jobs = []
    for values in product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        chosen = fixed | point
        layers = [read_settings(nodes, home, _ENTRY_KEYS) for nodes in (fixed, point)]
        command = word(chosen["command"], "command") if "command" in chosen else ""
        if command not in commands:
            place = chosen.get("command", entry).place
            raise ConfigError(f"{place}: an experiment needs a known 'command'. {suggest(command, commands)}")
        try:
            start = base
            if "config" in chosen:
                start = overlay(base, read_config(find_config(word(chosen["config"], "config"), home)))
            config = build_config(overlay(overlay(start, layers[0] | layers[1]), flags))
        except ConfigError as error:
            raise ConfigError(f"{entry.place}: {error}") from None
        folder = root / folder_name(config.name) / command
        if "folder" in fixed:
            folder = root / word(fixed["folder"], "folder")
        unnamed = [] if "folder" in fixed else told_apart
        varied = [
            f"{key.rpartition('.')[2]}={_point_label(key, node)}" for key, node in point.items() if key not in unnamed
        ]
        jobs.append(
            Job(command, config, folder / folder_name(",".join(varied)) if varied else folder, entry.place, home)
        )
    return jobs


def _long_keys(nodes: dict[str, Node]) -> dict[str, Node]:
    long = {}
    for key, node in nodes.items():
        if _SHORT_KEYS.get(key, key) in long:
            raise ConfigError(f"{node.place}: duplicate key '{_SHORT_KEYS.get(key, key)}'. Remove one of them.")
        long[_SHORT_KEYS.get(key, key)] = node
    return long


def _point_label(key: str, node: Node) -> str:
    """A folder's name has _ for both * and /, which formulas must not share."""
    return _label(node).replace("/", " over ") if key.endswith(("scheme", "schemes")) else _label(node)


def _label(node: Node) -> str:
    if isinstance(node.value, dict):
        return "+".join(f"{key}-{_label(below)}" for key, below in node.value.items())
    return node.value if isinstance(node.value, str) else "+".join(map(_label, node.value))
