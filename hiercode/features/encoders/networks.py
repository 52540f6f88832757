"""Run an encoder. A text's vector is the same, to the bit, in any batch."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Protocol

import numpy as np

from hiercode.core.arrays import Array
from hiercode.core.errors import DataError, HiercodeError
from hiercode.features.encoders.files import Encoder, conventions_of
from hiercode.features.encoders.folder import Folder
from hiercode.features.encoders.onnx_network import OnnxNetwork
from hiercode.features.encoders.torch_network import TorchNetwork

_LOADING = threading.Lock()


class Network(Protocol):
    dimensions: int

    def can_read(self, text: str) -> bool:
        """Whether it knows any of the text's tokens, other than punctuation."""

    def vectors(self, texts: Sequence[str]) -> Array:
        """Texts × dimensions."""


def run_network(encoder: Encoder, texts: Sequence[str]) -> Array:
    """Texts × dimensions, in float32 and at unit length. A text that the encoder cannot read has zeros."""
    network = _network_of(encoder)
    vectors = np.zeros((len(texts), network.dimensions), dtype=np.float32)
    is_wanted = [bool(text) for text in texts] if encoder.version == 1 else are_readable(encoder, texts)
    rows = np.flatnonzero(is_wanted).tolist()
    if rows:
        with _blamed(encoder):
            vectors[rows] = network.vectors([texts[row] for row in rows])
    if not np.isfinite(vectors).all():
        raise DataError(f"{encoder} gives vectors that are not finite. Choose another with --encoder.")
    return vectors / np.maximum(np.sqrt(np.square(vectors).sum(axis=1, keepdims=True)), 1e-30)


def are_readable(encoder: Encoder, texts: Sequence[str]) -> list[bool]:
    network = _network_of(encoder)
    with _blamed(encoder):
        return [network.can_read(text) for text in texts]


def _network_of(encoder: Encoder) -> Network:
    with _LOADING:
        return _loaded(encoder)


@lru_cache(maxsize=4)  # a server may be given a model with another encoder every night
def _loaded(encoder: Encoder) -> Network:
    folder = Folder.on_disk(encoder.name, encoder.folder(), encoder.files)
    with _blamed(encoder):
        if encoder.is_onnx:
            return OnnxNetwork(folder, encoder.files[0], conventions_of(encoder))
        return TorchNetwork(folder, conventions_of(encoder))


@contextmanager
def _blamed(encoder: Encoder) -> Iterator[None]:
    """The libraries raise errors of every kind on files that they cannot run."""
    try:
        yield
    except (HiercodeError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise DataError(f"{encoder} does not run as a text encoder ({reason}). Check --encoder.") from error
