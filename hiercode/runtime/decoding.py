"""Bytes to text. What is not UTF-8 has its encoding named by charset-normalizer."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress

from hiercode.core.errors import ConfigError, DataError
from hiercode.runtime.notices import notice

_BLOCK_BYTES = 2**16
_ENDS_INSIDE_A_CHARACTER = re.compile(rb".[\x80-\xff]|[\xd8-\xdb].", re.DOTALL)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19]")
_UNDECODED = re.compile("[\udc80-\udcff]")
# Any bytes pass for Western text, but that has accents only here and there, and no whole words of them.
_ANOTHER_SCRIPT = re.compile(rb"[\x80-\xff]{5}")


class Decoder:
    """Decodes a stream as it arrives. ASCII fits most encodings, so the choice waits for the first other byte."""

    def __init__(self, source: str, encoding: str | None) -> None:
        self._source, self._encoding, self._is_given = source, encoding, encoding is not None
        try:
            io.TextIOWrapper(io.BytesIO(), encoding or "utf-8")
        except LookupError:
            raise ConfigError(f"Unknown encoding '{encoding}'. Use a name such as utf-8 or cp1251.") from None

    def texts(self, stream: io.BufferedReader) -> Iterator[str]:
        block = stream.read1(_BLOCK_BYTES)
        while not self._encoding and block.isascii() and b"\0" not in block:
            if not block:
                return
            yield block.decode()
            block = stream.read1(_BLOCK_BYTES)
        if not self._encoding:
            while _ENDS_INSIDE_A_CHARACTER.fullmatch(block[-2:]) and len(block) < 2 * _BLOCK_BYTES and stream.peek(1):
                block += stream.read(2)
            self._encoding = self._recognise(block)
        decoder = codecs.getincrementaldecoder(self._encoding)("surrogateescape")
        while block:
            yield decoder.decode(block)
            block = stream.read1(_BLOCK_BYTES)
        yield decoder.decode(b"", final=True)

    def _recognise(self, sample: bytes) -> str:
        # Valid UTF-8 is not put to the library, which takes about one short text in a hundred for something else.
        has_nuls = sample.count(0) > len(sample) / 20 + 4
        with suppress(UnicodeDecodeError):
            if not has_nuls and (not codecs.utf_8_decode(sample)[0].isascii() or sample.isascii()):
                return "utf-8"
        from charset_normalizer import from_bytes

        # Latin-1 stands for Windows-1252, whose five unassigned bytes the library would hold against a whole file.
        encodings = ["latin_1", "utf_16", "utf_32", *(["utf_16_le", "utf_16_be"] if has_nuls else [])]
        found = from_bytes(sample, cp_isolation=encodings, threshold=100, preemptive_behaviour=False).best()
        if not found or sample.startswith(b"%PDF") or len(_CONTROL.findall(str(found))) > len(str(found)) / 20 + 4:
            raise DataError(f"{self._source} is a binary file, not text. Save it as CSV, JSON Lines or xlsx.")
        name = "Windows-1252" if found.encoding == "latin_1" else found.encoding.upper().replace("_", "-")
        notice(f"{self._source} is not UTF-8; reading it as {name}. --encoding names another.")
        return name

    def checked(self, line: str, number: int) -> str:
        """A line that is not ASCII, unless it shows that the encoding is wrong."""
        problem = None
        if self._encoding == "Windows-1252" and not self._is_given:
            written = line.encode(self._encoding, "surrogateescape")
            if not _UNDECODED.search(written.decode("utf-8", "surrogateescape")):
                problem = "the file mixes UTF-8 with another encoding"
            elif _ANOTHER_SCRIPT.search(written):
                problem = "not UTF-8 or Windows-1252 text"
            line = _UNDECODED.sub("\ufffd", line)
        elif _UNDECODED.search(line):
            problem = f"not {self._encoding} text" if self._is_given else "the file mixes UTF-8 with another encoding"
        if problem:
            raise DataError(
                f"{self._source}, line {number}: {problem}. Save it as UTF-8, or name its encoding with --encoding."
            )
        return line
