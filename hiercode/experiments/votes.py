"""Train an SVM per column, once per training set, and keep its decision values."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hiercode.coding.columns import with_fixed_sign
from hiercode.config.schema import Config
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.errors import DataError, some
from hiercode.core.hierarchy import Hierarchy
from hiercode.core.splits import assign_folds
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.stages import Stage, Stages
from hiercode.experiments.terms import Vocabulary, note_unconverged, term_counts
from hiercode.features.terms import document_frequencies, scaled, smoothed_idf
from hiercode.learning.svm import Svm, estimated_seconds, fit_hyperplane
from hiercode.runtime.files import digest
from hiercode.runtime.notices import notice

UNIT_SECONDS = 0.5


def trainable_tree(corpus: Corpus) -> Hierarchy:
    """The classes of a split corpus that have training documents, and their ancestors."""
    if corpus.is_multilabel:
        example = next(one for one, own in zip(corpus.ids, corpus.labels, strict=True) if len(own) > 1)
        raise DataError(
            f"{corpus.source}: document {example} has several labels, and coding matrices need one each. "
            "Use 'hiercode weight' for multi-label data."
        )
    assert corpus.is_test is not None
    sizes = corpus.take(~corpus.is_test).label_sizes()
    tree = corpus.hierarchy.pruned(sizes)
    if len(tree.leaves) < 2:
        raise DataError(f"{corpus.source}: no two classes lie side by side in the tree, so no column is valid.")
    if empty := [
        name
        for path, name in zip(corpus.hierarchy.paths, corpus.hierarchy.names, strict=True)
        if path not in tree.index
    ]:
        notice(f"Left out, as they have no training documents: {some(empty)}.")
    if lone := sorted(tree.name(path) for path, size in sizes.items() if size == 1):
        notice(f"Only one training document, so missing from a validation fold: {some(lone)}.")
    return tree


class Fold(NamedTuple):
    train: Matrix
    train_classes: Array  # rows of the code
    held_out: Matrix
    held_out_rows: Array  # where these documents go among the decision values


@dataclass(frozen=True)
class Trainer:
    """Each column's decision values on the test documents, or out of fold on the training documents."""

    folds: list[Fold]
    svm: Svm
    seed: int

    @classmethod
    def prepare(cls, corpus: Corpus, classes: Array, config: Config, seed: int, validate: bool) -> list["Trainer"]:
        """One for the test set and, if asked, one for cross-validation. `classes` is per training document."""
        assert corpus.is_test is not None
        counts = term_counts(corpus, config.features) if corpus.features is None else None
        training, test = np.flatnonzero(~corpus.is_test), np.flatnonzero(corpus.is_test)

        def fold(fit: Array, held_out: Array, rows: Array) -> Fold:
            if counts is None:
                assert corpus.features is not None
                train, other = corpus.features[training[fit]], corpus.features[held_out]
            else:
                parts = Vocabulary.of(config.features).split(counts, training[fit], held_out)
                idf = smoothed_idf(document_frequencies(parts[0]), len(fit))
                train, other = (scaled(part, idf, config.features.normalise) for part in parts)
            return Fold(train, classes[fit], other, rows)

        trainers = [cls([fold(np.arange(len(training)), test, np.arange(len(test)))], config.svm, seed)]
        if validate:
            assigned = assign_folds([(row,) for row in classes.tolist()], config.coding.folds, seed)
            masks = [assigned == number for number in np.unique(assigned)]
            folds = [fold(np.flatnonzero(~held), training[held], np.flatnonzero(held)) for held in masks]
            trainers.append(cls(folds, config.svm, seed))
        return trainers


@dataclass
class ColumnStore:
    """Trains a column when it is first asked for. A column and its negation share one SVM."""

    trainer: Trainer
    stages: Stages
    name: str
    _known: dict[bytes, Array] = field(default_factory=dict)

    def decisions(self, code: Array) -> Array:
        """Documents × columns."""
        fixed = with_fixed_sign(code)
        if new := {column.tobytes(): column for column in fixed.T if column.tobytes() not in self._known}:
            self._known |= zip(new, self._train(np.array(list(new.values())).T).T, strict=True)
        signs = np.where((fixed == code).all(axis=0), np.int8(1), np.int8(-1))
        return np.column_stack([self._known[column.tobytes()] for column in fixed.T]) * signs

    def _train(self, columns: Array) -> Array:
        seconds = sum(estimated_seconds(fold.train.size) for fold in self.trainer.folds)
        step = max(1, int(UNIT_SECONDS / seconds))
        batches = [columns[:, start : start + step] for start in range(0, columns.shape[1], step)]
        units = {(key := digest(batch.tobytes())[:16]): (key, batch) for batch in batches}
        trained = self.stages.run(Stage(self.name, _decide, self.trainer, units, seconds * columns.shape[1]))
        note_unconverged(sum(int(trained[f"{key}-unconverged"]) for key in units))
        return np.hstack([trained[key] for key in units])


def _decide(trainer: Trainer, unit: tuple[str, Array]) -> Arrays:
    key, columns = unit
    decisions = np.empty((sum(len(fold.held_out_rows) for fold in trainer.folds), columns.shape[1]), dtype=np.float32)
    unconverged = 0
    for fold in trainer.folds:
        for number, signs in enumerate(columns[fold.train_classes].T):
            used = signs != 0
            hyperplane = fit_hyperplane(
                fold.train if used.all() else fold.train[used], signs[used] > 0, trainer.svm, trainer.seed
            )
            decisions[fold.held_out_rows, number] = hyperplane.decide(fold.held_out)
            unconverged += not hyperplane.converged
    return {key: decisions, f"{key}-unconverged": np.array(unconverged)}
