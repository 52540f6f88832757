"""What `hiercode serve` was asked for."""

import os
from dataclasses import dataclass
from pathlib import Path

from hiercode.core.errors import ConfigError

TOKEN_VARIABLE = "HIERCODE_TOKEN"
METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


@dataclass(frozen=True)
class Settings:
    """The command's flags."""

    model: Path
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    encoder: str | None = None
    quiet: bool = False


def read_token() -> str | None:
    """Return the token that clients must send, if one is set. It is no flag, which other users could see."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise ConfigError(f"{TOKEN_VARIABLE} has a character that an HTTP header cannot carry. Use printable ASCII.")
    return token or None
