"""JSON Lines, and JSON arrays of objects or of lists, alone or under a key."""

import json
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from hiercode.core.errors import DataError, some, suggest
from hiercode.datasets.formats.table import Cell, Row, Table


def _no_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in pairs:
        if key.strip() in record:
            raise ValueError(f"the key '{key}' appears twice")
        record[key.strip()] = value
    return record


# Numbers stay as written: the label 1.10 is not 1.1.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, object_pairs_hook=_no_duplicates, strict=False
)


def parse_json(source: str, text: str, line: int = 1) -> Any:
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError) as error:
        problem = "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        line += getattr(error, "lineno", 1) - 1
        raise DataError(f"{source}, line {line}: not valid JSON ({problem}). Mend it, or set --format.") from None


def read_json_lines(source: str, lines: Iterator[str], peek: int | None) -> Table:
    records = (
        (f"line {number}", parse_json(source, line.strip(), number))
        for number, line in enumerate(lines, start=1)
        if line.strip()
    )
    return records_table(source, records, peek)


def read_json(source: str, lines: Iterator[str], key: str | None, is_field: Callable[[str], bool]) -> Table:
    document = parse_json(source, "".join(lines))
    if isinstance(document, dict) and key is None and (records := _frame_records(document, is_field)):
        document = records
    elif isinstance(document, dict):
        keys = [name for name, value in document.items() if isinstance(value, list)]
        if key is None and not any(isinstance(item, dict | list) for name in keys for item in document[name]):
            if len(keys) == len(document) and len({len(document[name]) for name in keys}) == 1:
                document = [dict(zip(keys, values, strict=True)) for values in zip(*document.values(), strict=True)]
            else:
                document = [document]
        elif key is None and len(keys) > 1:
            raise DataError(f"{source} holds several lists ({some(keys, 10)}). Choose one with --key.")
        elif key is not None and key not in keys:
            raise DataError(f"{source} has no list under '{key}'. {suggest(key, keys)}")
        else:
            document = document[key or keys[0]]
    elif key is not None:
        raise DataError(f"{source} has no keys at its top, so leave out --key and --test-key.")
    if not isinstance(document, list):
        raise DataError(f"{source} holds no list of documents. Give an array of objects, or JSON Lines.")
    return records_table(source, ((f"record {number}", item) for number, item in enumerate(document, start=1)), None)


def _frame_records(document: dict[str, Any], is_field: Callable[[str], bool]) -> list[dict[str, Any]]:
    """The rows of a data frame that was saved as objects in an object, or as its columns' names beside its data."""
    names, rows = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    inner = list(document.values())
    if not inner or not all(isinstance(part, dict) and part.keys() == inner[0].keys() for part in inner):
        return []
    if any(map(is_field, document)) or all(map(str.isdecimal, inner[0])):
        return [{field: column[row] for field, column in document.items()} for row in inner[0]]
    return inner if len(inner) > 1 or all(map(str.isdecimal, document)) else []


def records_table(source: str, records: Iterator[tuple[str, Any]], peek: int | None) -> Table:
    """The fields are those of the first `peek` records, or of all."""
    rows = (Row(place, _cells(source, place, record)) for place, record in records)
    head = list(islice(rows, peek))
    if not head:
        raise DataError(f"{source} is empty. Give a file with a record per document.")
    return Table(source, list(dict.fromkeys(field for row in head for field in row.cells)), chain(head, rows))


def _cells(source: str, place: str, record: Any) -> dict[str, Cell]:
    """A list's fields are numbered."""
    if isinstance(record, str):
        return {"text": record}
    if isinstance(record, list):
        record = {f"field {number}": value for number, value in enumerate(record, start=1)}
    if not isinstance(record, dict):
        raise DataError(f"{source}, {place}: expected an object or a list for each document.")
    return flattened(record)


def flattened(record: dict[Any, Any], prefix: str = "") -> dict[str, Cell]:
    """A nested object's fields are named `outer.inner`."""
    cells: dict[str, Cell] = {}
    for key, value in record.items():
        if isinstance(value, str):
            cells[f"{prefix}{key}"] = value
        elif isinstance(value, dict):
            cells |= flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            for inner in dict.fromkeys(name for item in value for name in item):
                cells[f"{prefix}{key}.{inner}"] = [_text(item.get(inner)) for item in value]
        else:
            cells[f"{prefix}{key}"] = [_text(item) for item in value] if isinstance(value, list) else _text(value)
    return cells


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "/".join(map(_text, value))  # a list in a list of labels is a path
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)
