"""The datasets, methods and grid of `compare`, which stand at the top of its config."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from hiercode.baselines import BASELINES
from hiercode.config.convert import METHOD_TYPES, Settings, convert, literal, mapping, read_settings
from hiercode.config.schema import ALL_DATASETS, TRIVIAL, Compared, Config, Dataset, Method, Varied
from hiercode.config.variation import (
    PARAMETER_KEYS,
    SEED,
    applying,
    count_of,
    keys_of,
    tuned_keys,
    why_useless,
    written,
)
from hiercode.config.yamltree import Node, word
from hiercode.core.errors import ConfigError, suggest
from hiercode.weighting.schemes import Scheme

_PLAIN_KEYS = ("folds", "repeats", "metrics", "predictions")
STUDY_KEYS = ("datasets", "methods", "grid", *_PLAIN_KEYS)
MAX_COMBINATIONS = 10_000
_DATASET_KEYS = ("name", "config", "use_test", *(field.name for field in fields(Dataset)))
_UNREAD_DATASET_KEYS = {"test_share", "validation", "validation_key", "validation_features", "unlabelled"}
_METHOD_KEYS = [key.removeprefix("method.") for key in METHOD_TYPES]
_NOT_VARIED = ("tune", "tune_budget", "grid", "metric", *PARAMETER_KEYS)
GRID_KEYS = [key for key in _METHOD_KEYS if key not in _NOT_VARIED]
TUNED_KEYS = [key for key in GRID_KEYS if key not in ("train_share", "from_file")]

ConfigMaker = Callable[[str | None, Settings], Config]
"""Makes a config from another's name, if there is one, and settings to lay over it."""


def read_study(top: dict[str, Node], folder: Path, make_config: ConfigMaker) -> Settings:
    settings = read_settings({f"comparison.{key}": top[key] for key in _PLAIN_KEYS if key in top}, folder)
    if "datasets" in top:
        settings["comparison.datasets"] = _datasets(top["datasets"], folder, make_config)
    listed = mapping(top["methods"], "'methods'") if "methods" in top else {}
    grid_nodes = mapping(top["grid"], "'grid'") if "grid" in top else {}
    if listed:
        settings["comparison.methods"] = {
            name: _method(name, node, folder, grid_nodes) for name, node in listed.items()
        }
    if grid_nodes:
        methods = settings.get("comparison.methods", {})
        free_names = {name for node in listed.values() for name in _free_names(mapping(node, "a method"), grid_nodes)}
        settings["comparison.grid"] = _varied(top["grid"], "grid", [*GRID_KEYS, SEED], folder, free_names)
        _check_grid(grid_nodes, methods)
    return settings


def _datasets(listed: Node, folder: Path, make_config: ConfigMaker) -> dict[str, Compared]:
    if not isinstance(listed.value, list) or not listed.value:
        raise ConfigError(
            f"{listed.place}: 'datasets' must be a list, as in [{{data: tickets.csv}}, {{config: odp7}}]."
        )
    datasets: dict[str, Compared] = {}
    for entry in listed.value:
        nodes = _known(mapping(entry, "a dataset"), _DATASET_KEYS)
        if unread := sorted(nodes.keys() & _UNREAD_DATASET_KEYS):
            key = unread[0]
            raise ConfigError(
                f"{nodes[key].place}: '{key}' would have no effect, as compare does not read it. Leave it out."
            )
        dotted = {"name" if key == "name" else f"dataset.{key}": node for key, node in nodes.items()}
        settings = read_settings(dotted, folder, ("dataset.config", "dataset.use_test"))
        try:
            config = make_config(word(nodes["config"], "config") if "config" in nodes else None, settings)
        except ConfigError as error:
            raise ConfigError(f"{entry.place}: {error}") from None
        if config.name in (ALL_DATASETS, *datasets):
            raise ConfigError(f"{entry.place}: the name '{config.name}' is taken. Give this dataset its own 'name'.")
        use_test = "test" in nodes or "test_key" in nodes
        if "use_test" in nodes:
            use_test = convert("use_test", nodes["use_test"], folder, bool)
        datasets[config.name] = Compared(config.dataset, use_test)
    return datasets


