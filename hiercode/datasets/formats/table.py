"""What every format is read into."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Cell = str | list[str]


class Row(NamedTuple):
    place: str  # "line 7", "record 3" or a file's name
    cells: dict[str, Cell]


@dataclass(frozen=True)
class Table:
    source: str
    fields: list[str]
    rows: Iterator[Row]
    header_place: str | None = None  # where a header row was taken from, if one was
    path_separator: str | None = None  # where the format itself settles it
    holds_features: bool = False  # as index:value pairs in the field `text`
    width: int | None = None  # the number of those features, if the file declares it
    attributes: dict[str, Any] = field(default_factory=dict)  # what ARFF's were taken for, which settles the fields
