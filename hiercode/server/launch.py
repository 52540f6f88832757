"""Start the server, in this process or in several workers."""

import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hiercode.core.errors import HiercodeError, Stopped
from hiercode.server.listening import BACKLOG, listen, url_of
from hiercode.server.log import log, start_log
from hiercode.server.settings import METRICS_VARIABLE, Settings, read_token

if TYPE_CHECKING:
    from fastapi import FastAPI

_EXTRA = ("fastapi", "uvicorn", "prometheus_client")
_HANDED_DOWN = "HIERCODE_WORKER"  # the variable in which workers get their settings
UVICORN_OPTIONS: dict[str, Any] = {
    # httptools is faster, but it loses the body of a request that offers HTTP/2, as Java's do, and takes any header.
    "http": "h11",
    "ws": "none",
    "lifespan": "on",
    "backlog": BACKLOG,
    "access_log": False,  # an address may hold a text, or a token
    "log_level": "error",
    "proxy_headers": False,
    "server_header": False,
    "timeout_keep_alive": 75,  # longer than most clients and proxies keep a connection, so that they close it first
    "timeout_graceful_shutdown": 30,
    "timeout_worker_healthcheck": 60,
}
# Files in the workers' shared folder.
_STARTED = "started"
_FAILURE = "failure"
_SPEAKER = "speaker"


def serve(settings: Settings) -> None:
    """Answer requests until SIGTERM or Ctrl-C, and then finish those that have begun."""
    for module in _EXTRA:
        if find_spec(module) is None:
            raise HiercodeError(f"The server needs {module}. In hiercode's clone, run: pip install '.[serve]'")
    with listen(settings.host, settings.port, has_token=read_token() is not None) as listener, suppress(Stopped):
        # uvicorn hears these itself while it runs, and raises them again when it has stopped.
        handlers = {number: signal.signal(number, _stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            if settings.workers == 1:
                _serve_here(settings, listener)
            else:
                _serve_in_workers(settings, listener)
        finally:
            for number, handler in handlers.items():
                signal.signal(number, handler)


def _stop(_number: int, _frame: object) -> None:
    raise Stopped("Stopped.", 0)


def _serve_here(settings: Settings, listener: socket.socket) -> None:
    import uvicorn

    start_log(settings.quiet)
    app = _ready_app(settings, url_of(listener))
    uvicorn.Server(uvicorn.Config(app, workers=1, **UVICORN_OPTIONS)).run([listener])


def _ready_app(settings: Settings, url: str) -> "FastAPI":
    from hiercode.server.app import create_app
    from hiercode.server.guard import Access
    from hiercode.server.watching import WatchedModel

    os.environ["HIERCODE_CACHE_MB"] = "0"  # a text can be guessed from its vector, so none may reach the disk
    watched = WatchedModel(settings.model, settings.encoder)
    app = create_app(watched, Access(read_token(), settings.host))
    log.info(f"Serving {settings.model} at {url} with the checksum {watched.current.checksum}.")
    return app


def _serve_in_workers(settings: Settings, listener: socket.socket) -> None:
    import uvicorn

    with tempfile.TemporaryDirectory(prefix="hiercode-serve-") as folder:
        os.environ[METRICS_VARIABLE] = folder
        os.environ[_HANDED_DOWN] = json.dumps(asdict(settings) | {"url": url_of(listener)}, default=str)
        uvicorn.run(
            f"{__name__}:worker_app", factory=True, fd=listener.fileno(), workers=settings.workers, **UVICORN_OPTIONS
        )
        failure = Path(folder, _FAILURE)
        if failure.exists():
            raise HiercodeError(json.loads(failure.read_text()))


def worker_app() -> "FastAPI":
    """Return the app of a worker. uvicorn calls this in each, and starts another worker for any that ends."""
    from filelock import FileLock, Timeout

    from hiercode.runtime.files import replacing

    given = json.loads(os.environ[_HANDED_DOWN])
    url = given.pop("url")
    settings = Settings(**given | {"model": Path(given["model"])})
    folder = Path(os.environ[METRICS_VARIABLE])
    speaker = FileLock(folder / _SPEAKER, thread_local=False)

    def is_speaker() -> bool:
        """The first worker to speak keeps the lock for as long as it lives."""
        with suppress(Timeout):
            speaker.acquire(blocking=False)
        return speaker.is_locked

    start_log(settings.quiet, is_speaker)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        app = _ready_app(settings, url)
    except Exception as error:
        if not (folder / _STARTED).exists():  # later on, the other workers still have a model to answer with
            with replacing(folder / _FAILURE) as stream:
                stream.write(json.dumps(str(error)).encode())
            os.kill(_parent().pid or os.getpid(), signal.SIGTERM)
        sys.exit(1)
    (folder / _STARTED).touch()
    return app


def _parent() -> multiprocessing.process.BaseProcess:
    parent = multiprocessing.parent_process()
    assert parent
    return parent


def _end_with_parent() -> None:
    """Keep a worker from holding the port after its parent was killed."""
    _parent().join()
    os.kill(os.getpid(), signal.SIGTERM)
