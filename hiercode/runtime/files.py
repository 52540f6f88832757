"""Files that are whole or absent, and CSV in which text stays text."""

import csv
import hashlib
import io
import json
import math
import os
import re
import stat
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

from hiercode.core.arrays import Array, Arrays
from hiercode.core.errors import HiercodeError
from hiercode.runtime.permissions import NO_CAP, Cap, cap_of_status

# A spreadsheet runs a cell that starts like this. Leading apostrophes count, so escaping is reversible.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
PRIVATE = ".hiercode"  # the hidden folder in which a folder of results keeps its lock and its checkpoints
DAMAGED_ARCHIVE = (ValueError, KeyError, EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile, zlib.error)


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Turn a full disk or a refused write into a plain error."""
    try:
        yield
    except OSError as error:
        raise HiercodeError(
            f"Cannot write to {place}: {error.strerror or error}. Free some space or choose another place; "
            "what was there before is unchanged."
        ) from error


@contextmanager
def replacing(path: Path, cap: Cap = NO_CAP) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its name only when all is on disk.

    A file that is there keeps its mode and group, and a new one gets the umask's, both within `cap`.
    A symbolic link stays, and its target is replaced.
    """
    with writing(path):
        old = _status(path)
        if old and not stat.S_ISREG(old.st_mode):  # such as /dev/null or a pipe, which must stay what it is
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        partial = target.with_name(f".{target.name[:40]}.{uuid.uuid4().hex}.partial")
        try:
            with _created(partial, old, cap) as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            if partial.exists():
                partial.unlink()


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


@contextmanager
def _created(path: Path, old: os.stat_result | None, cap: Cap) -> Iterator[IO[bytes]]:
    """Open a new file with the permissions of `old`, within `cap`. At no moment does it allow more."""
    if old is None:
        folder = path.parent.stat()
        group = folder.st_gid if folder.st_mode & stat.S_ISGID else os.getegid()
        first_mode = cap.limit(0o666, group)  # the system applies the umask
    else:
        first_mode = 0o600
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, first_mode), "wb") as stream:
        descriptor = stream.fileno()
        mode = os.fstat(descriptor).st_mode
        if old:
            mode = old.st_mode
            cap &= cap_of_status(old)  # if its group cannot be kept, no other group takes its place
            for owner in (-1, old.st_uid):  # only root may keep another owner
                with suppress(OSError):
                    os.fchown(descriptor, owner, old.st_gid)
        with suppress(OSError):  # some file systems have no modes
            os.fchmod(descriptor, cap.limit(mode, os.fstat(descriptor).st_gid))
        yield stream


def write_bytes(path: Path, content: bytes, cap: Cap = NO_CAP) -> None:
    with replacing(path, cap) as stream:
        stream.write(content)


def write_arrays(path: Path, arrays: Arrays, texts: Mapping[str, str] | None = None, cap: Cap = NO_CAP) -> None:
    """Write an .npz archive that never holds a pickle, and whose bytes depend on the arrays alone."""
    with replacing(path, cap) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, text in (texts or {}).items():
            archive.writestr(zipfile.ZipInfo(name), text)
        for name, values in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)


def read_arrays(path: Path | IO[bytes]) -> Arrays:
    """An archive's arrays. Raises one of DAMAGED_ARCHIVE, or OSError, unless each matches its checksum."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): _read_array(archive, name) for name in names}


def _read_array(archive: zipfile.ZipFile, name: str) -> Array:
    """Read one array, checking its size first: NumPy would set aside whatever memory the header asks for."""
    content = archive.read(name)
    stream = io.BytesIO(content)
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if math.prod(shape) * dtype.itemsize > len(content):
        raise ValueError(f"{name} declares more values than it holds")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def json_bytes(value: Any) -> bytes:
    return (json.dumps(value, indent=2, default=str) + "\n").encode()


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def escape_cell(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would run it as a formula."""
    if not _FORMULA.match(text):
        return text
    are_numbers = all(map(_NUMBER.fullmatch, text.split("|")))
    return text if are_numbers else f"'{text}"


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.10g}"
    return escape_cell(value) if isinstance(value, str) else str(value)


def csv_bytes(rows: Iterable[Sequence[object]], delimiter: str = ",") -> bytes:
    # The writer quotes only the line breaks that are in its own line ending. So it gets both, and we cut one off.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter, lineterminator="\r\n")
    writer.writerows(map(_cell, row) for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines).encode(errors="backslashreplace")


def read_csv(path: Path) -> list[dict[str, str]]:
    """The rows of one of our own result files."""
    return csv_rows(path.read_bytes())


def csv_rows(content: bytes) -> list[dict[str, str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(content)))  # errors.csv holds whole texts
    stream = io.StringIO(content.decode("utf-8-sig"), newline="")
    header, *rows = ([unescape_cell(cell) for cell in row] for row in csv.reader(stream))
    return [dict(zip(header, row, strict=True)) for row in rows]
