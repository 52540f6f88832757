"""What tells one run from another: its documents as they were parsed, and its settings that differ from the defaults.

No path counts, and no setting that is at its default, so neither moving files nor a new setting outdates a result.
"""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import MISSING, fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.coding.designs import DESIGNS
from hiercode.config.schema import Config
from hiercode.datasets.corpus import Corpus
from hiercode.features.encoders.files import Encoder
from hiercode.runtime.files import digest, file_digest, json_bytes
from hiercode.runtime.usercode import UserCode
from hiercode.weighting.schemes import versioned_name

_ONLY_FOR_MESSAGES = ("source", "remarks", "places")  # fields of a corpus
_VARYING = ("tune", "grid")  # settings that list values for other settings
_ROWS_AT_ONCE = 1000


def key_of(*parts: object) -> str:
    """Return a short hash of values that JSON can hold."""
    return digest(json_bytes(parts))[:24]


def with_only(config: Config, keys: Iterable[str]) -> Config:
    """Return the default config with these settings of `config`. A key is a section, or dotted, as in "coding.ties"."""
    kept = Config()
    for key in keys:
        name, _, setting = key.partition(".")
        value = getattr(config, name)
        if setting:
            value = replace(getattr(kept, name), **{setting: getattr(value, setting)})
        kept = replace(kept, **{name: value})
    return kept


def changed_settings(section: Any) -> dict[str, Any]:
    """Return the settings of a config, or of a part of one, that differ from their defaults, as JSON can hold them."""
    changed = {}
    for name, value in set_fields(section):
        content = _by_content(value, name)
        names_files = isinstance(value, Path) or name == "data"  # whose content the fingerprint has
        if not names_files and content != {}:
            changed[name] = content
    return changed


def set_fields(instance: Any) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each field of a dataclass that is not at its default, so new ones change no key."""
    for field in fields(instance):
        value = getattr(instance, field.name)
        default = field.default if field.default_factory is MISSING else field.default_factory()
        is_array = isinstance(value, np.ndarray) or sparse.issparse(value)
        if is_array or value != default:
            yield field.name, value


def _by_content(value: Any, setting: str = "") -> Any:
    """Return what a setting stands for, where it only names code, a network or a file."""
    if isinstance(value, UserCode):
        return [str(value), value.digest]
    if is_dataclass(value):
        return changed_settings(value)
    if isinstance(value, dict):
        return {name: _by_content(entry, name if setting in _VARYING else "") for name, entry in value.items()}
    if isinstance(value, tuple):
        return [_by_content(entry, setting) for entry in value]
    if value is None:
        return None
    if setting == "encoder":
        return Encoder.open(value).checksum
    if setting == "scheme":
        return versioned_name(value)
    if setting == "code" and value not in DESIGNS:
        return file_digest(Path(value))
    return value


def named_contents(value: Any, setting: str = "") -> Iterator[tuple[str, str]]:
    """Yield each name in these settings that stands for code, a network or a file, with what it stands for now."""
    if isinstance(value, UserCode):
        yield str(value), value.digest
    elif is_dataclass(value):
        for name, entry in set_fields(value):
            yield from named_contents(entry, name)
    elif isinstance(value, dict):
        for name, entry in value.items():
            yield from named_contents(entry, name if setting in _VARYING else "")
    elif isinstance(value, tuple):
        for entry in value:
            yield from named_contents(entry, setting)
    elif setting and isinstance(value, str) and (content := _by_content(value, setting)) != value:
        yield value, content


def corpus_digest(corpus: Corpus) -> str:
    """Return a hash of the documents and classes, which changes whenever a reader comes to read them differently."""
    checksum = hashlib.sha256()
    for name, value in set_fields(corpus):
        if name not in _ONLY_FOR_MESSAGES:
            checksum.update(name.encode())
            for piece in _as_bytes(value):
                checksum.update(piece)
    return checksum.hexdigest()


def _as_bytes(value: Any) -> Iterator[bytes | memoryview]:
    """Yield a value in pieces, so that a large corpus is never copied whole."""
    if sparse.issparse(value):
        yield repr(value.shape).encode()
        for array in (value.indptr, value.indices, value.data):
            yield from _as_bytes(array)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype.str}{value.shape}".encode()
        yield np.ravel(value).data
    elif isinstance(value, list):
        for start in range(0, len(value), _ROWS_AT_ONCE):
            yield _rows_as_bytes(value[start : start + _ROWS_AT_ONCE])
    else:
        yield json.dumps(_plain(value)).encode()


def _rows_as_bytes(rows: list[Any]) -> bytes:
    if all(isinstance(row, str) for row in rows):  # several times as fast as JSON
        lengths = [len(row) for row in rows]
        return f"{lengths}{''.join(rows)}".encode(errors="surrogatepass")
    return json.dumps(rows, default=_plain).encode()


def _plain(value: Any) -> Any:
    """Return a value as nested lists, which JSON can hold whatever the keys of its mappings."""
    if is_dataclass(value):
        return [_plain(pair) for pair in set_fields(value)]
    if isinstance(value, dict):
        return [_plain(pair) for pair in value.items()]
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value))
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return value


def source_digest() -> str:
    """Return a hash of hiercode's own source, as two checkouts may read files differently under one version number."""
    package = Path(__file__).parents[1]
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    return digest(b"".join(sources))
