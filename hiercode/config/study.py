"""The datasets and methods of `compare`, which stand at the top of its config."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path

from hiercode.baselines import RIVALS
from hiercode.config.convert import METHOD_TYPES, Settings, convert, mapping, read_settings
from hiercode.config.schema import ALL_DATASETS, TRIVIAL, Compared, Config, Dataset, Method
from hiercode.config.yamltree import Node, word
from hiercode.core.errors import ConfigError, some, suggest

STUDY_KEYS = ("datasets", "methods", "folds", "repeats")
_DATASET_KEYS = ("name", "config", "use_test", *(field.name for field in fields(Dataset)))
_METHOD_KEYS = [key.removeprefix("method.") for key in METHOD_TYPES]
# What each kind of method has no use for.
_UNUSED = {
    "baseline": ("encoder", "names", "learner", "scheme", "code", "m", "decoder", "c", "solver", "tune"),
    "learner": ("c", "solver"),
    "tune": ("counts", "lead_weight", "threshold", "at_least_one"),
}

ConfigMaker = Callable[[str | None, Settings], Config]
"""From another config's name, if there is one, and settings to lay over it."""


def read_study(top: dict[str, Node], folder: Path, make_config: ConfigMaker) -> Settings:
    sizes = {f"comparison.{key}": top[key] for key in ("folds", "repeats") if key in top}
    settings = read_settings(sizes, folder)
    if "datasets" in top:
        settings["comparison.datasets"] = _datasets(top["datasets"], folder, make_config)
    if "methods" in top:
        listed = mapping(top["methods"], "'methods'")
        settings["comparison.methods"] = {name: _method(name, node, folder) for name, node in listed.items()}
    return settings


def _datasets(listed: Node, folder: Path, make_config: ConfigMaker) -> dict[str, Compared]:
    if not isinstance(listed.value, list) or not listed.value:
        raise ConfigError(
            f"{listed.place}: 'datasets' must be a list, as in [{{data: tickets.csv}}, {{config: odp7}}]."
        )
    datasets: dict[str, Compared] = {}
    for entry in listed.value:
        nodes = _known(mapping(entry, "a dataset"), _DATASET_KEYS)
        own = {"name" if key == "name" else f"dataset.{key}": node for key, node in nodes.items()}
        settings = read_settings(own, folder, ("dataset.config", "dataset.use_test"))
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


def _method(name: str, entry: Node, folder: Path) -> Method:
    if name == TRIVIAL:
        raise ConfigError(f"{entry.place}: '{TRIVIAL}' is the baseline that is always shown. Choose another name.")
    nodes = _known(mapping(entry, f"the method '{name}'"), _METHOD_KEYS)
    given = {key: convert(f"method.{key}", node, folder) for key, node in nodes.items()}
    if name in RIVALS:
        given.setdefault("baseline", name)
    method = Method(**given)
    for kind, unused in _UNUSED.items():
        if given.get(kind) and (clashing := [key for key in unused if given.get(key) not in (None, False)]):
            raise ConfigError(f"{entry.place}: '{name}' has '{kind}', so {some(map(repr, clashing))} cannot apply.")
    for key, needs in (("parameters", ("learner", "baseline")), ("metric", ("tune",))):
        if given.get(key) and not any(map(given.get, needs)):
            raise ConfigError(f"{entry.place}: '{name}' has '{key}', which needs {' or '.join(map(repr, needs))}.")
    if method.baseline and method.parameters:
        rival = RIVALS[method.baseline]
        _known(dict.fromkeys(method.parameters, nodes["parameters"]), [field.name for field in fields(rival)])
        try:
            rival(**method.parameters)
        except ConfigError as error:
            raise ConfigError(f"{nodes['parameters'].place}: {error}") from None
    return method


def _known(nodes: dict[str, Node], keys: Sequence[str]) -> dict[str, Node]:
    for key, node in nodes.items():
        if key not in keys:
            raise ConfigError(f"{node.place}: unknown key '{key}'. {suggest(key, keys)}")
    return nodes
