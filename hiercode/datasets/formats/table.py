"""What every format is read into."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from hiercode.core.errors import DataError, some
from hiercode.datasets.reading import ArffRoles

Cell = str | list[str]
_FLAGS = dict.fromkeys(("", "0", "0.0", "false", "no"), False) | dict.fromkeys(("1", "1.0", "true", "yes"), True)
_PRINTED_FLAG = re.compile(r"[01]\.0*(e\+0+)?")


def flag(text: str) -> bool | None:
    """Read a way of writing 0 or 1. Any other text gives None."""
    text = text.strip().lower()
    if text not in _FLAGS and _PRINTED_FLAG.fullmatch(text):
        return text[0] == "1"
    return _FLAGS.get(text)


class ListedPath(str):
    """A label that came as the list of its names, which may themselves hold a slash."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, names: list[str]) -> "ListedPath":
        path = cls("/".join(names))
        path.names = tuple(names)
        return path


class ErrorCell(str):
    """The empty cell of a formula that failed."""


class Uncomputed(str):
    """The empty cell of a formula that has no stored value."""


class Row(NamedTuple):
    place: str  # "line 7", "record 3" or a file's name
    cells: dict[str, Cell]
    fault: str | None = None  # why it cannot be read; only where bad rows are to be skipped


def bad_row(source: str, place: str, problem: str, is_lenient: bool) -> Row:
    """Stop at a row that cannot be read, or else return one that stands in for it."""
    if not is_lenient:
        raise DataError(f"{source}, {place}: {problem}")
    return Row(place, {}, problem)


@dataclass(frozen=True)
class Table:
    source: str
    fields: list[str]
    rows: Iterator[Row]
    header_place: str | None = None  # where a header row was taken from, if one was
    path_separator: str | None = None  # where the format itself settles it
    holds_features: bool = False  # as index:value pairs in the field `text`
    width: int | None = None  # the number of those features, if the file declares it
    has_formulas: bool = False  # whether a cell may be `Uncomputed`
    has_own_fields: bool = True  # False where the format names them, as with `text` for a line
    arff: ArffRoles | None = None  # which settles the fields: `text`, `label`, and perhaps `id` and `group`


def joined_source(tables: list[Table]) -> str:
    """Name several files as one, for messages."""
    return some((table.source for table in tables), 3, " + ")


def table_of(source: str, rows: Iterator[Row], peek: int | None) -> Table:
    """Make a table of rows that name their own fields. Its fields are those of the first `peek` rows, or of all."""
    head = list(islice(rows, peek))
    if not head:
        raise DataError(f"{source} is empty. Give a file with a record per document.")
    fields = dict.fromkeys(chain.from_iterable(row.cells for row in head))
    if not fields and head[0].fault:
        raise DataError(f"{source}, {head[0].place}: {head[0].fault}")
    return Table(source, list(fields), chain(head, rows))
