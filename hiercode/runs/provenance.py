"""What a folder keeps so that its run can be repeated: config.yaml, and a copy of the user's code."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

from hiercode import __version__
from hiercode.config.schema import Config, Dataset
from hiercode.config.writer import config_text, full_path, with_settings
from hiercode.core.errors import HiercodeError
from hiercode.datasets.load import fingerprint, is_pipe
from hiercode.runs.computation import Computation
from hiercode.runs.folder import CODE
from hiercode.runs.identity import set_fields
from hiercode.runtime.files import digest, file_digest
from hiercode.runtime.git import checkout_of
from hiercode.runtime.permissions import Cap, cap_of
from hiercode.runtime.textfiles import reading
from hiercode.runtime.usercode import UserCode, names_code

CONFIG = "config.yaml"
SPARE_CONFIG = "hiercode-config.yaml"  # where the user has a config.yaml of their own in the folder


@dataclass
class CodeSnapshot:
    """The user's code as a run found it."""

    entries: dict[str, dict[str, Any]] = field(default_factory=dict)  # for run.json, by MODULE:NAME
    copies: dict[str, bytes] = field(default_factory=dict)  # by their paths in the folder
    caps: dict[str, Cap] = field(default_factory=dict)  # likewise


def snapshot(names: Iterable[str]) -> CodeSnapshot:
    """Return the code among these named inputs. A file that a module reads is listed and not copied: it may be data."""
    taken = CodeSnapshot()
    references = dict.fromkeys(name.partition("@")[0] for name in names)
    for reference in filter(names_code, references):
        sources = UserCode(reference).sources()
        files: list[dict[str, str | None]] = []
        # A copy would look for its other files beside itself, and miss them.
        copy_runs = not sources.loaded
        for name, path in sources.modules.items():
            with reading(path):
                content = path.read_bytes()
            copy = f"{CODE}/{name}"
            taken.copies[copy] = content
            taken.caps[copy] = cap_of([path])
            files.append({"path": str(path), "sha256": digest(content), "copy": copy})
            copy_runs = copy_runs and b"__file__" not in content and b"resources" not in content
        files += [{"path": str(path), "sha256": file_digest(path), "copy": None} for path in sources.loaded]

        commit, is_dirty = checkout_of(list(sources.modules.values())) if sources.modules else (None, None)
        taken.entries[reference] = {
            "files": files,
            "folders": list(map(str, sources.folders)),
            "copy_runs": copy_runs,
            "commit": commit,
            "dirty": is_dirty,
        }
    return taken


def config_bytes(computation: Computation, config: Config, parts: list[str], code: dict[str, dict[str, Any]]) -> bytes:
    """Return the config that computes all these parts. `code` has the entries of a snapshot."""
    folders = list(dict.fromkeys(folder for entry in code.values() for folder in entry["folders"]))
    if folders and all(entry["copy_runs"] for entry in code.values()):
        folders.insert(0, CODE)

    def takes_effect(key: str, under: Config) -> bool:
        return computation.why_unused(key, under, []) is None

    gathered = with_settings(config, computation.settings_of_parts(parts))
    heading = f"# Written by hiercode {__version__}. It repeats the results in this folder.\n"
    return (heading + config_text(computation.name, gathered, takes_effect, folders)).encode()


def input_files(computation: Computation, config: Config, out: Path) -> dict[str, dict[str, str]]:
    """Return the source and the fingerprint of each file or corpus that a run reads, by the key that names it."""
    written = computation.outputs(config, out)
    inputs = {}
    for key, dataset in _sources(computation.deciding_settings(config), ""):
        if any(path in written or is_pipe(path) for path in dataset.data_files):
            continue
        with suppress(HiercodeError):  # the run itself says what is missing
            source = full_path(dataset.only_data_file()) if dataset.data else dataset.corpus
            inputs[key] = {"source": str(source), "fingerprint": fingerprint(dataset)}
    return inputs


def _sources(value: Any, key: str) -> Iterator[tuple[str, Dataset]]:
    """Yield the dotted key of each path or corpus in these settings, with a dataset of that alone."""
    below: Iterable[tuple[object, Any]] = ()
    if isinstance(value, Path):
        yield key, Dataset(data=value)
    elif isinstance(value, dict):
        below = value.items()
    elif isinstance(value, tuple):
        below = enumerate(value)
    elif is_dataclass(value):
        below = set_fields(value)
    if isinstance(value, Dataset) and value.corpus:
        yield f"{key}.corpus", Dataset(corpus=value.corpus)
    for name, entry in below:
        yield from _sources(entry, f"{key}.{name}" if key else str(name))
