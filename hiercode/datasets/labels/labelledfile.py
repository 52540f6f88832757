"""One labelled file: its documents, its features, and its labels as they are written."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.arrays import Matrix
from hiercode.core.errors import DataError, counted, some
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets.ambiguity import excerpt
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.columnar import DocumentColumns
from hiercode.datasets.documents.document import open_documents
from hiercode.datasets.documents.features import parse_libsvm, read_features, with_width
from hiercode.datasets.documents.fields import Fields
from hiercode.datasets.documents.several import open_each
from hiercode.datasets.formats.labelstudio import are_annotations
from hiercode.datasets.formats.table import ErrorCell, Table, joined_source
from hiercode.datasets.labels.classes import ClassFinder
from hiercode.datasets.labels.corrections import with_corrections
from hiercode.datasets.labels.repeats import Labels, with_repeats_settled, without_copied_answers
from hiercode.datasets.labels.separators import NONE
from hiercode.datasets.labels.written import LabelCells, WrittenLabels, read_labels
from hiercode.datasets.reading import Reading
from hiercode.runtime.notices import data_changed

SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"}
_DATABASE_NULL = "\\N"  # in the dumps of PostgreSQL and MySQL


class NoLabelsError(DataError):
    def __init__(self, source: str, is_queue: bool = False) -> None:
        remedy = "Fill in the field 'label' first; a suggestion is no label" if is_queue else "Check --label-column"
        super().__init__(f"{source} has no labelled document. {remedy}.")


@dataclass(frozen=True)
class LabelledFile:
    table: Table
    documents: DocumentColumns
    labels: WrittenLabels
    features: Matrix | None
    reading: Reading

    @cached_property
    def first_places(self) -> dict[ClassPath, str]:
        """Where each label first occurs."""
        places: dict[ClassPath, str] = {}
        for place, paths in zip(self.documents.places, self.labels.paths, strict=True):
            for path in paths:
                places.setdefault(path, place)
        return places


class _Part(NamedTuple):
    """One of the files, before its labels are read."""

    cells: LabelCells
    fields: Fields
    rows_read: int


def read_labelled_file(
    dataset: Dataset, finder: ClassFinder | None, reading: Reading, table: Table | None = None, as_is: bool = False
) -> LabelledFile:
    """Read the `table`, or else `dataset.data`, following the training file's `reading` where no flag overrules it.

    Several files are read as one, in their order. With `as_is`, there must be one: each of its rows stays a document
    of its own and keeps all its cells, to be written out again.
    """
    reading = reading.overruled_by(dataset)
    parts = _read_parts(dataset, reading, table, as_is)
    all_labels = read_labels([part.cells for part in parts], finder, reading)
    # Later input is most likely to look like the first file that is no queue.
    lead = min(parts, key=lambda part: queue.came_from_a_queue(part.cells.table.fields))
    tables = [part.cells.table for part in parts]
    table = replace(lead.cells.table, source=joined_source(tables), width=max(one.width or 0 for one in tables) or None)

    documents, paths = _settled_rows(parts, all_labels, "keep" if as_is else reading.repeated_rows)
    labels = _joined_labels(all_labels, paths)
    fields = lead.fields
    as_read = Reading(
        text_columns=tuple(fields.text),
        label_columns=tuple(fields.label),
        id_column=fields.id[0] if len(fields.id) == 1 else None,
        group_column=next((part.fields.group[0] for part in parts if part.fields.group), None),
        path_separator=labels.path_separator,
        label_separator=labels.label_separator,
        has_taxonomy=dataset.hierarchy is not None,
        label_names=labels.label_names,
        arff=table.arff,
        strip_html=reading.strip_html,
        repeated_rows=reading.repeated_rows,
        rejected_rows=reading.rejected_rows,
        exact_labels=reading.exact_labels,
        asked=reading.asked,
    )
    features = _features(table, documents, dataset.features, lead.rows_read)
    return LabelledFile(table, documents, labels, features, as_read)


def _read_parts(dataset: Dataset, reading: Reading, table: Table | None, as_is: bool) -> list[_Part]:
    """Return the files that have documents. Beside others, a queue may have no answer yet."""
    if table is None and len(dataset.data_files) > 1 and not as_is:
        parts = [_read_part(own, reading, opened, as_is) for own, opened in open_each(dataset, reading)]
    else:
        parts = [_read_part(dataset, reading, table, as_is)]
    if not any(part.cells.documents for part in parts):
        tables = [part.cells.table for part in parts]
        raise NoLabelsError(joined_source(tables), all(queue.is_queue(table.fields) for table in tables))
    return [part for part in parts if part.cells.documents]


def _read_part(dataset: Dataset, reading: Reading, table: Table | None, as_is: bool) -> _Part:
    opened = open_documents(
        dataset, text=dataset.features is None, reading=reading, table=table, keeps_cells=as_is, keeps_waiting=as_is
    )
    source = opened.table.source
    documents = _without_spreadsheet_errors(source, DocumentColumns(opened.documents), as_is)
    if not opened.counts.read and not queue.is_queue(opened.table.fields):
        raise DataError(f"{source} is empty: it has no documents. Give a file with a row per document.")
    _refuse_fragments(source, documents)
    return _Part(LabelCells(opened.table, opened.fields.label, documents, dataset), opened.fields, opened.counts.read)


def _settled_rows(parts: list[_Part], labels: list[WrittenLabels], how: str | None) -> tuple[DocumentColumns, Labels]:
    """Return the documents of all files and their paths, with those on several rows settled as `how` says."""
    table, _, documents, dataset = parts[0].cells
    # Equal features may well be different documents.
    may_repeat = bool(how) or not (table.holds_features or dataset.features)
    if len(parts) == 1:
        has_annotations = are_annotations(table.fields)
        if may_repeat or has_annotations:
            return with_repeats_settled(table.source, documents, labels[0].paths, how, has_annotations)
        return documents, labels[0].paths

    tables = [part.cells.table for part in parts]
    names = _short_names(tables)
    renamed = []
    paths: Labels = []
    for part, own_labels, name in zip(parts, labels, names, strict=True):
        own, own_paths = part.cells.documents, own_labels.paths
        if are_annotations(part.cells.table.fields):
            own, own_paths = _settled_rows([part], [own_labels], how)
        for document in own:
            own_id = document.id if part.fields.id else f"{name}:{document.id}"
            renamed.append(document._replace(place=f"{document.place} of {name}", id=own_id, file=name))
        paths += own_paths
    renamed, paths = with_corrections(renamed, paths)
    documents = DocumentColumns(renamed)
    if may_repeat:
        documents, paths = with_repeats_settled(joined_source(tables), documents, paths, how, are_annotations=False)
    if how is None:  # a flag may count each copy as a person's vote
        documents, paths = without_copied_answers(documents, paths)
    return _with_ids_apart(documents), paths


def _short_names(tables: list[Table]) -> list[str]:
    """Name each file by as little of the end of its path as tells them apart, so that it matters not where they lie."""
    paths = [Path(table.source).parts or (table.source,) for table in tables]
    length = 1
    while len({path[-length:] for path in paths}) < len(set(paths)):
        length += 1
    return ["/".join(path[-length:]) for path in paths]


def _with_ids_apart(documents: DocumentColumns) -> DocumentColumns:
    """If two files have an id in common, put its file's name before every id."""
    file_of: dict[str, str] = {}
    if all(file_of.setdefault(document.id, document.file) == document.file for document in documents):
        return documents
    apart = []
    for document in documents:
        prefix = f"{document.file}:"
        apart.append(document._replace(id=prefix + document.id.removeprefix(prefix)))
    return DocumentColumns(apart)


