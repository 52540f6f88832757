"""An encoder as a source of features, alone or beside terms."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.features.encoders.encoding import encode, readable_texts
from hiercode.features.encoders.files import Encoder
from hiercode.features.matrices import has_values
from hiercode.features.source import Documents
from hiercode.features.tfidf import TfIdf, Vectoriser
from hiercode.runtime.workers import Workers

ENCODER = "(the encoder)"  # in an explanation, where no word has a space


@dataclass(frozen=True)
class Encoding:
    """The source: an encoder, and perhaps terms that are still to be chosen."""

    encoder: Encoder
    terms: TfIdf | None = None
    weight: float = 1.0  # the length of the encoder's part, where that of the terms is 1

    def fit(self, training: Documents) -> "Encoded":
        dimensions = encode(self.encoder, [""], Workers(1)).shape[1]
        return Encoded(self.encoder, dimensions, self.terms.fit(training) if self.terms else None, self.weight)


@dataclass(frozen=True)
class Encoded:
    """A fitted `Encoding`. The terms' columns come first, and then the encoder's."""

    encoder: Encoder
    dimensions: int
    terms: Vectoriser | None
    weight: float
    workers: Workers = field(default_factory=Workers, compare=False)

    @property
    def width(self) -> int:
        return self.dimensions + (self.terms.width if self.terms else 0)

    def transform(self, documents: Documents) -> Matrix:
        vectors = documents.vectors(self.encoder, self.workers) * np.float32(self.weight)
        terms = self.terms.transform(documents) if self.terms else None
        if self.encoder.version == 1:
            # It was trained on vectors for unknown tokens too, so those stay wherever a term is known.
            is_known = readable_texts(self.encoder, documents.texts())
            if self.terms:
                is_known |= self.terms.are_known(terms)
            vectors[~is_known] = 0
        if terms is None:
            return vectors
        return sparse.hstack([terms, sparse.csr_matrix(vectors)], "csr")

    def are_known(self, features: Matrix) -> Array:
        """A mask of the texts with a known word, or with a token that the encoder knows."""
        if not self.terms:
            return has_values(features)
        first_dimension = self.terms.width
        return self.terms.are_known(features[:, :first_dimension]) | has_values(features[:, first_dimension:])

    def by_word(self, text: str, values: dict[int, float]) -> dict[str, float]:
        first_dimension = self.width - self.dimensions
        from_encoder = sum(value for column, value in values.items() if column >= first_dimension)
        from_terms = self.terms.by_word(text, values) if self.terms else {}
        return from_terms | {ENCODER: from_encoder}

    def readable(self) -> dict[int, str]:
        return self.terms.readable() if self.terms else {}

    @property
    def character_runs(self) -> range:
        return self.terms.character_runs if self.terms else range(0)

    def stored(self) -> tuple[dict[str, Any], Arrays]:
        entries, arrays = self.terms.stored() if self.terms else ({}, {})
        encoder = asdict(self.encoder) | {"dimensions": self.dimensions, "weight": self.weight}
        return entries | {"encoder": encoder}, arrays

    @classmethod
    def from_stored(cls, stored: dict[str, Any], terms: Vectoriser | None) -> "Encoded":
        return cls(Encoder.from_stored(stored), int(stored["dimensions"]), terms, float(stored["weight"]))

    def found_at(self, written: str | None, workers: Workers) -> "Encoded":
        """A copy that is ready to run, unless the encoder is missing or has changed. `written` names another place."""
        encoder = self.encoder.moved_to(written) if written else self.encoder
        encoder.folder()
        return replace(self, encoder=encoder, workers=workers)
