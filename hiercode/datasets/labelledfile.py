"""One labelled file: its documents and features, and its labels as paths that are still spelled as written."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from hiercode.config.schema import Dataset
from hiercode.core.arrays import Matrix
from hiercode.core.errors import DataError, counted, some
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets import labels
from hiercode.datasets.classes import ClassFinder
from hiercode.datasets.corrections import corrected
from hiercode.datasets.documents import Document, open_documents
from hiercode.datasets.features import parse_libsvm, read_features, with_width
from hiercode.datasets.formats.table import Table
from hiercode.datasets.structures import with_structures_read
from hiercode.runtime.notices import notice
from hiercode.runtime.textfiles import read_lines


@dataclass(frozen=True)
class LabelledFile:
    table: Table
    documents: list[Document]
    written: list[list[ClassPath]]
    features: Matrix | None
    reading: dict[str, Any]  # what is needed to read a test file, or a model's later input, like this one

    @cached_property
    def first_places(self) -> dict[ClassPath, str]:
        places: dict[ClassPath, str] = {}
        for document, own in zip(self.documents, self.written, strict=True):
            for path in own:
                places.setdefault(path, document.place)
        return places


def read_labelled_file(
    dataset: Dataset, finder: ClassFinder | None, usual: Mapping[str, Any], table: Table | None = None
) -> LabelledFile:
    """`usual` is the training file's `reading`, or empty. Flags overrule it."""
    opened = open_documents(dataset, text=dataset.features is None, usual=usual, table=table)
    table, fields = opened.table, opened.fields.label
    documents = _without_errors(table.source, list(opened.documents))
    if not documents:
        raise DataError(f"{table.source} is empty: it has no documents. Give a file with a row per document.")
    if table.attributes:  # the file of names has been used, to find the labels among them
        dataset = replace(dataset, label_names=None)
    numbered = _read_label_names(dataset.label_names) if dataset.label_names else usual.get("label_names", {})
    separator = dataset.label_separator or usual.get("label_separator")
    mark = dataset.path_separator or table.path_separator or usual.get("path_separator")

    if len(fields) > 1 and not labels.are_indicators(table.source, documents):
        written, mark = _paths_from_levels(table.source, documents, dataset), mark or "/"
    else:
        if len(fields) > 1:
            notice(f"{table.source}: the label fields hold 0 and 1, so each is one label.")
            names = [labels.indicated(document, fields) for document in documents]
        else:
            names, separator = _names_from_cells(table.source, fields[0], documents, separator, mark, finder)
        if table.holds_features and not table.attributes:
            names = labels.as_known_numbers(names, numbered or (finder.spellings if finder else ()))
        if dataset.label_names:
            _check_numbers(names, numbered, dataset.label_names, table.source, documents)
        if all(name in numbered for own in names for name in own):
            names = [[numbered[name] for name in own] for own in names]
        written, mark = _paths_from_names(table.source, names, mark, finder)

    reading = {
        "text_columns": opened.fields.text,
        "label_columns": fields,
        "id_column": opened.fields.id[0] if len(opened.fields.id) == 1 else None,
        "path_separator": mark,
        "label_separator": separator,
        "bare_names": dataset.hierarchy is not None,
        "label_names": numbered,
        **table.attributes,
    }
    if finder and finder.aliases:
        reading["class_ids"] = finder.aliases
    return LabelledFile(table, documents, written, _features(table, documents, dataset.features), reading)


def _without_errors(source: str, documents: list[Document]) -> list[Document]:
    """A spreadsheet's failed formula is no label, in whatever format the sheet was saved."""
    errors = labels.SPREADSHEET_ERRORS
    failed = {
        row: cell
        for row, document in enumerate(documents)
        for cell in document.label_cells
        if isinstance(cell, str) and cell in errors
    }
    for row in failed:
        cells = ["" if str(cell) in errors else cell for cell in documents[row].label_cells]
        documents[row] = documents[row]._replace(label_cells=cells)
    if failed:
        corrected()
        places = (f"{cell} on {documents[row].place}" for row, cell in failed.items())
        notice(f"{source}: a spreadsheet's error counts as a missing label: {some(places)}.")
    return documents


def _features(table: Table, documents: list[Document], path: Path | None) -> Matrix | None:
    if path is None:
        if not table.holds_features:
            return None
        features = parse_libsvm(table.source, documents)
        return with_width(features, table.width) if table.width else features
    features = read_features(path)
    if features.shape[0] != len(documents):
        raise DataError(
            f"{path} has {counted(features.shape[0], 'row')} and {table.source} has "
            f"{counted(len(documents), 'document')}. Give a row per document, in the same order."
        )
    return features


def _paths_from_levels(source: str, documents: list[Document], dataset: Dataset) -> list[list[ClassPath]]:
    if dataset.label_names or dataset.label_separator not in (None, labels.NONE):
        raise DataError(
            f"{source}: the label fields are levels, which --label-names and --label-separator do not apply to. "
            "Leave them out, or give one --label-column."
        )
    notice(f"{source}: the label fields are the levels of a hierarchy, from the top.")
    return [labels.levels(source, document) for document in documents]


def _names_from_cells(
    source: str,
    field: str,
    documents: list[Document],
    separator: str | None,
    mark: str | None,
    finder: ClassFinder | None,
) -> tuple[list[list[str]], str | None]:
    """Each document's labels, and the separator that later files must follow, if this one settles it."""

    def is_class(label: str) -> bool:
        marks = (labels.NONE, mark or ">", "/")
        return finder is not None and any(finder.matches(labels.split_path(label, one)) for one in marks)

    places = [document.place for document in documents]
    cells = with_structures_read(source, field, places, [document.label_cells[0] for document in documents])
    found = separator or labels.find_label_separator(source, field, places, cells, is_class)
    if not separator and found == labels.NONE:
        labels.question_other_joins(source, places, cells, mark, is_class)
    split = cache(partial(labels.split_cell, separator=found))
    names = [split(cell if isinstance(cell, str) else tuple(cell)) for cell in cells]
    came_as_lists = found == labels.NONE and any(len(own) > 1 for own in names)
    return names, separator if came_as_lists else found


def _paths_from_names(
    source: str, names: list[list[str]], mark: str | None, finder: ClassFinder | None
) -> tuple[list[list[ClassPath]], str]:
    distinct = {name for own in names for name in own}
    if mark is None:
        are_whole = finder is not None and all(finder.matches((name,)) for name in distinct)
        mark = labels.NONE if are_whole else labels.find_path_separator(source, distinct)
    paths = {name: labels.split_path(name, mark) for name in distinct}
    return [[paths[name] for name in own] for own in names], mark


def _read_label_names(path: Path) -> dict[str, str]:
    return {str(number): labels.tidy(line) for number, line in enumerate(read_lines(path)) if line.strip()}


def _check_numbers(
    numbers: list[list[str]], names: Mapping[str, str], path: Path, source: str, documents: list[Document]
) -> None:
    for own, document in zip(numbers, documents, strict=True):
        if unknown := [number for number in own if number not in names]:
            raise DataError(
                f"{source}, {document.place}: the label '{unknown[0]}' is no line of {path}, counting from 0. "
                "Add its name, or leave out --label-names."
            )
