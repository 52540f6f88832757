"""Notices go through `logging`: to standard error, and to a run's log file. --quiet leaves only the warnings."""

import logging
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hiercode.core.errors import DataWarning
from hiercode.runtime.files import writing
from hiercode.runtime.terminal import printable

_log = logging.getLogger("hiercode")
_log.addHandler(logging.NullHandler())


def notice(message: str) -> None:
    _log.info("%s", printable(message))


def data_changed(message: str) -> None:
    """Tell that data was left out, merged or changed: in a command by a notice, and in Python by a warning too."""
    notice(message)
    if any(handler.name == "terminal" for handler in _log.handlers):
        return
    # The warning points at the line that called into the package.
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe())]
    outermost = max(level for level, module in enumerate(modules, start=1) if module.partition(".")[0] == "hiercode")
    warnings.warn(printable(message), DataWarning, stacklevel=outermost + 1)


def warn(message: str) -> None:
    """For what a nightly job's owner must hear of."""
    _log.warning("Warning: %s", printable(message))


def log_only(message: str) -> None:
    _log.debug("%s", printable(message))


@contextmanager
def each_said_once(said: set[str]) -> Iterator[None]:
    """Drop the notices that are among those `said`, and add the others, as when one file is read twice."""

    def is_new(record: logging.LogRecord) -> bool:
        was_said = record.getMessage() in said
        said.add(record.getMessage())
        return not was_said

    _log.addFilter(is_new)
    try:
        yield
    finally:
        _log.removeFilter(is_new)


def estimated(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)):
        if seconds >= 2 * size:
            return f"estimated at {seconds / size:.0f} {unit}"
    return "estimated at a few seconds"


def are_shown() -> bool:
    return any(handler.name == "terminal" and handler.level == logging.INFO for handler in _log.handlers)


@contextmanager
def _handled_by(handler: logging.Handler) -> Iterator[None]:
    level = _log.level
    _log.setLevel(logging.DEBUG)
    _log.addHandler(handler)
    try:
        yield
    finally:
        _log.removeHandler(handler)
        _log.setLevel(level)
        with suppress(OSError):
            handler.close()


@contextmanager
def shown(quiet: bool = False) -> Iterator[None]:
    handler = logging.StreamHandler(sys.stderr)
    handler.name = "terminal"
    handler.setLevel(logging.WARNING if quiet else logging.INFO)
    with _handled_by(handler):
        yield


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk the run's own error says so; logging's traceback would bury it."""


@contextmanager
def logged_to(path: Path) -> Iterator[None]:
    with writing(path):
        handler = _LogFile(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    with _handled_by(handler):
        yield
