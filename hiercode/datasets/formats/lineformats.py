"""Plain text, fastText and LIBSVM, which hold a document a line."""

import re
from collections.abc import Iterator

from hiercode.datasets.formats.table import Row, Table
from hiercode.runtime.notices import notice

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
LIBSVM_LINE = re.compile(r"(?:[-+.\d]+(?:,\s*[-+.\d]+)*+\s+)?(?:qid:\d+\s+)?(?:\d+:[-+.\deE]+(?:\s+|$))++(?:#.*)?")


def read_plain_lines(source: str, lines: Iterator[str]) -> Table:
    """A blank line is a document too, so that ids are line numbers."""
    notice(f"{source}: each line is read as a document. --format csv reads fields.")
    return Table(
        source, ["text"], (Row(f"line {number}", {"text": line}) for number, line in enumerate(lines, start=1))
    )


def read_fasttext(source: str, lines: Iterator[str]) -> Table:
    rows = (
        Row(f"line {number}", {"text": FASTTEXT_LABEL.sub("", line), "label": FASTTEXT_LABEL.findall(line)})
        for number, line in enumerate(lines, start=1)
        if line.strip()
    )
    return Table(source, ["text", "label"], rows)


def read_libsvm(source: str, lines: Iterator[str]) -> Table:
    """A row's `text` is its index:value pairs, which `features.parse_libsvm` turns into numbers."""
    return Table(source, ["text", "label"], _libsvm_rows(lines), is_libsvm=True)


def _libsvm_rows(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, start=1):
        tokens = line.split(" #")[0].split()
        is_size_header = number == 1 and len(tokens) == 3 and all(map(str.isdecimal, tokens))
        if not tokens or tokens[0].startswith("#") or is_size_header:
            continue
        start = 0 if ":" in tokens[0] else 1
        while 0 < start < len(tokens) and tokens[start - 1].endswith(",") and ":" not in tokens[start]:
            start += 1
        pairs = " ".join(token for token in tokens[start:] if not token.startswith("qid:"))
        yield Row(f"line {number}", {"text": pairs, "label": "".join(tokens[:start]).split(",")})
