"""A function or class that a flag or a config names as MODULE:NAME. No model, result or data file may."""

import ast
import importlib
import re
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, reduce
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from hiercode.core.errors import ConfigError, HiercodeError
from hiercode.runtime.files import digest, file_digest, json_bytes

_REFERENCE = re.compile(r"(?!\d)\w+(\.\w+)*:(?!\d)\w+(\.\w+)*")
_imported: dict[str, tuple[Path, str]] = {}  # the file and digest of each of the user's modules, as we imported it


def names_code(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


class UserCode:
    """It travels to workers by name, and each checks that it finds the same source."""

    def __init__(self, reference: str, beside: Path | None = None) -> None:
        """Given a folder, look there, then in the current one, and only then along Python's path."""
        if not names_code(reference):
            raise ConfigError(f"'{reference}' does not name code. Write MODULE:NAME, as in sklearn.svm:SVC.")
        if (module := reference.partition(":")[0]).endswith(".py"):
            raise ConfigError(f"In '{reference}', write the module without its ending: {module.removesuffix('.py')}.")
        if beside:
            look_beside(beside)
        self._reference, self.digest = reference, _import(reference)[1]
        self._folders = tuple(map(str, _own_folders()))

    def __str__(self) -> str:
        return self._reference

    def __eq__(self, other: object) -> bool:
        return isinstance(other, UserCode) and (str(other), other.digest) == (str(self), self.digest)

    def __hash__(self) -> int:
        return hash(self.digest)

    def load(self) -> Any:
        return _load(self._reference, self.digest, self._folders)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        with self.blamed():
            return self.load()(*arguments, **keywords)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """A failure in here is the user's code's, and no fault of ours."""
        try:
            yield
        except (HiercodeError, MemoryError):
            raise
        except Exception as error:
            reason = f"{type(error).__name__}: {error}".rstrip(".")
            raise HiercodeError(f"{self} failed with {reason}. --debug shows where.") from error


@cache
def _load(reference: str, expected_digest: str, folders: tuple[str, ...]) -> Any:
    if not set(folders) <= set(map(str, _own_folders())):  # in a worker
        _search_first([Path(folder) for folder in reversed(folders)])
    found, found_digest = _import(reference)
    if found_digest != expected_digest:
        raise HiercodeError(
            f"{reference} changed during the run, or a worker has another version of it. "
            "Give all workers the same, and run the command again."
        )
    return found


def look_beside(folder: Path) -> None:
    """From now on, a module is sought in this folder first, and then in the current one."""
    _search_first([Path.cwd(), folder])


def look_again_beside(folder: Path) -> None:
    """Configs in two folders may each have a module of one name. This puts the one that is to run first again."""
    if str(folder.resolve()) in sys.path:
        look_beside(folder)


def _search_first(folders: list[Path]) -> None:
    for folder in map(str, map(Path.resolve, folders)):
        sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]


def _own_folders() -> list[Path]:
    """Those on the path that belong to neither Python nor its installed packages."""
    installed = [Path(folder) for folder in (*site.getsitepackages(), site.getusersitepackages())]
    installed.append(Path(ast.__file__).parent)
    folders = [Path(entry).resolve() for entry in sys.path]
    return [folder for folder in folders if not any(folder.is_relative_to(one.resolve()) for one in installed)]


def _import(reference: str) -> tuple[Any, str]:
    """The object, and a digest of its module, of the user's modules that this imports, and of its package's version."""
    module, _, name = reference.partition(":")
    writes_bytecode = not sys.dont_write_bytecode
    try:
        sources = _digested_sources(module)
        if any(_imported.get(name) != source for name, source in sources.items()):
            for outdated in sources:  # a notebook may hold what the file said before it was edited
                sys.modules.pop(outdated, None)
        importlib.invalidate_caches()
        sys.dont_write_bytecode = True  # Python would take it for current after an edit in the same second
        found: Any = reduce(getattr, name.split("."), importlib.import_module(module))
        sources = _digested_sources(module)  # again, as importing it may have added folders to the path
    except (Exception, SystemExit) as error:
        raise ConfigError(
            f"Cannot import {reference} ({type(error).__name__}: {error}). Its module must be installed, or lie in "
            "the current folder or beside the config; on a cluster, for every worker."
        ) from error
    finally:
        sys.dont_write_bytecode = not writes_bytecode
    if not callable(found):
        raise ConfigError(f"{reference} is neither a function nor a class.")
    _imported.update(sources)
    home = getattr(found, "__module__", None) or module
    home_file = getattr(sys.modules.get(home), "__file__", None)
    version = getattr(sys.modules.get(home.partition(".")[0]), "__version__", None)
    digests = sorted(source_digest for _, source_digest in sources.values())
    return found, digest(json_bytes([digests, home_file and file_digest(Path(home_file)), version]))[:16]


def _digested_sources(module: str) -> dict[str, tuple[Path, str]]:
    return {name: (path, file_digest(path)) for name, path in _own_sources(module).items()}


def _own_sources(module: str) -> dict[str, Path]:
    """The files of a module and of all that it imports, as far as they are the user's own."""
    folders, sources, waiting = _own_folders(), dict[str, Path](), [module]
    while waiting:
        name = waiting.pop()
        if not name or name in sources or name.partition(".")[0] == "hiercode":
            continue
        stem, parent = name.replace(".", "/"), name.rpartition(".")[0]
        waiting.append(parent)
        candidates = (folder / file for folder in folders for file in (f"{stem}/__init__.py", f"{stem}.py"))
        if path := next(filter(Path.is_file, candidates), None):
            sources[name] = path
            waiting += _imports(path, package=name if path.name == "__init__.py" else parent)
    return sources


def _imports(path: Path, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
