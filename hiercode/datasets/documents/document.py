"""A file's documents, with their labels still as written."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.fields import Fields, choose_fields, has_fields, known_names
from hiercode.datasets.documents.header import question_header
from hiercode.datasets.documents.structures import Nested, nested_cell, with_tokens_read
from hiercode.datasets.documents.trained import with_training_fields
from hiercode.datasets.documents.verdicts import reviewed_rows
from hiercode.datasets.formats import labelstudio
from hiercode.datasets.formats.markup import without_markup
from hiercode.datasets.formats.opening import open_table
from hiercode.datasets.formats.table import Cell, Row, Table, Uncomputed
from hiercode.datasets.reading import UNSETTLED, Reading
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import notice, warn
from hiercode.runtime.textfiles import is_undecoded


class Document(NamedTuple):
    place: str
    id: str
    text: str
    label_cells: list[Cell | Nested]
    group: str = ""  # its cell in the group field
    cells: dict[str, Cell] | None = None  # its whole row, on request
    position: int = 0  # among all the file's rows, from 0; its row of any ready-made features
    lacks_text: bool = False  # whether its row has no text field at all, not even an empty one
    reason: str = ""  # why a program put it in a queue
    file: str = ""  # a short name of its file, where several are read as one


@dataclass
class RowCounts:
    """How many rows have been read so far, with the bad and the rejected ones."""

    read: int = 0


@dataclass(frozen=True)
class DocumentFile:
    table: Table
    fields: Fields
    documents: Iterator[Document]
    counts: RowCounts


def open_documents(
    dataset: Dataset,
    *,
    text: bool = True,
    label: bool = True,
    streaming: bool = False,
    reading: Reading = UNSETTLED,
    table: Table | None = None,
    keeps_cells: bool = False,
    skips_bad_rows: bool = False,
    keeps_waiting: bool = False,
    keeps_group: bool = False,
) -> DocumentFile:
    """Open the `table`, or else `dataset.data`, and choose its fields: first those of the training file's `reading`.

    `text` and `label` say which of the two the caller needs. `keeps_waiting` keeps a queue's rows without a label.
    The group is read only beside a label, or under `keeps_group`.
    """
    reading = reading.overruled_by(dataset)
    if table is None:
        path = dataset.only_data_file()
        implies_fields = label or dataset.format or dataset.text_columns or dataset.delimiter or dataset.features
        table = open_table(path, dataset, dataset.key, streaming, not implies_fields, reading, skips_bad_rows)
    first = list(islice(table.rows, 1))
    table = replace(table, rows=chain(first, table.rows))
    example = first[0].cells if first else {}

    reason_of = None
    is_label_named = bool(dataset.label_columns or table.arff)
    if table.arff:  # whose reader has followed the flags, and said so
        group = "group" if table.arff.group else None
        dataset = replace(dataset, text_columns=(), label_columns=(), id_column=None, group_column=group)
    elif queue.is_queue(table.fields):
        texts = dataset.text_columns or ("text",)
        dataset = replace(dataset, text_columns=texts, label_columns=dataset.label_columns or ("label",))
        reading = replace(reading, id_column=None)
        table = replace(table, rows=map(queue.with_text_unescaped, table.rows))
        reason_of = queue.reason_of
    elif queue_ids := queue.id_field_of_tasks(table.fields):
        dataset = replace(dataset, text_columns=dataset.text_columns or ("text",))
        reading = replace(reading, id_column=queue_ids)
        table = queue.with_label_field(table)
        reason_of = queue.reason_of_task
    else:
        dataset = with_training_fields(dataset, reading, table, example, text)
    if reason_of and not dataset.group_column and reading.group_column:
        has_group = has_fields(table.fields, [reading.group_column])
        dataset = replace(dataset, group_column=reading.group_column if has_group else None)
    fields = choose_fields(table.source, table.fields, dataset, text, label, reading.id_column, example)
    if not (label or keeps_group):
        fields = fields._replace(group=[])
    if not table.arff:
        notice(f"{table.source}: {'LIBSVM features and labels' if table.holds_features else fields}.")

    if table.header_place and dataset.header is None and not known_names(table.fields, dataset):
        table = replace(table, rows=question_header(table, fields))
    if not label and labelstudio.are_annotations(table.fields) and "id" in table.fields:
        table = replace(table, rows=_one_row_a_task(table.rows))

    counts = RowCounts()
    rows = _good_rows(table, fields, counts, skips_bad_rows)
    is_queue = queue.is_queue(table.fields) and fields.label == ["label"]
    if is_queue and not keeps_waiting:
        rows = queue.answered_rows(table.source, rows)
    elif label and not is_queue:
        rows = reviewed_rows(table, rows, fields, reading.rejected_rows, is_label_named)
    documents = _documents(rows, fields, reading, keeps_cells, reason_of)
    return DocumentFile(table, fields, map(_without_mark, documents) if is_queue else documents, counts)


def _without_mark(document: Document) -> Document:
    (label,) = document.label_cells
    return document._replace(label_cells=[""]) if queue.says_none(label) else document


def _one_row_a_task(rows: Iterator[Row]) -> Iterator[Row]:
    for _, annotations in groupby(rows, key=lambda row: row.cells.get("id") or row.place):
        yield next(annotations)


def _good_rows(table: Table, fields: Fields, counts: RowCounts, skips_bad_rows: bool) -> Iterator[tuple[int, Row]]:
    """Yield each row that can be read, after its position. Stop at any other, or skip it."""
    used = list(chain.from_iterable(fields))
    for position, row in enumerate(table.rows):
        counts.read += 1
        fault = row.fault
        if table.has_formulas:
            fault = _uncomputed_formula(row, used)
        elif skips_bad_rows and any(map(is_undecoded, map(_as_text, row.cells.values()))):
            fault = "not in the encoding of the other lines. Save the file as UTF-8."
        if fault is None:
            yield position, row
        elif skips_bad_rows:
            warn(f"skipped {table.source}, {row.place}: {fault}")
        else:
            raise DataError(f"{table.source}, {row.place}: {fault}")


def _uncomputed_formula(row: Row, fields: list[str]) -> str | None:
    for field in fields:
        if isinstance(row.cells.get(field), Uncomputed):
            return (
                f"'{field}' is a formula with no stored value. "
                "Open the file in a spreadsheet and save it, which computes them."
            )
    return None


def _documents(
    rows: Iterable[tuple[int, Row]],
    fields: Fields,
    reading: Reading,
    keeps_cells: bool,
    reason_of: Callable[[Row], str] | None,
) -> Iterator[Document]:
    shared_labels: dict[str, list[Cell | Nested]] = {}  # most rows repeat the label cell of another
    for position, row in rows:
        cells = row.cells
        given_id = unescape_cell(text_of(row, fields.id)) if fields.id else ""
        text = document_text([cells.get(field, "") for field in fields.text], reading)
        labels = [cells[field] if field in cells else nested_cell(cells, field) for field in fields.label]
        if len(labels) == 1 and type(labels[0]) is str:
            labels = shared_labels.setdefault(labels[0], labels)
        group = text_of(row, fields.group) if fields.group else ""
        lacks_text = not text and bool(fields.text) and cells.keys().isdisjoint(fields.text)
        kept_cells = cells if keeps_cells else None
        reason = reason_of(row) if reason_of else ""
        document_id = given_id or str(position + 1)
        yield Document(row.place, document_id, text, labels, group, kept_cells, position, lacks_text, reason)


def text_of(row: Row, fields: list[str]) -> str:
    return _joined([row.cells.get(field, "") for field in fields])


def document_text(cells: Iterable[Cell], reading: Reading = UNSETTLED) -> str:
    """Join the cells of a document's text fields, as those of the training file were joined."""
    if not reading.texts_as_written:
        cells = map(with_tokens_read, cells)
    if reading.strip_html:
        cells = map(without_markup, map(_as_text, cells))
    return _joined(cells)


def _as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else " ".join(cell)


def _joined(cells: Iterable[Cell]) -> str:
    """Join cells by line breaks, and the tokens of a cell by spaces."""
    parts = []
    for cell in cells:
        text = cell if isinstance(cell, str) else " ".join(cell)
        if part := text.strip():
            parts.append(part)
    joined = "\n".join(parts)
    return joined.replace("\r\n", "\n").replace("\r", "\n") if "\r" in joined else joined
