"""The server's log, on standard error. The library's own notices are not in it, as they may quote a request."""

import logging
import sys
import traceback
from collections.abc import Callable

from hiercode.runtime.terminal import printable

log = logging.getLogger("hiercode.server")


def start_log(quiet: bool, is_speaker: Callable[[], bool] = lambda: True) -> None:
    """Notices and warnings are the same from every worker, so only the one that `is_speaker` writes them."""

    def is_written(record: logging.LogRecord) -> bool:
        record.msg = printable(record.msg)
        return record.levelno >= logging.ERROR or is_speaker()

    handler = logging.StreamHandler(sys.stderr)
    handler.addFilter(is_written)
    log.handlers = [handler]
    log.propagate = False
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def log_fault(error: BaseException) -> None:
    """Log where an error arose, but not its message, which may quote a text."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error(f"Error: a request failed with {type(error).__name__}. This is a fault in hiercode.\n{frames.rstrip()}")
