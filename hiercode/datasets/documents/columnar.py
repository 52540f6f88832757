"""All documents of a file, held by column. An object for each row would take more memory than a short text does."""

from array import array
from collections.abc import Iterable, Iterator, MutableSequence, Sequence
from itertools import islice
from typing import Any

from hiercode.datasets.documents.document import Document
from hiercode.datasets.documents.structures import Nested
from hiercode.datasets.formats.table import Cell

_ROWS_AT_ONCE = 1000


class DocumentColumns(Sequence[Document]):
    """Each `Document` is made as it is asked for, so a loop over all of them is quicker on a column."""

    def __init__(self, documents: Iterable[Document]) -> None:
        columns: dict[str, Any] = {name: [] for name in Document._fields}
        columns["position"] = array("q")
        self._columns: list[MutableSequence[Any]] = list(columns.values())
        self.places: list[str] = columns["place"]
        self.ids: list[str] = columns["id"]
        self.texts: list[str] = columns["text"]
        self.label_cells: list[list[Cell | Nested]] = columns["label_cells"]
        self.groups: list[str] = columns["group"]
        self.lacks_text: list[bool] = columns["lacks_text"]
        self.reasons: list[str] = columns["reason"]

        remaining = iter(documents)
        while batch := list(islice(remaining, _ROWS_AT_ONCE)):
            for column, values in zip(self._columns, zip(*batch, strict=True), strict=True):
                column.extend(values)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Document:  # type: ignore[override]  # nothing takes a slice
        return Document._make(column[row] for column in self._columns)

    def __iter__(self) -> Iterator[Document]:
        return map(Document._make, zip(*self._columns, strict=True))
