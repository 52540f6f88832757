"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.datasets.documents.fields import known_names
from hiercode.datasets.documents.queue import QUEUE_FIELDS
from hiercode.datasets.formats.grid import BadCells, GridRow, filled, header_position, to_table
from hiercode.datasets.formats.quotes import RowLikeness, stray_quotes
from hiercode.datasets.formats.table import Table
from hiercode.runtime.textfiles import MAX_RECORD_CHARACTERS

_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_OPEN_QUOTE = re.compile(r'"(?:[^"]|"")*+')
_EXCELS_DECLARATION = re.compile(r'"?sep=(.)"?\s*')
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "": "\t", "space": " "}
_SAMPLE_LINES = 200


def read_delimited(source: str, lines: Iterator[str], dataset: Dataset, likely: str, is_lenient: bool) -> Table:
    return to_table(source, read_grid(source, lines, dataset, likely, is_lenient), dataset, is_lenient=is_lenient)


def read_grid(
    source: str, lines: Iterator[str], dataset: Dataset, likely: str = ",", is_lenient: bool = False
) -> Iterator[GridRow]:
    """Yield the rows of cells. `likely` is the delimiter that the file's name suggests."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    sample = list(islice(lines, _SAMPLE_LINES))
    delimiter = _asked_delimiter(dataset)
    if sample and (declared := _EXCELS_DECLARATION.fullmatch(sample[0])):
        delimiter = delimiter or declared[1]
        sample[0] = "\n"
    if not delimiter:
        candidates = dict.fromkeys(likely + "\t;,|")
        delimiter = max(candidates, key=lambda candidate: _fit(sample, candidate, likely, dataset))

    rows = _sample_rows(sample, delimiter)
    width = len(rows[header_position(rows, dataset)]) if rows else 0
    if rows and tuple(rows[0][: len(QUEUE_FIELDS)]) == QUEUE_FIELDS and dataset.multiline is None:
        dataset = replace(dataset, multiline=True)  # a program wrote its quotes, whatever its texts look like
    records = _Records(source, _Lines(chain(sample, lines)), delimiter, width, dataset, rows)
    for number, cells in records:
        if isinstance(cells, BadCells) and not is_lenient:
            raise DataError(f"{source}, line {number}: {cells.problem}")
        yield f"line {number}", cells


def _asked_delimiter(dataset: Dataset) -> str | None:
    if dataset.delimiter is None:
        return None
    delimiter = _DELIMITER_NAMES.get(dataset.delimiter.lower(), dataset.delimiter)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise ConfigError(f"--delimiter must be one character, 'tab' or 'space', not '{delimiter}'.")
    return delimiter


def _sample_rows(sample: list[str], delimiter: str) -> list[list[str]]:
    return list(filter(filled, csv.reader(sample, delimiter=delimiter, skipinitialspace=True)))


def _fit(sample: list[str], delimiter: str, likely: str, dataset: Dataset) -> tuple[bool, bool, float]:
    """Rate how well a delimiter explains the first lines; larger is better."""
    rows = _sample_rows(sample, delimiter)
    if not rows:
        return False, False, 0
    header, *body = rows[header_position(rows, dataset) :]
    names_fields = dataset.header is not False and known_names(header, dataset) > 0
    regular_rows = 1 + sum(len(cells) == len(header) for cells in body)
    regular_share = regular_rows / len(rows)
    makes_table = len(header) > 1 and (delimiter == likely or regular_share > 0.8)
    return names_fields, makes_table, regular_share


class _Lines:
    """Counts lines, and takes back those that were read too early."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._returned: list[str] = []  # the next one last
        self.number = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.pop() if self._returned else next(self._lines)
        self.number += 1
        return line

    def put_back(self, lines: list[str]) -> None:
        self._returned += reversed(lines)
        self.number -= len(lines)


