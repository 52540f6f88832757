"""Lines of text from a file as people save it: gzipped or not, in any usual encoding."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

from hiercode.core.errors import DataError
from hiercode.runtime.decoding import Decoder

STDIN = Path("-")
MAX_RECORD_CHARACTERS = 2**26
MAX_UNPACKED_BYTES = 2**32
# Real text packs 3 to 20 times. Past this, and past a size that does no harm, the file is a bomb.
MAX_PACKING_RATIO = 500
HARMLESS_BYTES = 2**28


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
        decoder, number = Decoder(shown(path), encoding), 0
        try:
            for number, line in enumerate(_lines(decoder.texts(stream), longest), start=1):
                limit -= len(line)
                if len(line) > longest:
                    raise DataError(
                        f"{shown(path)}, line {number}: over {longest:,} characters, the limit. Split it up."
                    )
                if limit < 0:
                    raise DataError(f"{shown(path)} unpacks to more than the limit for its size. Unpack it first.")
                if not line.isascii():
                    line = decoder.checked(line, number).lstrip("\ufeff")  # on any line: files are joined with cat
                if line != "\x1a":  # the end-of-file mark of DOS
                    yield line.replace("\0", "") or "\n"  # fixed-width exports pad with NUL
        except UnicodeError:
            raise DataError(f"{shown(path)}, after line {number}: cannot decode the text. Set --encoding.") from None


def _lines(texts: Iterator[str], longest: int) -> Iterator[str]:
    """A line that outgrows `longest` comes at once, unfinished."""
    unfinished, size = list[str](), 0
    for text in texts:
        unfinished.append(text)
        size += len(text)
        if "\n" in text or "\r" in text or size > longest:
            lines = io.StringIO("".join(unfinished), newline="").readlines()
            # A \r may yet be followed by its \n.
            unfinished = [] if lines[-1].endswith("\n") or len(lines[-1]) > longest else [lines.pop()]
            size = sum(map(len, unfinished))
            yield from lines
    yield from io.StringIO("".join(unfinished), newline="")
