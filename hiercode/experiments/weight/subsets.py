"""The datasets of `weight`: the documents of some labels, with the folds that every scheme shares."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hiercode.config.schema import Config
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import ConfigError, DataError, counted, some
from hiercode.core.hierarchy import ClassPath
from hiercode.core.splits import repeated_folds
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.experiment import term_source
from hiercode.features.tfidf import TfIdf
from hiercode.runtime.notices import notice
from hiercode.weighting import published
from hiercode.weighting.schemes import Scheme


@dataclass(frozen=True)
class Subset:
    key: str  # `First9`, or empty for all labels
    rows: Array  # of the corpus
    names: list[ClassPath]
    labels: Matrix  # a mask, `rows` × `names`
    source: TfIdf
    held_out: dict[tuple[int, int], Array]  # a mask over `rows`, by repeat and fold
    schemes: list[Scheme]

    @property
    def svms(self) -> int:
        return len(self.schemes) * len(self.held_out) * len(self.names)

    @property
    def result_names(self) -> list[str]:
        return [self.result_name(scheme, *fold) for scheme in self.schemes for fold in self.held_out]

    def result_name(self, scheme: Scheme, repeat: int, fold: int) -> str:
        """As checkpoints store it."""
        return f"{self.key},{scheme.versioned_name},{repeat},{fold}"


def first_labels(corpus: Corpus, key: str) -> tuple[list[ClassPath], Array]:
    """The labels of a subset such as First9, and the documents that have one of them."""
    sizes = corpus.label_sizes()
    labels = sorted(sizes, key=lambda label: (-sizes[label], label))
    if not key:
        return sorted(labels), np.arange(len(corpus))
    count = int(key.removeprefix("First"))
    if count > len(labels):
        raise ConfigError(f"{corpus.source} has {counted(len(labels), 'label')}, so there is no {key}. Lower --subset.")
    return sorted(labels[:count]), np.flatnonzero(corpus.label_matrix(labels[:count]).getnnz(axis=1))


def make_subset(config: Config, corpus: Corpus, key: str, schemes: list[Scheme]) -> Subset:
    names, rows = first_labels(corpus, key)
    labels, folds = corpus.label_matrix(names)[rows], config.weighting.folds
    if corpus.is_test is not None:
        held_out = {(0, 0): corpus.is_test[rows]}
    else:
        numbers = labels.indices.tolist()
        by_document = [numbers[start:end] for start, end in pairwise(labels.indptr.tolist())]
        assigned = repeated_folds(by_document, folds, config.seed, config.weighting.repeats)
        held_out = {(repeat, fold): dealt == fold for repeat, dealt in enumerate(assigned) for fold in range(folds)}
    if any(held.all() or not held.any() for held in held_out.values()):
        raise DataError(
            f"{corpus.source}: {counted(len(rows), 'document')} cannot fill the folds. Add some, or lower --folds."
        )

    is_training = ~np.array(list(held_out.values()))  # folds × documents
    shares = is_training.astype(np.float64) @ labels / is_training.sum(axis=1, keepdims=True)
    for found, problem in ((shares == 0, "missing from"), (shares == 1, "on every document of")):
        if stuck := [corpus.hierarchy.name(names[label]) for label in np.flatnonzero(found.any(axis=0))]:
            notice(f"{counted(len(stuck), 'label')} {problem} a training fold, where no SVM is trained: {some(stuck)}.")
    return Subset(
        key, rows, names, labels, term_source(config.features, published.VOCABULARY.get(key)), held_out, schemes
    )
