"""Documents that Python passes, as the table that a file of them would give."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.core.errors import DataError, counted
from hiercode.datasets.formats.jsonfiles import records_table
from hiercode.datasets.formats.table import Table


def are_features(documents: object) -> bool:
    is_table = isinstance(documents, np.ndarray) and documents.ndim == 2
    return sparse.issparse(documents) or (is_table and documents.dtype.kind in "biuf")  # type: ignore[attr-defined]


def as_records(documents: Any) -> list[str | dict[str, Any]]:
    """From texts, mappings or a data frame. A missing text is an empty one."""
    if isinstance(documents, str | bytes | Mapping):
        raise TypeError("Expected several documents. Put a single one in a list.")
    if hasattr(documents, "columns"):
        names = list(documents.columns)
        documents = (
            dict(zip(names, row, strict=True)) for row in zip(*(documents[name] for name in names), strict=True)
        )
    records = []
    for number, document in enumerate(documents, start=1):
        record = plain(document)
        if not isinstance(record, str | dict | None):
            raise TypeError(f"Document {number} is of type {type(document).__name__}. Give a text or a mapping.")
        records.append("" if record is None else record)
    return records


def plain(value: Any) -> Any:
    """In the types of JSON, with None for the missing values of NumPy and pandas."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key).strip(): plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | Set):
        return list(map(plain, sorted(value, key=str) if isinstance(value, Set) else value))
    return None if str(value) in ("None", "nan", "<NA>", "NaT") else value


def with_labels(records: list[Any], labels: Iterable[Any], field: str) -> list[dict[str, Any]]:
    labels = list(map(plain, labels.toarray() if sparse.issparse(labels) else labels))  # type: ignore[attr-defined]
    if len(labels) != len(records):
        raise DataError(
            f"There are {counted(len(records), 'document')} and {counted(len(labels), 'label')}. "
            "Give a label, or a list of labels, for each document."
        )
    as_mappings = ({"text": record} if isinstance(record, str) else record for record in records)
    return [record | {field: label} for record, label in zip(as_mappings, labels, strict=True)]


def as_table(source: str, records: Sequence[Any]) -> Table:
    if not records:
        raise DataError(f"{source} has no documents. Give some.")
    return records_table(source, ((f"record {number}", one) for number, one in enumerate(records, start=1)), None)
