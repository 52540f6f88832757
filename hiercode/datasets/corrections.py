"""Whether a file is read differently from how format 1 read it, so that only the results of such files go stale."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# run.json records this. To correct a reader again after a release, raise it and give `corrected` the new number.
READERS_VERSION = 2
_versions: ContextVar[set[int]] = ContextVar("versions")


def corrected(version: int = 2) -> None:
    """A reader calls this where it applies a rule that earlier versions lacked, unless they refused such a file."""
    _versions.get(set()).add(version)


@contextmanager
def watching() -> Iterator[set[int]]:
    """The versions whose rules the enclosed reading has needed."""
    versions = {1}
    token = _versions.set(versions)
    try:
        yield versions
    finally:
        _versions.reset(token)
