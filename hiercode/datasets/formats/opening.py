"""Open a file with the reader of its format. The content decides which, as names often mislead."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError
from hiercode.datasets.documents.fields import known_names
from hiercode.datasets.documents.queue import with_usual_fields
from hiercode.datasets.documents.trained import has_text_fields
from hiercode.datasets.formats.arff import read_arff
from hiercode.datasets.formats.classfolders import read_folders
from hiercode.datasets.formats.delimited import read_delimited
from hiercode.datasets.formats.guessing import guess_format, shows_fields, suffix_of
from hiercode.datasets.formats.jsonfiles import read_json, read_json_lines, stream_json_lines
from hiercode.datasets.formats.lineformats import read_fasttext, read_libsvm, read_plain_lines
from hiercode.datasets.formats.mail import MAIL_SUFFIXES, mail_texts
from hiercode.datasets.formats.parquet import read_parquet
from hiercode.datasets.formats.table import Row, Table
from hiercode.datasets.formats.xlsx import read_xlsx
from hiercode.datasets.reading import UNSETTLED, Reading
from hiercode.runtime.textfiles import (
    MAX_RECORD_CHARACTERS,
    MAX_UNPACKED_BYTES,
    STDIN,
    open_bytes,
    read_lines,
    reading,
    shown,
)

_LINES_TO_JUDGE_BY = 20


def open_table(
    path: Path,
    asked: Dataset,
    key: str | None = None,
    streaming: bool = False,
    may_be_plain: bool = False,
    training: Reading = UNSETTLED,
    is_lenient: bool = False,
) -> Table:
    """Open a file or a folder with the reader of its format.

    With `streaming`, only JSON arrays are held in memory. `may_be_plain` allows a document a line, without fields.
    `training` is how the training file was read. If `is_lenient`, a bad row comes with its fault, and stops nothing.
    """
    return with_usual_fields(_read_table(path, asked, key, streaming, may_be_plain, training, is_lenient))


def _read_table(
    path: Path,
    asked: Dataset,
    key: str | None,
    streaming: bool,
    may_be_plain: bool,
    training: Reading,
    is_lenient: bool,
) -> Table:
    dataset = replace(
        asked,
        text_columns=asked.text_columns or training.text_columns,
        label_columns=asked.label_columns or training.label_columns,
    )
    source = shown(path)
    if path.is_dir():
        return read_folders(path, dataset.encoding, training.reads_mail, is_lenient)
    with reading(path):
        signature = _signature(path, streaming)
        if dataset.format == "xlsx" or signature == b"PK\x03\x04":
            return read_xlsx(source, open_bytes(path), dataset)
        if dataset.format == "parquet" or (signature == b"PAR1" and not dataset.format):
            return read_parquet(source, open_bytes(path), streaming)

    suffix = suffix_of(path)
    if suffix in MAIL_SUFFIXES and training.reads_mail and not dataset.format:
        texts = enumerate(mail_texts(path, dataset.encoding), start=1)
        messages = (Row(f"message {number}", {"text": text}) for number, text in texts)
        return Table(source, ["text"], messages, has_own_fields=False)
    whole_file_may_be_a_line = dataset.format == "json" or suffix == ".json"
    longest = MAX_UNPACKED_BYTES if whole_file_may_be_a_line else MAX_RECORD_CHARACTERS
    rest = read_lines(path, dataset.encoding, streaming, longest, is_lenient)
    head, sample = _first_lines(rest)
    if not sample:
        raise DataError(f"{source} is empty. Give a file with a row per document.")

    lines = chain(head, rest)
    kind = dataset.format or guess_format(sample, suffix)
    is_csv_by_default = kind == "csv" and suffix != ".csv"
    if may_be_plain and is_csv_by_default and not dataset.header and not shows_fields(source, sample, dataset):
        kind = "lines"
    if key is not None and kind != "json":
        raise DataError(f"{source} is read as {kind}, and --key and --test-key apply only to JSON. Leave them out.")
    match kind:
        case "json":
            return read_json(source, lines, key, lambda name: known_names([name], dataset) > 0, is_lenient)
        case "jsonl" if streaming:
            return stream_json_lines(source, lines, is_lenient, partial(has_text_fields, wanted=dataset.text_columns))
        case "jsonl":
            return read_json_lines(source, lines, is_lenient)
        case "lines":
            return read_plain_lines(source, lines)
        case "fasttext":
            return read_fasttext(source, lines)
        case "arff":
            return read_arff(path, source, lines, asked, training.arff, is_to_predict=streaming, is_lenient=is_lenient)
        case "libsvm":
            return read_libsvm(source, lines)
    return read_delimited(source, lines, dataset, "\t" if kind == "tsv" else ",", is_lenient)


def _first_lines(lines: Iterator[str]) -> tuple[list[str], list[str]]:
    """Read enough lines to judge by. Return them as they were, and those that are not blank, stripped."""
    head = []
    sample = []
    for line in lines:
        head.append(line)
        if line.strip():
            sample.append(line.strip())
        if len(sample) == _LINES_TO_JUDGE_BY:
            break
    return head, sample


def _signature(path: Path, streaming: bool) -> bytes:
    """Return the first bytes, by which a binary format is known."""
    can_be_read_twice = not streaming if path == STDIN else path.is_file()
    if not can_be_read_twice:
        return b""  # a look would use up the start of a pipe
    with open_bytes(path) as stream:
        return stream.read(4)
