"""Data on standard output."""

import os
import sys
from collections.abc import Iterable, Sequence

import click


def write_csv(rows: Iterable[Sequence[object]]) -> None:
    """As UTF-8 whatever the locale, since it is data."""
    from hiercode.runtime.files import csv_bytes

    try:
        sys.stdout.buffer.write(csv_bytes(rows))
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(0) from None
