"""Binary relevance on several folds at once, each with its own vocabulary and term factors."""

from collections.abc import Iterator, Sequence

import numpy as np

from hiercode.baselines import Baseline
from hiercode.core.arrays import Array, Matrix
from hiercode.core.folds import Fold
from hiercode.core.metrics import confusion
from hiercode.decisions.several_labels import above_threshold
from hiercode.features.matrices import document_frequencies, scaled, with_terms
from hiercode.features.tfidf import TfIdf
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.problems import ProblemBlock, SeparateBlocks, cut
from hiercode.svm.settings import Svm
from hiercode.svm.solvers import solutions_by_c, svm_solver
from hiercode.weighting.factors import idf
from hiercode.weighting.schemes import Scheme
from hiercode.weighting.statistics import Cells, TermStatistics


class FoldBatch:
    """Folds that are trained side by side, with what their schemes share."""

    def __init__(
        self, counts: Matrix, labels: Matrix, folds: list[Fold], source: TfIdf, equal_lengths: bool = False
    ) -> None:
        """`counts` is documents × terms, and `labels` a sparse mask, documents × labels."""
        self.folds = folds
        self.normalise = source.normalise
        self._equal_lengths = equal_lengths and not source.normalise
        self.labels = labels.toarray()
        self.is_training = np.zeros((len(folds), counts.shape[0]), dtype=bool)  # folds × documents
        for position, fold in enumerate(folds):
            self.is_training[position, fold.train] = True

        # Subtracting the other documents is faster than counting the training documents.
        in_all = document_frequencies(counts)
        vocabularies = []
        for is_training in self.is_training:
            in_training = in_all - document_frequencies(counts[~is_training])
            vocabularies.append(source.choose_terms(in_training))
        union = np.unique(np.concatenate(vocabularies))
        self.features = with_terms(counts, union)  # documents × the terms of any fold

        # By fold: its terms as columns of `features`, the labels that it trains on, and the statistics of those.
        self._columns = [np.searchsorted(union, vocabulary) for vocabulary in vocabularies]
        self._trained_labels: list[Array] = []
        self._statistics: list[TermStatistics] = []
        for is_training, columns in zip(self.is_training, self._columns, strict=True):
            statistics = TermStatistics.count(self.features, labels, is_training)
            # A label that only the test documents have is not one of the "others" of any weight.
            trained_labels = np.flatnonzero(statistics.label_sizes)
            self._trained_labels.append(trained_labels)
            self._statistics.append(statistics.only(trained_labels, columns))

    def factors(self, scheme: Scheme, label: int, fold: int) -> Array:
        """Return each term's factor, from the fold's training documents alone. It is 0 outside its vocabulary."""
        factors = np.zeros(self.features.shape[1])
        positions = np.flatnonzero(self._trained_labels[fold] == label)
        if len(positions):
            cells = Cells(self._statistics[fold], int(positions[0]))
            factors[self._columns[fold]] = scheme.factors(cells)
            if self._equal_lengths:
                factors *= self._scale_to_idf(factors, cells, fold)
        return factors

    def _scale_to_idf(self, factors: Array, cells: Cells, fold: int) -> float:
        """Return the number that gives the fold's training rows, under these factors, their mean length under idf."""
        of_idf = np.zeros_like(factors)
        of_idf[self._columns[fold]] = idf(cells)
        squares = self.features[self.folds[fold].train].power(2)
        length = np.sqrt(squares @ factors**2).mean()
        return np.sqrt(squares @ of_idf**2).mean() / length if length else 1

    def scheme_confusions(self, scheme: Scheme, trainer: SvmTrainer) -> Iterator[Array]:
        """Yield each fold's `confusion` on its test documents."""
        tested = np.unique(np.concatenate([fold.test for fold in self.folds]))
        decisions = trainer.decisions(_FoldProblems(self, scheme), self.features[tested])  # tested × problems
        for position, fold in enumerate(self.folds):
            of_fold = decisions[np.searchsorted(tested, fold.test), position :: len(self.folds)]
            yield confusion(self.labels[fold.test], above_threshold(of_fold))

    def errors_by_c(self, scheme: Scheme, svm: Svm, costs: Sequence[float], seed: int) -> Array:
        """Return, for each of these ascending values of C, the wrong answers on the test documents of all folds."""
        problems = _FoldProblems(self, scheme)
        is_tested = np.zeros_like(self.is_training)  # folds × documents
        for position, fold in enumerate(self.folds):
            is_tested[position, fold.test] = True
        tested = np.flatnonzero(is_tested.any(axis=0))
        features = self.features[tested]

        errors = np.zeros(len(costs), dtype=np.int64)
        for block in problems.blocks(svm_solver(svm, seed).block_size):
            labels, folds = np.divmod(block, len(self.folds))
            truth = self.labels[np.ix_(tested, labels)]  # tested × problems
            is_counted = is_tested[np.ix_(folds, tested)].T
            for position, solution in enumerate(solutions_by_c(problems.pose(block), svm, costs, seed)):
                is_wrong = above_threshold(solution.ensemble.decisions(features)) != truth
                errors[position] += np.count_nonzero(is_wrong & is_counted)
        return errors

    def baseline_confusions(self, baseline: Baseline, seed: int) -> Iterator[Array]:
        """Yield the same for a baseline, which gets a fold's terms as the scheme `tf` gives them to the SVMs."""
        for fold, columns, trained in zip(self.folds, self._columns, self._trained_labels, strict=True):
            features = scaled(with_terms(self.features, columns), np.ones(len(columns)), self.normalise)
            truth = self.labels[fold.test]
            guesses = np.zeros_like(truth)
            if len(trained):
                fitted = baseline.fit(features[fold.train], self.labels[fold.train][:, trained], seed)
                guesses[:, trained] = above_threshold(fitted.decisions(features[fold.test]))
            yield confusion(truth, guesses)


class _FoldProblems(SeparateBlocks):
    """A problem for each label and fold. A label's folds go side by side, as they are slow on the same documents."""

    def __init__(self, batch: FoldBatch, scheme: Scheme) -> None:
        self.features = batch.features
        self._batch = batch
        self._scheme = scheme
        self._folds = len(batch.folds)

    def blocks(self, size: int) -> list[range]:
        problems = self._batch.labels.shape[1] * self._folds
        return cut(range(problems), size - size % self._folds)

    def pose(self, block: range) -> ProblemBlock:
        batch = self._batch
        labels, folds = np.divmod(block, self._folds)
        signs = np.where(batch.labels[:, labels], np.int8(1), np.int8(-1))  # documents × problems
        signs *= batch.is_training[folds].T  # 0 leaves a document out; a mask as an index is several times slower
        factors = [batch.factors(self._scheme, label, fold) for label, fold in zip(labels, folds, strict=True)]
        return ProblemBlock(self.features, signs, np.array(factors), batch.normalise)
