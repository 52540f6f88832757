"""Find a config, lay flags over it and build the result."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from hiercode.config.convert import SECTIONS, Settings, convert, mapping, read_settings
from hiercode.config.schema import Config, Dataset
from hiercode.config.study import STUDY_KEYS, read_study
from hiercode.config.yamltree import Node, read_yaml
from hiercode.core.errors import ConfigError, DataError, suggest
from hiercode.runtime.textfiles import STDIN
from hiercode.runtime.usercode import prefer_folders

CODE_FOLDERS = "code_folders"
BATCH_KEYS = ("out", "experiments", "command", CODE_FOLDERS)
_MOST_FILES_IN_A_NAME = 3


class Document(NamedTuple):
    """A config whose values are still text."""

    top: dict[str, Node]
    path: Path  # gives it its name, and the folder that its paths start from


def bundled_folder() -> Path:
    """The folder of the bundled configs: a wheel's copy of `configs/`, or the checkout's."""
    packaged = Path(__file__).with_name("bundled")
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "configs"


def find_config(name: str, folder: Path = Path()) -> Path:
    bundled = {path.stem: path for path in sorted(bundled_folder().glob("*.yaml"))}
    if (folder / name).is_file():
        return folder / name
    if name in bundled:
        return bundled[name]
    raise ConfigError(f"'{folder / name}' is neither a file nor a bundled config. {suggest(name, bundled)}")


def read_document(path: Path) -> Document:
    try:
        return Document(mapping(read_yaml(path), "a config"), path)
    except DataError as error:
        raise ConfigError(str(error)) from error


def read_config(path: Path) -> Settings:
    return settings_of(read_document(path))


def settings_of(document: Document) -> Settings:
    top, path = document
    settings = _without_study(document)

    def make_config(name: str | None, overrides: Settings) -> Config:
        base = {}
        if name:
            base = _without_study(read_document(find_config(name, path.parent)))
        return build_config(overlay(base, overrides))

    if is_study(document):
        settings |= read_study(top, path.parent, make_config)
        settings.setdefault("name", path.stem)
    return settings


def is_study(document: Document) -> bool:
    return "methods" in document.top or "datasets" in document.top


def _without_study(document: Document) -> Settings:
    read_elsewhere = (*BATCH_KEYS, *STUDY_KEYS) if is_study(document) else BATCH_KEYS
    home = document.path.parent
    settings = {}
    if listed := document.top.get(CODE_FOLDERS):  # first, as reading the other keys imports the code
        settings[CODE_FOLDERS] = convert(CODE_FOLDERS, listed, home, tuple[Path, ...])
        prefer_folders(home, settings[CODE_FOLDERS])
    settings |= read_settings(document.top, home, read_elsewhere)
    if settings.get("dataset.corpus") not in (None, "demo"):
        settings.setdefault("name", document.path.stem)
    return settings


def overlay(base: Settings, top: Settings) -> Settings:
    """Lay settings over others. Other data drops the base's name, and whatever described a named corpus."""
    if top.get("dataset.data") or top.get("dataset.corpus"):
        outdated: tuple[str, ...] = ("name", "dataset.data", "dataset.corpus")
        if base.get("dataset.corpus") and base["dataset.corpus"] != top.get("dataset.corpus"):
            outdated = ("name", "dataset.", "weighting.subsets")
        base = {key: value for key, value in base.items() if not key.startswith(outdated)}
    return base | top


def build_config(settings: Settings) -> Config:
    """The config of these settings, with defaults for the rest. Keys that do not go together are refused."""
    sections = {section: schema(**_section(settings, section)) for section, schema in SECTIONS.items()}
    dataset = sections["dataset"]
    if sections["svm"].parameters and not sections["svm"].learner:
        raise ConfigError(
            "--parameter (svm.parameters) goes with --learner. The built-in SVM takes svm.c and the like."
        )
    if sections["comparison"].datasets and not (dataset.corpus or dataset.data):
        name = settings["name"]
    else:
        _check_dataset(dataset)
        name = _dataset_name(dataset, settings.get("name"))
    code_folders = settings.get(CODE_FOLDERS, ())
    return Config(name=name, seed=settings.get("seed", 0), code_folders=code_folders, given=tuple(settings), **sections)


def _section(settings: Settings, section: str) -> dict[str, Any]:
    prefix = f"{section}."
    return {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}


def _check_dataset(dataset: Dataset) -> None:
    if bool(dataset.corpus) == bool(dataset.data) and not dataset.has_classes_alone:
        raise ConfigError(
            "Give the data in one way: --data FILE, or one of dataset.data and dataset.corpus in a config."
        )
    if dataset.corpus:
        for key in ("test", "hierarchy", "features", "label_names"):
            if getattr(dataset, key):
                raise ConfigError(
                    f"--{key.replace('_', '-')} (dataset.{key}) goes with --data, not with a named corpus."
                )
    if bool(dataset.train_per_class) != bool(dataset.test_per_class):
        raise ConfigError("Set dataset.train_per_class and dataset.test_per_class together, or neither.")


def _dataset_name(dataset: Dataset, given: str | None) -> str:
    stems = list(map(_stem, dataset.data_files or [dataset.hierarchy or dataset.class_names or Path()]))
    if len(stems) > _MOST_FILES_IN_A_NAME:
        stems = [stems[0], "others"]
    name = given or dataset.corpus or "+".join(stems)
    if dataset.corpus == "demo" and "demo" not in name:
        return f"demo-{name}"  # synthetic results must never pass for real ones
    return name


def _stem(data: Path) -> str:
    if data == STDIN:
        return "stdin"
    return data.resolve().name if data.is_dir() else Path(data.name.removesuffix(".gz")).stem


def folder_name(name: str) -> str:
    """A name as one harmless part of a path."""
    return re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ") or "_"
