"""Download a corpus: the only code that reaches the web."""

import hashlib
import http.client
import urllib.request
from pathlib import Path
from typing import IO

from hiercode.core.errors import DataError
from hiercode.datasets.named.catalog import Download
from hiercode.runtime.files import replacing, writing
from hiercode.runtime.workers import progress

MAX_BYTES = 2**28


def fetch(download: Download, folder: Path, timeout: float) -> Path:
    """Try each address in turn. The file takes its name only once its checksum matches."""
    target = folder / download.path
    with writing(target.parent):
        target.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for url in download.urls:
        try:
            with replacing(target) as stream:
                if _copy(url, stream, timeout) != download.sha256:
                    raise DataError("wrong checksum")
            return target
        except DataError as error:
            failures.append(str(error))
    raise DataError(
        f"Cannot download {target.name} ({'; '.join(dict.fromkeys(failures))}).\n"
        f"Get it by hand from {download.urls[0]} and save it as {target}"
    )


def _copy(url: str, stream: IO[bytes], timeout: float) -> str:
    checksum = hashlib.sha256()
    try:
        with (
            urllib.request.urlopen(url, timeout=timeout) as response,
            progress(url.rpartition("/")[2], response.length, unit="B") as bar,
        ):
            while chunk := response.read(2**16):
                stream.write(chunk)
                checksum.update(chunk)
                bar.update(len(chunk))
                if stream.tell() > MAX_BYTES:
                    raise DataError("far larger than the corpus")
    except (OSError, http.client.HTTPException) as error:
        raise DataError(str(getattr(error, "reason", error))) from error
    return checksum.hexdigest()
