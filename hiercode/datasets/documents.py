"""A file's documents, with their labels still as written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError
from hiercode.datasets.fields import Fields, choose_fields, has_fields, known_names
from hiercode.datasets.formats import open_table
from hiercode.datasets.formats.table import Cell, Row, Table
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import notice

_ROLES = ("text_columns", "label_columns")


class Document(NamedTuple):
    place: str
    id: str
    text: str
    label_cells: list[Cell]


@dataclass(frozen=True)
class DocumentFile:
    table: Table
    fields: Fields
    documents: Iterator[Document]


def open_documents(
    path: Path,
    dataset: Dataset,
    key: str | None,
    *,
    text: bool = True,
    label: bool = True,
    streaming: bool = False,
    usual: Mapping[str, Any] | None = None,
) -> DocumentFile:
    """`usual` names the training file's fields, which are taken here too if this file has them."""
    remembered: dict[str, Any] = {
        role: tuple(names) for role, names in (usual or {}).items() if role in _ROLES and not getattr(dataset, role)
    }
    may_be_plain = not (label or dataset.format or dataset.text_columns or dataset.delimiter or dataset.features)
    table = open_table(path, replace(dataset, **remembered), key, streaming, may_be_plain)
    dataset = replace(dataset, **{role: names for role, names in remembered.items() if has_fields(table.fields, names)})
    fields = choose_fields(table.source, table.fields, dataset, text, label, (usual or {}).get("id_column"))
    notice(f"{table.source}: {'LIBSVM features and labels' if table.is_libsvm else fields}.")
    header_in_doubt = table.header_place and not known_names(table.fields, dataset)
    if header_in_doubt:
        notice(f"{table.source}: took {table.header_place} as the header. If it is a document, add --no-header.")

    def documents() -> Iterator[Document]:
        for number, row in enumerate(table.rows, start=1):
            labels = [row.cells.get(field, "") for field in fields.label]
            if header_in_doubt and labels == fields.label != []:
                raise DataError(
                    f"{table.source}, {table.header_place}: '{labels[0]}' is also the label on {row.place}, "
                    "so this row is no header. Add --no-header."
                )
            yield Document(
                row.place, unescape_cell(_joined(row, fields.id)) or str(number), _joined(row, fields.text), labels
            )

    return DocumentFile(table, fields, documents())


def _joined(row: Row, fields: list[str]) -> str:
    cells = (row.cells.get(field, "") for field in fields)
    parts = ((cell if isinstance(cell, str) else " ".join(cell)).strip() for cell in cells)
    return "\n".join(filter(None, parts)).replace("\r\n", "\n").replace("\r", "\n")
