"""Lines of text from a file as people save it: gzipped or not, in any usual encoding."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

from hiercode.core.errors import ConfigError, DataError
from hiercode.runtime.notices import notice

STDIN = Path("-")
MAX_RECORD_CHARACTERS = 2**26
MAX_UNPACKED_BYTES = 2**32
# Real text packs 3 to 20 times. Past this, and past a size that does no harm, the file is a bomb.
MAX_PACKING_RATIO = 500
HARMLESS_BYTES = 2**28

_BOMS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_UNDECODED = re.compile("[\udc80-\udcff]")
# Western text has accents here and there. Whole words of such bytes belong to another script.
_NOT_WESTERN = re.compile("[\udc80-\udcff]{5}")


def shown(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@cache
def standard_input() -> bytes:
    """Kept, because an experiment reads its data twice: to fingerprint it and to parse it."""
    return sys.stdin.buffer.read()


def unpacked_limit(packed: int) -> int:
    return min(MAX_UNPACKED_BYTES, max(HARMLESS_BYTES, MAX_PACKING_RATIO * packed))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's and gzip's failures into plain errors."""
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"{path} does not exist. Check the path.") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DataError(f"{shown(path)} is a damaged gzip file ({error}). Copy or pack it again.") from error
    except OSError as error:
        raise DataError(f"Cannot read {shown(path)}: {error.strerror or error}.") from error


def open_bytes(path: Path, streaming: bool = False) -> IO[bytes]:
    if path != STDIN:
        return path.open("rb")
    return (
        open(sys.stdin.fileno(), "rb", closefd=False) if streaming else io.BufferedReader(io.BytesIO(standard_input()))
    )


def _sniff_encoding(head: bytes, path: Path) -> str | None:
    """None stands for UTF-8 or Windows-1252, which only the lines can tell apart."""
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 8 > 10 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    if head.startswith(b"%PDF") or len(re.findall(rb"[\x00-\x08\x0e-\x19]", head)) > len(head) / 20 + 4:
        raise DataError(f"{shown(path)} is a binary file, not text. Save it as CSV, JSON Lines or xlsx.")
    return None


def read_lines(
    path: Path, encoding: str | None = None, streaming: bool = False, longest: int = MAX_RECORD_CHARACTERS
) -> Iterator[str]:
    """Lines with their endings. With `streaming`, standard input is not kept in memory."""
    with reading(path), ExitStack() as stack:
        stream: Any = stack.enter_context(open_bytes(path, streaming))
        limit = sys.maxsize
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = io.BufferedReader(gzip.GzipFile(fileobj=stream))
            if not streaming:
                limit = unpacked_limit(len(standard_input()) if path == STDIN else path.stat().st_size)
        encoding = encoding or _sniff_encoding(stream.peek(4096)[:4096], path)
        try:
            text = io.TextIOWrapper(stream, encoding or "utf-8", errors="surrogateescape", newline="")
        except LookupError:
            raise ConfigError(f"Unknown encoding '{encoding}'. Use a name such as utf-8 or cp1251.") from None
        yield from _decoded(_bounded(text, path, longest, limit), path, encoding)


def _bounded(text: IO[str], path: Path, longest: int, limit: int) -> Iterator[str]:
    number = 0
    try:
        while line := text.readline(longest + 1):
            number += 1
            limit -= len(line)
            if len(line) > longest:
                raise DataError(f"{shown(path)}, line {number}: over {longest:,} characters, the limit. Split it up.")
            if limit < 0:
                raise DataError(f"{shown(path)} unpacks to more than the limit for its size. Unpack it first.")
            yield line
    except UnicodeError:
        raise DataError(f"{shown(path)}, after line {number}: cannot decode the text. Set --encoding.") from None


def _decoded(lines: Iterator[str], path: Path, encoding: str | None) -> Iterator[str]:
    seen: set[bool] = set()
    for number, line in enumerate(lines, start=1):
        if not line.isascii():
            undecoded = bool(_UNDECODED.search(line))
            if undecoded and (encoding or _NOT_WESTERN.search(line)):
                raise DataError(
                    f"{shown(path)}, line {number}: not {encoding or 'UTF-8 or Windows-1252'} text. "
                    "Name the right encoding with --encoding, or save the file as UTF-8."
                )
            if undecoded and not seen:
                notice(f"{shown(path)} is not UTF-8; reading it as Windows-1252. --encoding names another.")
            seen.add(undecoded)
            if len(seen) > 1:
                raise DataError(
                    f"{shown(path)}, line {number}: the file mixes UTF-8 with another encoding. "
                    "Save it as UTF-8, or choose one with --encoding."
                )
            if undecoded:
                line = line.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
            line = line.lstrip("\ufeff")  # on any line, as files are often joined with cat
        if line != "\x1a":  # the end-of-file mark of DOS
            yield line.replace("\0", "") or "\n"  # fixed-width exports pad with NUL
