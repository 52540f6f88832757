"""The model in service, which is replaced when its file changes."""

import ctypes
import gc
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hiercode.core.errors import DataError, HiercodeError
from hiercode.models.classifier import Classifier
from hiercode.models.model import Model
from hiercode.models.modelfile import open_model
from hiercode.runtime.files import digest
from hiercode.runtime.textfiles import reading
from hiercode.runtime.workers import Workers
from hiercode.server.log import log

SECONDS_BETWEEN_LOOKS = 0.25
SECONDS_BETWEEN_TRIES = 30  # at a refused file, whose cause may lie outside it, as a missing encoder does

Stamp = tuple[int, ...]


@dataclass(frozen=True)
class Served:
    """A model that is ready to answer."""

    model: Model
    classifier: Classifier
    checksum: str  # SHA-256, of the very bytes that it was read from


class WatchedModel:
    """A request reads `current` once, and so keeps one model and its checksum to the end."""

    def __init__(self, path: Path, encoder: str | None = None) -> None:
        self._path = path
        self._encoder = encoder
        self._seen = self._stamp()  # at the last look
        self._tried = self._seen  # at the last attempt to load
        self._tried_at = time.monotonic()
        self.current = self._load(self._read())
        self._refusal = ""  # why the file is not in service, if it is not

    @property
    def is_stale(self) -> bool:
        """Whether the file was refused, so that an older model answers."""
        return bool(self._refusal)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Look at the file again and again, in a thread."""
        stop = threading.Event()

        def watch() -> None:
            tidied_for = ""
            while not stop.wait(SECONDS_BETWEEN_LOOKS):
                if tidied_for != self.current.checksum:  # by now the requests have let go of the old model
                    tidied_for = self.current.checksum
                    _give_back_memory()
                self.look()

        thread = threading.Thread(target=watch, name="watch", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def look(self) -> None:
        """Take up the file if it has changed, and has then stayed the same from one look to the next."""
        stamp = self._stamp()
        is_being_written = stamp != self._seen
        self._seen = stamp
        is_new = stamp != self._tried
        is_due_again = self.is_stale and time.monotonic() - self._tried_at > SECONDS_BETWEEN_TRIES
        if is_being_written or not (is_new or is_due_again):
            return
        self._tried = stamp
        self._tried_at = time.monotonic()
        try:
            self._take_up()
        except Exception as error:  # whatever is wrong with the new file, the old model still works
            reason = self._reason(error)
            if reason != self._refusal:
                log.warning(f"Warning: {reason} The model {self.current.checksum} stays in service.")
            self._refusal = reason

    def _take_up(self) -> None:
        content = self._read()
        is_other = digest(content) != self.current.checksum
        if is_other:
            self.current = self._load(content)
        if is_other or self.is_stale:
            log.info(f"Took up {self._path}, with the checksum {self.current.checksum}.")
        self._refusal = ""

    def _reason(self, error: Exception) -> str:
        if isinstance(error, HiercodeError):
            return str(error)
        return f"{self._path} cannot be used ({type(error).__name__}: {error})."

    def _stamp(self) -> Stamp:
        """Return what differs after a rename, a copy in place or a new target of a link. A missing file has ()."""
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _read(self) -> bytes:
        with reading(self._path):
            return self._path.read_bytes()

    def _load(self, content: bytes) -> Served:
        model = open_model(self._path, self._encoder, Workers(1), content)
        if not model.reads_text:
            raise DataError(
                f"{self._path} was trained on ready-made features, and a request holds texts. "
                "Train on texts, or use predict --features."
            )
        served = Served(model, Classifier(model), digest(content))
        _warm_up(served)
        return served


def _warm_up(served: Served) -> None:
    """Answer in each way once, so that no request waits for an import, an index or an encoder's network."""
    known_terms = islice(served.model.featuriser.readable().values(), 5)
    text = " ".join(["warm up", *known_terms])
    served.classifier.answers([text, {"text": text}], top_k=2, explain=1)
    with suppress(HiercodeError):  # not every model can do these
        served.classifier.answers([text], back_off=0.9)
    with suppress(HiercodeError):
        served.classifier.answers([text], precision=0.5)


def _give_back_memory() -> None:
    """Free what an old model and the loading of a new one left. glibc would keep several models' worth."""
    gc.collect()
    if sys.platform == "linux":
        with suppress(AttributeError):  # musl has no such function
            ctypes.CDLL(None).malloc_trim(0)
