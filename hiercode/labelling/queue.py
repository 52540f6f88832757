"""Writing a queue. `datasets/documents/queue.py` has the rules for reading one."""

import codecs
import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hiercode.core.errors import ConfigError, DataError
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.documents.document import document_text
from hiercode.datasets.documents.queue import NO_LABEL, OWN_FIELDS, QUEUE_FIELDS, is_queue, usual_fields
from hiercode.datasets.reading import Reading
from hiercode.features.folding import comparable
from hiercode.models.prediction.rows import Rows, list_cell, score_cell
from hiercode.runtime.files import csv_bytes, unescape_cell, write_bytes
from hiercode.runtime.permissions import Cap
from hiercode.runtime.textfiles import reading

_DELIMITERS = ",;\t"  # a spreadsheet saves by the custom of its country


@dataclass(frozen=True)
class Entry:
    """One row of a queue."""

    id: str
    text: str
    suggested: Sequence[ClassPath] = ()
    score: float | None = None
    label: Sequence[ClassPath] | None = None  # None while it waits, and empty where no label applies
    further: Mapping[str, str] = field(default_factory=dict)  # cells by their fields


def queue_rows(entries: Iterable[Entry], tree: Hierarchy, further: Sequence[str], as_ids: bool = False) -> Rows:
    """Return a header, and a row for each entry. Of their further cells, only those in these fields are written."""
    rows: Rows = [(*QUEUE_FIELDS, *further)]
    for entry in entries:
        label = ""
        if entry.label is not None:
            label = classes_cell(tree, entry.label, as_ids) or NO_LABEL
        suggested = classes_cell(tree, entry.suggested, as_ids)
        score = "" if entry.score is None else score_cell([entry.score])
        cells = (entry.further.get(name, "") for name in further)
        rows.append((entry.id, _writable(entry.text), label, suggested, score, *cells))
    return rows


def _writable(text: str) -> str:
    """Return a text without what a file cannot hold or its reader would drop, so that it reads back the same."""
    return text.replace("\0", "").replace("\ufeff", "").encode(errors="backslashreplace").decode().strip()


def classes_cell(tree: Hierarchy, paths: Iterable[ClassPath], as_ids: bool = False) -> str:
    return list_cell(dict.fromkeys(map(tree.id_or_label if as_ids else tree.label, paths)))


def group_fields(group_column: str | None) -> list[str]:
    """Return the field in which a queue passes each document's group on to training, if it needs one."""
    return [group_column] if group_column and group_column.casefold() not in OWN_FIELDS else []


class OfferedTexts:
    """The texts that a person has been given. A copy of one counts too, and so does what a queue makes of it."""

    def __init__(self, texts: Iterable[str], how_read: Reading) -> None:
        self._reading = how_read
        self._keys: set[str] = set()
        for text in texts:
            self._keys.update((comparable(text), self.key(text)))

    def key(self, text: str) -> str:
        """Return what the text shares with its copies, once it has been written to a queue and read back."""
        return comparable(document_text([_writable(text)], self._reading))

    def __contains__(self, key: str) -> bool:
        return key in self._keys

    def add(self, text: str) -> bool:
        """Add a text, and tell whether it was new. An empty one never is, as there is nothing to label."""
        key = self.key(text)
        is_new = bool(key) and key not in self._keys
        self._keys.add(key)
        return is_new


@dataclass(frozen=True)
class QueueFile:
    """A queue that only ever grows: what it holds stays byte for byte, as a person may have worked on it."""

    path: Path
    content: bytes
    records: list[list[str]]  # with the header; none where there is no file yet
    delimiter: str = ","

    @classmethod
    def open(cls, path: Path) -> "QueueFile":
        """Refuse a file to which rows cannot be added."""
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise ConfigError(f"Cannot keep a queue at {path}. Name a file in a folder that exists.")
        with reading(path):
            content = path.read_bytes() if path.exists() else b""
        csv.field_size_limit(max(csv.field_size_limit(), len(content)))
        if not content.removeprefix(codecs.BOM_UTF8):
            return cls(path, content, [])
        for delimiter in _DELIMITERS:
            if records := _queue_records(content, delimiter):
                return cls(path, content, records, delimiter)
        raise DataError(
            f"{path} is there already, and is no queue that rows can be added to. It is left as it is. "
            "Save it as CSV in UTF-8, or name another file."
        )

    def texts(self) -> list[str]:
        if not self.records:
            return []
        header, *body = self.records
        column = header.index("text")
        return [unescape_cell(record[column]) for record in body if len(record) > column]

    def extend(self, rows: Rows, cap: Cap) -> None:
        """Add these rows, which start with their header. They take the fields that the file has."""
        if not self.records:
            write_bytes(self.path, csv_bytes(rows), cap)
            return
        header, *body = rows
        by_field = (dict(zip(header, row, strict=True)) for row in body)
        records = ([cells.get(name, "") for name in self.records[0]] for cells in by_field)
        added = csv_bytes(records, self.delimiter)
        if added:
            line_end = b"" if self.content.endswith(b"\n") else b"\n"
            write_bytes(self.path, self.content + line_end + added, cap)


def _queue_records(content: bytes, delimiter: str) -> list[list[str]]:
    """Return a queue's records, with its own fields in lower case; or none, if it does not read as a queue."""
    try:
        stream = io.StringIO(content.decode("utf-8-sig"), newline="")
        header, *body = csv.reader(stream, delimiter=delimiter, strict=True)
    except (UnicodeDecodeError, csv.Error):
        return []
    header = usual_fields(header)
    # Without `reason`, a row of a migrated queue would pass for one that nobody chose.
    takes_rows = is_queue(header) and ("reason" in header or "change" not in header)
    return [header, *body] if takes_rows else []
