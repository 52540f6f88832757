"""A dataset of a study with its folds, and splits.csv, by which anyone can use the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hiercode.config.schema import Compared, Comparison
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import ConfigError, DataError
from hiercode.core.folds import Fold, with_share_of_training
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.splitting import drawn_per_class, without_overlap
from hiercode.experiments.crossvalidation import shared_folds
from hiercode.runs.identity import corpus_digest, key_of
from hiercode.runtime.notices import notice
from hiercode.selection.shape import Shape
from hiercode.selection.trainingset import TrainingSet


@dataclass(frozen=True)
class Folded:
    name: str
    seed: int
    corpus: Corpus
    groups: Array
    whole_folds: list[Fold]
    key: str  # a hash of all that decides its documents and folds
    never_trained: list[str]  # the ids of the file's documents that no fold has
    _shares: dict[float, list[Fold]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, compared: Compared, read: Corpus, asked: Comparison, seed: int, version: int) -> "Folded":
        corpus = drawn_per_class(read.without_ancestors(), compared.dataset, seed)
        if compared.use_test and corpus.is_test is None:
            raise ConfigError(f"{name} has no test documents for 'use_test'. Give it a 'test' file, or leave that out.")
        if not compared.use_test and corpus.is_test is not None:
            notice(f"{name}: the folds are of its training documents. 'use_test: true' scores its test documents.")
            corpus = replace(corpus.without_test(), is_test=None)
        corpus = without_overlap(corpus)

        groups = corpus.groups()
        labels = corpus.label_matrix(sorted(corpus.label_sizes()))
        folds = shared_folds(corpus.source, labels, groups, corpus.is_test, asked.folds, asked.repeats, seed)
        # A test file may number its rows as the training file does, so its ids say nothing of that one's.
        kept = set(corpus.ids if read.is_test is None else corpus.without_test().ids)
        never_trained = [identifier for identifier in read.without_test().ids if identifier not in kept]
        key = key_of(version, seed, asked.folds, corpus_digest(corpus))
        return cls(name, seed, corpus, groups, list(folds), key, never_trained)

    @cached_property
    def labels(self) -> list[ClassPath]:
        return sorted(self.corpus.label_sizes())

    @cached_property
    def _mask(self) -> Matrix:
        return self.corpus.label_matrix(self.labels)

    @cached_property
    def shape(self) -> Shape:
        return TrainingSet.of(self.corpus, self.seed).shape

    def truths(self, rows: Array) -> list[tuple[ClassPath, ...]]:
        return [self.corpus.labels[row] for row in rows.tolist()]

    @property
    def is_single_split(self) -> bool:
        return len(self.whole_folds) == 1

    def folds(self, share: float = 1.0) -> list[Fold]:
        """Return the folds, with this share of each one's training documents."""
        if share not in self._shares:
            folds = self.whole_folds
            if share < 1:
                folds = [with_share_of_training(fold, self._mask, self.groups, self.seed, share) for fold in folds]
            self._check(folds, share)
            self._shares[share] = folds
        return self._shares[share]

    def _check(self, folds: list[Fold], share: float) -> None:
        fewest_labels = 1 if self.corpus.is_multilabel else 2
        for fold in folds:
            if np.count_nonzero(self._mask[fold.train].getnnz(axis=0)) < fewest_labels:
                remedy = f"raise 'train_share' above {share:g}" if share < 1 else "raise 'folds'"
                raise DataError(
                    f"{self.corpus.source}: a fold leaves too few classes to train on. Add documents, or {remedy}."
                )

    def split_rows(self, share: float) -> Iterator[tuple[int, int, str, str]]:
        """Yield the repeat, fold, id and role of every document that a fold does not train on."""
        ids = self.corpus.ids
        for fold in self.folds(share):
            left_out = np.setdiff1d(np.arange(len(ids)), np.concatenate([fold.train, fold.test]))
            for row in fold.test.tolist():
                yield fold.repeat, fold.number, ids[row], "test"
            for identifier in [*(ids[row] for row in left_out.tolist()), *self.never_trained]:
                yield fold.repeat, fold.number, identifier, "left_out"