def _joined_labels(all_labels: list[WrittenLabels], paths: Labels) -> WrittenLabels:
    """Return the labels of all files as those of one. Each separator is that of the first file that uses it."""
    first = all_labels[0]
    nested = (labels for labels in all_labels if any(len(path) > 1 for path in labels.path_of.values()))
    split = (labels for labels in all_labels if labels.label_separator not in (None, NONE))
    spellings: Counter[str] = Counter()
    path_of: dict[str, ClassPath] = {}
    for labels in all_labels:
        spellings.update(labels.spellings)
        path_of.update(labels.path_of)
    return WrittenLabels(
        paths,
        path_separator=next(nested, first).path_separator,
        label_separator=next(split, first).label_separator,
        label_names=first.label_names,
        spellings=spellings,
        path_of=path_of,
    )


def _without_spreadsheet_errors(source: str, documents: DocumentColumns, keeps_rows: bool) -> DocumentColumns:
    """Leave out the rows whose label is a failed formula, in whatever format the sheet was saved.

    Of several label fields, or under `keeps_rows`, only that cell is emptied.
    """
    if not any(map(_is_error, chain.from_iterable(documents.label_cells))):
        return documents
    kept = []
    places = []
    for document in documents:
        if not any(map(_is_error, document.label_cells)):
            kept.append(document)
            continue
        places.append(document.place)
        cells = ["" if _is_error(cell) else cell for cell in document.label_cells]
        if any(cells) or keeps_rows:
            kept.append(document._replace(label_cells=cells))
    if places:
        data_changed(
            f"{source}: left out the labels that are a spreadsheet's error, such as #N/A, or \\N: {some(places)}."
        )
    return DocumentColumns(kept)


def _is_error(cell: object) -> bool:
    return isinstance(cell, str) and (cell in SPREADSHEET_ERRORS or cell == _DATABASE_NULL or type(cell) is ErrorCell)


def _refuse_fragments(source: str, documents: DocumentColumns) -> None:
    """Stop at a row without a text field whose label no text has: the rest of a broken line would become a class."""
    if not any(documents.lacks_text):
        return
    fragments = [document for document in documents if document.lacks_text and any(document.label_cells)]
    labels = {str(document.label_cells) for document in documents if not document.lacks_text}
    for fragment in fragments:
        if str(fragment.label_cells) not in labels:
            raise DataError(
                f"{source}, {fragment.place}: {excerpt(fragment.label_cells[0])} has no text field, and is the label "
                "of no other row. Put quotes around a text that runs over several lines, or remove the row."
            )


def _features(table: Table, documents: DocumentColumns, path: Path | None, rows: int) -> Matrix | None:
    """Return the documents' features: from the file at `path`, which has all `rows` of the table, or from the table."""
    if path is None:
        if not table.holds_features:
            return None
        features = parse_libsvm(table.source, documents)
        return with_width(features, table.width) if table.width else features
    features = read_features(path)
    if features.shape[0] != rows:
        raise DataError(
            f"{path} has {counted(features.shape[0], 'row')} and {table.source} has "
            f"{counted(rows, 'document')}. Give a row per document, in the same order."
        )
    return features if len(documents) == rows else features[[document.position for document in documents]]