class _Records:
    """Yields the number of each record's first line, and its cells."""

    def __init__(
        self, source: str, lines: _Lines, delimiter: str, width: int, dataset: Dataset, first_rows: list[list[str]]
    ) -> None:
        self._source = source
        self._lines = lines
        self._delimiter = delimiter
        self._width = width
        self._likeness = RowLikeness(delimiter, width, first_rows)
        self._is_multiline = True if dataset.multiline is None and dataset.format == "csv" else dataset.multiline
        # Most TSV writers never quote, so a line with all its tabs is a row, whatever quotes it holds.
        self._may_be_unquoted = delimiter == "\t" and width > 1 and not self._is_multiline
        self._is_surely_tsv = dataset.format == "tsv"
        # Making a reader takes longer than reading a line. This one raises IndexError if its record needs another.
        self._one_line: list[str] = []
        self._one_line_reader = self._reader(iter(self._one_line.pop, None))

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        for line in self._lines:
            start = self._lines.number
            cells = self._cells(line)
            self._likeness.recent.append(cells)
            yield start, cells

    def _cells(self, line: str) -> list[str]:
        bare = line.rstrip("\r\n")
        pieces = bare.split(self._delimiter)
        is_whole_tsv_row = self._may_be_unquoted and len(pieces) == self._width
        if '"' not in line and self._delimiter != " ":
            if is_whole_tsv_row:
                return pieces
            return [piece.lstrip(" ") for piece in pieces] if bare else []
        if is_whole_tsv_row:
            return self._tsv_cells(line, pieces)
        if self._is_multiline is False:
            return self._cells_of_one_line(line, pieces)
        return self._quoted_cells(line)

    def _reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=self._delimiter, strict=True, skipinitialspace=True)

    def _read_record(self, taken: list[str], most_lines: int | None = None) -> list[str]:
        """Read the record that starts with the one line `taken`, and add its further lines to that list."""

        def lines() -> Iterator[str]:
            yield taken[0]
            for line in islice(self._lines, most_lines):
                taken.append(line)
                yield line

        return next(self._reader(lines()))

    def _cells_of_one_line(self, line: str, pieces: list[str]) -> list[str]:
        try:
            return next(self._reader([line]))
        except csv.Error:
            return _without_space_after_quotes(line, self._delimiter) or list(map(_unquoted, pieces))

    def _quoted_cells(self, line: str) -> list[str]:
        if line.count('"') % 2 == 0:  # as in nearly all records that are one line
            self._one_line.append(line)
            try:
                return next(self._one_line_reader)
            except (csv.Error, IndexError):
                pass
        start = self._lines.number
        taken = [line]
        try:
            cells = self._read_record(taken)
        except csv.Error as error:
            self._lines.put_back(taken[1:])
            return _mended(line, self._delimiter, error, spans_lines=len(taken) > 1)
        if len(taken) > 1 and not self._is_multiline and self._likeness.are_rows(taken, cells):
            raise stray_quotes(self._source, start, taken)
        return cells

    def _tsv_cells(self, line: str, pieces: list[str]) -> list[str]:
        """Return the cells of a line with all its tabs, or of the quoted text that it starts."""
        as_row = list(map(_unquoted, pieces))
        if self._is_multiline is False or not _leaves_quote_open(pieces):
            return as_row
        start = self._lines.number
        taken = [line]
        try:
            self._read_record(taken, _SAMPLE_LINES)
            is_closed = True
        except csv.Error:
            is_closed = False
        self._lines.put_back(taken[1:])

        are_rows = [one.count("\t") == self._width - 1 for one in taken[1:] if one.strip()]
        if not all(are_rows if is_closed else are_rows[:1]):
            return self._quoted_cells(line)
        if is_closed and are_rows and not self._is_surely_tsv:
            raise stray_quotes(self._source, start, taken)
        return as_row


def _mended(line: str, delimiter: str, error: csv.Error, spans_lines: bool) -> list[str]:
    """Return the cells of a line whose only fault is a space after a quote. Any other is bad."""
    if "field limit" in str(error):
        problem = f"a field of over {MAX_RECORD_CHARACTERS:,} characters, the limit. Look for an unclosed quote."
    elif spans_lines or "end of data" in str(error):
        problem = 'an unclosed quote. Close it, and write a quote inside text as "".'
    elif cells := _without_space_after_quotes(line, delimiter):
        return cells
    else:
        problem = 'text follows a closing quote. Quote the whole field, and write a quote inside it as "".'
    return BadCells(line, f"{problem} If each line is a row, --no-multiline keeps such quotes as text.")


def _without_space_after_quotes(line: str, delimiter: str) -> list[str] | None:
    field = rf' *(?:{_QUOTED.pattern}|[^"{re.escape(delimiter)}]*) *'
    if re.fullmatch(rf"(?>{field}{re.escape(delimiter)})*+{field}", line.rstrip("\r\n")):
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return None


def _leaves_quote_open(cells: list[str]) -> bool:
    starts = [start for start, cell in enumerate(cells) if cell.startswith('"')]
    return any(_OPEN_QUOTE.fullmatch("\t".join(cells[start:])) for start in starts)


def _unquoted(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell
