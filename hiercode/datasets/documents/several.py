"""Several files under --data, which may differ in format. Each takes the flags that can be meant for it."""

import codecs
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.fields import has_fields
from hiercode.datasets.formats.guessing import suffix_of
from hiercode.datasets.formats.opening import open_table
from hiercode.datasets.formats.table import Table
from hiercode.datasets.reading import UNSETTLED, Reading
from hiercode.runtime.notices import notice
from hiercode.runtime.textfiles import shown

# Keys of `dataset`. A queue has a layout and fields of its own, whatever the other files need.
_LAYOUT_KEYS = ("format", "encoding", "delimiter", "header", "multiline", "key")
_FIELD_KEYS = ("text_columns", "label_columns", "id_column")
_LABEL_KEYS = ("label_names", "label_separator")


def open_each(dataset: Dataset, reading: Reading) -> list[tuple[Dataset, Table]]:
    """Open each of the dataset's files, and give it with the flags that are meant for it."""
    if dataset.features:
        raise ConfigError("--features has a row for each document of one file. Give one --data, or join the files.")
    paths = _without_repeats(dataset.data_files)
    has_json = any(suffix_of(path) == ".json" for path in paths)
    opened = []
    for path in paths:
        own = dataset
        if has_json and suffix_of(path) != ".json":
            own = replace(own, key=None)
        if own != _without(own, *_LAYOUT_KEYS) and _is_plain_queue(path):
            own = _with_layout_of_queues(own, [path])
        opened.append((own, open_table(path, own, own.key, training=reading)))

    tables = [table for _, table in opened]
    _check_are_of_one_kind(tables)
    for key in (*_FIELD_KEYS, "group_column"):
        # Where no file has the fields, each keeps the flag, so that the error names it.
        is_meant = [_has_asked_fields(table, dataset, key) for table in tables]
        if any(is_meant):
            for position, (own, table) in enumerate(opened):
                opened[position] = own if is_meant[position] else _without(own, key), table
    return opened


def without_flags_of_the_pool(dataset: Dataset) -> Dataset:
    """Drop the flags that fit none of the dataset's files, where they may be meant for a file of unlabelled texts."""
    if all(map(_is_plain_queue, dataset.data_files)):
        dataset = _with_layout_of_queues(dataset, dataset.data_files)
    elif not any(suffix_of(path) == ".json" for path in dataset.data_files):
        dataset = _without(dataset, "key")
    tables = [table for _, table in open_each(dataset, UNSETTLED)]
    for key in (*_FIELD_KEYS, "group_column"):
        is_needed = key == "label_columns" and not all(queue.came_from_a_queue(table.fields) for table in tables)
        if not (is_needed or any(_has_asked_fields(table, dataset, key) for table in tables)):
            dataset = _without(dataset, key)
    return dataset


def for_training_files(dataset: Dataset, has_benchmark: bool) -> Dataset:
    """Return the dataset without the flags for a layout or a field that can be meant only for another of its files.

    That is its unlabelled file; or, where all training files are queues, one that judges the model.
    """
    paths = dataset.data_files if dataset.data else ()
    if not (paths and all(path.is_file() for path in paths)):  # a pipe can be opened only once
        return dataset
    if (dataset.validation or has_benchmark) and _has_file_flags(dataset) and all(map(_is_plain_queue, paths)):
        return _without_flags_that_queues_lack(dataset)
    if dataset.unlabelled:
        own = without_flags_of_the_pool(dataset)
        return replace(own, id_column=dataset.id_column, group_column=dataset.group_column)
    return dataset


def for_judging_file(dataset: Dataset, path: Path) -> Dataset:
    """Return the dataset of a test or validation file. It takes the training file's flags, unless it is a queue."""
    own = replace(dataset, data=path)
    if _has_file_flags(own) and _is_plain_queue(path):
        return _without_flags_that_queues_lack(own)
    return own


def _has_file_flags(dataset: Dataset) -> bool:
    return dataset != _without(dataset, *_LAYOUT_KEYS, *_FIELD_KEYS, *_LABEL_KEYS)


def _without_flags_that_queues_lack(dataset: Dataset) -> Dataset:
    """All of the dataset's files are plain queues. A field that a person has added to one can still be named."""
    tables = [open_table(path, Dataset(), streaming=True) for path in dataset.data_files]
    if not any(_joins_labels_by(dataset.label_separator, table) for table in tables):
        dataset = _without(dataset, "label_separator")
    for key in _FIELD_KEYS:
        if not any(has_fields(table.fields, _asked_names(dataset, key)) for table in tables):
            dataset = _without(dataset, key)
    return _without(_with_layout_of_queues(dataset, dataset.data_files), "label_names")


def _joins_labels_by(separator: str | None, table: Table) -> bool:
    """Tell whether a queue's labels follow this separator, and not the bar of its suggestions."""
    return bool(separator) and not any("|" in str(row.cells.get("label", "")) for row in table.rows)


def open_beside(path: Path, asked: Dataset, of_labelled: Dataset, reading: Reading) -> tuple[Dataset, Table]:
    """Open a file of unlabelled texts, and give it with those of the `asked` flags that are meant for it.

    A flag that the labelled files did not take can only be meant for this one. `reading` is theirs.
    """
    own = asked
    paths = of_labelled.data_files if of_labelled.data else ()
    if paths and suffix_of(path) not in map(suffix_of, paths):
        own = _without(own, *(key for key in _LAYOUT_KEYS if getattr(of_labelled, key) is not None))
    if suffix_of(path) != ".json":
        own = _without(own, "key")
    if _is_plain_queue(path):
        own = _without(_with_layout_of_queues(own, [path]), *_FIELD_KEYS)
    is_text_theirs = bool(paths and of_labelled.text_columns)
    may_be_plain = not (own.format or own.delimiter) and (is_text_theirs or not own.text_columns)
    table = open_table(path, own, own.key, may_be_plain=may_be_plain, training=reading)
    if is_text_theirs and not _has_asked_fields(table, own, "text_columns"):
        own = _without(own, "text_columns")
    return own, table


def _with_layout_of_queues(dataset: Dataset, paths: Sequence[Path]) -> Dataset:
    """Drop the flags for a layout. The encoding stays where a spreadsheet has saved a queue in a code page."""
    keeps_encoding = dataset.encoding and any(map(_is_in_a_code_page, paths))
    return replace(_without(dataset, *_LAYOUT_KEYS), encoding=dataset.encoding if keeps_encoding else None)


def _is_in_a_code_page(path: Path) -> bool:
    if path.suffix.lower() != ".csv":
        return False
    content = path.read_bytes()
    try:
        content.decode()
    except UnicodeDecodeError:
        return not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return False


def _without_repeats(paths: tuple[Path, ...]) -> list[Path]:
    by_real_path: dict[Path, Path] = {}
    for path in paths:
        if path.resolve() in by_real_path:
            notice(f"{shown(path)} is given twice, and read once.")
        by_real_path.setdefault(path.resolve(), path)
    return list(by_real_path.values())


def _without(dataset: Dataset, *keys: str) -> Dataset:
    defaults: dict[str, Any] = {key: getattr(Dataset(), key) for key in keys}
    return replace(dataset, **defaults)


def _is_plain_queue(path: Path) -> bool:
    """Tell whether a file is a queue, or the export of one, when it is read with no flags."""
    if path.is_file() and suffix_of(path) in (".csv", ".json", ".xlsx"):
        with suppress(DataError):
            return queue.came_from_a_queue(open_table(path, Dataset(), streaming=True).fields)
    return False


def _asked_names(dataset: Dataset, key: str) -> Sequence[str]:
    asked = getattr(dataset, key) or ()
    return [asked] if isinstance(asked, str) else asked


def _has_asked_fields(table: Table, dataset: Dataset, key: str) -> bool:
    """Tell whether a file has any of the fields that this key asks for. If it lacks the others, it is refused later."""
    names = _asked_names(dataset, key)
    if queue.came_from_a_queue(table.fields):
        if key == "label_columns" and not queue.is_queue(table.fields):  # a project may have a control of any name
            return any(has_fields(table.fields, [name]) for name in names)
        return key not in _FIELD_KEYS and any(has_fields(table.fields, [name]) for name in names)
    is_by_number = table.has_own_fields and any(name[:1].isdecimal() for name in names)
    return is_by_number or bool(table.arff) or any(has_fields(table.fields, [name]) for name in names)


def _check_are_of_one_kind(tables: list[Table]) -> None:
    first, *others = tables
    for other in others:
        both = f"{first.source} and {other.source}"
        if first.holds_features != other.holds_features:
            raise DataError(f"Of {both}, one holds text and one features. Give files of one kind.")
        attributes = [table.arff and table.arff.features_digest for table in (first, other)]
        if first.holds_features and attributes[0] != attributes[1]:
            raise DataError(f"{both} do not declare the same features. Make both in the same way.")
