"""Count a corpus's terms once, then take each training set's vocabulary from its own documents."""

from dataclasses import dataclass

import numpy as np

from hiercode.config.schema import Features
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import DataError
from hiercode.datasets.corpus import Corpus
from hiercode.features.terms import count_terms, damped, document_frequencies, frequent_terms, is_stop_word, with_terms
from hiercode.runtime.notices import notice


def term_counts(corpus: Corpus, features: Features) -> Matrix:
    counts = count_terms(corpus.texts)
    if not counts.terms:
        raise DataError(f"{corpus.source}: no text holds a word of two or more characters. Check --text-column.")
    matrix = counts.matrix[:, ~is_stop_word(counts.terms)] if features.stop_words == "english" else counts.matrix
    if not matrix.nnz:
        raise DataError(f"{corpus.source}: the filter features.stop_words removes every term. Set it to none.")
    return damped(matrix, features.counts)


@dataclass(frozen=True)
class Vocabulary:
    min_documents: int
    limit: int | None

    @classmethod
    def of(cls, features: Features, paper_size: int | None = None) -> "Vocabulary":
        sizes = {"full": None, "paper": paper_size}
        return cls(
            features.min_documents,
            sizes[features.vocabulary] if isinstance(features.vocabulary, str) else features.vocabulary,
        )

    def terms(self, training: Matrix) -> Array:
        frequencies = document_frequencies(training)
        chosen = frequent_terms(frequencies, self.min_documents, self.limit)
        if not len(chosen) and self.min_documents > 1:
            raise DataError(
                f"The filter features.min_documents: {self.min_documents} removes every term; "
                f"the commonest is in {frequencies.max()} training documents. Lower it."
            )
        return chosen if len(chosen) else np.arange(1)  # a fold of empty texts still needs a column

    def split(self, counts: Matrix, train: Array, test: Array) -> tuple[Matrix, Matrix]:
        training = counts[train]
        terms = self.terms(training)
        return with_terms(training, terms), with_terms(counts[test], terms)


def note_unconverged(count: int) -> None:
    if count:
        notice(
            f"{count:,} of the SVMs stopped at the limit of iterations, short of svm.tolerance. "
            "To refine them, raise svm.max_iterations in a config."
        )


def rough_stored_values(corpus: Corpus) -> int:
    """About how many non-zero features the documents have, without tokenising them."""
    if corpus.features is not None:
        return int(corpus.features.size)
    return sum(min(len(text), 2000) for text in corpus.texts) // 12