def _method(name: str, entry: Node, folder: Path, study_grid: dict[str, Node]) -> Method:
    if name == TRIVIAL:
        raise ConfigError(f"{entry.place}: '{TRIVIAL}' is the baseline that is always shown. Choose another name.")
    nodes = _known(mapping(entry, f"the method '{name}'"), _METHOD_KEYS)
    free_names = _free_names(nodes, study_grid)
    given: dict[str, Any] = {}
    for key, node in nodes.items():
        if key == "grid":
            given[key] = _varied(node, key, GRID_KEYS, folder, free_names)
        elif key == "tune" and isinstance(node.value, dict):
            given[key] = _varied(node, key, TUNED_KEYS, folder, free_names) or False
        else:
            given[key] = _value(key, node, folder, free_names)
    if name in BASELINES and given.keys().isdisjoint(("from_file", "pipeline")):
        given.setdefault("baseline", name)
    method = Method(**given)
    _check_keys(f"{entry.place}: '{name}'", method, study_grid)
    return method


def _free_names(nodes: dict[str, Node], study_grid: dict[str, Node]) -> set[str]:
    """The names of a method's scheme parameters, wherever they get their values. A formula is read with these."""
    keys = list(study_grid)
    for section in ("tune", "grid"):
        if section in nodes and isinstance(nodes[section].value, dict):
            keys += mapping(nodes[section], section)
    names = {key.partition(".")[2] for key in keys if key.startswith("scheme_parameters.")}
    if "scheme_parameters" in nodes:
        names.update(convert("method.scheme_parameters", nodes["scheme_parameters"], Path()))
    return names


def _value(key: str, node: Node, folder: Path, free_names: Collection[str]) -> Any:
    if "." in key:
        return literal(node)
    if key == SEED:
        return convert(SEED, node, folder)
    if key == "tune":
        return convert(key, node, folder, bool)
    if key == "scheme" and not node.is_null:
        try:
            return str(Scheme.parse(word(node, key), folder, dict.fromkeys(free_names, 1)))
        except ConfigError as error:
            raise ConfigError(f"{node.place}: {str(error).removeprefix(f'{node.place}: ')}") from None
    return convert(f"method.{key}", node, folder)


def _varied(listed: Node, section: str, keys: Sequence[str], folder: Path, free_names: Collection[str]) -> Varied:
    varied: Varied = {}
    for key, node in mapping(listed, f"'{section}'").items():
        name, _, parameter = key.partition(".")
        if key in PARAMETER_KEYS:
            raise ConfigError(f"{node.place}: under '{section}', name each parameter, as in {key}.alpha: [0.1, 1].")
        if key not in keys and not (parameter and name in PARAMETER_KEYS):
            raise ConfigError(f"{node.place}: '{section}' cannot vary '{key}'. {suggest(key, keys)}")
        items = node.value if isinstance(node.value, list) else [node]
        values = tuple(_value(key, item, folder, free_names) for item in items)
        if not values or len(set(map(written, values))) < len(values):
            raise ConfigError(f"{node.place}: under '{section}', '{key}' needs a list of different values.")
        varied[key] = values
    if section == "grid" and count_of(varied) > MAX_COMBINATIONS:
        raise ConfigError(
            f"{listed.place}: the grid has over {MAX_COMBINATIONS:,} points, the limit. Drop some values."
        )
    return varied


def _check_keys(place: str, method: Method, study_grid: Collection[str]) -> None:
    """Refuse keys that would have no effect beside the others."""
    tuned = tuned_keys(method)
    fixed = keys_of(replace(method, tune=False, grid={}))
    for key in [*tuned, *method.grid]:
        if key in fixed or (key in tuned and key in method.grid):
            raise ConfigError(f"{place} gives '{key}' in two places. Keep one of them.")
    for key in sorted(keys_of(method)):
        if reason := why_useless(key, method, applying(study_grid, method)):
            raise ConfigError(f"{place} {reason}.")
    if method.tune is True and callable(method.metric):
        raise ConfigError(
            f"{place}: 'tune: true' chooses by a built-in metric. For your own, list values under 'tune'."
        )
    if min(count_of(tuned), method.tune_budget or count_of(tuned)) > MAX_COMBINATIONS:
        raise ConfigError(f"{place} has over {MAX_COMBINATIONS:,} combinations to try, the limit. Set 'tune_budget'.")


def _check_grid(nodes: dict[str, Node], methods: dict[str, Method]) -> None:
    for key, node in nodes.items():
        for name, method in methods.items():
            if key in keys_of(method):
                raise ConfigError(f"{node.place}: the grid varies '{key}', which '{name}' sets too. Keep one of them.")
        if not any(key in applying(nodes, method) for method in methods.values()):
            raise ConfigError(f"{node.place}: no method has any use for '{key}'. Leave it out of the grid.")


def _known(nodes: dict[str, Node], keys: Sequence[str]) -> dict[str, Node]:
    for key, node in nodes.items():
        if key not in keys:
            raise ConfigError(f"{node.place}: unknown key '{key}'. {suggest(key, keys)}")
    return nodes
