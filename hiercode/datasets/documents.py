"""A file's documents, with their labels still as written."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError, counted, some
from hiercode.datasets.fields import Fields, choose_fields, has_fields, known_names, usual_fields
from hiercode.datasets.formats import open_table
from hiercode.datasets.formats.table import Cell, Row, Table
from hiercode.datasets.structures import Nested, nested_cell, with_tokens_read
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import notice

_REJECTIONS = {"reject", "rejected", "ignore", "ignored", "skip", "skipped", "discard", "discarded"}
_VERDICTS = _REJECTIONS | {"accept", "accepted", "approve", "approved"}
_ROWS_TO_JUDGE_BY = 100


class Document(NamedTuple):
    place: str
    id: str
    text: str
    label_cells: list[Cell | Nested]
    cells: dict[str, Cell] | None = None  # its whole row, on request


@dataclass(frozen=True)
class DocumentFile:
    table: Table
    fields: Fields
    documents: Iterator[Document]


def open_documents(
    dataset: Dataset,
    *,
    text: bool = True,
    label: bool = True,
    streaming: bool = False,
    usual: Mapping[str, Any] | None = None,
    table: Table | None = None,
    keeps_cells: bool = False,
) -> DocumentFile:
    """Those of the `table`, or else of `dataset.data`. The training file's `usual` fields come first."""
    remembered = usual_fields(dataset, usual or {})
    may_be_plain = not (label or dataset.format or dataset.text_columns or dataset.delimiter or dataset.features)
    if table is None:
        assert dataset.data
        table = open_table(dataset.data, dataset, dataset.key, streaming, may_be_plain, usual)
    if table.attributes:
        dataset = replace(dataset, text_columns=(), label_columns=(), id_column=None)
    dataset = replace(dataset, **{role: names for role, names in remembered.items() if has_fields(table.fields, names)})
    fields = choose_fields(table.source, table.fields, dataset, text, label, (usual or {}).get("id_column"))
    if not table.attributes:
        notice(f"{table.source}: {'LIBSVM features and labels' if table.holds_features else fields}.")
    header_in_doubt = table.header_place and not known_names(table.fields, dataset)
    if header_in_doubt:
        notice(f"{table.source}: took {table.header_place} as the header. If it is a document, add --no-header.")

    def documents() -> Iterator[Document]:
        rows = _noting_rejections(table, fields) if label else table.rows
        for number, row in enumerate(rows, start=1):
            labels = [
                row.cells[field] if field in row.cells else nested_cell(row.cells, field) for field in fields.label
            ]
            if header_in_doubt and labels == fields.label != []:
                raise DataError(
                    f"{table.source}, {table.header_place}: '{labels[0]}' is also the label on {row.place}, "
                    "so this row is no header. Add --no-header."
                )
            given_id = unescape_cell(text_of(row, fields.id)) if fields.id else ""
            own_text = document_text([row.cells.get(field, "") for field in fields.text], usual)
            yield Document(row.place, given_id or str(number), own_text, labels, row.cells if keeps_cells else None)

    return DocumentFile(table, fields, documents())


def _noting_rejections(table: Table, fields: Fields) -> Iterator[Row]:
    """Labelling tools export the rows that a reviewer turned down too, with the verdict in a field of its own."""
    head, used = list(islice(table.rows, _ROWS_TO_JUDGE_BY)), {*fields.text, *fields.label, *fields.id}
    spare = [field for field in table.fields if field not in used]
    rejected: dict[str, list[str]] = {
        field: [] for field in spare if any(_word(row, field) in _VERDICTS for row in head)
    }
    for row in chain(head, table.rows):
        for field, places in rejected.items():
            if _word(row, field) in _REJECTIONS:
                places.append(row.place)
        yield row
    for field, places in rejected.items():
        if places:
            notice(
                f"{table.source}: the field '{field}' marks {counted(len(places), 'row')} as rejected or skipped "
                f"({some(places)}). They count like the rest; if their labels are wrong, remove them."
            )


def _word(row: Row, field: str) -> str:
    return str(row.cells.get(field, "")).strip().lower()


def text_of(row: Row, fields: list[str]) -> str:
    return _joined([row.cells.get(field, "") for field in fields])


def document_text(cells: Iterable[Cell], usual: Mapping[str, Any] | None) -> str:
    """From its text fields, read as a model's `usual` training file was."""
    return _joined(cells if usual and usual.get("texts_as_written") else map(with_tokens_read, cells))


def _joined(cells: Iterable[Cell]) -> str:
    """Each cell on lines of its own, and its tokens with spaces between them."""
    parts = []
    for cell in cells:
        if part := (cell if isinstance(cell, str) else " ".join(cell)).strip():
            parts.append(part)
    return "\n".join(parts).replace("\r\n", "\n").replace("\r", "\n")
